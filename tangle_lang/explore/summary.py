"""What a reviewer wants to know about all the runs of a workflow."""

from collections.abc import Iterator
from typing import NamedTuple

from tangle_lang.base.times import duration_text
from tangle_lang.base.values import Json
from tangle_lang.base.wording import listing, plural, quote, series
from tangle_lang.explore.bounds import Bounds
from tangle_lang.explore.exploration import Exploration, RunEnding
from tangle_lang.explore.requirements import Requirements
from tangle_lang.semantic.effects import Effect, effects_within
from tangle_lang.semantic.tree import Program

_LONGEST_TEXT = 160
_NO_MANUAL_RUNS = 'manual runs, unless `[[payloads]]` has `trigger = "manual"`'
_ENDING_VERBS = {"succeeded": "succeed", "failed": "fail", "waiting": "wait for ever"}


class SearchSummary(NamedTuple):
    program: Program
    states: int
    why_incomplete: str | None
    endings: list[RunEnding]
    reachable: dict[str, bool | None]
    waits_for_ever: list[str]
    requirements: dict[str, Requirements]
    """What each write and decision requires. It is empty if a limit cut the search short."""
    writes: dict[str, list[Effect]]
    """What each step that a run can call changes outside the workflow."""
    bounds: Bounds | None
    unfollowed: list[str]
    """The steps that start a child which is not mapped to a file."""
    covers_manual_runs: bool

    def to_json(self) -> dict[str, Json]:
        steps: dict[str, Json] = {key: {"reachable": each} for key, each in self.reachable.items()}
        for name, effects in self.writes.items():
            steps[name]["writes"] = list(map(_effect_json, effects))
            if not (required := self.requirements.get(name)):
                continue
            steps[name]["requires"] = {
                "choices": {key: self._options(key, required) for key in required.choices},
                "answered": sorted(required.answered),
                "conditions": [str(each) for each in required.conditions],
            }
        calls, agent_calls, _, time = self.bounds or (None, None, None, None)
        return {
            "complete": self.why_incomplete is None,
            **({"whyIncomplete": self.why_incomplete} if self.why_incomplete else {}),
            "states": self.states,
            "endings": self.endings,
            "waitsForEver": self.waits_for_ever,
            "mostCalls": calls,
            "mostAgentCalls": agent_calls,
            "longestSeconds": time and time / 1000,
            "childrenNotFollowed": self.unfollowed,
            "coversManualRuns": self.covers_manual_runs,
            "steps": steps,
        }

    def headline(self) -> str:
        """Say whether the search was complete, and how many states it found."""
        extent = "incomplete" if self.why_incomplete else "complete"
        return f"{extent}, {plural(self.states, 'state')}"

    def rows(self) -> Iterator[tuple[str, list[str]]]:
        """Yield each heading with its lines, which hold the user's text."""
        verbs = [_ENDING_VERBS[each] for each in self.endings]
        yield "A run can", [series(verbs, "or")] if verbs else []
        yield "No timeout", [listing(self.waits_for_ever)] if self.waits_for_ever else []
        never = [name for name, each in self.reachable.items() if each is False]
        yield "Never called", [listing(never)] if never else []
        unknown = [name for name, each in self.reachable.items() if each is None]
        yield "Undecided", [listing(unknown)] if unknown else []
        yield "Writes", [line for name in self.writes for line in self._write(name)]
        yield "At most", [self._bounds(self.bounds)] if self.bounds else []
        yield "Not followed", [f"the child of {quote(each)}" for each in self.unfollowed]
        yield "Left out", [] if self.covers_manual_runs else [_NO_MANUAL_RUNS]

    def _write(self, name: str) -> Iterator[str]:
        """Yield the lines on one step that writes: what gates it, and what it does."""
        required = self.requirements.get(name)
        yield f"{quote(name)} {self._gates(required) if required else 'may run'}"
        texts = (
            each.text + " (critical)" * (each.kind == "critical") for each in self.writes[name]
        )
        yield from (f"  {_shortened(text)}" for text in dict.fromkeys(texts))

    def _gates(self, required: Requirements) -> str:
        """Describe what a write needs. The conditions that lead to a gate are left to that gate."""
        every = {key: self.program.step_at[key].action.options for key in required.choices}
        gates = [key for key in required.choices if self._options(key, required) != every[key]]
        of_gates = {str(each) for key in gates for each in self.requirements[key].conditions}
        conditions = [str(each) for each in required.conditions if str(each) not in of_gates]
        answers = [
            f"{quote(key)} = {series(self._options(key, required), 'or')}"
            + ("" if key in required.answered else " (or its timeout)")
            for key in gates
        ]
        clauses = [f"only after {series(answers)}"] if gates else []
        if conditions:
            text = _shortened(" and ".join(conditions))
            clauses.append(f"{'and' if gates else 'only'} if {text}")
        if ignored := [key for key in required.choices if key not in gates]:
            clauses.append(f"whatever is chosen in {listing(ignored)}")
        return ", ".join(clauses) or "needs no approval"

    def _options(self, decision: str, required: Requirements) -> list[str]:
        """List the required choices of a decision, in their written order."""
        options = self.program.step_at[decision].action.options
        return [each for each in options if each in required.choices[decision]]

    def _bounds(self, bounds: Bounds) -> str:
        """Describe the most calls and time that a run can take."""
        agents = f" ({bounds.agent_calls:,} to agents)" if bounds.agent_calls else ""
        time = f", over {duration_text(bounds.milliseconds)}" if bounds.milliseconds else ""
        return plural(bounds.calls, "call") + agents + time


def summary_of(exploration: Exploration) -> SearchSummary:
    """Summarise an exploration: reachable steps, writes, requirements and bounds."""
    program, reachable = exploration.program, exploration.reachable()
    writes, required = {}, {}
    for step in (each for each in program.steps if reachable[each.id] is not False):
        effects = effects_within(step.action, exploration.workflow.environment)
        outside = (each for each in effects if each.is_outside_write)
        if own := [each for each in outside if "question" not in each.traits]:
            writes[step.id] = own
        if (own or step.action.options) and (found := exploration.requirements(step)):
            required[step.id] = found
    bounds = exploration.bounds()
    return SearchSummary(
        program,
        exploration.states,
        exploration.why_incomplete,
        exploration.endings(),
        reachable,
        exploration.waits_for_ever(),
        required,
        writes,
        bounds,
        exploration.unfollowed_children(),
        exploration.workflow.environment.manual_inputs is not None,
    )


def _effect_json(effect: Effect) -> Json:
    """Convert an effect to JSON."""
    return {"via": effect.via, "kind": effect.kind, "tool": effect.tool, "target": effect.target}


def _shortened(text: str) -> str:
    """Collapse text to one line, and truncate it with an ellipsis."""
    line = " ".join(text.split())
    return line if len(line) <= _LONGEST_TEXT else f"{line[: _LONGEST_TEXT - 3]}..."
