"""The authoring guide. Its keys, limits and traps come from the models and the rules."""

from collections.abc import Iterable
from pathlib import Path

from tangle_lang.cli.manual import EXPRESSIONS_INTRODUCTION, summary_of
from tangle_lang.diagnostics.registry import rule_named
from tangle_lang.expressions.conditions import OPERATORS
from tangle_lang.expressions.functions import FUNCTIONS
from tangle_lang.model.kinds import KINDS
from tangle_lang.schema import language
from tangle_lang.schema.shape import Field, ModelInfo, Shape
from tangle_lang.semantic.scope import ROOTS

TRAPS = [
    "unknown_field",
    "step_not_awaited",
    "text_cut_by_comment",
    "mangled_number",
    "accidental_key",
    "template_literal",
    "expression_in_script",
    "unasked_verdict",
    "timeout_never_applies",
    "timeout_unit",
    "uncorrelated_wait",
    "outside_text_with_push",
]
"""The rules that authors break most often."""

_LOOP = """\
A path that misses gives `""` and the run goes on, so check each edit:

1. `tangle-lang fields FILE STEP` lists what a step can read, with types. Do not guess a path.
2. `tangle-lang check --strict FILE` finds faults, visits every run, plays trials and runs the
   tests. `tangle-lang explain CODE` explains a finding, and `validate --fix` applies safe fixes.
3. `tangle-lang explore FILE` says what each write requires. Read that.
4. `tangle-lang test --init FILE` writes a first test file. Add what must hold, and check again.

Each exits with 0 only if all is well, and takes `--format json`. None of them sends anything.
`tangle-lang schema` gives every limit.
Keep workflows in `.tangle/workflows/`."""
_CONDITIONS = """\
A condition is `{ path, op, value }`, or `all: […]`, `any: […]` or `not: …`. Its `path` is bare,
with no `${…}`. Nothing is coerced, and every comparison is false on a missing path. A step that
its `if` skips does not stop the next one; to stop a whole branch, guard the edge:
`needs: [{ id, when }]`. A guarded edge to an earlier step makes a loop."""
_EXAMPLE = Path(__file__).with_name("starters") / "approval.yml"
_DEEPEST = 1


def guide() -> str:
    """Build the Markdown guide to writing Tangle workflows."""
    triggers = (f"`{key}: {_outline(each.shape)}`" for key, each in language.TRIGGER.fields.items())
    operators = (f"`{name}`: {operator.doc}" for name, operator in OPERATORS.items())
    sections = {
        "How to work": _LOOP,
        "A workflow": f"```yaml\n{_EXAMPLE.read_text(encoding='utf-8')}```",
        "Top-level keys": f"`?` marks a key that may be left out.\n\n{_keys(language.WORKFLOW)}",
        "Triggers": _bullets(triggers),
        "Steps": f"Each has one action, and may have:\n\n{_keys(language.STEP)}",
        "Actions": _bullets(_action(language.STEP.fields[kind]) for kind in KINDS),
        "Expressions": _expressions(),
        "Conditions": f"{_CONDITIONS}\n\n{_bullets(operators)}",
        "Common traps": _bullets(f"`{code}`: {summary_of(rule_named(code))}" for code in TRAPS),
    }
    parts = (f"## {title}\n\n{text}" for title, text in sections.items())
    return "\n\n".join(["# Writing Tangle workflows", *parts])


def _keys(model: ModelInfo) -> str:
    """List a model's keys and their descriptions as Markdown bullets."""
    fields = (each for each in model.fields.values() if each.key not in model.one_of)
    return _bullets(f"`{_entry(each)}`: {each.doc}" for each in fields)


def _action(field: Field) -> str:
    """Describe a kind of action in Markdown: its keys, purpose and output."""
    gives = KINDS[field.key].output_in_words()
    return f"`{field.key}: {_outline(field.shape)}`\n  {field.doc} Output: {gives}."


def _expressions() -> str:
    """Return the guide's section on expressions, with their roots and functions."""
    roots = _bullets(f"`{name}`: {doc}" for name, doc in ROOTS.items())
    functions = ", ".join(f"`{each.signature}`" for each in FUNCTIONS.values())
    return f"{EXPRESSIONS_INTRODUCTION}\n\n{roots}\n\nThe only functions: {functions}."


def _entry(field: Field, depth: int = 0) -> str:
    """Format a key and the outline of its value, marking an optional key with `?`."""
    inner = _outline(field.shape, depth + 1)
    return f"{field.key}{'' if field.required else '?'}{': ' if inner else ''}{inner}"


def _outline(shape: Shape, depth: int = 0) -> str:
    """Describe a value in one line, by its choices or its keys.

    The text is empty where the key's name is enough.
    """
    names = shape.vocabulary.names if shape.vocabulary and shape.vocabulary.is_closed else ()
    if shape.values or names:
        return "|".join(shape.values or names)
    if not shape.model or depth > _DEEPEST or shape.role or shape.model is language.BRANCH:
        return ""
    if shape.model.one_of:
        return "{" + "|".join(shape.model.one_of) + ": {…}}"
    return "{" + ", ".join(_entry(each, depth) for each in shape.fields.values()) + "}"


def _bullets(lines: Iterable[str]) -> str:
    """Join lines into a Markdown bullet list."""
    return "\n".join(f"- {line}" for line in lines)
