"""The record of one thing that an action does."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from tangle_lang.base.patterns import lazy_pattern, matches_any
from tangle_lang.base.source import KeyPath, Span
from tangle_lang.base.values import Json
from tangle_lang.catalog.conduct import Basis, Conduct, Kind, Trait
from tangle_lang.catalog.tool_facts import CausedEvent, tool_facts
from tangle_lang.semantic.tree import Action

Via = Literal[
    "tool",  # A call of a Hub tool: by a step, by a script, or to post a decision's question.
    "notify",
    "line",  # A text from a Hub line.
    "push",
    "grant",  # Whatever an agent, or a script that cannot be followed, does with a connection.
    "child",
    "state",
    "network",  # A script's `fetch`, or other traffic from a sandbox.
    "unknown",  # The action has a fault.
]

COMPUTED = "${…}"
"""This stands for what a script works out when it runs."""

_HOOK = lazy_pattern(r"https://[^/]+/v1/hooks/([\w-]+)/?(?:[?#]|$)")
_PHRASES: dict[Via, str] = {
    "notify": "posts to",
    "line": "texts",
    "push": "pushes to",
    "grant": "may call any tool of",
    "child": "runs",
    "network": "may send to",
}


class Effect(NamedTuple):
    """One thing that an action may do each time that it runs."""

    action: Action
    via: Via
    conduct: Conduct
    tool: str | None = None
    """The tool's path as it is written, so it may hold `${…}`."""
    target: str | None = None
    """What it acts on, as far as that is written: a repository, recipient, URL, key or id."""
    recipients: tuple[str, ...] = ()
    inputs: Mapping[str, Json] = {}
    """What it sends, as it is written."""
    events: tuple[CausedEvent, ...] = ()
    at: KeyPath = ()
    """The value in the action's config that stands for it."""
    span: Span | None = None
    """Its place in a script's own text."""
    is_conditional: bool = False
    """Whether a script's or a child's own logic may pass it by."""
    as_app: bool = False
    """Whether it goes out as the GitHub App, and not as the user."""
    inner: "tuple[Effect, ...]" = ()
    """What a mapped child and all of its descendants do."""

    @property
    def kind(self) -> Kind:
        """Return how serious the effect is, such as read or critical."""
        return self.conduct.kind

    @property
    def basis(self) -> Basis:
        """Return how the effect's kind is known, such as declared or documented."""
        return self.conduct.basis

    @property
    def traits(self) -> frozenset[Trait]:
        """Return the tags that describe the effect, such as message or removal."""
        return self.conduct.traits

    @property
    def is_known(self) -> bool:
        """Tell whether the effect is declared or documented, so that a proof may rely on it."""
        return self.conduct.is_known

    @property
    def is_outside_write(self) -> bool:
        """Tell whether the effect changes more than the workflow's own state."""
        return self.kind != "read" and self.via != "state"

    @property
    def may_write(self) -> bool:
        """Tell whether the effect is anything but a known read."""
        return self.conduct.may_write

    @property
    def brings_outside_text(self) -> bool:
        """Tell whether the tool's reply holds text that outsiders wrote."""
        return matches_any(self.tool or "", tool_facts().outside_text.tools)

    @property
    def hook_id(self) -> str | None:
        """Return the id of the workflow whose hook it posts to, if it does."""
        is_post = self.via in ("notify", "network") and self.kind != "read"
        found = _HOOK.match(self.target or "") if is_post else None
        return found[1] if found else None

    @property
    def text(self) -> str:
        """Describe the effect in a phrase, such as `calls github.pulls.merge on acme/api`."""
        if self.via == "tool":
            preposition = "for" if self.target in self.recipients else "on"
            return f"calls {self.tool}" + (f" {preposition} {self.target}" if self.target else "")
        if self.via == "state":
            verb = "deletes" if "removal" in self.traits else f"{self.kind}s"
            return f"{verb} the state's {self.target}"
        if self.via == "unknown":
            return "may do anything"
        is_fetch = self.via == "network" and self.kind == "read"
        phrase = "fetches" if is_fetch else _PHRASES[self.via]
        return f"{phrase} {self.target or 'an unknown target'}"
