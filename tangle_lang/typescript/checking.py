"""Reports TypeScript's errors in a workflow's scripts as findings."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing

from tangle_lang.base.source import KeyPath, Span
from tangle_lang.base.values import Json
from tangle_lang.base.wording import quote
from tangle_lang.checks.scripts.parsed import ParsedScript, parsed_scripts
from tangle_lang.diagnostics.findings import Diagnostic, Edit, Fix, Rule
from tangle_lang.diagnostics.reporting import distinct, report
from tangle_lang.ir.compiler import Compilation
from tangle_lang.scripts.analysis import MAX_LENGTH
from tangle_lang.syntax.editing import edit_value
from tangle_lang.syntax.nodes import descendants
from tangle_lang.typescript.deno import Deno
from tangle_lang.typescript.modules import ScriptModule
from tangle_lang.typescript.triage import Complaint, Triage, TypeFault

TYPE_ERROR = Rule(
    "script_type_error",
    "error",
    "logic",
    """TypeScript finds a mistake in a script that can go wrong when it runs, such as a misspelt
    member. This takes `validate --typescript`, or `typescript = true` in the configuration. A
    field that an object's type merely lacks is a warning, since the type may be incomplete.""",
    """
    - script.run:
        input: { title: "${trigger.title}" }
        source: |
          export default (input) => ({ size: input.title.trim().[-lenght-]{+length+} });
    """,
)


class TypeCheck:
    """The scripts of one workflow, on their way to TypeScript and back."""

    def __init__(self, compilation: Compilation) -> None:
        self._compilation = compilation
        self._plain = [each for each in compilation.findings if each.severity != "hint"]
        self._reported = [each.span for each in self._plain]
        """Where the plain checks have found something, even if it is silenced."""
        self._reported += (one.span for each in self._plain for one in each.related)
        self._modules = [
            ScriptModule(each, list(self._mistyped(each)))
            for each in parsed_scripts(compilation.analysis)
            if _can_be_checked(each)
        ]
        self.texts = [each.text for each in self._modules]

    def findings(self, errors: Sequence[list[Json]]) -> list[Diagnostic]:
        """Return what to show besides the plain findings, given the errors in each of `texts`."""
        found = [
            _finding(module.parsed, fault)
            for module, own in zip(self._modules, errors, strict=True)
            for fault in self._faults(module, own)
        ]
        analysis, plain = self._compilation.analysis, self._compilation.diagnostics
        can_tell = not self._compilation.errors  # A faulty script hides its other faults.
        shown = report(
            analysis.document,
            distinct(found),
            analysis.environment.severities,
            lambda code: can_tell and code == TYPE_ERROR.code,
        )
        return [each for each in shown if each not in plain]

    def _faults(self, module: ScriptModule, errors: list[Json]) -> Iterator[TypeFault]:
        """Yield those of TypeScript's errors that matter, and that no plain check has reported."""
        triage = Triage(module)
        for error in errors:
            complaint = Complaint(error["code"], module.span(error["range"]), error["message"])
            fault = triage.fault(complaint)
            causes = map(module.parsed.in_file, triage.causes(complaint.span))
            if fault and not any(map(self._is_reported, causes)):
                yield fault

    def _mistyped(self, parsed: ParsedScript) -> Iterator[KeyPath]:
        """Yield each part of the input that a plain check finds at odds with the script."""
        start, end = parsed.node.span
        at_odds = {
            each.span
            for each in self._plain
            if any(start <= one.span[0] < end for one in each.related)
        }
        given = self._compilation.analysis.source_map[parsed.action].config.get("input")
        for path, node in descendants(given) if given else ():
            if node.span in at_odds:
                yield path

    def _is_reported(self, span: Span) -> bool:
        """Tell whether an existing finding starts within a span."""
        return any(span[0] <= start < span[1] for start, _ in self._reported)


def type_errors(checks: Sequence[TypeCheck]) -> Iterator[list[Diagnostic]]:
    """Yield each workflow's findings, from one process. Raises `ScriptsUnavailableError`."""
    texts = list(dict.fromkeys(text for check in checks for text in check.texts))
    errors: dict[str, list[Json]] = {}
    with ExitStack() as stack:
        coming = stack.enter_context(closing(Deno())).errors(texts) if texts else iter(())
        for check in checks:
            for text in check.texts:
                if text not in errors:
                    errors[text] = next(coming)
            yield check.findings([errors[text] for text in check.texts])


def _can_be_checked(parsed: ParsedScript) -> bool:
    """Tell whether to give a script to TypeScript.

    One that Node refuses has its finding, and is checked once that is fixed.
    """
    script = parsed.script
    is_unread = all(each.kind == "not_checked" for each in script.problems)
    return script.is_parsed or (is_unread and len(parsed.node.value) <= MAX_LENGTH)


def _finding(parsed: ParsedScript, fault: TypeFault) -> Diagnostic:
    """Convert a fault in a script to a diagnostic in the workflow's file."""
    fixes = []
    if fault.replacement:
        edits = edit_value(parsed.source, parsed.node, [Edit(fault.span, fault.replacement)])
        fixes = [Fix(f"Write {quote(fault.replacement)}", edits, safe=False)]
    # As an alternative, the fix is on offer in an editor, and no option of `validate` promises it.
    found = TYPE_ERROR.at(parsed.in_file(fault.span), fault.message, fault.help, alternatives=fixes)
    return found if fault.is_proved else found._replace(severity="warning")
