"""Compares a script's `input` with what its function expects."""

from collections.abc import Iterator
from itertools import chain

from tangle_lang.base.source import KeyPath, Span
from tangle_lang.base.types import ANY, Type
from tangle_lang.base.values import KIND_NAMES, Json, Kind
from tangle_lang.base.wording import near_miss, quote, suggest
from tangle_lang.checks.preconditions import when
from tangle_lang.checks.scripts.parsed import ParsedScript, parsed_scripts
from tangle_lang.diagnostics.findings import Diagnostic, Related, Rule
from tangle_lang.scripts.builtins import OBJECT_MEMBERS, STRING_MEMBERS
from tangle_lang.scripts.records import How, InputPath, InputUse
from tangle_lang.semantic.analysis import Analysis
from tangle_lang.semantic.sites import Site
from tangle_lang.semantic.tree import ScriptRun

INPUT_NOT_PASSED = Rule(
    "input_not_passed",
    "warning",
    "data",
    """A script or a child workflow reads a key that its `input` never passes. In a script, a key
    that is optional or has a fallback is reported only when `input` has an unused key that nearly
    spells it. Have a child read an optional input with `default(…)`. If other callers post to the
    child's hook, give it a sample of their body in `tangle-lang.toml`.""",
    """
    - script.run:
        input: { [-max-]{+limit+}: 3 }
        source: |
          export default (input: { limit: number }) => ({ doubled: input.limit * 2 });
    """,
    needs="children",
)
WRONG_INPUT_TYPE = Rule(
    "wrong_input_type",
    "warning",
    "data",
    """A script or a child workflow takes an input for another type than it arrives as. An
    expression always gives text, even when it is the whole value. The length of a list is then that
    of its JSON, `"3" + 1` is `"31"`, `"900" > "15900"`, and `"false"` is truthy. A YAML list or
    mapping arrives as it is written, so `JSON.parse` throws on it.""",
    """
    - script.run:
        input: { prs: "${trigger.prs}" }
        source: |
          export default (input: { prs: string[-[]-] }) => {+JSON.parse(+}input.prs{+)+}.length;
    """,
    needs="children",
    explains=["fixed outcome"],
)

_KINDS: dict[Kind, str] = {**KIND_NAMES, "object": "an object"}
_CONVERSIONS: dict[Kind, str] = {
    "array": "JSON.parse({})",
    "object": "JSON.parse({})",
    "number": "Number({})",
    "boolean": '{} === "true"',
}


@when(ScriptRun)
def check(analysis: Analysis) -> Iterator[Diagnostic]:
    """Report keys that a script reads but is not passed, and inputs of the wrong type."""
    for parsed in parsed_scripts(analysis, faultless=True):
        if parsed.script.input_uses:
            yield from _InputCheck(analysis, parsed).findings()


