"""Compares a mock's `output` with what its call can give."""

import math
import re
from collections.abc import Iterator

from tangle_lang.base.types import Type
from tangle_lang.base.values import KIND_NAMES, KIND_OF
from tangle_lang.base.wording import did_you_mean, listing, near_miss, quote
from tangle_lang.diagnostics.findings import Diagnostic
from tangle_lang.scenarios.rules import INVALID_MOCK
from tangle_lang.syntax.editing import respell
from tangle_lang.syntax.nodes import Mapping, Node
from tangle_lang.syntax.scalars import resolve


def wrong_types(value: Node, wanted: Type, name: str = "output") -> Iterator[Diagnostic]:
    """Yield a diagnostic for each part of a mock's output that has the wrong type.

    A mock may leave fields out, add its own, and give null anywhere.
    """
    if value.value is None or (isinstance(value.value, float) and not math.isfinite(value.value)):
        return  # JSON has no such number, which is a finding of its own
    kind = KIND_OF[type(value.value)]
    if kind not in wanted.kinds:
        message = f"{quote(name)} is {wanted.in_words()} here, and this is {KIND_NAMES[kind]}"
        yield INVALID_MOCK.at(value.span, message, _remedy(value, wanted))
        return
    for key, child in value.children():
        inner = wanted.fields.get(key) if isinstance(key, str) else wanted.element(key)
        if inner:
            yield from wrong_types(child, inner, key if isinstance(key, str) else f"{name}[{key}]")


def misspelt_fields(output: Node, documented: Type, wanted: Type) -> Iterator[Diagnostic]:
    """Yield a diagnostic for each key that nearly spells a documented field which the mock lacks.

    `wanted` is the type of this very call, to which a topology may add fields.
    """
    if isinstance(output, Mapping):
        absent = [name for name in documented.fields if name not in output.keys]
        for name, key in output.keys.items():
            is_known = name in documented.fields or name in wanted.fields
            if not is_known and (meant := near_miss(name, absent)):
                message = f"this step's output has no field {quote(name)}"
                fix = respell(key, meant, safe=False)
                yield INVALID_MOCK.at(key.span, message, did_you_mean(meant), fix)


def misnamed_status(output: Node, documented: Type) -> Iterator[Diagnostic]:
    """Yield a diagnostic if a `notify` mock has a bad status under a name such as `statusCode`.

    The step would then succeed.
    """
    is_notify = list(documented.fields) == ["status"]
    if is_notify and isinstance(output, Mapping) and "status" not in output.keys:
        for name, key in output.keys.items():
            if re.search("(?i)status|code", name) and output.value[name] in range(300, 600):
                message = f"this step's output has no field {quote(name)}"
                fix = respell(key, "status", safe=False)
                yield INVALID_MOCK.at(key.span, message, did_you_mean("status"), fix)


def _remedy(value: Node, wanted: Type) -> str:
    """Word the help for a mock's value of the wrong type."""
    if isinstance(value.value, str) and KIND_OF[type(resolve(value.value))] in wanted.kinds:
        return "remove the quotes"
    if "string" in wanted.kinds and not isinstance(value.value, dict | list):
        return "put it in quotes"
    if wanted.fields:
        return f"write a mapping, with keys such as {listing(list(wanted.fields)[:3], 'or')}"
    return f"write {wanted.in_words()}"
