"""What a workflow and its scripts ask of one value: its fields, its kind and its tests."""

from typing import Literal

from tangle_lang.base.values import KIND_OF, Json

Hint = Literal[
    "string",
    "number",
    "boolean",
    "time",
    "ordered",  # With `<` or the like.
    "sized",  # Its `length` is read.
    "tested",  # For being truthy.
    "optional",  # Its reader allows for its absence.
    "differs",  # From its constants, in an ordinary run.
    "cased",  # It is put in lower or upper case.
    "trimmed",
    "unique",  # It is put in a `Set`.
    "keyed",  # Its keys or values are listed.
    "tuple",  # The script writes it out, and each position may hold another kind.
    "encoded",  # It is decoded, as from base64 or a URL.
    "base64",  # Its `part()` is what it decodes to.
    "polled",  # It is fetched in a loop that its content may end.
    "parsed",  # By `JSON.parse`.
    "serialised",  # By the `${…}` that hands it to a script.
]


class Demand:
    """What a workflow asks of one value.

    Demands on values that flow into each other are merged, as in union-find.
    """

    def __init__(self, *hints: Hint) -> None:
        self._merged_into: Demand | None = None
        self.fields: dict[str, Demand] = {}
        self.item: Demand | None = None
        self.parts: dict[int | None, Demand] = {}
        """What is read at a position, or under None at a computed key."""
        self.hints: set[Hint] = set(hints)
        self.literals: list[Json] = []
        """The scalars that the workflow itself puts here."""
        self.peers: list[Demand] = []
        """What it is tested for equality with."""
        self.bounds: list[Demand] = []
        """What it must be above or below."""
        self.cuts: list[Demand] = []
        """The lengths that it is cut to."""
        self.lengths: list[Demand] = []
        """What is asked of its `length`."""
        self.marks: list[tuple[str, Demand]] = []
        """Texts that it is split at, or that are replaced in it, each with the parts."""
        self.verdicts: list[str] = []
        """The answers that an agent's prompt asks for."""
        self.pieces: list[tuple[str, Demand]] = []
        """What is looked for in it, each with `includes`, `startsWith`, `endsWith` or `split`."""
        self.patterns: list[tuple[str, Demand]] = []
        """The regular expressions that it is matched with, each with its captures."""

    @staticmethod
    def of(value: Json) -> "Demand":
        """Describe a value that is written out."""
        made = Demand()
        if isinstance(value, dict):
            made.fields = {key: Demand.of(each) for key, each in value.items()}
        elif isinstance(value, list):
            made.element().merge(*map(Demand.of, value))
        elif value is not None:
            made.literals.append(value)
        return made

    @property
    def root(self) -> "Demand":
        """Return the demand that holds all that was merged with this one. Read only from that."""
        root = self
        while root._merged_into:
            root = root._merged_into
        if root is not self:
            self._merged_into = root
        return root

    def field(self, name: str) -> "Demand":
        """Return the demand on a named field, creating it if needed."""
        return self.root.fields.setdefault(name, Demand()).root

    def element(self) -> "Demand":
        """Return the demand on the value's elements, and make it first if there is none."""
        root = self.root
        root.item = root.item or Demand()
        return root.item.root

    def part(self, position: int | None = None) -> "Demand":
        """Return the demand on the value at a position, or else under any computed key."""
        return self.root.parts.setdefault(position, Demand()).root

    def hint(self, *hints: Hint) -> "Demand":
        """Add hints to the demand, and return it."""
        self.root.hints.update(hints)
        return self.root

    def in_a_list(self) -> "Demand":
        """Make the demand on a list whose items have this demand."""
        whole = Demand()
        whole.item = self
        return whole

    def merge(self, *others: "Demand") -> "Demand":
        """Merge other demands into this one, at every depth, and return the result."""
        pending = [(self, other) for other in reversed(others)]
        while pending:
            kept, gone = (each.root for each in pending.pop())
            if kept is not gone:
                pending += kept._absorb(gone)
        return self.root

    def _absorb(self, gone: "Demand") -> "list[tuple[Demand, Demand]]":
        """Take over another demand, and return the pairs of parts that must be merged too."""
        gone._merged_into = self
        self.hints |= gone.hints
        self.literals += gone.literals
        self.peers += gone.peers
        self.bounds += gone.bounds
        self.cuts += gone.cuts
        self.lengths += gone.lengths
        self.marks += gone.marks
        self.verdicts += gone.verdicts
        self.pieces += gone.pieces
        self.patterns += gone.patterns
        pairs = [(self.fields.setdefault(name, each), each) for name, each in gone.fields.items()]
        pairs += [(self.parts.setdefault(at, each), each) for at, each in gone.parts.items()]
        self.item = self.item or gone.item
        return [*pairs, (self.item, gone.item)] if self.item and gone.item else pairs

    @property
    def constants(self) -> list[Json]:
        """Return the values that it is tested for, also as a list's member or a table's key."""
        found = [value for peer in self.root.peers for value in peer.root.literals]
        return list({repr(value): value for value in found}.values())

    @property
    def limits(self) -> list[Json]:
        """Return the values that it is ordered against."""
        return [value for bound in self.root.bounds for value in bound.root.literals]

    @property
    def sought(self) -> list[tuple[str, str]]:
        """Return the texts that are looked for in it, each with the method that looks."""
        found = ((how, text) for how, piece in self.root.pieces for text in piece.root.literals)
        return list(dict.fromkeys(each for each in found if isinstance(each[1], str) and each[1]))

    @property
    def is_structured(self) -> bool:
        """Tell whether the value must have fields or elements."""
        return bool(self.root.fields or self.root.item or "keyed" in self.root.hints)

    @property
    def is_searched(self) -> bool:
        """Tell whether a script takes a part out of the text, by a pattern or at a separator."""
        is_split = any(method == "split" for method, _ in self.sought)
        return bool(self.root.patterns or is_split) and not self.is_structured

    @property
    def scalar_kind(self) -> str | None:
        """Return the kind that its uses suggest, if they suggest one."""
        hints = self.root.hints
        kinds: list[str] = [KIND_OF[type(each)] for each in (*self.constants, *self.limits)]
        if "number" in hints:
            return "number"
        kinds += [hint for hint in ("boolean", "string") if hint in hints]
        kinds += ["string"] * bool(self.sought or self.root.patterns)
        return next(iter(kinds + [KIND_OF[type(each)] for each in self.root.literals]), None)
