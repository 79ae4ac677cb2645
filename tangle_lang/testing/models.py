"""The keys of a test file."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal

from tangle_lang.model.base import Model, optional, required
from tangle_lang.model.common import Condition, OpenMap, Text
from tangle_lang.model.markers import Between, Entries
from tangle_lang.scenarios.models import Duration, Scenario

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
    that: list[Condition] = optional(
        "Conditions on `steps`, `history`, `calls`, `state`, `trigger` and `elapsedSeconds`."
    )


class LaterRun(Scenario):
    """Another run, which finds the state, snapshots and clock that the one before left."""

    expect: Expectation = optional("")

    noun = "a later run"


class Case(Scenario):
    """A scenario, and what must come of it."""

    name: Text = required("What the case shows.")
    expect: Expectation = optional("")
    then: list[LaterRun] = optional(
        "Later runs. Each keeps this case's trigger, mocks and answers unless it gives its own."
    )

    noun = "a case"
    synonyms: ClassVar[Mapping[str, str]] = {"assert": "expect", "runs": "then"}


class TestFile(Model):
    """The tests of one Tangle workflow."""

    __test__ = False  # pytest would collect it by its name

    workflow: Text = required("The workflow's file, relative to this one.")
    defaults: Scenario = optional("What every case starts from. Mappings merge by key.")
    cases: Annotated[list[Case], Entries(1)] = required("The cases.")

    noun = "a test file"
    synonyms: ClassVar[Mapping[str, str]] = {"tests": "cases"}
