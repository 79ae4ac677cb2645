"""Regenerate `tangle_lang/catalog/github_data/` from GitHub's description of its webhooks.

    npm install --prefix DIR @octokit/openapi-webhooks @octokit/webhooks-examples
    python scripts/github_payloads.py DIR/node_modules

`tangle_lang/catalog/github.py` explains the format. The description spells out each object afresh
wherever it occurs, and most copies lack some fields. So all copies of an object are pooled in one
record, and what real payloads show is added to it. What a copy requires is kept apart, since that
holds only where the copy stands.
"""

import argparse
import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import reduce
from pathlib import Path

from tangle_lang.base.values import KIND_OF, Json
from tangle_lang.catalog.github import DATA, NO_ACTION, SURE
from tangle_lang.catalog.spelt_types import MORE_FIELDS, PRIMITIVES

Terms = set[str]
"""The alternatives of one type, such as `{"user[]", "null"}`."""
Records = dict[str, dict[str, str]]
Shape = dict[str, Json] | None
"""What a schema guarantees, by kind: an object's required fields, a list's items, or else None."""

DESCRIPTIONS = ("api.github.com.json", "ghec.json")
PACKAGES = ("@octokit/openapi-webhooks", "@octokit/webhooks-examples")

SAME_OBJECT = {
    "simple_user": "user",
    "full_repository": "repository",
    "minimal_repository": "repository",
    "github_app": "app",
    "license_simple": "license",
    "team_simple": "team",
    "reaction_rollup": "reactions",
    "pullrequestautomerge": "auto_merge",
    "simplecommit": "simple_commit",
    "pull_request_webhook": "pull_request",
    "deployment_workflow_run": "workflow_run",
}
"""Titles that name the same object as another title."""

ENVELOPE = {
    "enterprise": "enterprise",
    "installation": "simple_installation",
    "organization": "organization_simple",
    "repository": "repository",
    "sender": "user",
}
"""Fields that depend on where the hook is installed, so that any event may carry them."""

GROWING = ("changes", "permissions", "config")
"""Objects that gain a field whenever GitHub gains a setting."""

UNSAID = "unsaid"
"""A source gave no detail here. It stands for anything only if no other source gives any."""


