"""Checks what scenarios say of a workflow: its steps, options, tools, children and outputs."""

from collections.abc import Collection, Iterable, Iterator
from functools import cached_property

from tangle_lang.base.errors import FileError
from tangle_lang.base.patterns import lazy_pattern
from tangle_lang.base.source import Source, Span
from tangle_lang.base.types import ANY, NUMBER, Type, record, union
from tangle_lang.base.wording import did_you_mean, listing, quote, suggest
from tangle_lang.catalog.inference import type_of_schema
from tangle_lang.diagnostics.findings import Diagnostic
from tangle_lang.ir.loaded import LoadedWorkflow
from tangle_lang.model.kinds import KINDS
from tangle_lang.runtime.call_ids import (
    CallId,
    mockable_calls,
    served_actions,
    step_named_in,
    why_unmockable,
)
from tangle_lang.scenarios import rules
from tangle_lang.scenarios.loader import WorkflowLoader
from tangle_lang.scenarios.mock_types import misnamed_status, misspelt_fields, wrong_types
from tangle_lang.scenarios.output_types import call_type
from tangle_lang.scenarios.usage import Names, Usage, mapped_child, with_descendants
from tangle_lang.semantic.tree import Decision, ScriptRun, Step
from tangle_lang.syntax.editing import respell
from tangle_lang.syntax.nodes import Mapping, Node, Scalar

Findings = Iterator[Diagnostic]

_URL_PATTERN = lazy_pattern(r"([A-Z]+ )?(https?://|https?\*|\*)\S*")


def entries(node: Node | None, *path: str) -> Iterator[tuple[Scalar, Node]]:
    """Yield the keys and values of the mapping at a path, if there is one."""
    found = node and node.find(*path)
    if isinstance(found, Mapping):
        yield from ((key, found.entries[name]) for name, key in found.keys.items())


def steps_of(workflow: LoadedWorkflow | None) -> dict[str, Step]:
    """Return a workflow's steps by id.

    A malformed workflow has none, and names are then not judged.
    """
    program = workflow.program if workflow else None
    return {step.id: step for step in program.steps} if program else {}


def unknown_step(span: Span, name: str, known: Collection[str]) -> Diagnostic:
    """Build the diagnostic for a step name that the workflow lacks, with a suggestion."""
    advice = did_you_mean(suggest(name, known), f"its steps are {listing(known)}")
    return rules.UNKNOWN_TEST_STEP.at(span, f"the workflow has no step {quote(name)}", advice)


def check_step_name(name: Scalar, known: Collection[str]) -> Findings:
    """Yield a finding if a name is no step of the workflow."""
    if known and name.value not in known:
        fix = respell(name, suggest(str(name.value), known), safe=False)
        yield unknown_step(name.span, str(name.value), known)._replace(fix=fix)


def load_named(
    source: Source, name: Scalar | None, loader: WorkflowLoader
) -> tuple[LoadedWorkflow | None, list[Diagnostic]]:
    """Load the workflow that a file names, or else return a finding that says why not."""
    if not name or not name.value:
        return None, []
    try:
        return loader.workflow_named(source, name.value), []
    except FileError as error:
        advice = "give its path from the folder of this file"
        return None, [rules.UNUSABLE_WORKFLOW.at(name.span, str(error), advice)]


