import json
import subprocess
import sys

import pytest

from lsp.project import write
from lsp.session import PATIENCE, PUBLISH, RefusedError, Session, change, corners
from support import COMMAND, ROOT, run
from tangle_lang.catalog.store import render_document

GOOD = "name: a\non: { webhook: {} }\ndo:\n  - id: nap\n    wait.timer: { seconds: 5 }\n"
BAD = GOOD + "    needs: [nope]\n"


@pytest.fixture
def server(tmp_path):
    with Session(tmp_path) as session:
        yield session
    assert "Traceback" not in session.log.read_text()


@pytest.fixture
def uri(tmp_path):
    return (tmp_path / "a.yml").as_uri()


def test_the_findings_are_those_of_the_command(server, tmp_path, uri):
    text = (ROOT / "examples/broken/release.yml").read_text()
    write(tmp_path, {"a.yml": text})
    wanted = json.loads(run("validate", "a.yml", "--format", "json", cwd=tmp_path).stdout)
    server.open(uri, text)
    found = server.published(uri)["diagnostics"]
    assert found
    assert [(d["code"], d["message"].split("\n")[0], corners(d["range"])) for d in found] == [
        (
            d["code"],
            d["message"],
            tuple(d[k] - 1 for k in ("line", "column", "endLine", "endColumn")),
        )
        for d in wanted["diagnostics"]
    ]


def test_a_finding_points_at_related_places(server, uri):
    server.open(uri, GOOD + "name: b\n")
    [found] = server.published(uri)["diagnostics"]
    [related] = found["relatedInformation"]
    assert (related["location"]["uri"], corners(related["location"]["range"])) == (
        uri,
        (0, 0, 0, 4),
    )


def test_findings_follow_edits_and_go_on_close(server, uri):
    server.open(uri, BAD)
    assert server.codes(uri) == ["unknown_need"]
    server.change(uri, GOOD)
    assert server.published(uri) == {"uri": uri, "version": 1, "diagnostics": []}
    server.change(uri, "nam", 2)
    assert server.codes(uri), "a file stays ours while it is edited"
    closing = {"method": "textDocument/didClose", "params": {"textDocument": {"uri": uri}}}
    server.send(change(uri, BAD, 3), closing)
    assert server.codes(uri) == []
    server.open("untitled:later", GOOD)
    server.published("untitled:later")
    assert server.unread == []


def test_a_burst_of_edits_is_checked_once_and_after_the_request_in_it(tmp_path, uri):
    program = (
        "import time; from tangle_lsp import main, protocol\n"
        "bodies = protocol._bodies\n"  # as if its reader were held up after each message
        "protocol._bodies = lambda stream: (time.sleep(0.02) or each for each in bodies(stream))\n"
        "main.serve()"
    )
    with Session(tmp_path, command=[sys.executable, "-c", program]) as server:
        server.open(uri, GOOD)
        server.published(uri)
        place = {"textDocument": {"uri": uri}, "position": {"line": 5, "character": 12}}
        asking = {"id": "asking", "method": "textDocument/completion", "params": place}
        server.send(*(change(uri, BAD, version) for version in range(1, 9)), asking)
        assert server.next(lambda _: True)["id"] == "asking"
        assert server.published(uri)["version"] == 8


@pytest.mark.parametrize("name", ["compose.yml", "compose.test.yml"])
def test_other_yaml_is_left_alone(server, tmp_path, uri, name):
    other = (tmp_path / name).as_uri()
    server.open(other, "name: shop\nservices:\n  web: [\n")
    assert server.ask("hover", other, (0, 1)) is None
    assert server.ask("completion", other, (3, 0))["items"] == []
    server.open(uri, GOOD)
    server.published(uri)
    server.close(other)
    server.ask("hover", uri, (0, 1))
    assert server.unread == []


def test_an_empty_file_gets_keys_and_becomes_ours(server, uri):
    server.open(uri, "")
    assert "name" in [item["label"] for item in server.ask("completion", uri, (0, 0))["items"]]
    server.change(uri, BAD)
    assert server.codes(uri) == ["unknown_need"]


@pytest.mark.parametrize(
    ("opened", "asked"),
    [
        ("file:///c%3A/My%20Flows/a.yml", "file:///C:/My%20Flows/a.yml"),
        ("untitled:Untitled-1", "untitled:Untitled-1"),
    ],
)
def test_uris(server, opened, asked):
    server.open(opened, BAD)
    assert server.codes(opened) == ["unknown_need"]
    server.change(asked, GOOD)
    assert server.codes(opened) == []
    assert server.ask("definition", asked, (3, 9))["uri"] == opened


