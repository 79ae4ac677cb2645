"""Values that a step makes, but that never reach the step which needs them."""

from collections.abc import Iterator

from tangle_lang.base.patterns import lazy_pattern
from tangle_lang.base.wording import quote
from tangle_lang.checks.preconditions import may_omit_an_amount, when
from tangle_lang.diagnostics.findings import Diagnostic, Related, Rule
from tangle_lang.expressions.tree import accessor
from tangle_lang.semantic.analysis import Analysis
from tangle_lang.semantic.hub_uses import described_tool
from tangle_lang.semantic.liveness import unread_fields
from tangle_lang.semantic.tree import IntegrationInvoke, ScriptRun

UNUSED_DATA = Rule(
    "data_never_arrives",
    "warning",
    "data",
    """A step lacks the data that it works on. A model with no tools is asked about data, but its
    prompt holds none of the run's, or leaves out what the step before it gathers and nothing else
    reads, or only links to it. Or a person agrees to send one agent's text, and another's is sent.
    Or a payment leaves out its optional `amount`, while the amount that a script has worked
    out goes unread. A fixed prompt that points at no data is only a hint, and so is such a payment
    if nobody is shown the sum.""",
    """
    - id: sort
      agent.run:
        topology: { inference: {} }
        profile: { prompt: { systemPrompt: End with URGENT or ROUTINE. } }
        prompt: Sort this ticket.{+ ${trigger.ticket}+}
    - if: { path: steps.sort.text, op: contains, value: URGENT }
      wait.timer: { seconds: 60 }
    """,
)

_MONEY = lazy_pattern(r"(?i)amount|cents")
_SUM = lazy_pattern(r"(?i)amount|dollars|euros|pounds|usd|eur|gbp|price|total")
_IN_FULL = lazy_pattern(r"(?i)\b(?:full|fully|whole|entire)\b")


@when(may_omit_an_amount)
def check(analysis: Analysis) -> Iterator[Diagnostic]:
    """Report a payment without its optional amount, after a script whose amount is never read."""
    program = analysis.program
    names = [program.name, program.description or "", *(each.id for each in program.steps)]
    if not analysis.graph.is_known or _IN_FULL.search(" ".join(names).replace("_", " ")):
        return
    for call in analysis.actions(IntegrationInvoke):
        if not _omits_amount(analysis, call):
            continue
        earlier = (step.action for step in analysis.graph.route_to(call.step))
        unread = (
            (script, f"steps{accessor(script.step.id)}{accessor(name)}")
            for script in earlier
            if isinstance(script, ScriptRun)
            for name, kind in unread_fields(analysis, script)
            if _MONEY.search(name) and "number" in kind.kinds
        )
        if found := next(unread, None):
            script, path = found
            is_shown = _is_shown(analysis, script)
            yield (UNUSED_DATA if is_shown else UNUSED_DATA.with_severity("hint")).at(
                analysis.source_map.key(call, "input"),
                f"this has no `amount`, and nothing reads {quote(path)}",
                f'add `amount: "${{{path}}}"`, or remove that field if all is to be paid',
                related=[Related(analysis.source_map.step(script.step), "it is worked out here")],
            )


def _is_shown(analysis: Analysis, script: ScriptRun) -> bool:
    """Tell whether a text gives a script's sum in another form, so that someone expects it."""
    reads = (each for each in analysis.reads if each.step is script.step and not each.comparison)
    return any(_SUM.search(str(each.fields)) for each in reads)


def _omits_amount(analysis: Analysis, call: IntegrationInvoke) -> bool:
    """Tell whether a call that pays is given no amount, though its tool takes an optional one."""
    tool = described_tool(analysis.environment, call.config["path"])
    schema = (tool and tool.input_schema) or {}
    if "amount" not in schema.get("properties", ()) or "amount" in schema.get("required", ()):
        return False
    pays = any("commitment" in each.traits for each in analysis.effects_of(call))
    return pays and not any(map(_MONEY.search, call.config.get("input", ())))