class ScenarioChecker:
    """A checker of all the scenarios of one file.

    A mock that serves no call could make a test pass for the wrong reason, so in a test it is an
    error. A lone run has no verdict to spoil, and gets a warning.
    """

    def __init__(
        self,
        source: Source,
        workflow: LoadedWorkflow | None,
        loader: WorkflowLoader,
        scenarios: list[Node],
        is_test: bool,
    ) -> None:
        self._source = source
        self.workflow = workflow
        self._loader = loader
        self._scenarios = scenarios
        self._is_test = is_test
        self._fixtures: dict[LoadedWorkflow, _FixtureChecker] = {}

    def findings(self) -> Findings:
        """Yield the faults in all the file's scenarios."""
        for scenario in self._scenarios:
            for key, child in entries(scenario, "workflows"):
                yield from self._child(key, child)
            if self.workflow:
                yield from self._checker_of(self.workflow).findings(scenario)
                yield from self._shared_tables(self.workflow, scenario)

    @cached_property
    def family(self) -> list[LoadedWorkflow]:
        """List the workflow, and every child that some run of this file may start."""
        roots = [self.workflow, *self._named_children]
        return with_descendants(filter(None, roots), self._loader)

    @cached_property
    def _named_children(self) -> list[LoadedWorkflow | None]:
        """Load the child workflows whose files the scenarios name."""
        children = (child for each in self._scenarios for _, child in entries(each, "workflows"))
        names = filter(None, map(_file_of, children))
        return [load_named(self._source, name, self._loader)[0] for name in names]

    @cached_property
    def _usage(self) -> Usage | None:
        """Return what the workflows use, or None if an unreadable child might use anything."""
        return Usage(self.family) if all(self._named_children) else None

    def _checker_of(self, workflow: LoadedWorkflow) -> "_FixtureChecker":
        """Return the cached fixture checker for a workflow."""
        if workflow not in self._fixtures:
            self._fixtures[workflow] = _FixtureChecker(workflow, self._is_test)
        return self._fixtures[workflow]

    def _child(self, key: Scalar, written: Node) -> Findings:
        """Check one entry of a scenario's `workflows`."""
        child, faults = load_named(self._source, _file_of(written), self._loader)
        if self.workflow and self._usage:
            faults += self._unused(key, self._usage.children, "starts the workflow")
        if self.workflow and isinstance(written, Mapping) and not (written.get("file") or faults):
            child, faults = self._mapped(key)
        yield from faults
        if child:
            yield from self._checker_of(child).findings(written)

    def _mapped(self, key: Scalar) -> tuple[LoadedWorkflow | None, list[Diagnostic]]:
        """Load the child that `[workflows]` maps an id to, or else return a finding."""
        try:
            if child := mapped_child(self.family, str(key.value), self._loader):
                return child, []
        except FileError as error:
            return None, [rules.UNUSABLE_WORKFLOW.at(key.span, str(error))]
        advice = "add `file`, or map the id under `[workflows]` in `tangle-lang.toml`"
        message = f"no file is known for {quote(key.value)}"
        return None, [rules.UNUSABLE_WORKFLOW.at(key.span, message, advice)]

    def _shared_tables(self, workflow: LoadedWorkflow, scenario: Node) -> Findings:
        """Check a scenario's `hub`, `fetch` and `signingKeys`."""
        for key, mocks in entries(scenario, "hub"):
            if self._usage:
                yield from self._unused(key, self._usage.tools, "calls the tool")
            tool = workflow.environment.tool(str(key.value))
            if tool and tool.output_schema:
                wanted = type_of_schema(tool.output_schema, closed=False)
                for output in _outputs(mocks):
                    yield from _graded(wrong_types(output, wanted), self._is_test)
        for key, _ in entries(scenario, "fetch"):
            yield from _graded(self._unfit_url(key), self._is_test)
        for key, _ in entries(scenario, "signingKeys"):
            if self._usage:
                yield from self._unused(key, self._usage.signing_keys, "signs with the key")

    def _unfit_url(self, key: Scalar) -> Findings:
        """Yield a finding if a key of `fetch` can match no call."""
        if not _URL_PATTERN.fullmatch(str(key.value)):
            advice = (
                "write a URL, as in `https://api.example.com/*` or `POST https://example.com/a`"
            )
            yield rules.UNUSED_MOCK.at(key.span, f"{quote(key.value)} can match no `fetch`", advice)
        elif self._usage and not self._usage.fetches:
            yield rules.UNUSED_MOCK.at(key.span, "no script calls `fetch`", "remove it")

    def _unused(self, key: Scalar, used: Names, verb: str) -> Findings:
        """Yield a finding if no step uses the name that a key gives."""
        if (name := str(key.value)) not in used:
            meant = suggest(name, used.literal)
            others = f", or write {listing(used.literal, 'or')}" if used.literal else ""
            advice = did_you_mean(meant, f"remove it{others}")
            fix = respell(key, meant, safe=False)
            found = rules.UNUSED_MOCK.at(key.span, f"no step {verb} {quote(name)}", advice, fix)
            yield from _graded([found], self._is_test)


