"""One `deno lsp` process, in a temporary folder of its own and without a network."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path
from queue import Empty, SimpleQueue
from threading import Thread
from typing import IO

from tangle_lang.base.values import Json
from tangle_lang.runtime.results import ScriptsUnavailableError

_ANSWER_SECONDS = 60
_DECLARATIONS = ("platform.d.ts", "arrived.d.ts")
_CONFIGURATION = {
    "compilerOptions": {
        "strict": False,  # Untyped code is welcome.
        "useUnknownInCatchVariables": False,
        "noImplicitOverride": False,
        "lib": ["esnext", "deno.window", "node"],
        "types": [f"./{name}" for name in _DECLARATIONS],
    },
    "nodeModulesDir": "manual",  # Otherwise Deno downloads Node's types, which it already holds.
    "lock": False,
}
_SETTINGS = {
    "enable": True,
    "lint": False,
    "suggest": {"imports": {"autoDiscover": False, "hosts": {}}},
    "typescript": {"suggest": {"autoImports": False}},
}
_CAPABILITIES: Json = {"textDocument": {"diagnostic": {}}}


class RefusalError(ScriptsUnavailableError):
    """Deno has answered one request with an error, and still runs."""


class Deno:
    """A client of `deno lsp`.

    Raises `ScriptsUnavailableError` if Deno is missing, stops or does not answer.
    """

    def __init__(self) -> None:
        program = _find_deno()
        self.home = Path(tempfile.mkdtemp(prefix="tangle-types-")).resolve()
        self.root = self.home / "box"
        try:
            _stage(self.root)
            self._process = _launch(program, self.home, self.root)
        except OSError as error:
            shutil.rmtree(self.home, ignore_errors=True)
            raise ScriptsUnavailableError(f"Deno could not start: {error}") from None
        self._ids = count(1)
        self._replies: SimpleQueue[Json] = SimpleQueue()
        self._open: dict[str, str] = {}
        self._is_initialized = False
        Thread(target=self._read, args=(self._process.stdout,), daemon=True).start()

    def show(self, texts: Iterable[str]) -> list[str]:
        """Make these the only open modules, and return their URIs."""
        self._initialize()
        wanted = {(self.root / f"src/{n}.mts").as_uri(): text for n, text in enumerate(texts)}
        for uri in self._open.keys() - wanted.keys():
            self._notify("textDocument/didClose", {"textDocument": {"uri": uri}})
        for uri, text in wanted.items():
            item = {"uri": uri, "version": next(self._ids)}
            if uri not in self._open:
                item |= {"languageId": "typescript", "text": text}
                self._notify("textDocument/didOpen", {"textDocument": item})
            elif self._open[uri] != text:
                change = {"textDocument": item, "contentChanges": [{"text": text}]}
                self._notify("textDocument/didChange", change)
        self._open = wanted
        return list(wanted)

    def errors(self, texts: Iterable[str]) -> Iterator[list[Json]]:
        """Yield TypeScript's errors in each module, as the protocol's diagnostics."""
        for uri in self.show(texts):
            report = self.request("textDocument/diagnostic", {"textDocument": {"uri": uri}})
            yield list(filter(_is_type_error, report["items"]))

    def request(self, method: str, params: Json) -> Json:
        """Send a request to the language server, and wait for its result."""
        self._send({"id": next(self._ids), "method": method, "params": params})
        try:
            reply = self._replies.get(timeout=_ANSWER_SECONDS)
        except Empty:
            self._process.kill()
            message = f"TypeScript gave no answer in {_ANSWER_SECONDS} seconds"
            raise ScriptsUnavailableError(message) from None
        if reply is None:
            self._replies.put(None)
            raise ScriptsUnavailableError("Deno stopped before TypeScript had answered")
        if "error" in reply:
            raise RefusalError(f"TypeScript failed: {reply['error'].get('message')}")
        return reply.get("result")

    def close(self) -> None:
        """Kill Deno's language server, and delete its temporary folder."""
        self._process.kill()
        self._process.wait()
        assert self._process.stdin
        with suppress(OSError):
            self._process.stdin.close()
        shutil.rmtree(self.home, ignore_errors=True)

    def _initialize(self) -> None:
        """Perform the LSP initialisation handshake, unless it is already done."""
        if not self._is_initialized:
            self._is_initialized = True
            folder = {"uri": self.root.as_uri() + "/", "name": "box"}
            params = {"processId": os.getpid(), "workspaceFolders": [folder]}
            settings = _SETTINGS | {"config": str(self.root / "deno.json")}
            options = {"capabilities": _CAPABILITIES, "initializationOptions": settings}
            self.request("initialize", params | options)
            self._notify("initialized", {})

    def _notify(self, method: str, params: Json) -> None:
        """Send a JSON-RPC notification to Deno."""
        self._send({"method": method, "params": params})

    def _send(self, message: Json) -> None:
        """Write a JSON-RPC message to Deno, ignoring a closed pipe."""
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        assert self._process.stdin
        with suppress(OSError, ValueError):  # The process has ended, which the next reply shows.
            self._process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
            self._process.stdin.flush()

    def _read(self, stream: IO[bytes]) -> None:
        """Pass on each reply, and then None."""
        with stream, suppress(OSError, ValueError):
            while header := stream.readline():
                stream.readline()
                message = json.loads(stream.read(int(header.partition(b":")[2])))
                if "method" not in message:
                    self._replies.put(message)
        self._replies.put(None)


def _is_type_error(diagnostic: Json) -> bool:
    """Tell whether a Deno diagnostic is an error from the TypeScript compiler."""
    return bool(diagnostic.get("source") == "deno-ts" and diagnostic.get("severity") == 1)


def _find_deno() -> str:
    """Return the Deno executable, or raise an error that says how to install it."""
    from tangle_lang.runtime.sandbox.deno import find_deno

    if program := find_deno():
        return program
    raise ScriptsUnavailableError(
        "TypeScript needs Deno, from the `scripts` extra: run "
        "`pip install '.[scripts]'` in a checkout, or `pip install deno`"
    )


def _stage(root: Path) -> None:
    """Write the configuration and the platform's declarations into the server's folder."""
    (root / "src").mkdir(parents=True)
    (root / "deno.json").write_text(json.dumps(_CONFIGURATION))
    for name in _DECLARATIONS:
        shutil.copyfile(Path(__file__).with_name(name), root / name)


def _launch(program: str, home: Path, root: Path) -> "subprocess.Popen[bytes]":
    """Start `deno lsp`, with its own home folder and no registry."""
    no_registry = (home / "no-registry").as_uri()  # `deno lsp` has no option to stay offline.
    environment = {
        "HOME": str(home),
        "DENO_DIR": str(home / "cache"),
        "DENO_NO_UPDATE_CHECK": "1",
        "DENO_NO_PACKAGE_JSON": "1",
        "NPM_CONFIG_REGISTRY": no_registry,
        "JSR_URL": no_registry,
        "NO_COLOR": "1",
    }
    if sys.platform == "win32":  # Nothing starts without it.
        environment["SYSTEMROOT"] = os.environ["SYSTEMROOT"]
    pipe = subprocess.PIPE
    return subprocess.Popen(
        [program, "lsp"],
        cwd=root,
        env=environment,
        stdin=pipe,
        stdout=pipe,
        stderr=subprocess.DEVNULL,
    )
