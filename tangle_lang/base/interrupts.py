"""Keeps Ctrl-C out of work that must not stop halfway."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_INTERRUPTS = ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")


@contextmanager
def interrupt_deferred(on_hold: Callable[[], None] = lambda: None) -> Iterator[None]:
    """Hold an interrupt back until the block has ended. A second one takes effect at once."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    received: list[int] = []

    def hold(number: int, _frame: object) -> None:
        if received:
            raise KeyboardInterrupt
        received.append(number)
        on_hold()

    ending = (each for each in signal.Signals if each.name in _INTERRUPTS)
    numbers = [each for each in ending if signal.getsignal(each) is not signal.SIG_IGN]
    earlier = {number: signal.signal(number, hold) for number in numbers}
    try:
        yield
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)
        if received:
            signal.raise_signal(received[0])
