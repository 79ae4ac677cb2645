"""Writes TypeScript's types for what the platform gives a script."""

import json
import re
from collections.abc import Collection, Iterable, Iterator
from itertools import count
from pathlib import Path

from tangle_lang.base.source import KeyPath, dotted
from tangle_lang.base.values import KIND_OF, Json
from tangle_lang.semantic.analysis import Analysis
from tangle_lang.semantic.tree import ScriptRun

_NAME = re.compile(r"[A-Za-z_$][\w$]*", re.ASCII)
_DEEPEST = 12
_MOST_SHAPES = 20


def input_type(value: Json, unknown: Collection[KeyPath] = (), path: KeyPath = ()) -> str:
    """Write the type in which an `input` arrives. An expression is text here, as it is there.

    The parts at the `unknown` paths get `any`.
    """
    if value is None or path in unknown or len(path) > _DEEPEST:
        return "any"
    if isinstance(value, dict):
        fields = (f"{_key(k)}: {input_type(v, unknown, (*path, k))}" for k, v in value.items())
        return f"{{ {'; '.join(fields)} }}" if value else "{}"
    if isinstance(value, list):
        items = dict.fromkeys(input_type(v, unknown, (*path, n)) for n, v in enumerate(value))
        if not items or len(items) > _MOST_SHAPES:
            return "any[]"
        return f"({' | '.join(items)})[]" if len(items) > 1 else f"{next(iter(items))}[]"
    return KIND_OF[type(value)]


def declarations(workflows: Iterable[Analysis]) -> str:
    """Write a `.d.ts` file of the five modules, and a namespace of inputs for each workflow."""
    parts = [Path(__file__).with_name("platform.d.ts").read_text(encoding="utf-8")]
    taken: set[str] = set()
    for analysis in workflows:
        if body := "".join(_inputs(analysis)):
            name = _new_name(Path(analysis.source.name).name.partition(".")[0], taken)
            parts.append(f"declare namespace {name} {{\n{body}}}\n")
    return "\n".join(parts)


def _inputs(analysis: Analysis) -> Iterator[str]:
    """Yield the declaration of the input type of each script in a workflow."""
    taken: set[str] = set()
    for action, config in analysis.configs_of(ScriptRun):
        name = _new_name(f"{action.step.id} input", taken)
        yield f"  /** The `input` of the script at `{dotted(action.path)}`, as it arrives. */\n"
        yield f"  type {name} = {input_type(config.get('input'))};\n"


def _new_name(words: str, taken: set[str]) -> str:
    """Join words into a type's name that is not yet taken, and take it."""
    stem = "".join(word[0].upper() + word[1:] for word in re.findall(r"[A-Za-z0-9]+", words))
    stem = stem if stem[:1].isalpha() else f"_{stem}"
    name = next(each for n in count(1) if (each := f"{stem}{n if n > 1 else ''}") not in taken)
    taken.add(name)
    return name


def _key(name: str) -> str:
    """Format a name as a TypeScript property key, quoted if necessary."""
    return name if _NAME.fullmatch(name) else json.dumps(name)
