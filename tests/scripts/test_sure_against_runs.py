"""Every result of a real run is of the script's sure type. `SCRIPTS=5000` runs more scripts."""

import os
from collections import Counter

import pytest

from scripts.random_scripts import CONFIG, hostile_inputs, random_script
from tangle_lang.base.types import ANY
from tangle_lang.runtime.sandbox.jobs import Job
from tangle_lang.runtime.sandbox.process import execute
from tangle_lang.scripts.sure.result import sure_result

SCRIPTS = int(os.environ.get("SCRIPTS", "80"))


def new_store():
    stored = {}

    def serve(name, arguments):
        if name == "state.set":
            stored["value"] = arguments[-1]
        return {"version": 1, **stored}

    return serve


def test_the_sure_type_admits_each_real_result():
    pytest.importorskip("deno")
    counts = Counter()
    for seed in range(SCRIPTS):
        source = random_script(seed)
        sure = sure_result(source, CONFIG if seed % 4 else None)
        counts["typed"] += sure is not ANY
        for given in hostile_inputs(seed, 4) if sure is not ANY else ():
            job = Job(source, 5000, settings={"input": given, "now": 0})
            ending = execute(job, new_store())
            if ending.error is None:
                counts["results"] += 1
                assert sure.admits(ending.output), f"{seed}: {source}\n{given}\n{ending.output}"
    print(counts)
    assert counts["typed"] > SCRIPTS / 2
    assert counts["results"] > counts["typed"] * 2
