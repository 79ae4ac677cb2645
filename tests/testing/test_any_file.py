"""Whatever a test file holds, it is either refused with a finding or run to a verdict."""

import json

from hypothesis import given, settings
from hypothesis import strategies as st

from support import NOW, workflow
from tangle_lang.base.source import Source
from tangle_lang.runtime.scenario import Options
from tangle_lang.testing.batches import Batch
from tangle_lang.testing.junit import junit_xml
from tangle_lang.workspace.workspace import Workspace
from testing.test_vacuous_tests import STEPS

KEYS = st.sampled_from(["draft", "gate", "post", "fan", "child", "fan.0", "post.onError", "x"])
FIELDS = st.sampled_from(["text", "status", "payload", "n", "branches", "output", "input", "7"])
DATA = st.recursive(
    st.sampled_from([None, True, 0, 500, "", "ship", "${x}"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(FIELDS, inner, max_size=2),
    max_leaves=4,
)
SEGMENTS = st.sampled_from([".draft", ".fan", ".post", "[0]", "[9]", "[]"]) | FIELDS.map(
    ".{}".format
)
PATHS = st.builds(
    lambda root, segments: root + "".join(segments),
    st.sampled_from(["steps", "history", "calls", "state", "trigger", "elapsedSeconds"]),
    st.lists(SEGMENTS, max_size=4),
)


def some(**keys):
    """A mapping with some of these keys, any of which may hold data of the wrong shape."""
    optional = {key: st.one_of(value, value, value, DATA) for key, value in keys.items()}
    return st.fixed_dictionaries({}, optional=optional)


def by_step(values):
    return st.dictionaries(KEYS, values, max_size=2)


COMPARISONS = st.fixed_dictionaries(
    {"path": PATHS, "op": st.sampled_from(["eq", "contains", "gt"]), "value": DATA}
) | st.fixed_dictionaries({"path": PATHS, "op": st.just("exists")})
EXPECTATIONS = st.one_of(
    some(steps=by_step(some(input=DATA, inputs=st.lists(DATA, max_size=2), output=DATA))),
    some(that=st.lists(COMPARISONS | COMPARISONS.map(lambda each: {"not": each}), max_size=2)),
    some(missed=st.lists(PATHS, max_size=2), state=DATA),
)
SCENARIOS = st.one_of(
    st.just({"answers": {"gate": {"choice": "ship"}}}),
    some(mocks=by_step(some(output=DATA))),
    some(trigger=some(webhook=DATA), events=st.lists(some(webhook=DATA), max_size=1)),
    some(workflows=st.fixed_dictionaries({"wf_child": some(file=st.just("w.yml"))})),
)


def test_any_case_is_refused_or_judged(tmp_path):
    (tmp_path / "w.yml").write_text(workflow(STEPS))
    workspace = Workspace()

    @settings(max_examples=200)
    @given(SCENARIOS, EXPECTATIONS)
    def check(scenario, expect):
        text = json.dumps(
            {"workflow": "w.yml", "cases": [{"name": "a", **scenario, "expect": expect}]}
        )
        source = Source(text, str(tmp_path / "w.test.yml"))
        batch = Batch([source], workspace, Options(), secrets=workspace.secrets)
        results = list(batch.run(NOW, strict=True))
        report = json.loads(json.dumps(batch.to_json()))
        assert bool(report["diagnostics"]) != bool(results)
        assert 'tests="1"' in junit_xml(batch)

    check()
