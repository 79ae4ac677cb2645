"""What a reviewer wants to know about all the runs of a workflow."""

from collections.abc import Iterator
from typing import NamedTuple

from tangle_lang.base.times import duration_text
from tangle_lang.base.values import Json
from tangle_lang.base.wording import listing, plural, quote, series
from tangle_lang.explore.bounds import Bounds
from tangle_lang.explore.exploration import Exploration
from tangle_lang.explore.machine import Ending
from tangle_lang.explore.requirements import Requirements
from tangle_lang.semantic.effects import writes
from tangle_lang.semantic.tree import Program

_MOST_CONDITIONS = 4
_ENDING_VERBS = {"succeeded": "succeed", "failed": "fail", "waiting": "wait for ever"}


class Summary(NamedTuple):
    program: Program
    states: int
    why_incomplete: str | None
    endings: list[Ending]
    reachable: dict[str, bool | None]
    waits_for_ever: list[str]
    writes: dict[str, Requirements]
    """What each step that writes requires. It is empty if a limit cut the search short."""
    bounds: Bounds | None
    unfollowed: list[str]
    """The steps that start a child which is not mapped to a file."""

    def to_json(self) -> dict[str, Json]:
        steps: dict[str, Json] = {key: {"reachable": each} for key, each in self.reachable.items()}
        for name, required in self.writes.items():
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
            "steps": steps,
        }

    def headline(self) -> str:
        extent = "incomplete" if self.why_incomplete else "complete"
        return f"{extent}, {plural(self.states, 'state')}"

    def rows(self) -> Iterator[tuple[str, list[str]]]:
        """Each heading with its lines. The steps' ids and options in them are the user's text."""
        verbs = [_ENDING_VERBS[each] for each in self.endings]
        yield "A run can", [series(verbs, "or")] if verbs else []
        yield "No timeout", [listing(self.waits_for_ever)] if self.waits_for_ever else []
        never = [name for name, each in self.reachable.items() if each is False]
        yield "Never called", [listing(never)] if never else []
        unknown = [name for name, each in self.reachable.items() if each is None]
        yield "Undecided", [listing(unknown)] if unknown else []
        yield "Writes", [line for each in self.writes.items() for line in self._write(*each)]
        yield "At most", [self._bounds(self.bounds)] if self.bounds else []
        yield "Not followed", [f"the child of {quote(each)}" for each in self.unfollowed]

    def _write(self, name: str, required: Requirements) -> Iterator[str]:
        gates = []
        for key in required.choices:
            options = self._options(key, required)
            if options == self.program.step_at[key].action.config["options"]:
                gates.append(f"any choice in {quote(key)}")
            else:
                silence = "" if key in required.answered else " (or its timeout)"
                gates.append(f"{quote(key)} = {series(options, 'or')}{silence}")
        conditions = [str(each) for each in required.conditions]
        if gates:
            yield f"{quote(name)} only after {series(gates)}"
        else:
            yield f"{quote(name)} {'only if' if conditions else 'needs no approval'}"
        words = ["and" if gates or at else " " * 3 for at in range(_MOST_CONDITIONS)]
        yield from (f"  {word} {each}" for word, each in zip(words, conditions, strict=False))
        if len(conditions) > _MOST_CONDITIONS:
            yield f"  and {len(conditions) - _MOST_CONDITIONS} more"

    def _options(self, decision: str, required: Requirements) -> list[str]:
        options = self.program.step_at[decision].action.config["options"]
        return [each for each in options if each in required.choices[decision]]

    def _bounds(self, bounds: Bounds) -> str:
        agents = f" ({bounds.agent_calls:,} to agents)" if bounds.agent_calls else ""
        time = f", over {duration_text(bounds.milliseconds)}" if bounds.milliseconds else ""
        return plural(bounds.calls, "call") + agents + time


def summary_of(exploration: Exploration) -> Summary:
    program, reachable = exploration.program, exploration.reachable()
    requirements = exploration.requirements() or {}
    writing = [step.id for step in program.steps if any(map(writes, step.action.walk()))]
    return Summary(
        program,
        exploration.states,
        exploration.why_incomplete,
        exploration.endings(),
        reachable,
        exploration.waits_for_ever(),
        {name: requirements[name] for name in writing if name in requirements and reachable[name]},
        exploration.bounds(),
        exploration.unfollowed_children(),
    )
