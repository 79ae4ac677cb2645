"""Lowering gives a typed tree for any text."""

import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support import EXAMPLES, compiled
from tangle_lang.base.source import Source
from tangle_lang.expressions.conditions import Comparison, UnknownCondition
from tangle_lang.ir.compiler import Compilation
from tangle_lang.ir.encoding import to_json
from tangle_lang.ir.loading import load_program
from tangle_lang.model.kinds import KINDS
from tangle_lang.schema import language
from tangle_lang.schema.shape import models_in
from tangle_lang.semantic import tree
from tangle_lang.semantic.graph import Graph
from tangle_lang.semantic.typer import Typer

AGENT = "agent.run: { profile: p, prompt: p }"


def test_each_kind_has_a_class():
    assert tree.ACTIONS.keys() == KINDS.keys()
    assert tuple(tree.TRIGGERS) == language.TRIGGER.one_of


def test_no_model_below_a_config_has_a_default():
    """Lowering fills in only one level. Nested actions are lowered as actions."""
    configs = [
        model.fields[kind].shape
        for model in (language.STEP, language.TRIGGER)
        for kind in model.one_of
        if kind not in ("parallel", "foreach")
    ]
    nested = [model for config in configs for model in models_in(config)[1:]]
    assert len(nested) > 10
    assert [key for each in nested for key, f in each.fields.items() if f.default is not None] == []


def test_a_config_has_its_defaults():
    (step,) = compiled("- agent.run: { profile: p, prompt: p, source: { repo: a/b } }").tree.steps
    assert isinstance(step.action, tree.AgentRun)
    assert (step.action.topology, step.action.config["maxRounds"]) == ("loop", 3)
    assert step.action.config["timeout"] == "10m"


def test_a_fault_makes_only_its_own_part_unknown():
    program = compiled(f"""
        - {{ id: a, wait.timer: {{ seconds: soon }} }}
        - {{ id: b, {AGENT}, if: {{ all: [{{ path: trigger.x, op: truthy }}, {{ path: 3 }}] }} }}
        - {{ id: c, needs: 7, {AGENT} }}
        - {{ id: d, nothing: 1 }}
    """).tree
    a, b, c, d = program.steps
    assert (type(a), type(a.action), a.action.kind) == (tree.Step, tree.Unknown, "wait.timer")
    assert isinstance(b.action, tree.AgentRun)
    assert [type(each) for each in b.action.condition.conditions] == [
        Comparison,
        UnknownCondition,
    ]
    assert (type(c), type(d), d.action.kind) == (tree.UnknownStep, tree.UnknownStep, "")


def test_a_syntax_error_leaves_later_indices_unresolved():
    program = compiled(f"- {{ {AGENT} }}\n- id: b\n  notify: [\n- {{ id: c, {AGENT} }}\n").tree
    assert [each for each in program.step_at if isinstance(each, int)] == [0]
    assert "b" in program.step_at


def test_references_are_resolved_to_steps():
    program = compiled("""
        - { id: a, agent.run: { profile: p, prompt: "${trigger.x}" } }
        - needs: [{ id: a, when: { path: "steps[0].text", op: truthy } }]
          agent.run: { profile: p, prompt: '${default(history.a[0].text, steps.none)}' }
    """).tree
    first = program.steps[0]
    assert [(str(each.path), each.step, each.place) for each in program.references()] == [
        ("trigger.x", None, "config"),
        ("steps[0].text", first, "guard"),
        ("history.a[0].text", first, "config"),
        ("steps.none", None, "config"),
    ]


def test_a_match_is_parsed_once_and_takes_expanded_values():
    text = "- wait.event: { match: { not: { path: trigger.id, op: eq, value: '${state.id}' } } }"
    wait = compiled(text).program.steps[0].action
    expanded = {"match": {"not": {"value": "7"}}}
    assert str(wait.expanded_match(expanded)) == 'not (trigger.id = "7")'


def test_a_loop_marks_what_may_repeat():
    program = compiled(f"""
        - {{ id: before, {AGENT} }}
        - id: head
          needs: [before, {{ id: tail, when: {{ path: trigger.again, op: truthy }} }}]
          {AGENT}
        - {{ id: tail, {AGENT} }}
        - {{ id: after, {AGENT} }}
    """).program
    assert [step.may_repeat for step in program.steps] == [False, True, True, True]
    assert [need.back for need in program.steps[1].needs] == [False, True]
    assert Graph(program.steps).certainly_before(program.steps[1]) == {program.steps[0]}


@pytest.mark.parametrize(
    "text",
    [
        f"maxRunCostUsd: 2.5\ndo: [{{ {AGENT} }}]",
        f"- {{ needs: [], {AGENT} }}\n- {{ {AGENT} }}",
        f"- {{ {AGENT} }}\n- {{ {AGENT} }}",
        "- agent.run: { profile: p, prompt: p, maxRounds: 1, source: { repo: a/b } }",
    ],
)
def test_the_ir_keeps_the_whole_program(text):
    program = compiled(text).program
    assert load_program(to_json(program)) == program


def test_a_stored_ir_opens_though_its_if_reads_an_uncertain_step():
    test = "if: { path: steps.a.text, op: truthy }"
    result = compiled(f"- {{ id: a, {AGENT} }}\n- {{ needs: [], {test}, {AGENT} }}")
    assert result.program is None
    assert load_program(to_json(result.tree)) == result.tree


def test_programs_differ_by_what_they_say():
    chain, graph = compiled(f"- {{ {AGENT} }}"), compiled(f"- {{ needs: [], {AGENT} }}")
    assert chain.program != graph.program
    assert (chain.program.is_chain, graph.program.is_chain) == (True, False)


TEXTS = [path.read_text(encoding="utf-8") for path in EXAMPLES]
VALUES = ["3", "[]", "{}", "null", "[1, {}]", "{ a: [] }", "'${'", "[", ".inf", "true", "*x"]


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.sampled_from(TEXTS), st.lists(st.tuples(st.integers(0), st.sampled_from(VALUES))))
def test_any_damage_still_lowers_and_types(text, damage):
    lines = text.split("\n")
    for position, value in damage[:3]:
        at = position % len(lines)
        lines[at] = f"{lines[at].partition(':')[0]}: {value}"
    result = Compilation(Source("\n".join(lines)))
    lenient = Typer(result.tree, result.analysis.environment, lenient=True)
    assert all(lenient.output(action) for action in result.tree.actions)
    assert all(lenient.resolve(read.site.scope, read.path) for read in result.analysis.reads)
    if result.program:
        assert not any(isinstance(action, tree.Unknown) for action in result.program.actions)


def test_a_check_is_imported_only_for_its_topic():
    script = f"""
import sys
from tangle_lang.base.source import Source
from tangle_lang.ir.compiler import Compilation
assert not Compilation(Source("name: n\\non: {{ webhook: {{}} }}\\ndo: [{{ {AGENT} }}]")).errors
print(*sys.modules)
"""
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    absent = ("pydantic", "tree_sitter", "networkx", "tangle_lang.base.cron")
    topics = ("scripts", "catalog", "decisions", "schedules", "children", "family", "taint")
    ours = [name for name in loaded if name.startswith(("tangle_lang.checks", "tangle_lang.sem"))]
    assert [name for name in loaded if name in absent] == []
    assert [name for name in ours if name.endswith(topics)] == []
