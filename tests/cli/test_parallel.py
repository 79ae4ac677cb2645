"""Work is spread over processes without losing its order, or a failure."""

import os
import signal
import sys

import pytest

from tangle_lang.cli import parallel

ITEMS = list(range(95))
FORKS = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")


@pytest.mark.parametrize("spread", [pytest.param(parallel._forked, marks=FORKS), parallel._spawned])
def test_results_come_in_order(spread):
    assert list(spread(str, ITEMS, 3)) == list(map(str, ITEMS))


@FORKS
def test_a_killed_worker_is_an_error():
    parent = os.getpid()

    def work(item):
        if item == 50 and os.getpid() != parent:
            os.kill(os.getpid(), signal.SIGKILL)

    with pytest.raises(ChildProcessError):
        list(parallel._forked(work, ITEMS, 2))
