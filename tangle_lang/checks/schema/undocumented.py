"""Keys that the platform's current reference leaves out."""

from collections.abc import Iterator

from tangle_lang.checks.preconditions import chooses_execution, when
from tangle_lang.diagnostics.findings import Diagnostic, Rule
from tangle_lang.semantic.analysis import Analysis
from tangle_lang.semantic.tree import LineSend, ScriptRun

UNDOCUMENTED = Rule(
    "undocumented",
    "hint",
    "schema",
    """The platform takes this kind or key but does not document it, so it is not fully checked and
    a deployment may refuse it. These are `line.send` and an agent's `line`.""",
    """
    - [-line.send: { text: Deployed }-]{+wait.timer: { seconds: 1 }+}
    """,
)
ISOLATE_NOT_OFFERED = Rule(
    "isolate_not_offered",
    "warning",
    "schema",
    """A script asks for `execution: isolate`. The platform's first reference describes it, but the
    current one says that it is not offered, and that scripts run only in a sandbox.""",
    """
    - script.run:[-
        execution: isolate-]
        source: 'export default () => ({ ok: true });'
    """,
)


@when(LineSend, chooses_execution)
def check(analysis: Analysis) -> Iterator[Diagnostic]:
    """Report `line.send` and a script's `execution`, which the current reference leaves out."""
    source_map = analysis.source_map
    for action in analysis.written_as(LineSend):
        message = "the keys of `line.send` are not documented, so they are not checked"
        advice = "confirm them with `tangle workflows validate`"
        yield UNDOCUMENTED.formerly("undocumented_kind").at(source_map.key(action), message, advice)
    for script in analysis.actions(ScriptRun):
        if "execution" in script.config:
            message = "the platform no longer offers isolates, and may refuse this"
            advice = "remove `execution`, so that the script runs in a sandbox"
            yield ISOLATE_NOT_OFFERED.at(source_map.span(script, "execution"), message, advice)
