"""The keys of a test file."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal

from tangle_lang.model.base import Model, optional, required
from tangle_lang.model.common import Condition, OpenMap, Text
from tangle_lang.model.cross_field import Never, has, lacks
from tangle_lang.model.markers import Between, Entries
from tangle_lang.scenarios.models import MOST_OVERLAPS, Duration, Overlap, Scenario

Count = Annotated[int, Between(0)]


class StepExpectation(Model):
    """What must be true of one step. A mapping may leave out the keys that do not matter."""

    status: Literal["succeeded", "failed", "skipped", "waiting", "cancelled", "pending"] = optional(
        "Of its latest visit."
    )
    visits: Count = optional("How often it ran. A skip does not count.")
    calls: Count = optional("Its attempts, children, fallbacks and pauses over the whole run.")
    input: Any = optional("The expanded config of its last call.")
    inputs: list[Any] = optional("The expanded config of each call.")
    output: Any = optional("Of its latest visit.")


class Expectation(Model):
    """What must be true after the run."""

    status: Literal["succeeded", "failed", "waiting", "not_triggered"] = optional(
        "How it ends. Left out, it must succeed, unless `error` is given."
    )
    error: Text = optional("The code that it fails with, or a part of the message.")
    ran: list[Text] = optional("All the steps that ran, in any order.")
    steps: dict[str, StepExpectation] = optional("By step id.")
    state: OpenMap = optional("Keys of the KV state. `null` means that a key is not set.")
    snapshots: OpenMap = optional("Entries of the snapshot registry.")
    elapsed: Duration = optional("The time on the run's clock.")
    missed: list[Text] = optional("Paths of the workflow that read nothing in this run.")
    total: dict[str, Count] = optional("By step id, its calls over all of the case's runs.")
    that: list[Condition] = optional(
        "Conditions on `steps`, `history`, `calls`, `state`, `trigger` and `elapsedSeconds`."
    )


class OverlappingRun(Overlap):
    """Another run, on the same clock and store. What it leaves out is as in the case."""

    expect: Expectation = optional("")


class _JudgedScenario(Scenario):
    expect: Expectation = optional("")
    meanwhile: Annotated[list[OverlappingRun], Entries(0, MOST_OVERLAPS)] = optional(  # type: ignore[assignment]
        "More runs, on the same clock and store."
    )


class LaterRun(_JudgedScenario):
    """Another run, which finds the state, snapshots and clock that the one before left."""

    noun = "a later run"


class Case(_JudgedScenario):
    """A scenario, and what must come of it."""

    name: Text = required("What the case shows.")
    pinned: bool = optional(
        "Whether it must do just what its pin says. `test --update` writes the pin.", False
    )
    then: list[LaterRun] = optional(
        "Later runs. Each keeps this case's trigger, mocks and answers unless it gives its own."
    )

    noun = "a case"
    synonyms: ClassVar[Mapping[str, str]] = {"assert": "expect", "runs": "then", "pin": "pinned"}


class Property(Model):
    """Something that must be true of every run. It does not start from `defaults`."""

    name: Text = required("What the property promises.")
    before: Text = optional("A step. Each time that it is called, `that` must hold.")
    that: Annotated[list[Condition], Entries(1)] = optional("Conditions on `steps` and `trigger`.")
    step: Text = optional("The step that `atMost` or `possible` speaks of.")
    at_most: Count = optional(
        "The most visits of `step` in one run, and the most times that a write of it is sent."
    )
    possible: bool = optional("Whether some run calls `step`.")
    ends: Annotated[list[Literal["succeeded", "failed", "waiting"]], Entries(1)] = optional(
        "All the ways in which a run may end. A run that is `waiting` waits for ever."
    )
    after: Text = optional("A step. Once it has succeeded, `eventually` must follow.")
    eventually: Annotated[list[Text], Entries(1)] = optional(
        "Steps, of which each run that succeeds must then call one."
    )
    given: Annotated[list[Condition], Entries(1)] = optional(
        "Conditions on `trigger` and on what steps give. Runs that break one are left out."
    )

    noun = "a property"
    one_of = ("before", "step", "ends", "after")
    synonyms: ClassVar[Mapping[str, str]] = {
        "max": "atMost",
        "reachable": "possible",
        "status": "ends",
        "assume": "given",
    }
    refused: ClassVar[Mapping[str, str]] = dict.fromkeys(
        ("trigger", "mocks", "answers", "events", "expect"),
        "a property is judged over every run; to test one run, move this to `cases`",
    )
    rules = (
        Never(
            None,
            has("before"),
            lacks("that", "step", "ends", "after", "atMost", "possible", "eventually"),
            message="`before` needs `that`",
            help="list the conditions that must hold when the step is called",
        ),
        Never(
            None,
            has("step"),
            lacks("atMost", "possible", "before", "ends", "after", "that", "eventually"),
            message="`step` needs `atMost` or `possible`",
            help="add `atMost: 1` or `possible: true`, for example",
        ),
        Never(
            None,
            has("after"),
            lacks("eventually", "before", "step", "ends", "that", "atMost", "possible"),
            message="`after` needs `eventually`",
            help="list the steps of which one must follow",
        ),
        *(
            Never(
                key,
                lacks(owner),
                has("before", "step", "ends", "after"),
                message=f"`{key}` goes with `{owner}`",
                help=f"name the step with `{owner}`, in a property of its own",
            )
            for key, owner in (
                ("that", "before"),
                ("atMost", "step"),
                ("possible", "step"),
                ("eventually", "after"),
            )
        ),
    )


class TestFile(Model):
    """The tests of one Tangle workflow."""

    __test__ = False  # pytest would collect it by its name

    workflow: Text = required("The workflow's file, relative to this one.")
    defaults: Scenario = optional("What every case starts from. Mappings merge by key.")
    cases: Annotated[list[Case], Entries(1)] = optional("Single runs, with what must come of each.")
    properties: Annotated[list[Property], Entries(1)] = optional("What must be true of every run.")

    noun = "a test file"
    synonyms: ClassVar[Mapping[str, str]] = {"tests": "cases", "invariants": "properties"}
    rules = (
        Never(
            None,
            lacks("cases", "properties"),
            message="a test file needs `cases` or `properties`",
            help="add `cases`; `tangle-lang test --init WORKFLOW` writes some",
        ),
    )
