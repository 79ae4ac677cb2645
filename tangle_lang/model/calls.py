"""The actions that call a service from the host: providers, webhooks and the trace analyst."""

from collections.abc import Mapping
from typing import Annotated, ClassVar, Literal

from pydantic import ConfigDict

from tangle_lang.base.wording import listing
from tangle_lang.model.action import ActionConfig
from tangle_lang.model.base import optional, required
from tangle_lang.model.common import OpenMap, Text
from tangle_lang.model.cross_field import Never, equals, inside, is_fixed, unless
from tangle_lang.model.markers import Entries, Matches, Role, SigningKeyId, Vocabulary

ToolPath = Annotated[
    str,
    Role.TOOL,
    Matches(
        r"^([^\s.]+(\.[^\s.]+)+|[\s\S]*\$\{[\s\S]*)$", "`<provider>.<action>`", "github.pulls.get"
    ),
]
_REVIEW = "github.pulls.reviews.create"
_APP_TOOLS = [
    "github.pulls.get",
    "github.pulls.list",
    "github.pulls.listFiles",
    "github.pulls.listReviews",
    "github.pulls.listReviewComments",
    _REVIEW,
    "github.issues.createComment",
]
_ANALYSTS = "failure-mode intent-divergence knowledge-gap knowledge-poisoning improvement"
ANALYST_KINDS = Vocabulary("analyst kind", dict.fromkeys(_ANALYSTS.split(), ""))
AnalystKind = Annotated[Text, ANALYST_KINDS]


class IntegrationInvoke(ActionConfig):
    """Calls a Hub tool of a connected provider. Its output is the provider's own response."""

    path: ToolPath = required("The tool, such as `github.issues.createComment`.")
    identity: Literal["user", "app"] = optional("Who acts: the owner, or the GitHub App.", "user")
    input: OpenMap = optional("The tool's input.")

    kind = "integration.invoke"
    synonyms: ClassVar[Mapping[str, str]] = {"with": "input", "tool": "path", "uses": "path"}
    rules = (
        Never(
            "identity",
            equals("identity", "app"),
            is_fixed("path"),
            unless(equals("path", *_APP_TOOLS)),
            message="this tool cannot be called as the GitHub App",
            help=f"remove `identity`; the App may call only {listing(_APP_TOOLS)}",
        ),
        Never(
            "identity",
            equals("identity", "app"),
            equals("path", _REVIEW),
            inside("input", equals("event", "APPROVE")),
            message="the GitHub App may not `APPROVE` a pull request",
            help="post `COMMENT` or `REQUEST_CHANGES`, or approve with `identity: user`",
            blames=("input", "event"),
        ),
    )


class Notify(ActionConfig):
    """Sends a signed HTTPS POST. Any status but 2xx fails the step."""

    url: Annotated[
        str,
        Matches(
            r"^[hH][tT][tT][pP][sS]://[\s\S]+$", "an `https://` URL", "https://example.com/hook"
        ),
    ] = required("A public URL. Its host may not hold `${…}`.")
    secret: Annotated[
        str, Role.LITERAL, SigningKeyId(r"^wns_\S+$", "a key's id, `wns_…`", "wns_billing")
    ] = optional("The id of the signing key that was minted for this URL.")
    payload: OpenMap = optional("What the receiver gets as the body's `payload`.")

    kind = "notify"
    synonyms: ClassVar[Mapping[str, str]] = {"body": "payload"}


class TraceAnalyze(ActionConfig):
    """Has the platform's analyst read an agent's trace."""

    trace: Text = required("The trace, as `${steps.<id>.traceRef.stepsPath}`.")
    kinds: Annotated[list[AnalystKind], Entries(0, 8)] = optional(
        "The analysts to run.", ["failure-mode"]
    )
    model: Text = optional("Another model for the analyst.")

    kind = "trace.analyze"


class LineSend(ActionConfig):
    """Sends a text from a Hub line. The platform does not document its keys."""

    model_config = ConfigDict(extra="allow")

    kind = "line.send"
