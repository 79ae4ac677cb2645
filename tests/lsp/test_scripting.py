"""Help inside a script, from a real server and the real Deno."""

import os
import signal
import sys
import time
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from lsp.project import write
from lsp.session import PATIENCE, PUBLISH, RefusedError, Session, corners
from support import compiled, workflow

pytest.importorskip("deno")

CURSOR = "§"


def script(code, given='{ title: "${trigger.title}", limit: 3 }'):
    lines = "".join(f"      {line}\n" for line in code.split("\n"))
    return workflow(f"- id: stats\n  script.run:\n    input: {given}\n    source: |\n{lines}")


def in_function(body):
    head = 'import * as state from "../state.mjs";\nexport default async function run(input) {'
    return script(f"{head}\n  {body}\n}}")


def edited(text, edits):
    lines = text.split("\n")
    for edit in sorted(edits, key=lambda each: corners(each["range"]), reverse=True):
        line, start, _, end = corners(edit["range"])
        lines[line] = lines[line][:start] + edit["newText"] + lines[line][end:]
    return "\n".join(lines)


class Editor:
    def __init__(self, session, root):
        self.session, self.root = session, root
        self.uri = (root / "a.yml").as_uri()
        self.version = 0

    def type(self, marked):
        """Give the document this text, and return the position of the cursor in it."""
        self.text = marked.replace(CURSOR, "")
        if self.version:
            self.session.change(self.uri, self.text, self.version)
        else:
            self.session.open(self.uri, self.text)
        self.version += 1
        *above, before = marked.partition(CURSOR)[0].split("\n")
        return len(above), len(before.encode("utf-16-le")) // 2

    def ask(self, feature, marked, **params):
        return self.session.ask(feature, self.uri, self.type(marked), **params)

    def offers(self, marked):
        return {each["label"]: each for each in self.ask("completion", marked)["items"]}

    def finding(self, code):
        def found(message):
            params = message["params"] if message.get("method") == PUBLISH else {}
            shown = params["diagnostics"] if params.get("version") == self.version - 1 else []
            return next((each for each in shown if each["code"] == code), None)

        return found(self.session.next(found))

    def fixed(self, range_, title):
        actions = self.session.ask(
            "codeAction", self.uri, range=range_, context={"diagnostics": []}
        )
        (action,) = [each for each in actions if each["title"] == title]
        return edited(self.text, action["edit"]["changes"][self.uri])


@pytest.fixture(scope="module")
def editor(tmp_path_factory):
    root = tmp_path_factory.mktemp("scripts")
    with Session(root) as session:
        yield Editor(session, root)
        assert session.log.read_text() == ""
        leave(session)


def leave(session):
    session.request("shutdown", None)
    session.notify("exit", None)
    session.process.wait()


@pytest.mark.parametrize(
    "marked",
    [
        in_function("input.§"),
        in_function("return Math.max(input.§"),
        in_function("if (input.ti§) return '😀';"),
        in_function("const { § } = input;"),
        in_function("input.§").replace("\n", "\r\n"),
        script("export default input => input.§"),
        script("export const run = (input: any) => ({ a: '😀', b: input.§ });"),
        script("export function run(input) {\n  input.§"),
        script("x").replace("|\n        x", '"export default (input) => \\"\\" + input.§"'),
    ],
)
def test_input_completes_as_it_arrives(editor, marked):
    assert editor.offers(marked).keys() == {"title", "limit"}


def test_an_item_replaces_the_typed_word_and_has_details(editor):
    item = editor.offers(in_function("await state.getE§"))["getEntry"]
    assert "await state.getEntry\n" in edited(editor.text, [item["textEdit"]])
    resolved = editor.session.request("completionItem/resolve", item)
    assert "key: string" in resolved["detail"]
    assert "with its version" in resolved["documentation"]
    odd = editor.offers(script("export default (input) => input.§", "{ a-b: 1 }"))["a-b"]
    assert 'input["a-b"]' in edited(editor.text, [odd["textEdit"]])


def test_names_are_those_of_the_platform(editor):
    names = editor.offers(script("const own = 1;\n§")).keys()
    assert {"own", "fetch", "JSON", "Buffer", "process", "const"} <= names
    assert not {"Deno", "window", "__Arrived"} & names
    assert {"../hub.mjs", "node:crypto"} <= editor.offers(script('import {} from "§";')).keys()


def test_an_expression_in_a_script_is_still_the_yamls(editor):
    assert "trigger" in editor.offers(in_function('return "${§}";'))


def test_hover_and_signatures(editor):
    hover = editor.ask("hover", in_function("return input.li§mit;"))
    assert "limit: number" in hover["contents"]["value"]
    assert corners(hover["range"]) == (9, 23, 9, 28)
    found = editor.ask("signatureHelp", in_function('await state.cas("k", §);'))
    assert "expectedVersion: number" in found["signatures"][0]["label"]
    assert found["activeParameter"] == 1


