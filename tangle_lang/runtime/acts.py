"""The calls of a run that the world can notice: writes, questions, waits and agents' requests."""

import json
import re
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import suppress
from typing import Literal, NamedTuple, assert_never

from tangle_lang.base.times import duration_text, milliseconds
from tangle_lang.base.values import Json, parse_json
from tangle_lang.catalog.conduct import Conduct, Kind, most_serious, url_conduct
from tangle_lang.ir.loaded import LoadedWorkflow
from tangle_lang.runtime.call_ids import caller_of
from tangle_lang.runtime.results import Call, Run
from tangle_lang.semantic import tree
from tangle_lang.semantic.effects import call_effect, outside_writes
from tangle_lang.semantic.environment import Environment
from tangle_lang.semantic.tree import Action

ActKind = Literal["write", "question", "wait", "agent request"]

_KINDS: dict[str, ActKind] = {
    tree.Decision.kind: "question",
    tree.WaitTimer.kind: "wait",
    tree.WaitEvent.kind: "wait",
    tree.AgentRun.kind: "agent request",
    tree.SandboxSpawn.kind: "agent request",
    tree.TraceAnalyze.kind: "agent request",
}
_STEP_IN_TEXT = re.compile(r"(?<=<placeholder )[^.>]*|(?<= step )`[\w.-]+` (?=failed: )")
"""Where the interpreter names a step: in a placeholder, and in a child's failure."""


class Act(NamedTuple):
    """One call that the world can notice. Each attempt is one."""

    kind: ActKind
    step: str
    """Its call's id, such as `fan.1.onError`. Inside a child, `deploy/merge`."""
    action: str
    """Its kind of action, or `fetch`. Any call of a tool is an `integration.invoke`."""
    request: dict[str, Json]
    """The expanded config. For a tool, that is its `path` and `input`."""
    at: int = 0
    effect: Kind = "write"
    """The most serious thing that it may do outside the workflow."""

    @property
    def target(self) -> str:
        """Return the tool, URL or workflow that it calls, or else the kind of action."""
        named = (self.request.get(key) for key in ("path", "url", "workflow"))
        return next((each for each in named if isinstance(each, str)), self.action)

    @property
    def text(self) -> str:
        """Describe the act in a phrase that follows its step's name."""
        phrases = {"question": "asks its question", "wait": "waits"}
        return phrases.get(self.kind, f"calls `{self.target}`")

    @property
    def meaning(self) -> dict[str, Json]:
        """Return the request to compare: a JSON body as its value, and each set in one order."""
        if self.action == "fetch" and "body" in self.request:
            with suppress(ValueError):
                if isinstance(body := parse_json(str(self.request["body"])), dict | list):
                    return self.request | {"body": body}
        if self.kind in ("question", "wait"):
            return {key: _with_sorted_sets(each) for key, each in self.request.items()}
        return self.request

    def to_json(self) -> dict[str, Json]:
        fields = self._asdict()
        return {"atMs" if name == "at" else name: value for name, value in fields.items()}

    @staticmethod
    def from_json(data: Json) -> "Act":
        return Act(*(data["atMs" if name == "at" else name] for name in Act._fields))


def _with_sorted_sets(value: Json, key: str = "") -> Json:
    """Sort the approvers and the parts of each condition in a pause's config."""
    if isinstance(value, dict) and key != "value":
        return {name: _with_sorted_sets(each, name) for name, each in value.items()}
    if isinstance(value, list) and key in ("approvers", "all", "any"):
        return sorted(map(_with_sorted_sets, value), key=lambda e: json.dumps(e, sort_keys=True))
    return value


def kind_of_act(action: str) -> ActKind:
    """Return the kind of act that a kind of action makes, which is a write by default."""
    return _KINDS.get(action, "write")


def acts_of(runs: Sequence[tuple[LoadedWorkflow, Run]]) -> list[Act]:
    """List by time the acts of the first run and of its children, which are among the others."""
    return [each for each in _calls_of(runs) if not _only_reads(each)]


def reads_of(runs: Sequence[tuple[LoadedWorkflow, Run]]) -> list[Act]:
    """List in the same form the calls that `acts_of` leaves out, because they only read."""
    return list(filter(_only_reads, _calls_of(runs)))


def _only_reads(call: Act) -> bool:
    """Tell whether a call that is filed as a write has only the effect of a read."""
    return (call.kind, call.effect) == ("write", "read")


def _calls_of(runs: Sequence[tuple[LoadedWorkflow, Run]]) -> list[Act]:
    """List the acts of a run and its child runs, in time order."""
    workflows = {id(run): workflow for workflow, run in runs}

    def walk(run: Run, prefix: str) -> Iterator[Act]:
        """Yield the acts of a run and its children, prefixing their step ids."""
        workflow = workflows[id(run)]
        steps = {step.id: step for step in workflow.runnable().steps}
        for call in (call for visit in run.timeline for call in visit.calls):
            action = caller_of(steps[call.id.step], call.id)
            for act in _acts_in(call, action, workflow.environment) if action else ():
                yield act._replace(step=prefix + act.step, request=_unlabelled(act.request))
            if call.child:
                yield from walk(call.child, f"{prefix}{call.id}/")

    return sorted(walk(runs[0][1], ""), key=lambda act: act.at)


