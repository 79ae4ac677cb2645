"""Pins: the stored outcomes that `test` holds each case with `pinned: true` to."""