@pytest.mark.parametrize(
    ("body", "written"),
    [
        ("const total = 1; return to§tal;", "total = 1"),
        ("return input.li§mit;", "limit: 3"),
        ("return state.c§as;", "cas(key"),
        ("return input.title.tr§im();", "trim(): string"),
    ],
)
def test_definitions(editor, body, written):
    (place,) = editor.ask("definition", in_function(body))
    is_own = place["uri"] == editor.uri
    text = editor.text if is_own else Path(urlsplit(place["uri"]).path).read_text()
    line, column, *_ = corners(place["range"])
    assert text.split("\n")[line][column:].startswith(written)


def test_an_error_is_published_with_its_fix(editor):
    editor.type(in_function("return input.title.trim().lenght;"))
    found = editor.finding("script_type_error")
    assert editor.fixed(found["range"], "Write `length`") == editor.text.replace("lenght", "length")


def test_drift_follows_the_scripts_file(editor):
    (editor.root / "a.ts").write_text("export default () => 1;\n")
    note = "# tangle-lang: file[a.ts]\n      source"
    editor.type(script("export default () => 1;").replace("source", note))
    editor.session.ask("hover", editor.uri, (0, 0))
    write(editor.root, {"a.ts": "export default () => 22;\n"})
    assert "differs from `a.ts`" in editor.finding("script_file_drift")["message"]


def test_input_offers_the_keys_that_the_script_wants(editor):
    code = "export default (input: { limit: number; tags?: string[]; a: 1 }) => input.limit;"
    offers = editor.offers(script(code, "{ a: 1, § }"))
    details = {label: each["detail"] for label, each in offers.items()}
    assert details == {"limit": "number", "tags": "string[], optional"}


@pytest.mark.parametrize("given", ["{ a: 1 }", "{}", "\n      a: 1", None])
def test_a_missing_key_has_a_quick_fix(editor, given):
    text = script("export default (input: { §limit: number }) => input.limit;", given)
    line, column = editor.type(text.replace("      input: None\n", ""))
    at = {"line": line, "character": column}
    fixed = compiled(editor.fixed({"start": at, "end": at}, "Pass `limit` in `input`"))
    assert fixed.problems == []
    assert fixed.analysis.root.value["do"][0]["script.run"]["input"]["limit"] == 0


def test_renaming_a_returned_field_renames_its_readers(editor):
    reader = '  - agent.run: { profile: a, prompt: "${steps.stats.total}" }\n'
    marked = script("export default () => ({ to§tal: 1 });") + reader
    assert editor.ask("prepareRename", marked)["placeholder"] == "total"
    edits = editor.ask("rename", marked, newName="sum")["changes"][editor.uri]
    assert edited(editor.text, edits) == editor.text.replace("total", "sum")
    with pytest.raises(RefusedError, match="letters, digits"):
        editor.ask("rename", marked, newName="a b")


def children(process):
    tasks = [each / "children" for each in Path(f"/proc/{process.pid}/task").iterdir()]
    pids = [pid for each in tasks for pid in read_if_alive(each).split()]
    return [int(pid) for pid in pids if "deno" in read_if_alive(Path(f"/proc/{pid}/cmdline"))]


def read_if_alive(path):
    """A search's process and its thread may end at any time."""
    try:
        return path.read_text()
    except OSError:
        return ""


def is_running(pid):
    try:
        return "zombie" not in Path(f"/proc/{pid}/status").read_text()
    except OSError:
        return False


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
@pytest.mark.parametrize("is_killed", [False, True])
def test_deno_starts_late_delays_nothing_and_ends_with_the_server(tmp_path, monkeypatch, is_killed):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    with Session(tmp_path) as session:
        editor = Editor(session, tmp_path)
        assert editor.ask("hover", workflow("- wait.ti§mer: { seconds: 60 }"))
        assert children(session.process) == []
        assert editor.offers(in_function("input.§"))
        (deno,) = children(session.process)
        os.kill(deno, signal.SIGSTOP)
        place = {"textDocument": {"uri": editor.uri}, "position": {"line": 9, "character": 12}}
        session.send({"id": "stuck", "method": "textDocument/hover", "params": place})
        assert session.ask("hover", editor.uri, (4, 6))
        os.kill(deno, signal.SIGCONT)
        assert session.next(lambda message: message.get("id") == "stuck")["result"]
        if not is_killed:
            leave(session)
            assert list(tmp_path.glob("tangle-types-*")) == []
    for _ in range(20 * PATIENCE):
        time.sleep(0.05 * is_running(deno))
    assert not is_running(deno)


def test_without_deno_the_server_says_so_once(tmp_path, monkeypatch):
    (tmp_path / "deno.py").write_text("raise ImportError")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    with Session(tmp_path) as session:
        editor = Editor(session, tmp_path)
        for _ in range(4):
            assert editor.offers(in_function("input.§")) == {}
        assert "needs Deno" in session.shown()
        assert not [each for each in session.unread if each.get("method") == "window/showMessage"]