def test_a_ranged_change_counts_lines_as_the_protocol_does(server, uri):
    server.open(uri, BAD.replace("name: a", 'name: "a\u2028b"'))
    server.published(uri)
    place = {"start": {"line": 5, "character": 12}, "end": {"line": 5, "character": 16}}
    params = {"textDocument": {"uri": uri, "version": 1}}
    changes = [{"range": place, "text": ""}]
    server.notify("textDocument/didChange", {**params, "contentChanges": changes})
    assert server.codes(uri) == []


def test_settings_apply_without_a_restart_or_a_watcher(server, tmp_path, uri):
    server.open(uri, BAD)
    server.published(uri)
    write(tmp_path, {"tangle-lang.toml": '[severity]\nunknown_need = "warning"\n'})
    assert [each["severity"] for each in server.published(uri)["diagnostics"]] == [2]
    write(tmp_path, {"tangle-lang.toml": 'exclude = ["a.yml"]\n'})
    server.notify("workspace/didChangeWatchedFiles", {"changes": []})
    assert server.codes(uri) == ["excluded"]


def test_a_new_catalog_applies_without_a_restart(server, tmp_path, uri):
    server.open(uri, GOOD + "  - integration.invoke: { path: shop.list }\n")
    assert server.codes(uri) == []
    tools = {"shop.lists": {"description": "Lists orders."}}
    catalog = {"providers": {"shop": {"tools": tools, "toolCount": 1}}}
    write(tmp_path, {".tangle/catalog.json": render_document(catalog)})
    server.notify("workspace/didChangeWatchedFiles", {"changes": []})
    assert server.codes(uri) == ["unknown_tool"]
    offered = server.ask("completion", uri, (5, 37))["items"]
    assert [(i["label"], i["documentation"]) for i in offered] == [("shop.lists", "Lists orders.")]


def test_a_mistake_in_the_configuration_is_shown_and_checking_goes_on(server, tmp_path, uri):
    settings = tmp_path / "tangle-lang.toml"
    settings.write_text("\nexclud = []\n")
    server.open(uri, BAD)
    assert server.codes(uri) == ["unknown_need"]
    assert "tangle-lang.toml:2" in server.shown()
    assert corners(server.published(settings.as_uri())["diagnostics"][0]["range"]) == (1, 0, 1, 6)
    server.change(uri, GOOD)
    assert server.codes(uri) == []
    settings.write_text("")
    server.notify("workspace/didChangeWatchedFiles", {"changes": []})
    assert server.codes(settings.as_uri()) == []
    assert [message for message in server.unread if message["method"] != PUBLISH] == []


def test_an_unreadable_catalog_is_shown_and_the_configuration_still_holds(server, tmp_path, uri):
    write(tmp_path, {"tangle-lang.toml": 'catalog = "c.json"\nseverity.unknown_need = "hint"'})
    write(tmp_path, {"c.json": "{"})
    server.open(uri, BAD)
    assert [each["severity"] for each in server.published(uri)["diagnostics"]] == [4]
    assert "c.json" in server.shown()


def test_a_test_file_is_checked_against_its_workflow(server, tmp_path, uri):
    write(tmp_path, {"a.yml": GOOD})
    tests = (tmp_path / "a.test.yml").as_uri()
    server.open(tests, "workflow: a.yml\ncases:\n  - name: a\n    expect: { ran: [rest] }\n")
    assert len(server.codes(tests)) == 1
    assert "steps that ran" in server.ask("hover", tests, (3, 15))["contents"]["value"]
    write(tmp_path, {"a.yml": GOOD.replace("nap", "rest")})
    server.notify("textDocument/didSave", {"textDocument": {"uri": uri}})
    assert server.codes(tests) == []


def test_a_test_file_follows_the_unsaved_text_of_its_workflow(server, tmp_path, uri):
    write(tmp_path, {"a.yml": GOOD})
    tests = (tmp_path / "a.test.yml").as_uri()
    server.open(tests, "workflow: a.yml\ncases:\n  - name: a\n    expect: { ran: [nap] }\n")
    assert server.codes(tests) == []
    server.open(uri, GOOD.replace("nap", "rest"))
    assert server.codes(tests) == ["unknown_test_step"]
    server.close(uri)
    assert server.codes(tests) == []