def _acts_in(call: Call, action: Action, environment: Environment) -> Iterator[Act]:
    """Yield the acts that one call performs, according to its kind of action."""
    match action.variant:
        case tree.IntegrationInvoke():
            yield from _tool_calls([call.input], call, action, environment)
        case tree.ScriptRun() if call.origin == "script":
            yield from _tool_calls(call.details.get("hub", ()), call, action, environment)
            yield from _fetches(call, environment)
        case tree.ScriptRun() | tree.Notify() | tree.LineSend() | tree.WorkflowRun():
            yield _act(call, action, environment)
        case tree.Decision():
            yield _act(call, action, environment)
            yield from _tool_calls(call.details.get("posts", ()), call, action, environment)
        case tree.WaitTimer() | tree.WaitEvent():
            yield _act(call, action, environment)
        case tree.AgentRun() | tree.SandboxSpawn() | tree.TraceAnalyze():
            yield _act(call, action, environment)
        case tree.SandboxSnapshot() | tree.Parallel() | tree.Foreach() | tree.Unknown():
            pass
        case other:
            assert_never(other)


def _act(call: Call, action: Action, environment: Environment) -> Act:
    """Build the act for a call, with its request and its most serious effect."""
    # A decision's posts are acts of their own, and a script's source is not what it does.
    left_out = {tree.Decision.kind: "notify", tree.ScriptRun.kind: "source"}.get(action.kind)
    request = {key: value for key, value in call.input.items() if key != left_out}
    if isinstance(action, tree.Decision) and "resolve" in request:
        request["handles"] = [each.get("handle") for each in action.config.get("notify", ())]
    if restored := call.details.get("restored"):
        request["restored"] = restored
    if (timeout := milliseconds(request.get("timeout"))) is not None:
        request["timeout"] = duration_text(timeout)
    effect = most_serious(each.kind for each in outside_writes(action, environment))
    return Act(kind_of_act(action.kind), str(call.id), action.kind, request, call.at, effect)


def _tool_calls(
    records: Sequence[Json], call: Call, action: Action, environment: Environment
) -> Iterator[Act]:
    """Yield an act for each recorded Hub tool call."""
    for record in records:
        request = {"path": record["path"], "input": record.get("input") or {}}
        effect = call_effect(action, request["path"], request["input"], environment).kind
        if record.get("identity") == "app":
            request["identity"] = "app"
        yield Act("write", str(call.id), tree.IntegrationInvoke.kind, request, call.at, effect)


def _fetches(call: Call, environment: Environment) -> Iterator[Act]:
    """Yield an act for each HTTP request that a script made."""
    for request in call.details.get("fetch", ()):
        url, is_read = request["url"], request["method"] in ("GET", "HEAD")
        conduct = Conduct("read", "documented") if is_read else url_conduct(url)
        effect = conduct.overruled(environment.effects, "url", url).kind
        yield Act("write", str(call.id), "fetch", request, call.at, effect)


def _unlabelled(value: Json) -> Json:
    """Take the steps' ids out of the texts in a value."""
    if isinstance(value, dict):
        return {key: _unlabelled(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(_unlabelled, value))
    # The pattern is slow on a long prompt, and few texts name a step.
    may_name_one = isinstance(value, str) and ("<placeholder " in value or " step `" in value)
    return _STEP_IN_TEXT.sub("", value) if may_name_one else value


def paired(old: Sequence[Act], new: Sequence[Act]) -> list[tuple[Act | None, Act | None]]:
    """Pair each old act with the new one most like it. What is left pairs with None."""

    def content(act: Act) -> Hashable:
        """Return an act's action and serialised request, as a key for matching."""
        return act.action, json.dumps(act.request, sort_keys=True)

    likenesses: list[Callable[[Act], Hashable]] = [
        lambda act: (content(act), act.at, act.step),
        lambda act: (content(act), act.at),
        content,
        lambda act: (act.step, act.action, act.target),
        lambda act: (act.step, act.action),
        lambda act: (act.action, act.target, act.at),
    ]
    partners: dict[int, int] = {}
    for likeness in likenesses:
        taken, free = set(partners.values()), defaultdict[Hashable, deque[int]](deque)
        for index, act in enumerate(new):
            if index not in taken:
                free[likeness(act)].append(index)
        for index, act in enumerate(old):
            if index not in partners and (alike := free[likeness(act)]):
                partners[index] = alike.popleft()
    taken = set(partners.values())
    return [
        *((act, new[partners[at]] if at in partners else None) for at, act in enumerate(old)),
        *((None, act) for at, act in enumerate(new) if at not in taken),
    ]
