"""How often `retry`, a fallback or a child can send one write, and the goal of a run that does."""

from collections import Counter
from collections.abc import Iterator, Sequence

from tangle_lang.base.values import Json
from tangle_lang.explore.bounds import Children, repeated_steps
from tangle_lang.explore.events import call_of
from tangle_lang.explore.goals import Goal, On
from tangle_lang.explore.replay import Witness
from tangle_lang.explore.writing import FAILURE_TEXT
from tangle_lang.runtime.call_ids import CallId, caller_of
from tangle_lang.runtime.results import Call
from tangle_lang.semantic.attempts import attempts_of
from tangle_lang.semantic.effects import effects_of
from tangle_lang.semantic.environment import Environment
from tangle_lang.semantic.tree import Action

_SINGLE_CALLS = ("tool", "notify", "line", "network")


def senders_of(action: Action, environment: Environment) -> list[Action]:
    """List who makes each attempt at an action's write: itself, and a fallback that repeats it.

    The list is empty if the action only reads.
    """

    def writes(sender: Action) -> set[tuple[str, str | None, str | None]]:
        """Return the way, the tool and the target of each write of an action."""
        return {(e.via, e.tool, e.target) for e in effects_of(sender, environment) if e.may_write}

    own = writes(action)
    shared = own & writes(action.fallback) if action.fallback else set()
    falls_back = any(via in _SINGLE_CALLS for via, _, _ in shared)
    senders = (each.action for each in attempts_of(action))
    return [each for each in senders if own and (each is action or falls_back)]


def sends_in_child(call: Action, children: Children) -> Iterator[tuple[int, Action]]:
    """Yield the most times that a mapped child or a descendant sends each write, and its action."""
    if not (search := children.get(call)):
        return
    outline, repeated = search.model.outline, repeated_steps(search)
    for action in outline.program.actions:
        if not search.has_path([On([call_of(action)])], likely=False):
            continue
        visits = outline.program.max_node_visits if action.step.index in repeated else 1
        if action in children:
            yield from ((visits * n, each) for n, each in sends_in_child(action, children))
        elif senders := senders_of(action, outline.workflow.environment):
            yield visits * len(senders), action


class Resending(Goal):
    """The goal of a run in which the `senders_of` an action send its write many times.

    `visits` are the moments at which the action is called. Each may use all its attempts.
    """

    def __init__(self, senders: Sequence[Action], visits: Sequence[On], times: int) -> None:
        super().__init__(*visits)
        self._senders = senders
        self._times = times

    def is_shown_by(self, witness: Witness) -> bool:
        """Tell whether a replay reaches the goal and sends one call often enough."""
        return super().is_shown_by(witness) and self.most_sent(witness)[1] >= self._times

    def most_sent(self, witness: Witness) -> tuple[CallId, int]:
        """Return the call that a run sends most often, and how often."""
        sent = Counter(call.id._replace(is_fallback=False) for call in self._calls(witness))
        return sent.most_common(1)[0] if sent else (CallId(self._senders[0].step.id), 0)

    def variants(self, witness: Witness) -> Iterator[Json]:
        """Yield the same run with each visit ending only at its last attempt."""
        call_id, mocks = self.most_sent(witness)[0], witness.scenario.get("mocks", {})
        last_id = call_id._replace(is_fallback=self._senders[-1] is not self._senders[0])
        written: Json = next(
            (mocks[str(each)] for each in call_id.mock_ids if str(each) in mocks), [{}]
        )
        entries: dict[CallId, list[Json]] = {call_id: [], last_id: []}
        for at, call in enumerate(each for each in self._calls(witness) if each.id == call_id):
            has_succeeded = call.status == "succeeded"
            unused = (len(self._senders) - call.attempt) * has_succeeded
            entries[call_id] += [{"error": FAILURE_TEXT}] * unused
            entries[last_id if has_succeeded else call_id].append(
                written[min(at, len(written) - 1)]
            )
        changed = {str(each): own for each, own in entries.items() if own}
        yield {**witness.scenario, "mocks": mocks | changed}

    def _calls(self, witness: Witness) -> list[Call]:
        """List the senders' calls in a run."""
        step = self._senders[0].step
        calls = witness.run.steps[step.id].calls
        return [call for call in calls if caller_of(step, call.id) in self._senders]
