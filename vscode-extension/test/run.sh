#!/bin/sh
# Plays each session. One that fails gets a second try, which is reported.
for session; do
  node --test --test-reporter=spec "$session" && continue
  echo "RETRY: $session failed, and is played once more" >&2
  node --test --test-reporter=spec "$session" || exit 1
done
