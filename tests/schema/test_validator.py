"""The schema that is made from shapes judges as the pydantic models themselves do."""

import json
import subprocess
import sys

from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from support import EXAMPLES
from tangle_lang.base.source import Source
from tangle_lang.model.workflow import Workflow
from tangle_lang.schema.language import SHAPE
from tangle_lang.schema.validator import problems_in
from tangle_lang.syntax.loader import load
from tangle_lang.syntax.nodes import descendants

ROOTS = [load(Source(path.read_text(encoding="utf-8"))).root for path in EXAMPLES]
PLACES = [(root.value, path) for root in ROOTS for path, _ in descendants(root) if path]


@settings(max_examples=300)
@given(st.sampled_from(PLACES), st.sampled_from([None, True, 2, 2.5, "x", [], ["x"], {}, {"x": 1}]))
def test_a_changed_value_gets_the_verdict_of_the_models(place, value):
    data, path = json.loads(json.dumps(place[0])), place[1]
    owner = data
    for key in path[:-1]:
        owner = owner[key]
    owner[path[-1]] = value
    problems = [at for problem, at in problems_in(data, SHAPE, 100) if problem != "limit"]
    assert all(at[: len(path)] == path for at in problems)
    try:
        Workflow.model_validate(data)
    except ValidationError:
        assert problems
    else:
        assert not problems


def test_the_command_imports_no_pydantic_and_leaves_it_usable():
    script = """
import sys
from tangle_lang.cli.start_up import load_validator_extension
load_validator_extension()
from tangle_lang.schema.language import SHAPE
from tangle_lang.schema.validator import problems_in
assert ("missing", ("name",)) in problems_in({}, SHAPE, 9)
assert not {"pydantic", "pydantic_core"} & set(sys.modules)
import pydantic
assert pydantic.TypeAdapter(int).validate_python("1") == 1
"""
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
