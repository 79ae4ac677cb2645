"""The `on` section."""

from collections.abc import Mapping
from typing import Annotated, ClassVar, Literal

from tangle_lang.model.base import Model, optional, required
from tangle_lang.model.common import Condition, EventId, Provider, Text
from tangle_lang.model.cross_field import Never, equals, unless
from tangle_lang.model.markers import Matches, Role

_REPOSITORY = Matches(r"^[\w.-]+/[\w.-]+$", "`owner/name`", "acme/shop")


class _Switchable(Model):
    enabled: bool = optional("`false` switches this entry off; the others still fire.", True)


class ScopeRule(Model):
    """Which values of one dimension fire the trigger."""

    default: Literal["include", "exclude"] = required("What happens to a value not listed.")
    except_: list[str] = optional("The values that get the opposite.", key="except")


class ProviderEvent(_Switchable):
    """Starts a run when a connected provider delivers an event."""

    connection: Provider = required("A provider that you have connected on the Hub.")
    event: EventId = required("The event's id, exactly as the provider's catalog spells it.")
    actions: list[Annotated[Text, Role.SUB_ACTION]] = optional(
        "GitHub's sub-actions to fire on, each a trigger row of its own. All, when left out."
    )
    repo: Annotated[str, _REPOSITORY] = optional(
        "The one repository to fire on. All, when left out."
    )
    when: Condition = optional("Fires only if this holds. It reads `trigger.payload` alone.")
    scope: dict[str, ScopeRule] = optional(
        "Narrows deliveries by `repository` or `channel`. Each must allow one."
    )

    synonyms: ClassVar[Mapping[str, str]] = {
        "provider": "connection",
        "types": "actions",
        "if": "when",
    }
    rules = (
        Never(
            "actions",
            unless(equals("connection", "github")),
            message="only `connection: github` has sub-actions",
            help="check the spelling of `connection`, or remove `actions` and filter with `when`",
        ),
    )


class Schedule(_Switchable):
    """Starts a run on a cron schedule. The run has no payload."""

    cron: Annotated[str, Role.CRON] = required("Minute, hour, day of month, month and day of week.")
    timezone: Annotated[str, Role.TIME_ZONE] = required("An IANA zone, such as `Europe/Madrid`.")
    until: str = optional("An RFC 3339 time with an offset. Nothing fires at or after it.")

    synonyms: ClassVar[Mapping[str, str]] = {"tz": "timezone"}


class Webhook(_Switchable):
    """Starts a run when JSON is posted to the workflow's own hook. The body is `trigger`."""


class Trigger(Model):
    """One way in which a run starts."""

    provider_event: ProviderEvent = optional("", key="provider_event")
    schedule: Schedule = optional("")
    webhook: Webhook = optional("")

    noun = "a trigger"
    one_of = ("provider_event", "schedule", "webhook")
    refused: ClassVar[Mapping[str, str]] = dict.fromkeys(
        ["push", "pull_request", "issues", "issue_comment"],
        "write `provider_event: { connection: github, event: … }`",
    )
