"""Judges all the mutants of the workflows that a batch has tested, on as many cores as it gets."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from contextlib import AbstractContextManager, ExitStack
from functools import cached_property

from tangle_lang.base.errors import FileError
from tangle_lang.diagnostics.findings import FaultyFileError
from tangle_lang.mutating.bench import Bench, Plan
from tangle_lang.mutating.judging import Judge
from tangle_lang.mutating.results import MutantResult
from tangle_lang.testing.pins.storing import TestLoader

_MUTANTS_FOR_A_CORE = 50  # A worker must start up, and play every case once.
_CHUNK = 4

OpenLoader = Callable[[], AbstractContextManager[TestLoader]]
"""Prepares a worker's process, and gives it its loader. It must pickle."""


class Mutation:
    """The numbered mutants of a plan. Raises `FileError` if a test file is for an IR."""

    def __init__(self, plan: Plan, loader: TestLoader) -> None:
        self._plan = plan
        bench = Bench(plan, loader)
        workflows = dict.fromkeys(suite.runner.workflow for suite in bench.suites)
        self.texts = [each.source.text for each in workflows]
        judges = [Judge(each, bench) for each in workflows]
        self._jobs = [(judge, mutant) for judge in judges for mutant in judge.mutants]

    def __len__(self) -> int:
        return len(self._jobs)

    def judge(self, number: int) -> MutantResult:
        """Run the tests against the mutant with this index, and return its result."""
        judge, mutant = self._jobs[number]
        return judge.judge(mutant)

    def results(self) -> Iterator[MutantResult]:
        """Judge each mutant in turn, yielding its result."""
        return map(self.judge, range(len(self)))

    def results_on(self, cores: int, open_loader: OpenLoader) -> Iterator[MutantResult]:
        """Yield the results in order, from several processes if there is work for them."""
        workers = min(cores, len(self) // _MUTANTS_FOR_A_CORE, 60)  # Windows allows no more.
        if workers < 2:
            yield from self.results()
            return
        # The solver starts threads, which a fork would lose.
        context = multiprocessing.get_context("spawn")
        worker = _Worker(self._plan, self.texts, open_loader)
        pool = ProcessPoolExecutor(workers, context, _start_worker, (worker,))
        try:
            yield from pool.map(_judge_in_worker, range(len(self)), chunksize=_CHUNK)
        except BrokenProcessPool:
            raise ChildProcessError(0, "a worker process was killed") from None
        finally:
            pool.shutdown(cancel_futures=True)


class _Worker:
    """A process's own copy of a mutation. It is made by the first job, which can report a fault."""

    def __init__(self, plan: Plan, texts: list[str], open_loader: OpenLoader) -> None:
        self._plan = plan
        self._texts = texts
        self._open_loader = open_loader

    @cached_property
    def mutation(self) -> Mutation:
        """Rebuild the mutation run in this worker, and raise if a file has changed."""
        self._stack = ExitStack()  # It stays open for as long as the process lives.
        try:
            mutation = Mutation(self._plan, self._stack.enter_context(self._open_loader()))
        except FaultyFileError:
            mutation = None
        if mutation is None or mutation.texts != self._texts:
            raise FileError("a file changed while its mutants were being judged; run this again")
        return mutation


_worker: list[_Worker] = []


def _start_worker(worker: _Worker) -> None:
    """Set up a worker process to ignore Ctrl-C and to exit with its parent."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent reports it, and stops the pool.
    threading.Thread(target=_end_with_the_parent, daemon=True).start()
    _worker.append(worker)


def _judge_in_worker(number: int) -> MutantResult:
    """Judge the mutant with this index, in a worker process."""
    return _worker[0].mutation.judge(number)


def _end_with_the_parent() -> None:
    """Wait for the parent process to end, then exit this one."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
