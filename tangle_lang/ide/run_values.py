"""Places the values that a run has read at their text in the workflow, for an editor's hover."""

from collections.abc import Iterator
from contextlib import suppress

from tangle_lang.base.redaction import Secrets
from tangle_lang.base.source import Span
from tangle_lang.base.values import Json
from tangle_lang.diagnostics.records import range_of
from tangle_lang.expressions.conditions import MISSING, Comparison, comparisons_in
from tangle_lang.expressions.evaluator import Evaluator
from tangle_lang.expressions.tree import Expression, Path, paths_in
from tangle_lang.ir.loaded import LoadedWorkflow
from tangle_lang.runtime.call_ids import CallId
from tangle_lang.runtime.conditions import judge
from tangle_lang.runtime.results import Clause, Failure, Run, Verdict, Visit
from tangle_lang.semantic.sites import Site
from tangle_lang.semantic.source_map import WrittenCondition


class Readings:
    """The places of one workflow's expressions and conditions, by identity. An IR has none."""

    def __init__(self, workflow: LoadedWorkflow, secrets: Secrets) -> None:
        self._workflow = workflow
        self._secrets = secrets
        self._holes: dict[tuple[CallId, int], list[Span]] = {}
        """By reader too, since all the places that spell one expression share its tree."""
        self._conditions: dict[int, WrittenCondition] = {}
        if workflow.compilation:
            source_map = workflow.compilation.analysis.source_map
            self._conditions = {id(each.condition): each for each in source_map.conditions.values()}
            for site in source_map.sites.values():
                self._add_holes(site)

    def _add_holes(self, site: Site) -> None:
        """Index the spans of a site's `${...}` expressions by the call that reads them."""
        action = site.scope.action
        if not action or site.scope.place in ("if", "guard"):
            return
        reader = CallId(action.step.id, is_fallback=action.placement == "fallback")
        for hole in site.holes:
            span = site.span((hole.start, hole.end))
            self._holes.setdefault((reader, id(hole.expression)), []).append(span)

    def of_visit(self, visit: Visit) -> Iterator[Json]:
        """Yield the range and value of each expression and condition that a visit evaluated."""
        missed = {(miss.reader, miss.path) for miss in visit.misses}
        for reader, expression, value in visit.values:
            is_missing = value is None and (reader, expression) in missed
            found = self._value(expression, MISSING if is_missing else value)
            for span in self._holes.get((reader._replace(part=None), id(expression)), ()):
                yield self._at(span, reader) | found
        for reader, verdict in visit.verdicts:
            yield from self._of_verdict(verdict, reader)

    def of_triggers(self, run: Run) -> Iterator[Json]:
        """Yield the readings of each trigger's `when`, evaluated on the run's trigger."""
        evaluator = Evaluator({"trigger": run.trigger.as_trigger})
        for trigger in self._workflow.runnable().on:
            if trigger.when and not run.trigger.passes_triggers_by:
                with suppress(Failure):
                    yield from self._of_verdict(judge(trigger.when, evaluator), None)

    def _of_verdict(self, verdict: Verdict, reader: CallId | None) -> Iterator[Json]:
        """Yield the whole condition, and then each comparison with the value that it read."""
        if not (written := self._conditions.get(id(verdict.condition))):
            return
        summary = self._secrets.hide_text(
            f"The condition is {str(verdict.holds).lower()}: {verdict}"
        )
        if not isinstance(verdict.condition, Comparison):
            yield self._at(written.node.span, reader) | {"verdict": summary}
        terms = zip(comparisons_in(verdict.condition), verdict.readings, strict=True)
        for (comparison, (path, found)), (_, node) in zip(terms, written.comparisons, strict=True):
            own = f"This comparison is {str(Clause(comparison, found).holds).lower()}. "
            text = summary if node is written.node else own + summary
            yield self._at(node.span, reader) | {"verdict": text} | self._value(path, found)

    def _at(self, span: Span, reader: CallId | None) -> dict[str, Json]:
        """Return a span's range as JSON, with the id of its reader if that is nested."""
        is_nested = reader and reader != CallId(reader.step)
        place = {"range": range_of(self._workflow.source, span).to_json()}
        return place | ({"reader": str(reader)} if is_nested else {})

    def _value(self, expression: Expression, value: Json) -> dict[str, Json]:
        """Return an expression's value as JSON with secrets hidden, or mark it as missing."""
        if value is MISSING:
            return {"isMissing": True}
        name = next(map(_last_key, paths_in(expression)), "")
        return {"value": self._secrets.hide(value, name)}


def _last_key(path: Path) -> str:
    """Return the name that a path reads, which may give a credential away."""
    return next((each for each in reversed(path.segments) if isinstance(each, str)), "")
