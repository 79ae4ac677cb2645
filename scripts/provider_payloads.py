"""Regenerate `tangle_lang/catalog/provider_data/` from Slack's and Stripe's own declarations.

    npm install --prefix DIR @slack/types stripe stripe-16@npm:stripe@16
    python scripts/provider_payloads.py DIR/node_modules

A Stripe account stays on its API version, so the fields of an older package are pooled with
today's. `tangle_lang/catalog/spelt_types.py` explains the format.
"""

import argparse
import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from tangle_lang.catalog.provider_payloads import DATA
from tangle_lang.catalog.providers import PROVIDERS
from tangle_lang.catalog.spelt_types import MORE_FIELDS
from tangle_lang.scripts.tree import ScriptNode, Tree

PACKAGES = {"slack": ["@slack/types"], "stripe": ["stripe", "stripe-16"]}
STRIPE_OBJECTS = {
    "checkout.session": ("Checkout/Sessions", "Session"),
    "customer.subscription": ("Subscriptions", "Subscription"),
    "invoice": ("Invoices", "Invoice"),
    "payment_intent": ("PaymentIntents", "PaymentIntent"),
    "charge": ("Charges", "Charge"),
}
"""By the start of an event's name, the file and the interface of its object."""
ENVELOPES = {
    "slack": ("event", "event_id", "event_time", "team", "team_id", "api_app_id"),
    "stripe": ("data", "type", "account", "api_version", "request", "previous_attributes"),
}
"""The platform does not say that it strips the envelope, so a path into one is not reported."""
GROWING = ("slack.message", "slack.app_mention")
"""Events that have more fields than Slack declares."""
DEEPEST = 2
MOST_VALUES = 12


class Declarations:
    """The interfaces and aliases of some files, by their names within namespaces."""

    def __init__(self, files: Iterable[Path]) -> None:
        self.named: dict[tuple[str, ...], ScriptNode] = {}
        for file in files:
            tree = Tree(file.read_text(encoding="utf-8"))
            for node in tree.all("interface_declaration", "type_alias_declaration"):
                self.named[*namespace_of(node), node["name"].text] = node

    def find(self, reference: ScriptNode) -> ScriptNode | None:
        name, outer = tuple(reference.text.split(".")), namespace_of(reference)
        tried = ((*outer[:depth], *name) for depth in range(len(outer), -1, -1))
        return next(filter(None, map(self.named.get, tried)), None)


def namespace_of(node: ScriptNode) -> tuple[str, ...]:
    names = [each["name"].text for each in node.ancestors() if each.type == "internal_module"]
    return tuple(each for each in reversed(names) if each not in ("Stripe", "Checkout"))


def properties_of(body: ScriptNode) -> dict[str, ScriptNode]:
    listed = (each for each in body.children if each.type == "property_signature")
    return {each["name"].text.strip("'\""): each["type"].children[0] for each in listed}


