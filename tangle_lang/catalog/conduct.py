"""Judges whether a tool or a URL reads, writes or is critical."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

from tangle_lang.base.patterns import matches_wildcard
from tangle_lang.base.values import Json
from tangle_lang.catalog.hub import BUILTIN, Catalog, Policy, Tool, provider_of
from tangle_lang.catalog.keys import words
from tangle_lang.catalog.tool_facts import tool_facts

Kind = Literal["read", "write", "critical"]
"""A critical write is hard to undo: a merge, payment, deployment, deletion or the like."""
KINDS: tuple[Kind, ...] = ("read", "write", "critical")
"""From the least serious to the most."""

Basis = Literal[
    "declared",  # By the project, in `[[effects]]`.
    "documented",  # By the language, or by our facts about the tool.
    "policy",  # The Hub's policy, which a user may have changed.
    "name",  # The words of a tool's name or of a URL.
    "none",  # Nothing is known, so it counts as a write.
]

Trait = Literal[
    "message",  # It only tells people something.
    "mail",  # A message that goes by mail.
    "question",  # A message that asks a decision's question.
    "commitment",  # It merges, pays, deploys or publishes.
    "removal",  # It deletes, closes or cancels.
    "undoing",  # A refusal may be the reason for it, as for a refund.
    "creates",  # Each call makes a new thing other than a message.
    "may-be-critical",  # An input that is computed decides, such as a review's `event`.
]
Subject = Literal["tool", "url", "workflow"]


class Declaration(NamedTuple):
    """An entry of `[[effects]]`."""

    subject: Subject
    pattern: str
    kind: Kind


class Conduct(NamedTuple):
    """How serious a call is, and how we know."""

    kind: Kind
    basis: Basis
    traits: frozenset[Trait] = frozenset()
    verbs: frozenset[str] = frozenset()
    """The verbs that make it critical."""

    @property
    def is_known(self) -> bool:
        """Tell whether the behaviour is declared or documented, rather than guessed."""
        return self.basis in ("declared", "documented")

    @property
    def may_write(self) -> bool:
        """Tell whether the call writes, or is not known to only read."""
        return self.kind != "read" or not self.is_known

    def overruled(
        self, declarations: Sequence[Declaration], subject: Subject, name: str
    ) -> "Conduct":
        """Return this conduct as the project's `[[effects]]` declarations change it.

        The most specific one wins, and of equals the most serious. No declaration turns a
        documented write into a read, so a wide pattern cannot hide a merge.
        """
        matching = [
            (len(each.pattern.replace("*", "")), KINDS.index(each.kind))
            for each in declarations
            if each.subject == subject and matches_wildcard(name, each.pattern)
        ]
        if not matching:
            return self
        kind = KINDS[max(matching)[1]]
        if kind == "read":
            is_proved_write = self.kind != "read" and self.is_known
            return self if is_proved_write else Conduct(kind, "declared")
        if kind == "write":
            return Conduct(kind, "declared", self.traits & {"message", "mail", "creates"})
        if self.kind == "critical":
            return self._replace(basis="declared")
        return Conduct(kind, "declared", self.traits & {"mail", "creates"} | {"commitment"})


READ = Conduct("read", "documented")
UNKNOWN_WRITE = Conduct("write", "none")


def most_serious(kinds: Iterable[Kind]) -> Kind:
    """Return the most serious of these kinds of effect, or `read` if there are none."""
    return max(kinds, key=KINDS.index, default="read")


def is_computed(value: Json) -> bool:
    """Tell whether a value is text that holds a `${…}` expression."""
    return isinstance(value, str) and "${" in value


def tool_conduct(
    path: str,
    inputs: Mapping[str, Json],
    catalog: Catalog,
    declarations: Sequence[Declaration] = (),
) -> Conduct:
    """Classify a tool call as a read, a write or a critical write.

    Declarations and documented facts decide first, then the tool's policy and name.
    """
    return _undeclared(path, inputs, catalog).overruled(declarations, "tool", path)


def grant_conduct(provider: str, declarations: Sequence[Declaration]) -> Conduct:
    """Classify the right to call any tool of a provider as a read, a write or a critical write."""
    conduct = UNKNOWN_WRITE.overruled(declarations, "tool", f"{provider}.*")
    named = (each.pattern for each in declarations if each.subject == "tool")
    paths = [*BUILTIN.tool_paths(provider), *(p for p in named if provider_of(p) == provider)]
    has_write = any(tool_conduct(each, {}, BUILTIN, declarations).may_write for each in paths)
    return UNKNOWN_WRITE if conduct.kind == "read" and has_write else conduct


def _undeclared(path: str, inputs: Mapping[str, Json], catalog: Catalog) -> Conduct:
    """Classify a tool call without regard to the project's declarations."""
    if not path or is_computed(path):
        return UNKNOWN_WRITE
    listed = catalog.tool(path) or Tool(path, provider_of(path))
    is_read, basis = _reads(path, listed.policy, listed.description)
    if is_read:
        return Conduct("read", basis)
    choices = [(each, inputs.get(each.input)) for each in tool_facts().verb_inputs]
    added = frozenset(each.verb for each, value in choices if value == each.value)
    conduct = _write(path, added)._replace(basis=basis)
    is_open = any(path in each.tools and is_computed(value) for each, value in choices)
    return conduct._replace(traits=conduct.traits | {"may-be-critical"}) if is_open else conduct


