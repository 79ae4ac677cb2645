"""Plays seeded trials of a workflow, with its scripts really running, and reports what breaks.

`report.simulate` is the entry point. A trial is the ordinary scenario with a few `changes`.
`search` picks the trials, `oracles` judge each, and `blame` shrinks and attributes a failure.
`overlaps`, `growth` and `loops` play further trials of their own.
"""
