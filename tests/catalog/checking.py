"""A small catalog, and the findings that a workflow gets against it."""

import json
from textwrap import dedent

from catalog.hub_replies import connection, described, listed, source
from tangle_lang.base.source import Source
from tangle_lang.catalog.replies import parse_reply, record_replies
from tangle_lang.catalog.store import catalog_of, empty_document
from tangle_lang.ir.compiler import Compilation
from tangle_lang.semantic.environment import Environment


def catalog(*replies):
    document = empty_document()
    record_replies(document, [parse_reply(json.dumps(reply), "reply") for reply in replies])
    return catalog_of(document)


LINES = {"type": "array", "items": {"required": ["sku"]}}
TOOLS = {
    "tools": [
        described("desk.tickets.add", seats={"type": "integer"}, level={"enum": ["low", "high"]}),
        described("desk.orders.add", lines=LINES),
        described("desk.tickets.drop", "deny"),
        described("desk.tickets.close", "ask"),
        listed("desk.tickets.list"),
        {**described("clock.now"), "connectionRequired": False},
        described("github.pulls.get", "deny"),
    ]
}
CONNECTIONS = {
    "connections": [
        connection("hubconn_d0", "desk", "revoked"),
        connection("hubconn_d1", "desk"),
        connection("hubconn_s1", "slack", "reconnect_required"),
        connection("hubconn_p1", "stripe", "unhealthy"),
    ]
}
FULL = catalog(TOOLS, CONNECTIONS, {"sources": [source("desk", 5)]})
TOOLS_ONLY = catalog(TOOLS)


def workflow(steps, on="{ webhook: {} }"):
    return f"name: demo\non: {on}\ndo:\n{dedent(steps)}\n"


def invoke(path, rest=""):
    return workflow(f"- integration.invoke: {{ path: {path}{rest and ', ' + rest} }}")


def diagnostics(text, catalog):
    found = Compilation(Source(text), Environment(catalog=catalog)).diagnostics
    return [each for each in found if each.category == "catalog"]


def findings(text, catalog=FULL):
    return [(each.code, text[slice(*each.span)]) for each in diagnostics(text, catalog)]