class Payloads:
    """Everything that the sources say, pooled by record."""

    def __init__(self) -> None:
        self.records: dict[str, dict[str, Terms]] = defaultdict(lambda: defaultdict(set))
        self.actions: dict[str, set[str]] = defaultdict(set)
        self.shapes: dict[str, list[Shape]] = defaultdict(list)
        """What each description guarantees of each whole payload."""
        self.examples: list[tuple[str, Json]] = []
        self._components: dict[str, Json] = {}
        self._described: dict[str, Terms] = {}
        self._confirmed: set[tuple[str, str]] = set()

    def add_description(self, description: Json) -> None:
        self._components, self._described = description["components"]["schemas"], {}
        for hook in description["webhooks"].values():
            event, _, action = hook["post"]["operationId"].replace("-", "_").partition("/")
            if event == "repository_dispatch":  # its sender chooses the action
                action = NO_ACTION
            self.actions[event].add(action)
            body = hook["post"]["requestBody"]["content"]["application/json"]["schema"]
            schema = self._components[body["$ref"].rpartition("/")[2]]
            self.shapes[root(event, action)].append(shape_of(schema, self._components))
            for variant in schema.get("oneOf", [schema]):
                self._describe_fields(variant, root(event, action))

    def complete_roots(self) -> None:
        """Add the envelope, and let an event's sub-actions agree on what each field holds."""
        for event, actions in self.actions.items():
            pooled: dict[str, Terms] = defaultdict(set)
            for action in actions:
                fields = self.records[root(event, action)]
                for name, record in ENVELOPE.items():
                    fields.setdefault(name, {record})
                for name in fields.keys() - {"action", "changes"}:
                    pooled[name] |= fields[name]
                    fields[name] = pooled[name]

    def add_example(self, event: str, payload: Json) -> None:
        actions = self.actions[event]
        for action in sorted(actions & {payload.get("action")} or actions):
            self._observe_fields([root(event, action)], payload)
            if action == NO_ACTION or payload.get("action", action) == action:
                self.examples.append((root(event, action), payload))

    def finished(self) -> Records:
        records = {
            record: {name: self._spelt(record, name) for name in sorted(fields)}
            for record, fields in self.records.items()
        }
        for event, actions in self.actions.items():
            for action in actions - {NO_ACTION}:
                records[root(event, action)]["action"] = f"={action}"
        return records

    def _describe(self, schema: Json, place: str) -> Terms:
        """Return the terms for a schema. `place` names the record if the schema has no title."""
        if "$ref" in schema:
            name = schema["$ref"].rpartition("/")[2]
            if name not in self._described:
                self._described[name] = self._describe(self._components[name], slug(name))
            return self._described[name]
        place = slug(schema.get("title", "")) or place
        terms: Terms = set()
        for part in schema.get("allOf", ()):
            # Later parts refine the first, so they belong to its record.
            terms |= self._describe(part, min(self._records_in(terms), default=place))
        for part in (*schema.get("oneOf", ()), *schema.get("anyOf", ())):
            terms |= self._describe(part, place)
        kinds = schema.get("type", ["object"] if "properties" in schema else [])
        for kind in [kinds] if isinstance(kinds, str) else kinds:
            terms |= self._describe_kind(kind, schema, place)
        return terms or {UNSAID}

    def _describe_kind(self, kind: str, schema: Json, place: str) -> Terms:
        if kind == "array":
            return {f"{term}[]" for term in self._describe(schema.get("items", {}), place)}
        if kind == "string" and "enum" in schema:
            return {f"={value}" for value in schema["enum"] if value is not None}
        if kind != "object":
            return {"number" if kind == "integer" else kind}
        if schema.get("properties"):
            self._describe_fields(schema, place)
            return {place}
        return {"object" if schema.get("additionalProperties") else UNSAID}

    def _describe_fields(self, schema: Json, record: str) -> None:
        fields = self.records[record]
        for name, field in schema["properties"].items():
            terms = self._describe(field, child(record, name))
            fields[name] |= terms
        if schema.get("additionalProperties") or record.endswith(GROWING):
            fields[MORE_FIELDS] = {"any"}

    def _observe_fields(self, records: list[str], value: dict[str, Json]) -> None:
        for name, field in value.items():
            for record in [r for r in records if name in self.records[r]] or records:
                terms = self.records[record][name]
                if isinstance(field, str) and f"={field}" in terms:
                    self._confirmed.add((record, name))
                terms |= self._observe(terms, field, child(record, name))

    def _observe(self, terms: Terms, value: Json, place: str) -> Terms:
        """Return the terms that `value` calls for, given those that its place has so far."""
        if isinstance(value, list):
            inner = item_terms(terms)
            found = {term for item in value for term in self._observe(inner, item, place)}
            return {f"{term}[]" for term in found or {UNSAID}}
        if isinstance(value, dict):
            return self._observe_object(terms, value, place)
        return set() if isinstance(value, str) and f"={value}" in terms else {KIND_OF[type(value)]}

    def _observe_object(self, terms: Terms, value: dict[str, Json], place: str) -> Terms:
        records = self._records_in(terms)
        if not records and (not value or terms & {"object", UNSAID}):
            return {"object"}
        if not records:  # a few samples do not show every field
            records = [place]
            self.records[place][MORE_FIELDS] = {"any"}
        self._observe_fields(records, value)
        return set(records)

    def _records_in(self, terms: Terms) -> list[str]:
        return sorted(terms & self.records.keys())

    def _spelt(self, record: str, name: str) -> str:
        """Write a field's type.

        An enum is kept only if a real payload bears it out and no source goes beyond it.
        """
        fields = self.records[record]
        terms = fields[name]
        if (
            (record, name) in self._confirmed
            and "string" not in terms
            and MORE_FIELDS not in fields
        ):
            terms = terms | self._kindred_values(name, literals(terms))
        else:
            terms = {re.sub(r"^=.*?(?=(\[\])*$)", "string", term) for term in terms}
        return "|".join(sorted(settled(terms)))

    def _kindred_values(self, name: str, values: Terms) -> Terms:
        """Return the values of other copies of an enum.

        Copies of one enum, such as a check's `status`, each miss a different value.
        """
        others = (literals(fields.get(name, set())) for fields in self.records.values())
        return {value for other in others if len(other & values) > 2 for value in other}


