import json
import time
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from catalog.hub_replies import connection, described, error, listed, policy, source
from catalog.json_strategies import QUICK, values
from tangle_lang.catalog.hub import Connection
from tangle_lang.catalog.replies import HubError, parse_reply, record_replies
from tangle_lang.catalog.store import (
    MAX_CATALOG_BYTES,
    CatalogError,
    empty_document,
    parse_catalog,
    parse_document,
    render_document,
)

ADD = described("desk.add", "ask", title={"type": "string"})
CONNECTIONS = {"connections": [connection("hubconn_1", "desk")]}
SOURCES = {"sources": [source("desk", 2)]}
TOOLS = {"tools": [ADD, listed("desk.get")]}


def stored(*replies):
    document = empty_document()
    record_replies(document, [parse_reply(json.dumps(reply), "r.json") for reply in replies])
    return render_document(document)


def catalog(*replies):
    return parse_catalog(stored(*replies))


def test_replies_come_back_as_a_catalog():
    found = catalog(CONNECTIONS, SOURCES, TOOLS)
    assert found.connections == [Connection("hubconn_1", "desk", "active")]
    assert (found.providers(), found.tool_paths("desk")) == (["desk"], ["desk.add", "desk.get"])
    tool = found.tool("desk.add")
    assert (tool.policy, tool.input_schema, tool.output_schema) == ("ask", ADD["inputSchema"], None)
    assert found.tool("github.issues.create") is None


def test_connections_that_were_never_recorded_differ_from_none():
    assert catalog(TOOLS).connections is None
    assert catalog({"connections": []}).connections == []


def test_only_a_full_count_rules_a_path_out():
    assert catalog(SOURCES, TOOLS).rules_out("desk.drop")
    assert not catalog(SOURCES, TOOLS).rules_out("desk.add")
    assert not catalog(TOOLS).rules_out("desk.drop")
    assert not catalog(SOURCES, {"tool": ADD}).rules_out("desk.drop")
    assert not catalog({"sources": [source("desk", 2)] * 2}, TOOLS).rules_out("desk.drop")


def test_a_search_keeps_the_schema_and_renews_the_policy():
    tool = catalog({"tool": ADD}, {"tools": [listed("desk.add", "deny")]}).tool("desk.add")
    assert (tool.policy, tool.input_schema) == ("deny", ADD["inputSchema"])


@pytest.mark.parametrize(
    ("second", "decisions", "expected"),
    [
        ("active", ["deny", "deny"], "deny"),
        ("active", ["deny", "allow"], "unknown"),
        ("active", ["deny"], "unknown"),
        ("revoked", ["deny", "allow"], "deny"),
    ],
)
def test_a_policy_holds_if_all_connections_agree(second, decisions, expected):
    connections = [connection("hubconn_0", "desk"), connection("hubconn_1", "desk", second)]
    policies = [policy(f"hubconn_{at}", "desk.add", each) for at, each in enumerate(decisions)]
    found = catalog({"policies": policies}, {"connections": connections}, TOOLS)
    assert found.tool("desk.add").policy == expected


def test_a_policy_does_not_revive_a_tool():
    reply = {"policy": policy("hubconn_1", "desk.old", "deny")}
    assert catalog(reply).tool("desk.old").policy == "deny"
    assert catalog(SOURCES, TOOLS, reply).rules_out("desk.old")


def test_the_file_is_deterministic_and_names_no_account():
    status = {"principal": {"userId": "private-user"}, "connections": {"connectedProviderCount": 1}}
    text = stored(CONNECTIONS, SOURCES, TOOLS, status)
    assert text == stored({"tools": TOOLS["tools"][::-1]}, SOURCES, CONNECTIONS)
    assert "private" not in text.lower()


def contents(found):
    paths = [path for name in found.providers() for path in found.tool_paths(name)]
    return found.connections, [found.tool(path) for path in paths], found.rules_out("desk.drop")


def test_the_file_survives_reformatting():
    odd = {**listed("bürö.x"), "description": '\n    "desk": {}\n  "connections": \ud800'}
    text = stored(CONNECTIONS, SOURCES, TOOLS, {"tool": odd})
    reformatted = "\ufeff" + json.dumps(json.loads(text), indent="\t").replace("\n", "\r\n")
    assert contents(parse_catalog(reformatted)) == contents(parse_catalog(text))
    assert render_document(parse_document(reformatted)) == text


