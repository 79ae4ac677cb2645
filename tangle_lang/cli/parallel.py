"""Maps a function over many items on every core.

`multiprocessing` takes as long to import and start as fifty files take to check, leaves its own
process idle, and its pool hangs if a worker is killed. So on Linux we fork, and take a share.
"""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from typing import IO, TypeVar

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")

_FORKS = sys.platform == "linux"
_ITEMS_FOR_A_CORE = 20 if _FORKS else 400  # a worker that is not forked must start up again
_SLOW_ITEMS_FOR_A_CORE = 2
_CHUNK = 10


def parallel_map(work: Callable[[_Item], _Result], items: list[_Item]) -> Iterator[_Result]:
    """Map quick work over items in order, on every core. `work` and its results must pickle."""
    shares = min(usable_cores(), len(items) // _ITEMS_FOR_A_CORE)
    if shares < 2:
        return map(work, items)
    return (_forked if _FORKS else _spawned)(work, items, shares)


def forked_map(work: Callable[[_Item], _Result], items: list[_Item]) -> Iterator[_Result]:
    """Map slow work over items in order, on every core of Linux. The results must pickle."""
    shares = min(usable_cores(), len(items) // _SLOW_ITEMS_FOR_A_CORE) if _FORKS else 1
    return _forked(work, items, shares, size=1) if shares > 1 else map(work, items)


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def _spawned(
    work: Callable[[_Item], _Result], items: list[_Item], shares: int
) -> Iterator[_Result]:
    """Map a function over items in a process pool, yielding the results in order."""
    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor

    try:
        with ProcessPoolExecutor(min(shares, 60)) as pool:  # Windows allows no more
            yield from pool.map(work, items, chunksize=_CHUNK)
    except BrokenProcessPool:
        raise ChildProcessError(0, "a worker process was killed") from None


def _forked(
    work: Callable[[_Item], _Result], items: list[_Item], shares: int, size: int = _CHUNK
) -> Iterator[_Result]:
    """Map a function over items in forked processes, yielding the results in order."""
    import pickle

    chunks = [items[start : start + size] for start in range(0, len(items), size)]
    with ExitStack() as stack:
        pipes: list[IO[bytes]] = []
        for share in range(1, shares):
            reading, writing = os.pipe()
            pipes.append(ours := open(reading, "rb"))  # noqa: SIM115
            if not (worker := os.fork()):
                _serve(work, chunks[share::shares], writing, pipes)
            os.close(writing)
            stack.callback(os.waitpid, worker, 0)
            stack.callback(ours.close)  # a worker stops when it can no longer send
        try:
            for number, chunk in enumerate(chunks):
                share = number % shares
                yield from pickle.load(pipes[share - 1]) if share else map(work, chunk)
        except (EOFError, pickle.UnpicklingError):
            raise ChildProcessError(0, "a worker process was killed") from None


def _serve(
    work: Callable[[_Item], object], chunks: list[list[_Item]], pipe: int, others: list[IO[bytes]]
) -> None:
    """Send each chunk's results from a forked worker. This never returns."""
    import pickle

    try:
        for inherited in others:
            inherited.close()
        with suppress(BrokenPipeError, KeyboardInterrupt), open(pipe, "wb") as stream:
            for chunk in chunks:
                pickle.dump([work(item) for item in chunk], stream)
                stream.flush()
    except BaseException as error:
        sys.excepthook(type(error), error, error.__traceback__)
    finally:
        try:  # No exit handler runs here, and each idle Deno has a temporary folder.
            if sandbox := sys.modules.get("tangle_lang.runtime.sandbox.process"):
                sandbox.close_idle_processes()
        finally:
            os._exit(0)
