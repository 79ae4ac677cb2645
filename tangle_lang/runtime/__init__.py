"""The interpreter. It reads the IR alone, and keeps time on a virtual clock.

`engine/` schedules steps, `actions/` say what each kind of step does, and `hosts/` answer the
requests that actions yield. `interpreter.py` puts the three together.
"""