class _FixtureChecker:
    """A checker of the mocks, answers and snapshots of one workflow."""

    def __init__(self, workflow: LoadedWorkflow, is_test: bool) -> None:
        self._workflow = workflow
        self._steps = steps_of(workflow)
        self._is_test = is_test
        self._types: dict[CallId, tuple[Type, Type]] = {}

    def findings(self, fixtures: Node) -> Findings:
        """Yield the faults in one scenario's mocks, answers and snapshots."""
        if not self._steps:
            return
        for key, mocks in entries(fixtures, "mocks"):
            yield from self._mocks(key, mocks)
        for key, answers in entries(fixtures, "answers"):
            yield from list(check_step_name(key, self._steps)) or self._answers(key, answers)
        for key, _ in entries(fixtures, "snapshots"):
            yield from check_step_name(key, self._steps)

    def _answers(self, key: Scalar, answers: Node) -> Findings:
        """Yield a finding if a step is no decision, or an answer is none of its options."""
        action = self._steps[key.value].action
        if not isinstance(action, Decision):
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

    def _mocks(self, key: Scalar, mocks: Node) -> Findings:
        """Check that a key of `mocks` names a call, and that its outputs fit that call."""
        written = str(key.value)
        name = step_named_in(written)
        if name == written and name not in self._steps:
            yield from check_step_name(key, self._steps)
        elif name not in self._steps:
            yield unknown_step(key.span, name, self._steps)
        elif fault := why_unmockable(self._steps[name], written):
            message = f"the mock {quote(written)} serves no call: {fault.message}"
            found = rules.UNKNOWN_TEST_STEP.at(key.span, message, fault.help)
            yield from _graded([found], self._is_test)
        elif call_id := CallId.parse(written):
            for output in _outputs(mocks):
                yield from self._output(output, *self._types_of(call_id))

    def _output(self, output: Node, wanted: Type, documented: Type) -> Findings:
        """Check a mock's output against the type of its call."""
        misspelt = list(misspelt_fields(output, documented, wanted))
        faults = [*wrong_types(output, wanted), *(misspelt or misnamed_status(output, documented))]
        if faults and not self._is_test and isinstance(output, Mapping):
            # The interpreter itself acts on numbers such as `status`, so even a lone run stops.
            numbers = {
                name: of for name, of in documented.fields.items() if of.kinds == NUMBER.kinds
            }
            yield from wrong_types(output, record(numbers))
        yield from _graded(faults, self._is_test)

    def _types_of(self, mock_id: CallId) -> tuple[Type, Type]:
        """Return the type of the calls that a mock serves, and the one that their kinds give."""
        if mock_id not in self._types:
            step = self._steps[mock_id.step]
            actions = served_actions(step, mock_id)
            calls = (each for each, action in mockable_calls(step) if action in actions)
            kinds = (KINDS[each.kind].output for each in actions if not isinstance(each, Decision))
            wanted = union(call_type(self._workflow, each) for each in calls)
            if any(isinstance(each, ScriptRun) for each in actions):
                # With no fields, the script may be a stub that is still to be written.
                wanted = wanted.sure if wanted.fields else ANY
            self._types[mock_id] = wanted, union(kinds)
        return self._types[mock_id]


def _file_of(child: Node) -> Scalar | None:
    """Return the file name in a child workflow's entry, given bare or under `file`."""
    return child.text() or child.text("file")


def _outputs(mocks: Node) -> Iterator[Node]:
    """Yield the `output` node of a mock, or of each of a list of mocks."""
    return filter(None, (mock.get("output") for mock in mocks.elements() or [mocks]))


def _graded(findings: Iterable[Diagnostic], is_test: bool) -> Findings:
    """Yield the findings as they are for a test, and as warnings for any other scenario."""
    return (each if is_test else each._replace(severity="warning") for each in findings)
