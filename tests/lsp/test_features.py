import pytest

from lsp.session import RefusedError, Session, corners

TEXT = """\
name: a
on: { webhook: {} }
do:
  - id: nap
    wait.timer: { seconds: 5 }
  - decision:
      title: "é😀 ${steps.nap.seconds} ${truncate(steps[0].error, 9)}"
      options: [a, b]
      prompt: ${{ trigger.text }}
    \n"""
URI = "untitled:features"
WHOLE = {"start": {"line": 0, "character": 0}, "end": {"line": 99, "character": 0}}
RICH = {
    "textDocument": {
        "hover": {"contentFormat": ["markdown", "plaintext"]},
        "completion": {
            "completionItem": {"snippetSupport": True, "documentationFormat": ["markdown"]}
        },
        "documentSymbol": {"hierarchicalDocumentSymbolSupport": True},
    }
}


def session(folder, capabilities):
    with Session(folder, capabilities) as server:
        server.open(URI, TEXT)
        yield server


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plain")
    (folder / "b.tangle.yml").write_text("name: b\ndo:\n  - id: long-nap\n")
    (folder / "other.yml").write_text("steps:\n  - id: nap\n")
    yield from session(folder, None)


@pytest.fixture(scope="module")
def rich(tmp_path_factory):
    yield from session(tmp_path_factory.mktemp("rich"), RICH)


@pytest.mark.parametrize(("encoding", "column"), [("utf-8", 29), ("utf-16", 26), ("utf-32", 25)])
def test_positions_are_in_the_negotiated_units(tmp_path, encoding, column):
    with Session(tmp_path, {"general": {"positionEncodings": [encoding]}}) as server:
        assert server.capabilities["positionEncoding"] == encoding
        server.open(URI, TEXT.replace("\n", "\r\n"))
        assert corners(server.ask("hover", URI, (6, column))["range"]) == (6, column, 6, column + 3)
        assert corners(server.ask("hover", URI, (6, column - 2))["range"])[1] == column - 6
        data = server.ask("semanticTokens/full", URI)["data"]
        kinds = server.capabilities["semanticTokensProvider"]["legend"]["tokenTypes"]
        assert [(*data[at : at + 3], kinds[data[at + 3]]) for at in (0, 5, 10)] == [
            (6, column - 8, 2, "operator"),
            (0, 2, 5, "variable"),
            (0, 6, 3, "class"),
        ]


def test_a_bom_that_the_client_sends_is_a_character_of_its_line(plain):
    plain.open("untitled:bom", "\ufeff" + TEXT)
    assert corners(plain.ask("hover", "untitled:bom", (0, 1))["range"]) == (0, 1, 0, 5)
    plain.close("untitled:bom")


def test_snippets_and_markdown_only_for_clients_that_take_them(plain, rich):
    for server in (plain, rich):
        server.open("untitled:new", "name: a\ndo:\n  - ")
    bare, full = (
        {item["label"]: item for item in server.ask("completion", "untitled:new", (2, 4))["items"]}
        for server in (plain, rich)
    )
    assert bare["notify"]["textEdit"]["newText"] == "notify:"
    assert not any("insertTextFormat" in item for item in bare.values())
    assert full["notify step"]["textEdit"]["newText"] == "id: ${1:name}\n  notify:\n    url: $0"
    assert full["notify step"]["insertTextMode"] == 2  # its indentation is relative
    assert full["notify"]["documentation"]["kind"] == "markdown"
    bare, full = (server.ask("hover", URI, (0, 1))["contents"] for server in (plain, rich))
    assert (bare["kind"], full["kind"]) == ("plaintext", "markdown")
    assert "**required**" in full["value"]
    assert bare["value"] == full["value"].replace("**", "").replace("`", "")


def test_signature_help(plain):
    found = plain.ask("signatureHelp", URI, (6, 66))
    assert (found["signatures"][0]["label"], found["activeParameter"]) == (
        "truncate(path, length)",
        1,
    )


def test_navigation(plain):
    assert corners(plain.ask("definition", URI, (6, 27))["range"]) == (3, 8, 3, 11)
    found = plain.ask("references", URI, (3, 9), context={"includeDeclaration": False})
    assert [corners(each["range"]) for each in found] == [(6, 26, 6, 29), (6, 56, 6, 57)]
    assert [each["kind"] for each in plain.ask("documentHighlight", URI, (3, 9))] == [3, 2, 2]


def test_rename(plain):
    assert plain.ask("prepareRename", URI, (6, 56))["placeholder"] == "nap"
    assert plain.ask("prepareRename", URI, (0, 1)) is None
    edits = plain.ask("rename", URI, (6, 27), newName="a-b")["changes"][URI]
    assert [(corners(each["range"]), each["newText"]) for each in edits] == [
        ((3, 8, 3, 11), "a-b"),
        ((6, 25, 6, 29), '[\\"a-b\\"]'),
    ]
    with pytest.raises(RefusedError, match="already called"):
        plain.ask("rename", URI, (3, 9), newName="step-2")


def test_symbols(plain, rich):
    flat, tree = (server.ask("documentSymbol", URI) for server in (plain, rich))
    assert [each["name"] for each in flat] == ["a", "webhook", "nap", "step-2"]
    assert corners(flat[2]["location"]["range"]) == corners(tree[2]["range"]) == (3, 4, 4, 30)
    found = plain.request("workspace/symbol", {"query": "NP"})
    assert [(each["name"], each["containerName"]) for each in found] == [
        ("nap", "features"),
        ("long-nap", "b.tangle.yml"),
    ]


def test_hints_and_folds(plain):
    labels = [each["label"] for each in plain.ask("inlayHint", URI, range=WHOLE)]
    assert labels == ["id: step-2", "needs: [nap]", "nap"]
    assert {"startLine": 3, "endLine": 4} in plain.ask("foldingRange", URI)


def test_code_actions_of_the_kinds_that_are_asked_for(plain):
    def kinds(**context):
        found = plain.ask("codeAction", URI, range=WHOLE, context={"diagnostics": [], **context})
        assert all(action["edit"]["changes"][URI] for action in found)
        return {action["kind"] for action in found}

    assert kinds() == {"quickfix", "source.fixAll", "refactor.rewrite"}
    assert kinds(only=["source"]) == {"source.fixAll"}
    assert kinds(only=["refactor.extract"]) == set()