def shape_of(schema: Json, components: dict[str, Json]) -> Shape:
    if "$ref" in schema:
        return shape_of(components[schema["$ref"].rpartition("/")[2]], components)
    kinds = schema.get("type", ["object"] if "properties" in schema else [])
    own: dict[str, Json] = {}
    for kind in [kinds] if isinstance(kinds, str) else kinds:
        if kind == "object":
            fields, required = schema.get("properties", {}), schema.get("required", ())
            own[kind] = {name: shape_of(fields.get(name, {}), components) for name in required}
        else:
            items = shape_of(schema.get("items", {}), components) if kind == "array" else None
            own["number" if kind == "integer" else kind] = items
    # Later parts of an `allOf` only refine the first.
    parts = schema.get("oneOf") or schema.get("anyOf") or schema.get("allOf", [])[:1]
    if not parts:
        return own or None
    found = reduce(either, (shape_of(part, components) for part in parts))
    return found and {**dict.fromkeys(own.keys() & {"null"}), **found}


def either(one: Shape, other: Shape) -> Shape:
    if one is None or other is None:
        return None
    merged = one | other
    if "array" in one and "array" in other:
        merged["array"] = either(one["array"], other["array"])
    if "object" in one and "object" in other:
        left, right = one["object"], other["object"]
        merged["object"] = {name: either(left[name], right[name]) for name in left.keys() & right}
    return merged


class Guarantees:
    """The records of what the descriptions require, less all that another source puts in doubt.

    A field is left out wherever its object occurs once a real payload lacks it, and it takes
    every kind that its pooled record has. Equal records share one name.
    """

    def __init__(self, payloads: Payloads, pooled: Records) -> None:
        self._pooled = pooled
        self._shapes = {name: reduce(either, found) for name, found in payloads.shapes.items()}
        self._lacking: set[tuple[str, str]] = set()
        self._names: dict[str, str] = {}
        for name, example in payloads.examples:
            self._observe(self._shapes[name], {name}, example)

    def records(self) -> Records:
        roots = {
            name: self._fields((shape or {}).get("object", {}), {name})
            for name, shape in sorted(self._shapes.items())
        }
        return roots | {name: json.loads(fields) for fields, name in self._names.items()}

    def _observe(self, shape: Shape, terms: Terms, value: Json) -> None:
        if shape and isinstance(value, list):
            for item in value:
                self._observe(shape.get("array"), item_terms(terms), item)
        elif shape and isinstance(value, dict):
            for name, field in shape.get("object", {}).items():
                if name in value:
                    self._observe(field, self._field_terms(terms, name), value[name])
                else:
                    self._lacking |= {(record, name) for record in terms & self._pooled.keys()}

    def _field_terms(self, terms: Terms, name: str) -> Terms:
        records = (self._pooled[record] for record in terms & self._pooled.keys())
        return {term for fields in records for term in fields.get(name, "any").split("|")}

    def _fields(self, required: dict[str, Shape], terms: Terms) -> dict[str, str]:
        return {
            name: "|".join(sorted(self._terms(shape, self._field_terms(terms, name))))
            for name, shape in sorted(required.items())
            if not any((record, name) in self._lacking for record in terms)
        }

    def _terms(self, shape: Shape, pooled: Terms) -> Terms:
        if shape is None or "any" in pooled or shape.keys() == {"null"}:
            return {"any"}
        terms = {self._kind_of(term) for term in pooled} | shape.keys()
        if "array" in terms:
            items = self._terms(shape.get("array"), item_terms(pooled))
            terms = terms - {"array"} | {f"{term}[]" for term in items}
        if fields := self._fields(shape.get("object", {}), pooled):
            name = self._names.setdefault(json.dumps(fields), f"#{len(self._names)}")
            terms = terms - {"object"} | {name}
        return terms

    def _kind_of(self, term: str) -> str:
        if term.endswith("[]"):
            return "array"
        return "string" if term.startswith("=") else term if term in PRIMITIVES else "object"


