"""What the analysis of a script finds. Every span counts characters of the script's own text."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from tangle_lang.base.source import KeyPath, Span
from tangle_lang.base.types import ANY, STRING, Type
from tangle_lang.base.values import Json

ProblemKind = Literal[
    "syntax",
    "enum",
    "needs_compiler",
    "not_checked",
    "no_entry_point",
    "import_path",
    "package_import",
    "type_import",
    "unknown_export",
    "unlisted_export",
    "undefined_name",
    "constant_assigned",
    "missing_await",
    "reply_not_opened",
]

WORDED = STRING.documented("The script puts words or signs into this text, so it is no number.")

InputPath = tuple[str | None, ...]
"""The keys from the top of a script's input. None stands for each element of a list."""

How = Literal[
    "declared",  # By the type of the parameter.
    "cast",  # Or annotated as a variable. A fallback still makes such a key optional.
    "read",
    "iterated",
    "spread",
    "compared",  # With `===` or `!==`, to a number or a boolean.
    "added",  # The span is that of the sum.
    "branched",  # On whether it is truthy.
    "tested",  # For being absent.
    "converted",  # By something like `Number`, which takes text.
    "parsed",  # By `JSON.parse`, which takes nothing but text.
    "changed",  # Nothing is then known of it, or of what it holds.
]


class Problem(NamedTuple):
    """Something wrong that the script's text proves, whatever its step says."""

    kind: ProblemKind
    span: Span
    message: str
    help: str | None = None
    replacement: str | None = None
    """What the author probably meant to write at `span`."""


class SourceText(NamedTuple):
    """A string in the script. The span leaves out its quotes."""

    value: str
    span: Span


class ToolArgument(NamedTuple):
    """A value passed to a tool, as far as it is written out in the call."""

    span: Span
    type: Type = ANY
    is_literal: bool = False
    """Whether it is a scalar written in place, which `value` then holds."""
    value: Json = None
    key_span: Span | None = None
    fields: Mapping[str, "ToolArgument"] | None = None
    """The entries of an object literal."""
    items: tuple["ToolArgument", ...] | None = None
    """The elements of an array literal that has no spread."""
    is_open: bool = False
    """Whether a spread or a computed key may add to `fields`."""


class ToolCall(NamedTuple):
    """A call of `hub.tools.invoke` whose path is a literal."""

    path: str
    span: Span
    input: ToolArgument | None
    start: int = 0
    """Where the call begins. Its path may be written far from it, in a constant."""
    is_searched: bool = False
    """Whether the script concludes from the result that a list has or lacks something."""


class StateKey(NamedTuple):
    """A key that the script stores a value under."""

    name: str
    span: Span
    type: Type
    is_prefix: bool = False
    """Whether the script adds to the name when it runs, as in `"seen:" + id`."""


class StateUse(NamedTuple):
    """A call of a function of `../state.mjs`."""

    key: str
    span: Span
    how: Literal["read", "write", "delete"]
    is_prefix: bool
    """Whether the script adds to the key when it runs."""
    rest: str = ""
    """The code of what it adds."""


class FetchUse(NamedTuple):
    """A use of `fetch`."""

    url: str
    span: Span
    only_reads: bool
    is_prefix: bool
    """Whether the script adds to the URL when it runs."""


class ScriptReach(NamedTuple):
    """What a script touches besides Hub tools, and whether each list of it is complete."""

    state: tuple[StateUse, ...] = ()
    fetches: tuple[FetchUse, ...] = ()
    calls_are_known: bool = False
    """Whether `Script.tool_calls` holds every call that the script can make."""
    state_is_known: bool = False
    fetches_are_known: bool = False
    straight_until: int = 0
    """Where the first branch, loop or helper function begins. All before that always runs."""


class InputUse(NamedTuple):
    """One thing that the script assumes about its input, or about a part of it."""

    path: InputPath
    span: Span
    how: How
    type: Type = ANY
    """The declared type, or that of the literal which the value is compared with or added to."""
    is_optional: bool = False
    """Whether the script allows for the key's absence."""


class Arrived(Type):
    """The text that an expression in `input` gives, with the type that its value had before."""

    __slots__ = ("is_whole", "keys", "was")

    def __init__(self, keys: KeyPath, was: Type, is_whole: bool = True) -> None:
        super().__init__(["string"])
        self.keys = keys
        """Where the expression stands in `input`."""
        self.was = was
        self.is_whole = is_whole
        """If not, the script has cut it."""


class Recased(Arrived):
    """Such a text, or a part of it, that the script has put in lower or upper case."""

    __slots__ = ()


class Parsed(Type):
    """A part of what `JSON.parse` makes of free text in `input`, such as an agent's answer."""

    __slots__ = ("keys", "path")

    def __init__(self, keys: KeyPath, path: tuple[str, ...] = ()) -> None:
        super().__init__(ANY.kinds, coverage="open")
        self.keys = keys
        self.path = path


class Assumption(NamedTuple):
    """One thing that the code takes for granted about a value which comes from the input."""

    how: Literal[
        "has",  # It has a field of this name.
        "equals",
        "contains",
        "begins",  # `startsWith`, or a pattern with `^`, wants this at the start.
        "labelled",  # A pattern looks for a line with this label.
        "orders",  # It is ordered against another input, which is text too.
    ]
    type: Type
    value: Json
    span: Span
    is_tolerant: bool = False
    """Whether the script allows for another spelling too."""


class TypedScript(NamedTuple):
    """What is known of a script once the types of its input are."""

    returns: Type
    assumptions: tuple[Assumption, ...]


class Places(NamedTuple):
    """Where the fields of inferred types are written. Types are compared by identity."""

    fields: dict[Type, dict[str, Span]]
    members: dict[Type, list[Type]]
    """The types that each union was made from."""

    def find(self, root: Type, path: tuple[str | int | None, ...]) -> list[Span]:
        """List every place that defines the last field of a path.

        A part of the path that is not a name selects elements.
        """
        types, spans = [root], []
        for key in path:
            options = [option for each in types for option in self.options(each)]
            if isinstance(key, str):
                types = [each.fields[key] for each in options if key in each.fields]
                written = [self.fields.get(each, {}) for each in options]
                spans = [places[key] for places in written if key in places]
            else:
                types = [item for each in options if (item := each.element())]
        return sorted(set(spans))

    def options(self, type: Type) -> list[Type]:
        """Return the members of a union, or else the type alone."""
        return self.members.get(type, [type])


class Script(NamedTuple):
    """All that is known of one script. Only `problems` is filled when it does not parse."""

    problems: tuple[Problem, ...] = ()
    returns: Type = ANY
    """The likely type of the step's output, which is the returned value as JSON."""
    places: Places = Places({}, {})
    input_uses: tuple[InputUse, ...] = ()
    state_keys: tuple[StateKey, ...] = ()
    tool_calls: tuple[ToolCall, ...] = ()
    reach: ScriptReach = ScriptReach()
    hub_clients: tuple[Span, ...] = ()
    """The calls of `HubClient.fromEnv`."""
    fetched_hosts: tuple[SourceText, ...] = ()
    is_plain: bool = False
    """Whether it uses nothing of Node."""
    line_comments: tuple[Span, ...] = ()
    is_parsed: bool = False

    def field_spans(self, *path: str | int | None) -> list[Span]:
        """List where a field of the output is written, once for each `return` that gives it."""
        return self.places.find(self.returns, path)
