"""The keys of a scenario."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar

from pydantic import ConfigDict

from tangle_lang.base.times import instant
from tangle_lang.base.values import Json
from tangle_lang.model.base import Model, optional, required
from tangle_lang.model.common import OpenMap, Text
from tangle_lang.model.cross_field import Never, has, lacks
from tangle_lang.model.markers import Between, Entries, Lasts, Limit, Role

MOST_OVERLAPS = 100


class _AnInstant(Limit):
    def allows(self, value: Json) -> bool:
        """Tell whether a value is a timestamp in the years 1970 to 9000."""
        moment = instant(value)
        return moment is not None and 1970 <= moment.year <= 9000

    def clause(self) -> dict[str, Json]:
        """Return the JSON Schema keyword for a date-time."""
        return {"format": "date-time"}

    def __str__(self) -> str:
        return "a time with an offset, such as `2027-01-04T09:00:00Z`"


Instant = Annotated[str, _AnInstant()]
Duration = Annotated[int | str, Role.DURATION, Lasts(0)]


class _Delivered(Model):
    """The keys that a trigger and a later event share."""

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
                has("webhook", "schedule", "parent", "manual", "line"),
                message=f"`{key}` belongs to a provider's event",
                help="remove it; the body of a webhook stands directly under `webhook`",
            )
            for key in ("event", "payload")
        ),
    )


class Delivery(_Delivered):
    """What starts the run: a provider's event, a webhook, a schedule, a parent or a person.

    With none of these, it is the first of the workflow's triggers that it fires.
    """

    schedule: Any = optional("A schedule fires: write `{}`.")
    parent: OpenMap = optional("The `input` with which a parent starts it, past every trigger.")
    manual: OpenMap = optional("The inputs of a run that is started by hand. Each arrives as text.")

    rules = (
        *_Delivered.rules,
        *(
            Never(
                key,
                has(*others),
                message="a run has only one of `provider`, `webhook`, `schedule`, `parent`"
                " and `manual`",
                help="remove one",
            )
            for key, *others in (
                ("webhook", "provider"),
                ("schedule", "provider", "webhook"),
                ("parent", "provider", "webhook", "schedule"),
                ("manual", "provider", "webhook", "schedule", "parent"),
            )
        ),
    )


class LineText(Model):
    """A text that is sent to the Hub line of a decision."""

    text: str = required("Such as `{code} ship tag it`. `{code}` stands for the question's code.")
    member: Text = optional("Who sends it. Left out, the member who was asked.")


class LaterEvent(_Delivered):
    """Something that arrives during the run. It is lost unless a step is parked on it then."""

    at: Duration = optional("When, counted from the start of the run.", 0)
    line: LineText = optional("")
    taken: bool = optional("Whether a step takes it. A test case fails if that is not so.", True)

    starts_run: bool = optional(
        "Whether no step takes it, and the run that it then starts is played too.", False
    )

    model_config = ConfigDict(title="Event")  # its name in the JSON Schema
    noun = "an event"
    one_of = ("provider", "webhook", "line")
    synonyms: ClassVar[Mapping[str, str]] = {"after": "at"}
    rules = (
        *_Delivered.rules,
        Never(
            "startsRun",
            has("line"),
            message="a text on a line starts no run",
            help="remove `startsRun`",
        ),
        Never(
            "startsRun",
            has("taken"),
            message="`startsRun` already says whether a step takes the event",
            help="remove `taken`",
        ),
    )


class Request(Model):
    """What a recorded call asked. Another `tool` or `input` fails the run as stale."""

    tool: Text = optional("The Hub tool, or the kind of action. An agent has none.")
    input: Any = optional("What was sent. Left out, anything fits.")
    prompt: str = optional("An agent's prompt.")
    model: str = optional("An agent's model.")
    profile: Any = optional("An agent's profile.")
    tools: list[Text] = optional("The Hub tools that a script called.")

    noun = "a request"


class Mock(Model):
    """How one call ends. With neither `output` nor `error`, it ends as it would unmocked."""

    output: Any = optional("What the call gives, used as it is.")
    error: str = optional("Why the call fails.")
    code: Text = optional("The code that it fails with. Left out, `STEP_FAILED`.")
    cost_usd: Annotated[float, Between(0)] = optional("What a call that fails has cost.")
    takes: Duration = optional("How long it takes on the run's clock.", 0)
    hangs: bool = optional("Whether it never ends, unless it has a timeout.", False)
    request: Request = optional("What the call asked when it was recorded.")

    noun = "a mock"
    synonyms: ClassVar[Mapping[str, str]] = {"result": "output", "after": "takes"}
    rules = (
        Never(
            "error",
            has("output"),
            message="a call gives `output` or fails with `error`, never both",
            help="give each its own list entry",
        ),
        Never(
            "hangs",
            has("output", "error", "takes"),
            message="a call that hangs has no output, error or duration",
            help="give each its own list entry",
        ),
        Never(
            "code",
            lacks("error"),
            message="`code` belongs to a call that fails",
            help="add `error`, with the message",
        ),
        Never(
            "costUsd",
            lacks("error"),
            message="a mock's own `costUsd` belongs to a call that fails",
            help="move it into `output`",
        ),
    )


class Response(Model):
    """How one `fetch` of a script ends."""

    status: Annotated[int, Between(200, 599)] = optional("The response's status.", 200)
    body: Any = optional("Text is sent as it is, and any other value as JSON.")
    headers: dict[str, str] = optional("The response's headers.")
    error: str = optional("Why no response comes. `fetch` then throws.")
    takes: Duration = optional("How long it takes on the run's clock.", 0)
    hangs: bool = optional("Whether it never ends, so that the script times out.", False)

    noun = "a response"
    synonyms: ClassVar[Mapping[str, str]] = {"output": "body", "json": "body", "after": "takes"}
    rules = (
        Never(
            "error",
            has("status", "body", "headers"),
            message="a `fetch` gives a response or fails with `error`, never both",
            help="give each its own list entry",
        ),
        Never(
            "hangs",
            has("status", "body", "headers", "error", "takes"),
            message="a `fetch` that hangs has no response, error or duration",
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


Mocks = dict[str, Mock | list[Mock]]


class _Fixtures(Model):
    """The part of a scenario that belongs to one workflow."""

    state: OpenMap = optional("The workflow's KV state before the run.")
    snapshots: dict[str, Text] = optional("The snapshot that is recorded under each step's id.")
    mocks: Mocks = optional(
        "By step id, `fan.1` or `post.onError`. One entry a call, and the last one repeats."
    )
    answers: dict[str, Reply | list[Reply]] = optional(
        "By the decision's id. One entry each time that it asks, and the last one repeats."
    )


class Child(_Fixtures):
    """A child workflow with mocks, answers and state of its own."""

    file: Text = optional("Its file, relative to this one. Left out, `[workflows]` gives it.")


class _Surroundings(_Fixtures):
    """The keys that a scenario and a run of its `meanwhile` share."""

    trigger: Delivery = optional("What starts the run. Left out, one is made up.")
    events: list[LaterEvent] = optional("What arrives during the run.")
    hub: Mocks = optional(
        "By tool, for scripts' Hub calls and for steps with no mock of their own."
    )
    fetch: dict[str, Response | list[Response]] = optional(
        "By URL, for scripts' `fetch`. `*` is any text, and a method may come first."
    )
    workflows: dict[str, Text | Child] = optional(
        "By id, each workflow that a `workflow.run` starts: its file, or its own mocks too."
    )
    signing_keys: dict[str, SigningKey] = optional(
        "By `wns_…` id, or `deployment` for a `notify` with no `secret`."
    )


class Overlap(_Surroundings):
    """Another run, on the same clock and store. What it leaves out is as in the first run."""

    at: Duration = optional("When its trigger arrives, counted from the first run's start.", 0)

    noun = "an overlapping run"
    synonyms: ClassVar[Mapping[str, str]] = {"after": "at"}
    refused: ClassVar[Mapping[str, str]] = {
        "now": "write `at`, which counts from the start of the first run",
        "meanwhile": "list all the overlapping runs under the first one",
    }


class Scenario(_Surroundings):
    """Everything outside a workflow that a run meets."""

    made_up: bool = optional(
        "Whether its data is made up, so that no flag sends a write to a real service.", False
    )
    now: Instant = optional("When the run starts.")
    run_id: Text = optional("The run's id, which a `notify` sends. Left out, `wfrun_local1`.")
    meanwhile: Annotated[list[Overlap], Entries(0, MOST_OVERLAPS)] = optional(
        "More runs, on the same clock and store."
    )

    noun = "a scenario"