class _InputCheck:
    """The comparison of one step's `input` with its script's uses of it."""

    def __init__(self, analysis: Analysis, parsed: ParsedScript) -> None:
        self._analysis = analysis
        self._parsed = parsed
        self._uses: dict[InputPath, list[InputUse]] = {}
        self._ways: dict[InputPath, set[How]] = {}
        self._keys: dict[InputPath, list[str]] = {}
        """The keys that the script names in each object."""
        self._sums: set[Span] = set()
        """The sums with one operand that was a number before it became text."""
        for use in parsed.script.input_uses:
            if use.path not in self._uses and use.path and (key := use.path[-1]) is not None:
                self._keys.setdefault(use.path[:-1], []).append(key)
            self._uses.setdefault(use.path, []).append(use)
            self._ways.setdefault(use.path, set()).add(use.how)

    def findings(self) -> Iterator[Diagnostic]:
        """Report each mismatch between the step's `input` and the script."""
        if "input" in self._parsed.config:
            given = self._parsed.config["input"]
            # The elements of a list may all lack one key, which is one finding.
            yield from {each.span: each for each in self._compare(given, (), ())}.values()
        elif not any(use.is_optional for use in self._uses.get((), ())):
            yield from self._missing_keys({}, (), ())

    def _compare(self, value: Json, path: InputPath, keys: KeyPath) -> Iterator[Diagnostic]:
        """Report the mismatches in one value of `input` and in all that it contains."""
        if (path and path not in self._uses) or self._is(path, "changed"):
            return
        if site := self._analysis.template_at(self._parsed.action, "input", *keys):
            yield from self._text(site, path)
        elif self._is_parsed_in_vain(value, path):
            use = next(use for use in self._uses[path] if use.how == "parsed")
            passed = self._analysis.source_map.span(self._parsed.action, "input", *keys)
            yield WRONG_INPUT_TYPE.formerly("script_input_not_text").at(
                self._parsed.in_file(use.span),
                f"{quote(_dotted(path))} does not arrive as text, so `JSON.parse` throws",
                "use it as it is",
                related=[Related(passed, "this is passed")],
            )
        elif isinstance(value, dict):
            yield from self._missing_keys(value, path, keys)
            for key, each in value.items():
                yield from self._compare(each, (*path, key), (*keys, key))
        elif isinstance(value, list):
            for index, item in enumerate(value):
                yield from self._compare(item, (*path, None), (*keys, index))

    def _is_parsed_in_vain(self, value: Json, path: InputPath) -> bool:
        """Tell whether the script calls `JSON.parse` on a list or mapping, which throws."""
        # JavaScript turns a list of one element into that element's text, which may parse.
        is_structure = isinstance(value, dict) or (isinstance(value, list) and len(value) > 1)
        is_guarded = self._is(path, "converted", "tested")
        return is_structure and self._is(path, "parsed") and not is_guarded

    def _missing_keys(
        self, passed: dict[str, Json], path: InputPath, keys: KeyPath
    ) -> Iterator[Diagnostic]:
        """Report the keys that the script reads from an object, and that are not passed."""
        # A merge key has a finding of its own.
        if "<<" in passed or self._is(path, "converted", "parsed"):
            return
        unused = [key for key in passed if (*path, key) not in self._uses]
        for key in self._keys.get(path, ()):
            if key in passed or key in OBJECT_MEMBERS:
                continue
            uses = self._uses[*path, key]
            declared = [use for use in uses if use.how in ("declared", "changed")]
            is_optional = any(use.is_optional for use in declared or uses)
            similar = (near_miss if is_optional else suggest)(key, unused)
            if is_optional and not similar:
                continue
            advice = f"the step passes {quote(similar)}: spell both alike" if similar else None
            at = similar and self._analysis.source_map.key(
                self._parsed.action, "input", *keys, similar
            )
            yield INPUT_NOT_PASSED.formerly("script_input_missing").at(
                self._parsed.in_file(uses[0].span),
                f"the step's `input` never passes {quote(_dotted((*path, key)))}",
                advice or "add it to `input`, or make it optional",
                related=[Related(at, "this is passed")] if at else (),
            )

    def _text(self, site: Site, path: InputPath) -> Iterator[Diagnostic]:
        """Report an expression, which gives text, if the script uses it as something else."""
        if self._is(path, "converted", "parsed"):
            return
        if misuse := next(chain(self._misuses(site, path), self._member_misuses(site, path)), None):
            use, kind, claim = misuse
            name = ".".join(["input", *filter(None, path)]) if None not in path else "value"
            advice = f"parse it in the script with `{_CONVERSIONS[kind].format(name)}`"
            yield WRONG_INPUT_TYPE.formerly("script_input_is_text").at(
                site.node.span,
                f"an expression always gives text, but the script {claim}",
                advice + (", and declare it as `string`" if use.how == "declared" else ""),
                related=[Related(self._parsed.in_file(use.span), "the script expects it here")],
            )

    def _misuses(self, site: Site, path: InputPath) -> Iterator[tuple[InputUse, Kind, str]]:
        """Yield each use that text does not suit, with the kind that it wants and what it does."""
        name = quote(_dotted(path))
        uses, was = self._uses.get(path, ()), self._type_of(site).kinds - {"null"}
        is_meant_as_text = was == {"string"} or any(use.type.kinds == {"string"} for use in uses)
        for use in uses:
            kind = next((each for each in _CONVERSIONS if each in use.type.kinds), None)
            if use.how == "added":
                is_sum = use.type.kinds == {"number"} or use.span in self._sums
                if is_sum and "number" in was and (was == {"number"} or use.span not in self._sums):
                    yield use, "number", f"adds to {name}, which joins the digits"
                elif was == {"number"}:
                    self._sums.add(use.span)
            elif use.how == "compared" and kind:
                yield use, kind, f"compares {name} with {_KINDS[kind]}, which it never equals"
            elif use.how == "branched" and was == {"boolean"}:
                yield use, "boolean", f'branches on {name}, and `"false"` is truthy'
            elif kind and "string" not in use.type.kinds:
                yield use, kind, f"declares {name} as {_KINDS[kind]}"
            elif use.how == "iterated" and (was == {"array"} or not is_meant_as_text):
                yield use, "array", f"loops over {name}, which gives its characters"
            elif use.how == "spread" and was in ({"array"}, {"object"}):
                yield use, min(was), f"spreads {name}, which gives its characters"

    def _member_misuses(self, site: Site, path: InputPath) -> Iterator[tuple[InputUse, Kind, str]]:
        """Yield each read of a member that text lacks, or that means something else on text."""
        name, was = quote(_dotted(path)), self._type_of(site).kinds - {"null"}
        for key in self._keys.get(path, ()):
            use = self._uses[*path, key][0]
            if use.how == "read" and key not in STRING_MEMBERS and not key.isdigit():
                yield use, "object", f"reads {quote(key)} from {name}"
            elif key == "length" and was == {"array"}:
                yield use, "array", f"takes the length of {name}, which counts characters"

    def _is(self, path: InputPath, *ways: How) -> bool:
        """Tell whether the script uses the input at a path in any of these ways."""
        return not self._ways.get(path, set()).isdisjoint(ways)

    def _type_of(self, site: Site) -> Type:
        """Return the type that an input's value has before it becomes text."""
        expression = site.holes[0].expression if site.is_one_expression else None
        return self._analysis.typer.type_of(site.scope, expression) if expression else ANY


def _dotted(path: InputPath) -> str:
    """Format a path into the input as `a.b[].c`."""
    return "".join("[]" if key is None else f".{key}" for key in path).lstrip(".") or "input"
