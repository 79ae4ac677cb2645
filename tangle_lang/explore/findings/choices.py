"""Decisions whose answer changes nothing."""

from collections.abc import Iterator

from tangle_lang.base.wording import listing, quote
from tangle_lang.diagnostics.findings import Related, Rule
from tangle_lang.diagnostics.registry import declare_check
from tangle_lang.explore.findings.gates import PassedAnyway, choice_in_config, is_passed_choice
from tangle_lang.explore.findings.inspection import Inspection, SearchFinding, handles_failure
from tangle_lang.expressions.tree import Path
from tangle_lang.semantic.options import is_refusal
from tangle_lang.semantic.tree import Decision, Step
from tangle_lang.solver import logic

UNUSED_CHOICE = Rule(
    "choice_gates_nothing",
    "warning",
    "logic",
    """Steps that write follow a decision, and every option leads to the same ones. A decision only
    records the answer, and printing the choice in a message is not obeying it. The same goes
    for an agent's verdict before a critical write, and for a script's flag such as `duplicate`.""",
    """
    - id: ask
      decision: { title: Tell the team?, options: [tell, hold] }
    - {+if: { path: steps.ask.choice, op: eq, value: tell }
      +}notify: { url: "https://example.com/team", secret: wns_team }
    """,
)

_MOST_SHOWN = 3


@declare_check(rank=1)
def check(inspection: Inspection) -> Iterator[SearchFinding]:
    """Report each idle decision, unless a finding in a step after it tells the same story."""
    proved = (each for each in inspection.reported if each.is_proved)
    told = [each.step for each in proved if each.diagnostic.category == "logic"]
    for gate in inspection.called:
        if isinstance(gate.action, Decision) and not any(inspection.leads(gate, s) for s in told):
            yield from _unused_choice(inspection, gate)


def _unused_choice(inspection: Inspection, gate: Step) -> Iterator[SearchFinding]:
    """Yield a finding if every option of a decision leads to the same writes."""
    later = inspection.after(gate)
    writes = (each for s in later if not handles_failure(s) for each in inspection.writes_in(s))
    planned = [each for each in writes if each.action.placement != "fallback"]
    ignoring = [each for each in planned if not choice_in_config(each.action, gate)]
    if not ignoring and any(map(is_refusal, gate.action.options)):
        ignoring = planned  # Without a refusal it is a poll, which may do no more than announce.
    actions = (action for step in later for action in step.action.walk())
    if not ignoring or any(is_passed_choice(inspection, each, gate) for each in actions):
        return
    if _decides_a_condition(inspection, gate):
        return
    goals = (PassedAnyway(gate, ignoring[0], each) for each in ("refused", "agreed"))
    if witness := next(filter(None, map(inspection.example, goals)), None):
        shown = list(dict.fromkeys(each.action for each in ignoring))[:_MOST_SHOWN]
        found = UNUSED_CHOICE.at(
            inspection.kind_of(gate.action),
            f"{listing(gate.action.options)} all lead to the same writes after {quote(gate.id)}",
            f"give each write an `if` that tests `{Path('steps', (gate.id, 'choice'))}`",
            related=[Related(inspection.kind_of(each), "this writes anyway") for each in shown],
        )
        yield SearchFinding(gate, found, witness)


def _decides_a_condition(inspection: Inspection, gate: Step) -> bool:
    """Tell whether some condition can come out differently for two choices of a decision."""
    state = inspection.finder.first.model.state
    own = state.steps[gate.index]
    outputs = [own.value.within(each.output) for each in own.endings if each.choice is not None]
    bits = logic.bit_set(logic.bits_of(own.value.variables()))
    guards = (edge.guard for edge in inspection.rules.edges)
    return any(
        len({logic.exists_in_both(verdict, each, bits) for each in outputs}) > 1
        for condition in (*guards, *(each.condition for each in inspection.program.actions))
        for verdict in (state.may_hold(condition), state.may_fail(condition))
    )
