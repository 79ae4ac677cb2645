"""The keys of a scenario and of a test file."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal

from tangle_lang.base.times import instant
from tangle_lang.base.values import Json
from tangle_lang.model.base import ByKind, Model, optional, required
from tangle_lang.model.common import Condition, OpenMap, Text
from tangle_lang.model.cross_field import Never, has, lacks
from tangle_lang.model.markers import Between, Entries, Lasts, Limit, Role


class _AnInstant(Limit):
    def allows(self, value: Json) -> bool:
        moment = instant(value)
        return moment is not None and 1970 <= moment.year <= 9000

    def clause(self) -> dict[str, Json]:
        return {"format": "date-time"}

    def __str__(self) -> str:
        return "a time with an offset, such as `2027-01-04T09:00:00Z`"


Instant = Annotated[str, _AnInstant()]
Duration = Annotated[ByKind[int | str], Role.DURATION, Lasts(0)]
Count = Annotated[int, Between(0)]


class _Delivered(Model):
    provider: Text = optional("The provider that sends it, such as `github`.")
    event: Text = optional("The event's id, such as `issues`.")
    payload: Any = optional("The event's body. GitHub's sub-action is its `action`.")
    webhook: Any = optional("A body that is posted to the workflow's own hook.")

    rules = (
        Never(
            "provider",
            lacks("event"),
            message="`provider` needs an `event`",
            help="add the event's id",
        ),
        *(
            Never(
                key,
                has("webhook", "schedule", "line"),
                message=f"`{key}` belongs to a provider's event",
                help="remove it; the body of a webhook stands directly under `webhook`",
            )
            for key in ("event", "payload")
        ),
    )


class Delivery(_Delivered):
    """What starts the run: a provider's event, a webhook or a schedule.

    With none of these, it is the first of the workflow's triggers that it fires.
    """

    schedule: Any = optional("A schedule fires: write `{}`.")

    rules = (
        *_Delivered.rules,
        *(
            Never(
                key,
                has(*others),
                message="a run has only one of `provider`, `webhook` and `schedule`",
                help="remove one",
            )
            for key, *others in (("webhook", "provider"), ("schedule", "provider", "webhook"))
        ),
    )


class LineText(Model):
    """A text that is sent to the Hub line of a decision."""

    text: str = required("Such as `{code} ship tag it`. `{code}` stands for the question's code.")
    member: Text = optional("Who sends it. Left out, the member who was asked.")


class Event(_Delivered):
    """Something that arrives during the run. It is lost unless a step is parked on it then."""

    at: Duration = optional("When, counted from the start of the run.", 0)
    line: ByKind[LineText] = optional("")

    noun = "an event"
    one_of = ("provider", "webhook", "line")
    synonyms: ClassVar[Mapping[str, str]] = {"after": "at"}


class Mock(Model):
    """How one call ends. With neither `output` nor `error`, it ends as it would unmocked."""

    output: Any = optional("What the call gives, used as it is.")
    error: str = optional("Why the call fails.")
    takes: Duration = optional("How long it takes on the run's clock.", 0)

    noun = "a mock"
    synonyms: ClassVar[Mapping[str, str]] = {"result": "output", "after": "takes"}
    rules = (
        Never(
            "error",
            has("output"),
            message="a call gives `output` or fails with `error`, never both",
            help="give each its own list entry",
        ),
    )


class Reply(Model):
    """How a decision is answered once. With no `choice`, nobody answers."""

    choice: str = optional("One of the decision's options.")
    note: str = optional("What the approver adds.")
    after: Duration = optional("How long after the question.", 0)

    noun = "an answer"
    synonyms: ClassVar[Mapping[str, str]] = {"takes": "after", "at": "after", "option": "choice"}


class SigningKey(Model):
    """The value of a key that signs `notify` requests. Never write a real one here."""

    value: Text = required("The current value.")
    previous: Text = optional("The old value, which also signs for 24 hours after a rotation.")
    rotated_at: Instant = optional("When it was rotated. Left out, at the start of the run.")


Mocks = dict[str, ByKind[Mock | list[ByKind[Mock]]]]


class _Cast(Model):
    state: OpenMap = optional("The workflow's KV state before the run.")
    snapshots: dict[str, Text] = optional("The snapshot that is recorded under each step's id.")
    mocks: Mocks = optional(
        "By step id, `fan.1` or `post.onError`. One entry a call, and the last one repeats."
    )
    answers: dict[str, ByKind[Reply | list[ByKind[Reply]]]] = optional(
        "By the decision's id. One entry each time that it asks, and the last one repeats."
    )


class Child(_Cast):
    """A child workflow with mocks, answers and state of its own."""

    file: Text = required("Its file, relative to this one.")


class Scenario(_Cast):
    """Everything outside a workflow that one run meets."""

    now: Instant = optional("When the run starts.")
    trigger: ByKind[Delivery] = optional("What starts the run. Left out, one is made up.")
    events: list[ByKind[Event]] = optional("What arrives during the run.")
    hub: Mocks = optional(
        "By tool, for scripts' Hub calls and for steps with no mock of their own."
    )
    workflows: dict[str, ByKind[Text | Child]] = optional(
        "The file of each workflow that a `workflow.run` starts, by its id."
    )
    signing_keys: dict[str, ByKind[SigningKey]] = optional(
        "By `wns_…` id, or `deployment` for a `notify` with no `secret`."
    )

    noun = "a scenario"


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

    status: Literal["succeeded", "failed", "waiting", "not_triggered"] = optional("How it ends.")
    error: Text = optional("The code that it fails with, or a part of the message.")
    ran: list[Text] = optional("All the steps that ran, in any order.")
    steps: dict[str, ByKind[StepExpectation]] = optional("By step id.")
    state: OpenMap = optional("Keys of the KV state. `null` means that a key is not set.")
    snapshots: OpenMap = optional("Entries of the snapshot registry.")
    elapsed: Duration = optional("The time on the run's clock.")
    that: list[Condition] = optional(
        "Conditions on `steps`, `history`, `calls`, `state`, `trigger` and `elapsedSeconds`."
    )


class LaterRun(Scenario):
    """Another run, which finds the state, snapshots and clock that the one before left."""

    expect: ByKind[Expectation] = optional("")

    noun = "a later run"


class Case(Scenario):
    """A scenario, and what must come of it."""

    name: Text = required("What the case shows.")
    expect: ByKind[Expectation] = optional("")
    then: list[ByKind[LaterRun]] = optional(
        "Later runs. Each keeps this case's trigger, mocks and answers unless it gives its own."
    )

    noun = "a case"
    synonyms: ClassVar[Mapping[str, str]] = {"assert": "expect", "runs": "then"}


class TestFile(Model):
    """The tests of one Tangle workflow."""

    __test__ = False  # pytest would collect it by its name

    workflow: Text = required("The workflow's file, relative to this one.")
    defaults: ByKind[Scenario] = optional("What every case starts from. Mappings merge by key.")
    cases: Annotated[list[ByKind[Case]], Entries(1)] = required("The cases.")

    noun = "a test file"
    synonyms: ClassVar[Mapping[str, str]] = {"tests": "cases"}
