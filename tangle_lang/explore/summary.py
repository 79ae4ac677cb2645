"""What a reviewer wants to know about all the runs of a workflow."""

from collections.abc import Iterator
from textwrap import shorten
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

_LONGEST_CONDITION = 100
_ENDING_VERBS = {"succeeded": "succeed", "failed": "fail", "waiting": "wait for ever"}


class Summary(NamedTuple):
    program: Program
    states: int
    why_incomplete: str | None
    endings: list[Ending]
    reachable: dict[str, bool | None]
    waits_for_ever: list[str]
    requirements: dict[str, Requirements]
    """What each step requires. It is empty if a limit cut the search short."""
    bounds: Bounds | None
    unfollowed: list[str]
    """The steps that start a child which is not mapped to a file."""

    @property
    def writes(self) -> dict[str, Requirements]:
        steps = (step for step in self.program.steps if any(map(writes, step.action.walk())))
        called = (step.id for step in steps if self.reachable[step.id])
        return {name: self.requirements[name] for name in called if name in self.requirements}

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
        yield "Writes", [self._write(*each) for each in self.writes.items()]
        yield "At most", [self._bounds(self.bounds)] if self.bounds else []
        yield "Not followed", [f"the child of {quote(each)}" for each in self.unfollowed]

    def _write(self, name: str, required: Requirements) -> str:
        """The conditions that lead to one of its gates are left to that gate."""
        every = {
            key: self.program.step_at[key].action.config["options"] for key in required.choices
        }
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
            text = shorten(" and ".join(conditions), _LONGEST_CONDITION, placeholder=" ...")
            clauses.append(f"{'and' if gates else 'only'} if {text}")
        if ignored := [key for key in required.choices if key not in gates]:
            clauses.append(f"whatever is chosen in {listing(ignored)}")
        return f"{quote(name)} {', '.join(clauses) or 'needs no approval'}"

    def _options(self, decision: str, required: Requirements) -> list[str]:
        options = self.program.step_at[decision].action.config["options"]
        return [each for each in options if each in required.choices[decision]]

    def _bounds(self, bounds: Bounds) -> str:
        agents = f" ({bounds.agent_calls:,} to agents)" if bounds.agent_calls else ""
        time = f", over {duration_text(bounds.milliseconds)}" if bounds.milliseconds else ""
        return plural(bounds.calls, "call") + agents + time


def summary_of(exploration: Exploration) -> Summary:
    return Summary(
        exploration.program,
        exploration.states,
        exploration.why_incomplete,
        exploration.endings(),
        exploration.reachable(),
        exploration.waits_for_ever(),
        exploration.requirements() or {},
        exploration.bounds(),
        exploration.unfollowed_children(),
    )
