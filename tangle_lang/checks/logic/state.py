"""One table of the keys that a workflow reads and writes in its state."""

from collections.abc import Iterator
from typing import NamedTuple

from tangle_lang.base.source import Span
from tangle_lang.base.wording import near_miss, quote, suggest
from tangle_lang.catalog.keys import words
from tangle_lang.checks.preconditions import uses_state, when
from tangle_lang.checks.scripts.keys import Key, may_be_equal, start_of
from tangle_lang.checks.scripts.parsed import parsed_scripts
from tangle_lang.diagnostics.findings import Diagnostic, Related, Rule
from tangle_lang.scripts.records import StateUse
from tangle_lang.semantic.analysis import Analysis
from tangle_lang.semantic.tree import Action

UNWRITTEN_STATE = Rule(
    "state_never_written",
    "warning",
    "data",
    """A step reads a key of the state that no script of the workflow sets, so every run finds
    nothing there. It is a hint where the key may be a setting that you store with
    `tangle workflows kv`.""",
    """
    - script.run:
        source: |
          import * as state from "../state.mjs";
          export default async () => {
            const since = (await state.get("[-last_run-]{+cursor+}")) ?? 0;
            await state.set("cursor", Date.now());
            return { since };
          };
    """,
)
GROWING_STATE = Rule(
    "state_only_grows",
    "warning",
    "logic",
    """Each run adds a key to the state, and nothing deletes one. A workflow has at most 1,000 keys,
    and after that `state.set` throws. It is a hint if the key is not made from an id or a time, as
    with one key for each repository.""",
    """
    - script.run:
        input: { id: "${trigger.id}" }
        source: |
          import * as state from "../state.mjs";
          export default async ({ id }: { id: string }) => {
            await state.set([-"seen:" + id, true-]{+"last", id+});
          };
    """,
)

_NEW_EACH_RUN = frozenset(
    "id uuid sha ts number now date day today time timestamp hash digest fingerprint".split()  # noqa: SIM905
)
_SETTINGS = frozenset(
    "config settings flag flags enabled disabled paused freeze frozen maintenance threshold limit "  # noqa: SIM905
    "allowlist blocklist denylist override oncall".split()
)
_ONE_DELIVERY = frozenset(
    "alert event delivery run job build request message comment order invoice charge payment "  # noqa: SIM905
    "ticket incident sha ts uuid timestamp".split()
)
"""Things of which each delivery brings a new one."""
_FEW = frozenset("team channel repo repository service project env environment region".split())  # noqa: SIM905
"""Things of which a workflow seldom meets a thousand."""


class _Row(NamedTuple):
    """One use of a key of the state."""

    use: StateUse
    """Its span is in the file."""
    script: Action | None = None
    """The script that makes it. None for an expression."""
    key: Key | None = None
    """The pieces of the key, where they can be followed."""

    def may_be(self, other: "_Row") -> bool:
        """Tell whether two uses can name the same key."""
        if self.key and other.key and not may_be_equal(self.key, other.key):
            return False
        a, b = self.use, other.use
        extends = (a.is_prefix and b.key.startswith(a.key)) or (
            b.is_prefix and a.key.startswith(b.key)
        )
        return extends or a.key == b.key

    @property
    def varies(self) -> bool:
        """Tell whether a run adds to the key."""
        return not all(each.is_text for each in self.key) if self.key else self.use.is_prefix

    @property
    def name(self) -> str:
        """Return the key in quotes, with `…` for what a run adds to it."""
        if self.key and start_of(self.key).startswith(self.use.key):
            return quote("".join(each.text if each.is_text else "…" for each in self.key))
        return quote(self.use.key + "…" * self.use.is_prefix)


@when(uses_state)
def check(analysis: Analysis) -> Iterator[Diagnostic]:
    """Report keys of the state that are read but never set, or that only accumulate."""
    scripts = list(parsed_scripts(analysis))
    if not all(each.script.reach.state_is_known for each in scripts):
        return
    if any(not action.kind for action in analysis.program.actions):
        return  # A step that cannot be read may be a script.
    keys = _keys(analysis) if scripts else {}
    rows = [
        _Row(
            use._replace(span=each.in_file(use.span)),
            each.action,
            keys.get((each.action, use.span)),
        )
        for each in scripts
        for use in each.script.reach.state
    ]
    rows += _reads_by_expressions(analysis)
    reads, writes, deletes = (
        [each for each in rows if each.use.how == how] for how in ("read", "write", "delete")
    )
    unread = [each for each in writes if not any(map(each.may_be, reads))]
    for read in {each.name: each for each in reversed(reads)}.values():
        is_misspelt = not read.script and near_miss(read.use.key, [w.use.key for w in writes])
        if not any(map(read.may_be, writes)) and not is_misspelt:  # That is an unknown field.
            yield _unwritten(analysis, read, unread)
    for write in {each.name: each for each in reversed(writes)}.values():
        if write.varies and not any(map(write.may_be, deletes)):
            yield _growing(write)


def _keys(analysis: Analysis) -> dict[tuple[Action, Span], Key]:
    """Return the pieces of each key, by its script and its place there. This loads tree-sitter."""
    from tangle_lang.checks.scripts.state_calls import state_calls

    return {(e.code.action, e.arguments[0].span): e.key for e in state_calls(analysis)}


def _reads_by_expressions(analysis: Analysis) -> Iterator[_Row]:
    """Yield a row for each expression that reads `state`."""
    for read in analysis.reads:
        if read.path.root == "state" and "state" in read.site.scope.roots:
            key = read.path.segments[0] if read.path.segments else ""
            span = read.segment_span(0) if key else read.span
            yield _Row(StateUse(str(key), span, "read", is_prefix=not key))


def _unwritten(analysis: Analysis, read: _Row, unread: list[_Row]) -> Diagnostic:
    """Report a key of the state that is read and never set."""
    meant = suggest(read.use.key, [each.use.key for each in unread])
    other = next((each for each in unread if meant in (None, each.use.key)), None)
    message = f"no script of this workflow sets the key {read.name}"
    if other:
        advice = f"{other.name} is set and never read: use one key for both"
        related = [Related(other.use.span, "this is never read")]
        return UNWRITTEN_STATE.at(read.use.span, message, advice, related=related)
    is_relied_on = read.script and any(each.step is read.script.step for each in analysis.reads)
    is_memory = is_relied_on and _SETTINGS.isdisjoint(words(read.use.key))
    rule = UNWRITTEN_STATE if is_memory else UNWRITTEN_STATE.with_severity("hint")
    return rule.at(read.use.span, message, "store it with `state.set` in a script")


def _growing(write: _Row) -> Diagnostic:
    """Report a write that adds a new key to the state in each run."""
    named = set(words(write.use.rest))
    subjects = {_identified(each.text) for each in write.key or () if each.is_expression}
    is_endless = subjects & _ONE_DELIVERY or (
        named & _NEW_EACH_RUN and not (named | subjects) & _FEW
    )
    rule = GROWING_STATE if is_endless else GROWING_STATE.with_severity("hint")
    return rule.at(
        write.use.span,
        "nothing deletes the keys that this sets, and the state holds at most 1,000",
        "delete each key once it is done with, or keep the latest entries in a list under one key",
    )


def _identified(expression: str) -> str:
    """Return what an expression identifies: "run" for `workflow_run.id`, or else its last word."""
    *before, last = words(expression) or [""]
    is_id = last in ("id", "number") and before
    return before[-1] if is_id else "" if last in _ONE_DELIVERY - _NEW_EACH_RUN else last