class Records:
    """One provider's records, each field with the alternatives of its type."""

    def __init__(self, keeps_enums: bool) -> None:
        self.fields: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
        self._keeps_enums = keeps_enums

    def add(self, name: str, body: ScriptNode, declared: Declarations) -> None:
        for field, type in properties_of(body).items():
            terms = set(self._terms(type, f"{name}/{field}", declared))
            if "string" in terms:  # An event holds the id of a related object, and not the object.
                terms -= {"object"}
            self.fields[name][field] |= terms

    def _terms(self, type: ScriptNode, name: str, declared: Declarations) -> Iterator[str]:
        if type.type in ("union_type", "parenthesized_type"):
            for each in type.children:
                yield from self._terms(each, name, declared)
        elif type.type == "array_type" or type.text.startswith("Array<"):
            item = (type.get("type_arguments") or type).children[0]
            yield from (f"{each}[]" for each in self._terms(item, name, declared))
        elif type.text in ("string", "number", "boolean", "null"):
            yield type.text
        elif type.type == "literal_type":
            is_text = type.text.startswith("'")
            text = f"={type.text[1:-1]}" if self._keeps_enums else "string"
            yield text if is_text else "null" if type.text == "undefined" else "any"
        elif type.type == "object_type":
            yield self._nested(type, name, declared)
        elif found := declared.find(type):
            value = found.get("value")
            yield from (
                self._terms(value, name, declared)
                if value
                else [self._nested(found["body"], name, declared)]
            )
        elif type.text != "OtherString":  # That stands for the values of a later version.
            yield "object" if type.text[0].isupper() and "Decimal" not in type.text else "any"

    def _nested(self, body: ScriptNode, name: str, declared: Declarations) -> str:
        if name.count("/") >= DEEPEST or not properties_of(body):
            return "object"
        self.add(name, body, declared)
        self.fields[name][MORE_FIELDS] = {"any"}
        return name

    def spelt(self) -> dict[str, dict[str, str]]:
        return {
            name: {field: spelling(terms) for field, terms in sorted(fields.items())}
            for name, fields in self.fields.items()
        }


def spelling(terms: set[str]) -> str:
    values = {each for each in terms if each.startswith("=")}
    if len(values) > MOST_VALUES or (values and "string" in terms):
        terms = terms - values | {
            "string[]" if each.endswith("[]") else "string" for each in values
        }
    return "any" if "any" in terms or not terms else "|".join(sorted(terms))


def slack(modules: Path) -> dict[str, str | dict[str, str]]:
    declared = Declarations(sorted((modules / "@slack/types/dist/events").glob("*.d.ts")))
    records = Records(keeps_enums=False)
    for body in filter(None, (each.get("body") for each in declared.named.values())):
        type = properties_of(body).get("type")
        if type and (event := f"slack.{type.text[1:-1]}") in PROVIDERS["slack"].events:
            records.add(event, body, declared)
            records.fields[event] |= {name: {"any"} for name in ENVELOPES["slack"]}
    for event in GROWING:
        records.fields[event][MORE_FIELDS] = {"any"}
    return {**records.spelt()}


def stripe(modules: Path) -> dict[str, str | dict[str, str]]:
    records = Records(keeps_enums=True)
    for name, (file, interface) in STRIPE_OBJECTS.items():
        for folder in ("stripe/esm/resources", "stripe-16/types"):
            declared = Declarations([modules / folder / f"{file}.d.ts"])
            records.add(name, declared.named[interface,]["body"], declared)
        records.fields[name] |= {each: {"any"} for each in ENVELOPES["stripe"]}
    events = {event: event.rpartition(".")[0] for event in PROVIDERS["stripe"].events}
    return {**records.spelt(), **events}


def notice(modules: Path) -> str:
    parts = ["Generated by scripts/provider_payloads.py; do not edit. It reads these npm packages."]
    for names in PACKAGES.values():
        packages = [json.loads((modules / each / "package.json").read_bytes()) for each in names]
        parts.append("\n".join(f"- {p['name']} {p['version']} ({p['license']})" for p in packages))
        parts.append((modules / names[0] / "LICENSE").read_text(encoding="utf-8").strip())
    return "\n\n".join(parts) + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(description="Regenerate Slack's and Stripe's payload types.")
    parser.add_argument("node_modules", type=Path)
    parser.add_argument("--output", type=Path, default=DATA)
    arguments = parser.parse_args()
    modules, output = arguments.node_modules, arguments.output
    output.mkdir(parents=True, exist_ok=True)
    for provider, entries in (("slack", slack(modules)), ("stripe", stripe(modules))):
        lines = (f'"{k}":{json.dumps(v, separators=(",", ":"))}' for k, v in entries.items())
        text = "{\n" + ",\n".join(sorted(lines)) + "\n}\n"
        (output / f"{provider}.json").write_bytes(text.encode())
    (output / "NOTICE").write_bytes(notice(modules).encode())


if __name__ == "__main__":
    main()
