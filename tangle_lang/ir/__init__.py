"""The lowered program: what the interpreter runs, and what `graph` and `diff` read."""
