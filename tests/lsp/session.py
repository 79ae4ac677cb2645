"""A real server on stdio, and the least client that can talk to it."""

import json
import queue
import subprocess
import threading

from support import COMMAND

PUBLISH = "textDocument/publishDiagnostics"
PATIENCE = 180
"""Seconds. Only a failing test waits this long."""
LITERALS = {
    "textDocument": {
        "codeAction": {"codeActionLiteralSupport": {"codeActionKind": {"valueSet": []}}}
    }
}


class RefusedError(Exception):
    pass


class Session:
    def __init__(self, root, capabilities=None, command=(COMMAND, "lsp", "--stdio"), **more):
        self.log = root / "server.log"
        with self.log.open("wb") as log:
            pipe = subprocess.PIPE
            self.process = subprocess.Popen(command, cwd=root, stdin=pipe, stdout=pipe, stderr=log)
        self.unread = []
        """Messages from the server that no test has asked for yet."""
        self._arrivals = queue.Queue()
        self._count = 0
        threading.Thread(target=self._receive, daemon=True).start()
        params = {"processId": None, "rootUri": root.as_uri(), **more}
        params["capabilities"] = LITERALS if capabilities is None else capabilities
        self.capabilities = self.request("initialize", params)["capabilities"]
        self.notify("initialized", {})

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    def _receive(self):
        while header := self.process.stdout.readline():
            length = int(header.removeprefix(b"Content-Length:"))  # anything else is a stray print
            while self.process.stdout.readline().strip():
                pass
            self._arrivals.put(json.loads(self.process.stdout.read(length)))

    def send(self, *messages):
        bodies = [json.dumps({"jsonrpc": "2.0", **message}).encode() for message in messages]
        framed = (b"Content-Length: %d\r\n\r\n%s" % (len(body), body) for body in bodies)
        self.process.stdin.write(b"".join(framed))
        self.process.stdin.flush()

    def next(self, is_wanted):
        while not (found := next(filter(is_wanted, self.unread), None)):
            self.unread.append(self._arrivals.get(timeout=PATIENCE))
        self.unread.remove(found)
        return found

    def notify(self, method, params):
        self.send({"method": method, "params": params})

    def request(self, method, params):
        self._count += 1
        self.send({"id": self._count, "method": method, "params": params})
        reply = self.next(lambda message: message.get("id") == self._count)
        if "error" in reply:
            raise RefusedError(reply["error"])
        return reply["result"]

    def ask(self, feature, uri, position=None, **params):
        if position:
            params["position"] = {"line": position[0], "character": position[1]}
        return self.request(f"textDocument/{feature}", {"textDocument": {"uri": uri}, **params})

    def open(self, uri, text):
        item = {"uri": uri, "languageId": "yaml", "version": 0, "text": text}
        self.notify("textDocument/didOpen", {"textDocument": item})

    def change(self, uri, text, version=1):
        self.send(change(uri, text, version))

    def close(self, uri):
        self.notify("textDocument/didClose", {"textDocument": {"uri": uri}})

    def published(self, uri):
        found = self.next(lambda m: m.get("method") == PUBLISH and m["params"]["uri"] == uri)
        return found["params"]

    def codes(self, uri):
        return [each["code"] for each in self.published(uri)["diagnostics"]]

    def shown(self):
        found = self.next(lambda message: message.get("method") == "window/showMessage")
        return found["params"]["message"]


def change(uri, text, version):
    params = {"textDocument": {"uri": uri, "version": version}, "contentChanges": [{"text": text}]}
    return {"method": "textDocument/didChange", "params": params}


def corners(found):
    """A range as four numbers."""
    return tuple(found[end][part] for end in ("start", "end") for part in ("line", "character"))
