"""The actions that park a run: decisions, waits and child workflows."""

from collections.abc import Mapping
from typing import Annotated, ClassVar, Literal

from tangle_lang.model.action import ActionConfig
from tangle_lang.model.base import Model, optional, required
from tangle_lang.model.calls import ToolPath
from tangle_lang.model.common import BarePath, Condition, EventId, LineId, OpenMap, Provider, Text
from tangle_lang.model.cross_field import Never, equals, has, lacks, some_entry, unless
from tangle_lang.model.limits import MAX_WAIT_SECONDS
from tangle_lang.model.markers import Between, Entries, Lasts, Length, Matches, Role

Option = Annotated[str, Role.OPTION]
Approver = Annotated[
    str,
    Role.LITERAL,
    Matches(r"^(?![\s\S]*\$\{)[\s\S]+$", "a literal id, never an expression", "U0123ABCDEF"),
]


class Announcement(Model):
    """A Hub tool call that posts the question."""

    path: ToolPath = required("The tool, such as `slack.post_message`.")
    input: OpenMap = optional("The tool's input. It may read `${decision.title}`.")
    handle: OpenMap = optional("The fields that identify the post, as `ts` or `${result.ts}`.")

    noun = "a `notify` target"


class Answer(Model):
    """How an event is turned into a choice."""

    from_: BarePath = required("Where the answer is in the event.", key="from")
    map: dict[str, Option] = optional("The option that each answer stands for.")


class Resolve(Model):
    """Lets an approver answer in the channel where the question was posted."""

    provider: Provider = required("The provider that delivers the answer.")
    event: EventId = required("The event that carries it.")
    match: Condition = required("Ties the event to `${trigger.transport.handle.…}`.")
    answer: Answer = required("")
    actor: BarePath = required("Where the responder's id is in the event.")
    approvers: Annotated[list[Approver], Entries(1, 25)] = required("The ids that may answer.")


class Line(Model):
    """Texts the question from a Hub line to one member."""

    id: LineId = required("A line that you own.")
    member: Text = required("The member's address or Hub id. Quote a phone number.")


class Decision(ActionConfig):
    """Parks the run until a person picks an option."""

    title: Annotated[str, Length(1, 200)] = required("The question.")
    options: Annotated[list[Annotated[str, Length(1, 64)]], Entries(2, 20)] = required(
        "The choices."
    )
    prompt: str = optional("Context for whoever answers.")
    timeout: Annotated[int | str, Role.DURATION, Lasts(1, MAX_WAIT_SECONDS * 1000)] = optional(
        "When `onTimeout` applies. A bare number is milliseconds."
    )
    on_timeout: Literal["wait", "fail", "default"] = optional(
        "At the timeout: go on waiting, fail the run, or take `default`.", "wait"
    )
    default: Option = optional("The option that `onTimeout: default` takes.")
    notify: Annotated[list[Announcement], Entries(0, 5)] = optional("Where to post it.")
    resolve: Resolve = optional("")
    line: Line = optional("")

    kind = "decision"
    synonyms: ClassVar[Mapping[str, str]] = {"choices": "options", "question": "title"}
    rules = (
        Never(
            "onTimeout",
            equals("onTimeout", "default"),
            lacks("default"),
            message="`onTimeout: default` needs a `default`",
            help="add `default`, naming the safe option",
        ),
        Never(
            "resolve",
            unless(some_entry("notify", has("handle"))),
            message="`resolve` needs a `notify` target with a `handle`",
            help="add `handle` to the target that posts the question",
        ),
    )


class WaitTimer(ActionConfig):
    """Parks the run for a fixed time."""

    seconds: Annotated[int, Between(1, MAX_WAIT_SECONDS)] = required("How long; 30 days at most.")

    kind = "wait.timer"


class EventSource(Model):
    """A provider's event to wait for, in place of the workflow's own hook."""

    provider: Provider = required("A connected provider other than GitHub.")
    event: EventId = required("The event's id.")
    connection: Text = optional("One connection's id, if the provider has several.")

    rules = (
        Never(
            "provider",
            equals("provider", "github"),
            message="a wait cannot take GitHub's events",
            help="start another workflow on the event, or have that one call this workflow's hook",
        ),
    )


class WaitEvent(ActionConfig):
    """Parks the run until a matching delivery arrives. Its payload is the step's output."""

    source: EventSource = optional("")
    match: Condition = optional("Reads the delivery as `trigger`. Put run data in `value`.")
    timeout_seconds: Annotated[int, Between(1, MAX_WAIT_SECONDS)] = optional(
        "Fails the wait after this long."
    )

    kind = "wait.event"


class WorkflowRun(ActionConfig):
    """Starts another workflow and parks until it ends."""

    workflow: Text = required("The other workflow's id, `wf_…`.")
    input: OpenMap = optional("What the child reads as `trigger`.")

    kind = "workflow.run"
    synonyms: ClassVar[Mapping[str, str]] = {"with": "input", "id": "workflow"}
