"""Checks what a scenario or a case says of a workflow: its steps, options and paths."""

import math
from collections.abc import Collection, Iterable, Iterator
from itertools import chain

from tangle_lang.base.source import Source, Span
from tangle_lang.base.wording import did_you_mean, listing, plural, quote, suggest
from tangle_lang.diagnostics.findings import Diagnostic, Related
from tangle_lang.expressions.parser import parse_path
from tangle_lang.expressions.tree import Path
from tangle_lang.ir.program import Action, Program
from tangle_lang.schema.validation import Validation
from tangle_lang.syntax.editing import respell
from tangle_lang.syntax.nodes import Mapping, Node, Scalar
from tangle_lang.syntax.offsets import span_in
from tangle_lang.testing import rules
from tangle_lang.testing.subjects import Subject, Subjects
from tangle_lang.workspace.files import FileError

_BY_STEP = ("steps", "history", "calls")
_ROOTS = (*_BY_STEP, "state", "trigger", "elapsedSeconds")
"""What a condition under `that` may read."""

_Findings = Iterator[Diagnostic]


def named_workflow(
    source: Source, name: Scalar | None, subjects: Subjects
) -> tuple[Subject | None, list[Diagnostic]]:
    if not name or not name.value:
        return None, []
    try:
        return subjects.named_in(source, name.value), []
    except FileError as error:
        advice = "give its path from the folder of this file"
        return None, [rules.UNUSABLE_WORKFLOW.at(name.span, str(error), advice)]


def _entries(node: Node | None, *path: str) -> Iterator[tuple[Scalar, Node]]:
    found = node and node.find(*path)
    if isinstance(found, Mapping):
        yield from ((key, found.entries[name]) for name, key in found.keys.items())


def _expects_something(expect: Node | None) -> bool:
    for key, value in _entries(expect):
        if key.value == "steps":
            if any(step.value for _, step in _entries(value)):
                return True
        elif key.value != "that" or value.value:
            return True
    return False


