"""The defaults of `simulate`, which the command reads without loading the interpreter."""

TRIALS = 200
