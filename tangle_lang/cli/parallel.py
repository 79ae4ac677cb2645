"""Maps a function over many items on every core.

`multiprocessing.Pool` leaves its own process idle, costs a tenth of a large run to start and
stop, and hangs if a worker is killed. Here this process takes a share, and there are no threads.
"""

import os
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")

_FORKS = sys.platform == "linux"
_ITEMS_FOR_A_CORE = 40 if _FORKS else 400  # a worker that is not forked must start up again
_CHUNK = 10


def parallel_map(work: Callable[[_Item], _Result], items: list[_Item]) -> Iterator[_Result]:
    """The results in the items' order."""
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    shares = min(cores, len(items) // _ITEMS_FOR_A_CORE)
    if shares < 2:
        yield from map(work, items)
        return
    chunks = [items[start : start + _CHUNK] for start in range(0, len(items), _CHUNK)]
    pipes = [_start_worker(work, chunks[share::shares]) for share in range(1, shares)]
    try:
        for number, chunk in enumerate(chunks):
            share = number % shares
            yield from pipes[share - 1].recv() if share else map(work, chunk)
    except EOFError:
        raise ChildProcessError(0, "a worker process was killed") from None
    finally:
        for pipe in pipes:
            pipe.close()


def _start_worker(work: Callable[[Any], Any], chunks: list[list[Any]]) -> "Connection":
    import multiprocessing

    context: Any = multiprocessing.get_context("fork" if _FORKS else "spawn")
    ours, theirs = context.Pipe(duplex=False)
    context.Process(target=_serve, args=(work, chunks, ours, theirs), daemon=True).start()
    theirs.close()
    return ours  # type: ignore[no-any-return]


def _serve(
    work: Callable[[Any], Any], chunks: list[list[Any]], parents: "Connection", own: "Connection"
) -> None:
    parents.close()  # so that sending fails, and we stop, once the parent has gone
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())  # so that a half-written draft is removed
    with suppress(BrokenPipeError, KeyboardInterrupt):
        for chunk in chunks:
            own.send([work(item) for item in chunk])