class Checker:
    """With no program, as when the workflow is malformed, steps' names are not judged.

    A mock that serves no call could make a test pass for the wrong reason. A lone run has no
    verdict to spoil, so it sets `allows_idle_mocks`, and notes them instead.
    """

    def __init__(
        self,
        source: Source,
        subject: Subject | None,
        subjects: Subjects,
        allows_idle_mocks: bool = False,
    ) -> None:
        self._allows_idle_mocks = allows_idle_mocks
        program = subject.program if subject else None
        self._source = source
        self._subjects = subjects
        self._actions = {step.id: step.action for step in program.steps} if program else {}

    def cases(self, cases: list[Node], validation: Validation) -> _Findings:
        faulty = {path[1] for path in validation.faulty if len(path) > 1 and path[0] == "cases"}
        names: dict[str, Scalar] = {}
        for index, case in enumerate(cases):
            runs = [case, *case.elements("then")]
            for run in runs:
                yield from self.scenario(run)
                yield from self._expectation(run.get("expect"))
            if not (name := case.text("name")):
                continue
            if (first := names.setdefault(name.value, name)) is not name:
                message = f"there is already a case named {quote(name.value)}"
                related = [Related(first.span, "the first is here")]
                yield rules.DUPLICATE_CASE.at(name.span, message, "rename one", related=related)
            if index not in faulty and not any(_expects_something(r.get("expect")) for r in runs):
                advice = "add `expect: { status: succeeded }`, or whatever must hold"
                yield rules.EMPTY_CASE.at(name.span, "this case expects nothing", advice)

    def scenario(self, scenario: Node | None) -> _Findings:
        yield from self._cast(scenario)
        for _, child in _entries(scenario, "workflows"):
            name = child.text() or child.text("file")
            subject, faults = named_workflow(self._source, name, self._subjects)
            yield from faults
            yield from Checker(self._source, subject, self._subjects)._cast(child)

    def path(self, node: Scalar) -> _Findings:
        path = parse_path(node.value)

        def at(span: Span) -> Span:
            return span_in(self._source, node, *span)

        if not isinstance(path, Path):
            yield rules.INVALID_EXPECTATION.at(at(path.span), path.message, path.help)
        elif path.root not in _ROOTS:
            advice = did_you_mean(suggest(path.root, _ROOTS), f"read {listing(_ROOTS, 'or')}")
            message = f"a test cannot read {quote(path.root)}"
            yield rules.INVALID_EXPECTATION.at(at(path.spans[0]), message, advice)
        elif path.root in _BY_STEP and path.segments and self._actions:
            step = path.segments[0]
            if isinstance(step, str) and step not in self._actions:
                yield _no_step(at(path.spans[1]), step, self._actions)
            elif isinstance(step, int) and step >= len(self._actions):
                message = f"the workflow has {plural(len(self._actions), 'step')}, counted from 0"
                yield rules.UNKNOWN_TEST_STEP.at(at(path.spans[1]), message, "name it by its id")

    def _cast(self, cast: Node | None) -> _Findings:
        if not self._actions:
            return
        for key, _ in _entries(cast, "mocks"):
            yield from self._mock(key)
        for key, answers in _entries(cast, "answers"):
            yield from self._step(key) or self._answers(key, answers)
        for key, _ in _entries(cast, "snapshots"):
            yield from self._step(key)

    def _expectation(self, expect: Node | None) -> _Findings:
        if expect:
            keyed = chain(_entries(expect, "steps"), _entries(expect, "snapshots"))
            for name in [*expect.texts("ran"), *(key for key, _ in keyed)]:
                yield from self._step(name)

    def _step(self, name: Scalar) -> list[Diagnostic]:
        if name.value in self._actions or not self._actions:
            return []
        fix = respell(name, suggest(str(name.value), self._actions), safe=False)
        return [_no_step(name.span, str(name.value), self._actions)._replace(fix=fix)]

    def _answers(self, key: Scalar, answers: Node) -> _Findings:
        action = self._actions[key.value]
        if action.kind != "decision":
            message = f"step {quote(key.value)} is not a decision, so it takes no answer"
            yield rules.UNKNOWN_TEST_STEP.at(key.span, message, "move it to `mocks`")
            return
        options = action.config["options"]
        if any("${" in option for option in options):
            return
        for answer in answers.elements() or [answers]:
            if (choice := answer.text("choice")) and choice.value not in options:
                meant = suggest(choice.value, options)
                message = f"{quote(choice.value)} is not an option of {quote(key.value)}"
                advice = did_you_mean(meant, f"write {listing(options, 'or')}")
                fix = respell(choice, meant, safe=False)
                yield rules.INVALID_ANSWER.at(choice.span, message, advice, fix)

    def _mock(self, key: Scalar) -> _Findings:
        step, *route = str(key.value).split(".")
        if step not in self._actions:
            yield _no_step(key.span, step, self._actions) if route else self._step(key)[0]
        elif not self._allows_idle_mocks and (
            fault := _unmockable(self._actions[step], step, route)
        ):
            yield rules.UNKNOWN_TEST_STEP.at(key.span, *fault)


def idle_mocks(program: Program, keys: Iterable[str]) -> Iterator[str]:
    actions = {step.id: step.action for step in program.steps}
    for key in keys:
        step, *route = key.split(".")
        if fault := _unmockable(actions[step], step, route):
            yield f"the mock {quote(key)} serves no call: {'; '.join(fault)}"


def _no_step(span: Span, name: str, known: Collection[str]) -> Diagnostic:
    advice = did_you_mean(suggest(name, known), f"its steps are {listing(known)}")
    return rules.UNKNOWN_TEST_STEP.at(span, f"the workflow has no step {quote(name)}", advice)


def _unmockable(action: Action, step: str, route: list[str]) -> tuple[str, str] | None:
    """Why a mock's key would serve no call, with advice."""
    posts = len(action.config.get("notify", ())) if action.kind == "decision" else 0
    if action.kind == "wait.timer":
        return f"step `{step}` is a timer, which needs no mock", "remove it"
    if action.kind == "decision" and not posts:
        return f"step `{step}` is a decision that posts nothing", "answer it under `answers`"
    served = list(action.children or [action])
    if route and (part := route[0]).isascii() and part.isdecimal() and len(part) < 10:
        count = {"parallel": len(action.children), "foreach": math.inf}.get(action.kind, posts)
        if int(part) >= count or part != str(int(part)):
            return f"step `{step}` has no part {part}", "branches and items count from 0"
        served, route = [served[int(part)]] if action.kind == "parallel" else served, route[1:]
    if route == ["onError"]:
        if any(isinstance(each.on_error, Action) for each in served):
            return None
        return f"step `{step}` has no fallback there", "only `onError: { do: … }` makes a call"
    advice = f"write `{step}`, `{step}.0` for a branch or item, or `{step}.onError`"
    return (f"{quote('.'.join(route))} is no part of step `{step}`", advice) if route else None
