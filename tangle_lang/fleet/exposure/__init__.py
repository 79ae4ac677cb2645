"""All the outside text that may reach a call, for `outside-text = false` and for `fleet`.

The warnings follow only text that is known to come from outside, with `semantic.taint`. A rule may
not pass on a guess, so here all text counts unless it is known to be the project's own.
"""
