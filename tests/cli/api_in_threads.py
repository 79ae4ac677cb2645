"""Calls the whole API from several threads of a new process, so that its lazy imports race too.

It fails if a thread's result differs from that of a lone call, or if anything global has changed.
"""

import gc
import os
import signal
import sys
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from pathlib import Path

from ruamel.yaml import YAML

from tangle_lang import api

THREADS = 4
NOW = datetime(2027, 1, 4, 9, tzinfo=UTC)
WORKFLOW = """
name: w{n}
on: {{ webhook: {{}} }}
do:
  - id: add
    script.run:
      timeoutMs: {timeout}
      input: {{ n: "${{default(trigger.list[0], {n})}}" }}
      source: "export default (input: {{ n: string }}) => ({{ sum: Number(input.n) + {n} }})"
  - id: ask
    if: {{ path: steps.add.sum, op: gt, value: {n} }}
    decision: {{ title: Go?, options: [go, stop] }}
"""
TESTS = """
workflow: w{n}.yml
cases:
  - {{ name: waits, trigger: {{ webhook: {{ list: [1] }} }}, expect: {{ status: waiting }} }}
properties:
  - {{ name: asks once, step: ask, atMost: 1 }}
"""


def use_everything(n):
    path, rule = Path(f"w{n}.yml"), n % 2 == 0
    text = path.read_text()
    ir = api.to_json(api.compile(path, now=NOW))
    return [
        api.validate(text.replace("steps.add", "steps.ad"), now=NOW, rejudge_guards=rule),
        api.validate(text.replace("stop]", "stop"), now=NOW),
        api.to_json(api.load_program(ir)),
        api.run(path, {"trigger": {"webhook": {"list": [n]}}}, now=NOW, rejudge_guards=rule),
        [(case["name"], case["status"]) for case in api.test(path, now=NOW)["cases"]],
        api.explore(path),
        api.schema(),
    ]


def parse_until(done):
    """Return the modules of the events that another user of ruamel.yaml gets meanwhile."""
    modules = set()
    while not done.wait(0.0002):
        modules |= {type(each).__module__ for each in YAML(typ="safe").parse("a: [1, {b: c}]")}
    return modules


def settings():
    handlers = [signal.getsignal(each) for each in (signal.SIGINT, signal.SIGTERM)]
    tuning = sys.getrecursionlimit(), gc.get_threshold(), gc.isenabled(), gc.get_freeze_count()
    return handlers, tuning, dict(os.environ), os.getcwd(), list(sys.path), list(warnings.filters)


def main():
    numbers = [*range(6)] * 2
    for n in set(numbers):
        Path(f"w{n}.yml").write_text(WORKFLOW.format(n=n, timeout=30_000 + n))
        Path(f"w{n}.test.yml").write_text(TESTS.format(n=n))
    before, done = settings(), threading.Event()
    sys.setswitchinterval(1e-5)
    with ThreadPoolExecutor(THREADS + 1) as pool:
        modules = pool.submit(parse_until, done)
        try:
            together = list(pool.map(use_everything, numbers))
        finally:
            done.set()
    alone = {n: use_everything(n) for n in set(numbers)}
    assert together == [alone[n] for n in numbers]
    assert [alone[n][3]["steps"]["add"]["output"]["sum"] for n in range(6)] == [0, 2, 4, 6, 8, 10]
    assert modules.result() == {"ruamel.yaml.events"}
    assert settings() == before
    assert hasattr(sys.modules["pydantic_core"], "_pydantic_core")  # It was imported as usual.


if __name__ == "__main__":
    main()