def fetch_conduct(url: str, only_reads: bool, declarations: Sequence[Declaration]) -> Conduct:
    """Classify a script's `fetch`. It `only_reads` if it is surely a `GET` or a `HEAD`."""
    return (READ if only_reads else url_conduct(url)).overruled(declarations, "url", url)


def url_conduct(url: str) -> Conduct:
    """Classify an HTTP request that writes by its URL: a message, a critical write or a plain one.

    The words of a URL can only suggest that it is critical.
    """
    facts = tool_facts()
    fixed = re.sub(r"\$\{[^}]*\}", "/", url).partition("//")[2]
    host, _, path = re.split("[?#]", fixed)[0].partition("/")
    if host.lower() in facts.message_hosts:
        return Conduct("write", "name", frozenset({"message"}))
    found = frozenset(words(" ".join([*host.split(".")[:-2], path])))
    conduct = _by_words(frozenset() if found & facts.words.reporting else found, frozenset())
    return conduct if conduct.kind == "critical" else UNKNOWN_WRITE


@lru_cache(maxsize=1024)
def _reads(path: str, policy: Policy, description: str) -> tuple[bool, Basis]:
    """Tell whether a tool only reads, and on what basis.

    By default the Hub allows reads and asks before writes. But users allow the writes that their
    workflows make, so `allow` counts only where the name or the description suggests a read.
    """
    if tool := BUILTIN.tool(path):
        return not tool.writes, "documented"
    if path in tool_facts().tools:
        return False, "documented"
    if policy == "ask":
        return False, "policy"
    suggested = _suggested_by(path)
    if policy == "allow" and (suggested or _suggested_by_prose(description)) == "read":
        return True, "policy"
    return suggested == "read", "name" if suggested else "none"


def _suggested_by(path: str) -> Kind | None:
    """Guess from the words of a tool's path whether it reads or writes, or return None."""
    known = tool_facts().words
    parts = [found for part in path.split(".")[1:] if (found := words(part))]
    if not parts:
        return None
    every, last = {word for part in parts for word in part}, parts[-1]
    has_second_verb = bool({"or", "and", "then"} & {*last} and known.writing & {*last})
    if last[0] in known.reading and not has_second_verb and not _leading_verb(parts):
        return "read"
    if every & known.writing:
        return "write"
    return "read" if {parts[0][0], last[-1]} & (known.reading - known.also_nouns) else None


def _suggested_by_prose(description: str) -> Kind | None:
    """Return "read" if a tool's description opens with a verb of reading, or else None."""
    known = tool_facts().words
    return "read" if {*words(description)[:1]} & (known.reading | known.describing) else None


def _leading_verb(parts: list[list[str]]) -> set[str]:
    """Return the verb of a name that begins with one, as `delete.list` does."""
    known = tool_facts().words
    is_alone = len(parts) > 1 and len(parts[0]) == 1
    return {*parts[0]} & known.writing - known.costly if is_alone else set()


@lru_cache(maxsize=1024)
def _write(path: str, added: frozenset[str]) -> Conduct:
    """Classify a tool that writes by the words of its path, and the verbs `added` by its inputs."""
    facts = tool_facts()
    known = facts.words
    parts = [words(part) for part in path.split(".")[1:]] or [[]]
    stated = frozenset(facts.tools.get(path, ()))
    verbs = added | (stated or {*parts[-1], *_leading_verb(parts)})
    nouns = stated or frozenset(word for part in parts for word in part)
    if provider_of(path) in facts.mailers and not nouns.isdisjoint(facts.mailing):
        return Conduct("write", "name", frozenset({"message", "mail"}))
    if nouns & known.marker or (nouns & known.message and not verbs & known.removal):
        return Conduct("write", "name", frozenset({"message"}))
    return _by_words(verbs, nouns)


def _by_words(verbs: frozenset[str], nouns: frozenset[str]) -> Conduct:
    """Classify a write as critical if its words speak of a removal or a commitment."""
    known = tool_facts().words
    is_removal = bool(verbs & known.removal)
    is_commitment = not is_removal and bool(verbs & known.commitment or nouns & known.costly)
    holds: dict[Trait, object] = {
        "removal": is_removal,
        "commitment": is_commitment,
        "undoing": (is_removal or is_commitment) and (verbs | nouns) & known.undoing,
        "creates": verbs & known.creating,
    }
    return Conduct(
        "critical" if is_removal or is_commitment else "write",
        "name",
        frozenset(trait for trait, is_so in holds.items() if is_so),
        verbs & (known.commitment | known.removal),
    )
