"""How the server treats clients, and what it assumes of the inside of pygls."""

import subprocess
import sys

import pytest

from lsp.session import PATIENCE, Session
from support import COMMAND, ROOT

TEXT = "name: a\non: { webhook: {} }\ndo:\n  - wait.timer: { secnds: 5 }\n"
URI = "untitled:a"
LINE = {"start": {"line": 3, "character": 0}, "end": {"line": 4, "character": 0}}


def test_unknown_values_of_enumerations_are_tolerated(tmp_path):
    capabilities = {
        "general": {"positionEncodings": ["utf-7", "utf-8"]},
        "workspace": {"workspaceEdit": {"resourceOperations": ["copy"], "failureHandling": "a"}},
        "textDocument": {
            "hover": {"contentFormat": ["asciidoc", "markdown"]},
            "completion": {"completionItemKind": {"valueSet": [1, 99]}},
            "documentSymbol": {"symbolKind": {"valueSet": [0, 255]}},
            "publishDiagnostics": {"tagSupport": {"valueSet": [7]}},
        },
    }
    with Session(tmp_path, capabilities, trace="compact") as server:
        assert server.capabilities["positionEncoding"] == "utf-8"
        server.open(URI, TEXT)
        assert server.ask("hover", URI, (0, 1))["contents"]["kind"] == "markdown"
        assert server.ask("completion", URI, (3, 20), context={"triggerKind": 9})["items"]


def test_malformed_messages_are_answered_and_the_server_lives_on(tmp_path):
    bodies = {
        b'{"jsonrpc": ': -32700,
        b"\xff": -32700,
        b"": -32700,
        b"[" * 100_000: -32700,
        b"[]": -32600,
        b'{"jsonrpc": "2.0", "method": 1}': -32600,
        b'{"jsonrpc": "2.0", "id": {}, "method": "shutdown"}': -32600,
    }
    with Session(tmp_path) as server:
        for body, code in bodies.items():
            server.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
            server.process.stdin.flush()
            reply = server.next(lambda message: "error" in message)
            assert (reply["id"], reply["error"]["code"]) == (None, code)
        server.open(URI, TEXT)
        assert server.codes(URI) == ["unknown_key"]


def test_a_client_without_literals_gets_commands(tmp_path):
    with Session(tmp_path, {"workspace": {"applyEdit": True}}) as server:
        server.open(URI, TEXT)
        fix, *_ = server.ask("codeAction", URI, range=LINE, context={"diagnostics": []})
        assert fix["command"] in server.capabilities["executeCommandProvider"]["commands"]
        server.request("workspace/executeCommand", {k: fix[k] for k in ("command", "arguments")})
        asked = server.next(lambda message: message.get("method") == "workspace/applyEdit")
        assert [each["newText"] for each in asked["params"]["edit"]["changes"][URI]] == ["seconds"]


@pytest.mark.parametrize("how", ["option", "initialize"])
def test_the_server_ends_with_its_client(tmp_path, how):
    client = subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE)
    command = [COMMAND, "lsp", *([f"--clientProcessId={client.pid}"] if how == "option" else [])]
    named = client.pid if how == "initialize" else None
    with Session(tmp_path, command=command, processId=named) as server:
        client.communicate(b"\n")
        assert server.process.wait(PATIENCE) == 1


def test_exit_without_shutdown_is_a_failure(tmp_path):
    with Session(tmp_path) as server:
        server.notify("exit", None)
        assert server.process.wait(PATIENCE) == 1


def test_only_one_module_leans_on_the_inside_of_pygls():
    inside = ("pygls.io_", "pygls.protocol", "pygls.capabilities", "server.protocol", ".fm.")
    modules = (ROOT / "lsp/tangle_lsp").glob("*.py")
    assert [each.name for each in modules if any(n in each.read_text() for n in inside)] == [
        "protocol.py"
    ]


def test_a_workflow_is_served_without_pydantic(tmp_path):
    program = (
        "import sys; sys.modules['pydantic'] = None\nfrom tangle_lsp.main import serve\nserve()"
    )
    with Session(tmp_path, command=[sys.executable, "-c", program]) as server:
        server.open(URI, TEXT)
        assert server.codes(URI) == ["unknown_key"]
        assert server.ask("completion", URI, (3, 20))["items"]
        assert server.ask("hover", URI, (3, 6))
