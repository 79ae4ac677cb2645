"""Opens a stored IR, by turning it back into a workflow and compiling that."""

import json

from tangle_lang.base.source import Source
from tangle_lang.base.values import Json
from tangle_lang.diagnostics.reporting import finished
from tangle_lang.ir.compiler import Compilation
from tangle_lang.ir.leniency import was_allowed
from tangle_lang.semantic.lowering import Lowering
from tangle_lang.semantic.tree import Program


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
    """Lower a program whose only errors are ones that an earlier release allowed."""
    analysis = compilation.analysis
    for error in (finished(analysis.document, each) for each in compilation.structural_errors):
        if not was_allowed(error.code, error.path or (), analysis):
            raise InvalidIRError(f"the IR is not a valid program: {error.message}")
    analysis.validation.faulty.clear()
    return Lowering(analysis.document, analysis.validation).program