def test_an_edited_file_is_read_as_it_stands():
    assert parse_catalog(stored(TOOLS).replace("ask", "deny")).tool("desk.add").policy == "deny"


def test_a_file_as_written_is_not_parsed_whole(monkeypatch):
    text = stored(TOOLS)
    monkeypatch.delattr("tangle_lang.catalog.store.parse_document")
    assert parse_catalog(text).tool("desk.add").policy == "ask"


def test_damage_anywhere_shows_on_opening_or_not_at_all():
    text = stored(CONNECTIONS, SOURCES, TOOLS)
    for at in range(len(text)):
        for damaged in (text[:at], text[:at] + text[at + 1 :]):
            try:
                found = parse_catalog(damaged)
            except CatalogError:
                continue
            assert len(contents(found)[1]) == 2


DAMAGED = {
    "is not valid JSON (see line 2, column 1); restore it": "{\n<<<<<<< HEAD",
    "has no valid `catalogVersion`": json.dumps(TOOLS),
    "has version 2, and this tangle-lang reads 1; upgrade": '{"catalogVersion": 2}',
    "is damaged at `providers`": '{"catalogVersion": 1}',
    "is damaged at `providers.desk`": stored(TOOLS).replace('"ask"', "7"),
    "is damaged at `connections`": stored(CONNECTIONS).replace('"status"', '"state"'),
    "is nested too deeply": "[" * 100_000,
    "holds more than 1,000,000 lists and objects": "[[]]," * 1_000_000,
    "holds a number that is too long": "1" * 100_000,
    "is larger than the limit of 16 MiB": " " * (MAX_CATALOG_BYTES + 1),
}


@pytest.mark.parametrize("said", DAMAGED)
def test_a_damaged_file_is_refused_quickly(said):
    started = time.process_time()
    with pytest.raises(CatalogError) as raised:
        parse_catalog(DAMAGED[said])
    assert str(raised.value).startswith(f"the catalog {said}")
    assert time.process_time() - started < 2


def test_the_sdk_envelope_is_unwrapped():
    assert catalog({"success": True, "data": {"tool": ADD}}).tool_paths("desk") == ["desk.add"]
    with pytest.raises(HubError, match=r"`HUB_FORBIDDEN` \(It went wrong\)"):
        stored({"success": False, **error("HUB_FORBIDDEN")})


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        ([], "r.json holds no connections, sources, tools or policies"),
        ({"tools": [{"title": "x"}]}, "one of the tools in r.json has no valid `path`"),
        ({"connections": [connection("--all", "desk")]}, "has no valid `id`"),
    ],
)
def test_malformed_replies(reply, said):
    with pytest.raises(CatalogError, match=said):
        stored(reply)


@QUICK
@given(st.data())
def test_a_reply_with_a_wrong_field_is_refused_or_stored_readably(data):
    entries = {
        "connections": connection("hubconn_1", "desk"),
        "sources": source("desk", 1),
        "tools": ADD,
        "policies": policy("hubconn_1", "desk.add", "deny"),
    }
    kind = data.draw(st.sampled_from(list(entries)))
    entries[kind] = {
        **entries[kind],
        data.draw(st.sampled_from([*entries[kind]])): data.draw(values),
    }
    text = None
    with suppress(CatalogError):
        text = stored(*({kind: [entry]} for kind, entry in entries.items()))
    assert text is None or "desk" in parse_catalog(text).providers()


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_catalog_that_the_first_release_wrote_opens_whole(newline):
    written = Path(__file__).with_name("first_release_catalog.json").read_text(encoding="utf-8")
    found = parse_catalog(written.replace("\n", newline))
    assert found.connections == [
        Connection("hubconn_d", "desk", "active"),
        Connection("hubconn_s", "slack", "revoked"),
    ]
    add, ping = found.tool("desk.add"), found.tool("desk.ping")
    assert (add.policy, add.input_schema["required"]) == ("ask", ["seats"])
    assert list(add.output_schema["properties"]) == ["id"]
    assert (ping.policy, ping.needs_connection) == ("deny", False)
    assert found.rules_out("desk.burn")
    assert render_document(parse_document(written)) == written