def item_terms(terms: Terms) -> Terms:
    return {term.removesuffix("[]") for term in terms if term.endswith("[]")}


def literals(terms: Terms) -> Terms:
    return {term for term in terms if term.startswith("=")}


def settled(terms: Terms) -> Terms:
    """Return terms without `UNSAID`. What was only ever null may hold anything."""
    items = item_terms(terms)
    said = {term for term in terms if not term.endswith("[]")} - {UNSAID}
    if items:
        said |= {f"{term}[]" for term in settled(items)}
    return said if said - {"null"} else {"any"}


def slug(title: str) -> str:
    name = re.sub(r"\W+", "_", title.casefold()).removeprefix("webhooks_")
    return SAME_OBJECT.get(name, name)


def root(event: str, action: str) -> str:
    return f"{event}/{action}"


def child(record: str, name: str) -> str:
    """Name an untitled object. An event's sub-actions share all of theirs except `changes`."""
    event, slash, rest = record.partition("/")
    is_shared = slash and "." not in rest and name != "changes"
    return f"{event}/.{name}" if is_shared else f"{record}.{name}"


def reachable(records: Records, roots: list[str]) -> set[str]:
    found, waiting = set(roots), list(roots)
    while waiting:
        for spelling in records[waiting.pop()].values():
            named = {term.rstrip("[]") for term in spelling.split("|")}
            fresh = (named & records.keys()) - PRIMITIVES.keys() - found
            found |= fresh
            waiting += fresh
    return found


def data_files(payloads: Payloads) -> Iterator[tuple[str, dict[str, Json]]]:
    records = payloads.finished()
    used = {
        event: reachable(records, [root(event, action) for action in actions])
        for event, actions in payloads.actions.items()
    }
    users = Counter(name for names in used.values() for name in names)
    yield "index", {event: sorted(payloads.actions[event] - {NO_ACTION}) for event in used}
    yield SURE, Guarantees(payloads, records).records()
    yield "shared", {name: records[name] for name in users if users[name] > 1}
    for event, names in used.items():
        yield f"events/{event}", {name: records[name] for name in names if users[name] == 1}


def read_sources(modules: Path) -> Payloads:
    payloads = Payloads()
    for name in DESCRIPTIONS:
        payloads.add_description(load(modules / PACKAGES[0] / "generated" / name))
    payloads.complete_roots()
    for index in sorted((modules / PACKAGES[1]).glob("*/index.json")):
        for hook in load(index):
            # Events that only GitHub Enterprise Server sends are left out.
            for example in hook["examples"] if hook["name"] in payloads.actions else ():
                payloads.add_example(hook["name"], example)
    return payloads


def notice(modules: Path) -> str:
    packages = [load(modules / name / "package.json") for name in PACKAGES]
    sources = [f"- {p['name']} {p['version']} ({p['license']})\n" for p in packages]
    licence = (modules / PACKAGES[0] / "LICENSE").read_text(encoding="utf-8")
    return (
        "Generated by scripts/github_payloads.py; do not edit. The names and types come from\n"
        f"these npm packages:\n\n{''.join(sources)}\n{licence.strip()}\n"
    )


def load(path: Path) -> Json:
    return json.loads(path.read_bytes())


def one_entry_a_line(entries: dict[str, Json]) -> str:
    lines = (f'"{name}":{json.dumps(entries[name], separators=(",", ":"))}' for name in entries)
    return "{\n" + ",\n".join(sorted(lines)) + "\n}\n"


def main() -> None:
    parser = argparse.ArgumentParser(description="Regenerate the GitHub payload types.")
    parser.add_argument("node_modules", type=Path, help=f"a folder with {' and '.join(PACKAGES)}")
    parser.add_argument("--output", type=Path, default=DATA)
    arguments = parser.parse_args()
    files = dict(data_files(read_sources(arguments.node_modules)))
    (arguments.output / "events").mkdir(parents=True, exist_ok=True)
    for stale in arguments.output.glob("events/*.json"):
        stale.unlink()
    for name, entries in files.items():
        (arguments.output / f"{name}.json").write_bytes(one_entry_a_line(entries).encode())
    (arguments.output / "NOTICE").write_bytes(notice(arguments.node_modules).encode())


if __name__ == "__main__":
    main()
