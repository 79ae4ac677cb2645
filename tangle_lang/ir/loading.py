"""Opens a stored IR, by turning it back into a workflow and compiling that."""

import json

from tangle_lang.base.source import Source
from tangle_lang.base.values import Json
from tangle_lang.diagnostics.findings import Diagnostic
from tangle_lang.diagnostics.reporting import finished
from tangle_lang.ir.compiler import Compilation
from tangle_lang.semantic.lowering import Lowering
from tangle_lang.semantic.tree import Program
from tangle_lang.syntax.nodes import Node

_LIMITED_SINCE = {
    ("decision", "timeout"),
    ("wait.event", "timeoutSeconds"),
    ("resolve", "approvers"),
}


class InvalidIRError(Exception):
    """Text is not an IR that this release can load. The message says why."""


def is_ir(text: str) -> bool:
    """Tell whether text looks like the IR's JSON, and not like a workflow."""
    return text.lstrip("\ufeff \t\r\n").startswith("{") and '"irVersion"' in text


def load_program(written: str | dict[str, Json]) -> Program:
    """Load the program of an IR: the text that `compile` printed, or that text parsed."""
    from tangle_lang.ir.encoding import IR_VERSION, to_json, to_workflow

    try:
        ir = json.loads(Source(written).text) if isinstance(written, str) else written
        if ir["irVersion"] != IR_VERSION:
            raise InvalidIRError(
                f"this is IR version {ir['irVersion']}, and this release reads version {IR_VERSION}"
            )
        compilation = Compilation(Source(json.dumps(to_workflow(ir), ensure_ascii=False, indent=0)))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise InvalidIRError("this is not the output of `tangle-lang compile`") from None
    program = compilation.program or _despite_newer_rules(compilation)
    if to_json(program) != ir:
        raise InvalidIRError("the IR contradicts itself; edit the workflow and compile it again")
    return program


def _despite_newer_rules(compilation: Compilation) -> Program:
    """Lower a stored IR whose only errors come from rules that are newer than it may be.

    Any other error raises `InvalidIRError`.
    """
    document, validation = compilation.analysis.document, compilation.analysis.validation
    for error in (finished(document, each) for each in compilation.structural_errors):
        if not _is_newer_rule(error, document.root.find(*(error.path or ())[:-1])):
            raise InvalidIRError(f"the IR is not a valid program: {error.message}")
    validation.faulty.clear()
    return Lowering(document, validation).program


def _is_newer_rule(error: Diagnostic, owner: Node | None) -> bool:
    """Tell whether an error comes from a rule that earlier releases did not have."""
    keys = (error.path or ())[-2:]
    if error.code == "conflicting_keys":  # The rules of topologies and of `in`.
        return bool(owner and (owner.get("topology") or owner.elements("value")))
    if error.code == "refused_placement":
        return True
    if error.code == "out_of_scope":  # An `if` reads a step that may not have run.
        return bool(error.related)
    is_unknown_function = error.message.startswith("there is no function")
    return is_unknown_function or (error.code == "invalid_value" and keys in _LIMITED_SINCE)
