"""A workflow's scripts, each with its analysis and its place in the file."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from tangle_lang.base.source import Source, Span
from tangle_lang.semantic.analysis import Analysis
from tangle_lang.semantic.script_outputs import script_of
from tangle_lang.semantic.tree import Action, ScriptRun, Unknown
from tangle_lang.syntax.nodes import Scalar
from tangle_lang.syntax.offsets import span_in

if TYPE_CHECKING:
    from tangle_lang.model.configs import ScriptRunConfig
    from tangle_lang.scripts.records import Script


class ParsedScript(NamedTuple):
    action: Action
    config: "ScriptRunConfig"
    script: "Script"
    source: Source
    node: Scalar

    def in_file(self, span: Span) -> Span:
        """Convert a span in the script to one in the workflow's file."""
        return span_in(self.source, self.node, *span)


def parsed_scripts(analysis: Analysis, *, faultless: bool = False) -> Iterator[ParsedScript]:
    """Yield each `script.run` with the analysis of its code.

    `faultless` leaves out the steps with a fault, for a check that reads their other keys.
    """
    for action, config in analysis.configs_of(ScriptRun):
        if faultless and isinstance(action, Unknown):
            continue
        node = analysis.source_map.text(action, "source")
        if node and (script := script_of(action)):
            yield ParsedScript(action, config, script, analysis.source, node)