def test_a_scenario_is_checked_and_a_retired_code_is_marked(server, tmp_path):
    write(tmp_path, {"tangle-lang.toml": '[severity]\nstep_id_in_if = "off"\n'})
    scenario = (tmp_path / "a.scenario.yml").as_uri()
    server.open(scenario, "now: tomorrow\n")
    assert server.codes(scenario) == ["invalid_value"]
    assert server.codes((tmp_path / "tangle-lang.toml").as_uri()) == ["invalid_configuration"]


def test_bad_requests_are_answered_and_the_server_lives_on(tmp_path, uri):
    with Session(tmp_path) as server:
        server.open(uri, GOOD)
        with pytest.raises(RefusedError, match="-32602"):
            server.request("textDocument/hover", {"position": 1})
        server.send({"id": "bare", "method": "no/such"})
        assert server.next(lambda message: message.get("id") == "bare")["error"]["code"] == -32601
        assert server.ask("hover", uri, (900, 900)) is None
        assert server.ask("hover", "file:///never/opened.yml", (0, 0)) is None
        assert server.ask("hover", uri, (0, 0))
        server.request("shutdown", None)
        with pytest.raises(RefusedError, match="-32600"):
            server.ask("hover", uri, (0, 0))
        server.notify("exit", None)
        assert server.process.wait(PATIENCE) == 0


def test_a_failing_handler_is_logged_and_its_prints_stay_off_stdout(tmp_path, uri):
    program = (
        "from tangle_lsp import display, main\n"
        "display.hover = lambda *_: print('stray') or 1 / 0\n"
        "main.serve()"
    )
    with Session(tmp_path, command=[sys.executable, "-c", program]) as server:
        server.open(uri, GOOD)
        with pytest.raises(RefusedError) as refusal:
            server.ask("hover", uri, (0, 0))
        assert "ZeroDivisionError" not in str(refusal.value)
        assert "ZeroDivisionError" in server.log.read_text()
        assert server.ask("definition", uri, (3, 9))


def test_the_server_ends_with_its_input(server):
    server.process.stdin.close()
    assert server.process.wait(PATIENCE) == 0


def test_a_request_before_initialize_is_refused():
    body = b'{"jsonrpc": "2.0", "id": 1, "method": "workspace/symbol", "params": {"query": ""}}'
    sent = b"Content-Length: %d\r\n\r\n%s" % (len(body), body)
    output = subprocess.run([COMMAND, "lsp"], input=sent, capture_output=True, check=True).stdout
    assert json.loads(output.partition(b"\r\n\r\n")[2])["error"]["code"] == -32002


def test_an_excluded_file_loses_only_its_diagnostics(server, tmp_path, uri):
    write(tmp_path, {"tangle-lang.toml": 'exclude = ["a.yml"]'})
    server.open(uri, BAD + "  - needs: [nap]\n")
    assert server.codes(uri) == ["excluded"]
    assert corners(server.ask("definition", uri, (6, 13))["range"]) == (3, 8, 3, 11)
    assert len(server.ask("rename", uri, (6, 13), newName="rest")["changes"][uri]) == 2
    assert [item["label"] for item in server.ask("completion", uri, (6, 13))["items"]] == ["nap"]
    whole = {"start": {"line": 0, "character": 0}, "end": {"line": 9, "character": 0}}
    assert server.ask("codeAction", uri, range=whole, context={"diagnostics": []}) == []


def test_a_test_file_completes_the_steps_of_its_workflow(server, tmp_path):
    write(tmp_path, {"a.yml": GOOD})
    tests = (tmp_path / "a.test.yml").as_uri()
    for name, labels in [("a.yml", ["nap"]), ("gone.yml", []), (".", []), ('"\\0"', [])]:
        server.open(tests, f"workflow: {name}\ncases:\n  - expect: {{ ran: [")
        assert [i["label"] for i in server.ask("completion", tests, (2, 21))["items"]] == labels


def test_the_configuration_of_an_outer_project_applies_without_a_restart(server, tmp_path):
    (tmp_path / "inner").mkdir()
    (tmp_path / "inner/tangle-lang.toml").touch()
    inner = (tmp_path / "inner/a.yml").as_uri()
    server.open(inner, BAD)
    assert server.codes(inner) == ["unknown_need"]
    write(tmp_path, {"tangle-lang.toml": 'exclude = ["inner"]\n'})
    assert server.codes(inner) == ["excluded"]
