"""Stand-ins for all that a live run reaches. No test can fall back on the real CLI or router."""

import json
import os
import pty
import signal
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from support import COMMAND, workflow

KEY = "made-up-key-for-tests"


def result(value):
    return {"json": {"result": value}}


def refusal(code, status=1, **more):
    return {"json": {"error": {"code": code, "message": "It went wrong", **more}}, "status": status}


class Server(ThreadingHTTPServer):
    """A loopback server. Each of `replies` is a status, headers and a body, or None to hang."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.replies, self.requests = [(500, {}, "no reply was set")], []
        self.closing = threading.Event()
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server, body = self.server, self.rfile.read(int(self.headers["Content-Length"]))
        server.requests.append((self.path, self.headers, body))
        reply = server.replies[min(len(server.requests), len(server.replies)) - 1]
        if reply is None:
            server.closing.wait()
            return
        status, headers, content = reply
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write((content if isinstance(content, str) else json.dumps(content)).encode())

    def log_message(self, *_):
        pass


class Platform:
    """A project's folder, a PATH that holds only the stand-in `tangle`, and a loopback server."""

    def __init__(self, folder, server):
        self.folder, self.server, self.bin = folder, server, folder / "bin"
        self.bin.mkdir()
        (folder / "tangle-lang.toml").write_text("")
        program = Path(__file__).with_name("stand_in_cli.py").read_text()
        (self.bin / "tangle").write_text(f"#!{sys.executable} -S\n{program}")
        (self.bin / "tangle").chmod(0o755)
        self.env = {"PATH": str(self.bin), "HOME": str(folder), "TANGLE_API_KEY": KEY}
        self.env["NO_COLOR"] = "1"
        self.answer({})

    def answer(self, replies):
        listed = {key: each if isinstance(each, list) else [each] for key, each in replies.items()}
        (self.bin / "replies.json").write_text(json.dumps({"": [{"status": 99}], **listed}))

    @property
    def log(self):
        file = self.bin / "log.jsonl"
        return [json.loads(line) for line in file.read_text().splitlines()] if file.exists() else []

    @property
    def commands(self):
        return [each["arguments"] for each in self.log]

    def run(self, steps, *options, typed=None, **scenario):
        """Runs a workflow live. With `typed`, it is at a terminal where that has been typed."""
        (self.folder / "w.yml").write_text(workflow(steps))
        (self.folder / "s.yml").write_text(json.dumps({"trigger": {"webhook": {}}, **scenario}))
        live = ["--live", "--router-url", f"{self.server.url}/v1", "--scenario", "s.yml"]
        return self.command("run", "w.yml", "--format", "json", *live, *options, typed=typed)

    def command(self, *arguments, typed=None):
        ours, theirs = pty.openpty()
        os.write(ours, (typed or "").encode())
        done = subprocess.run(
            [COMMAND, *arguments],
            cwd=self.folder,
            env=self.env,
            stdin=subprocess.DEVNULL if typed is None else theirs,
            stderr=subprocess.PIPE if typed is None else theirs,
            stdout=subprocess.PIPE,
            text=True,
            timeout=120,
            check=False,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        if typed is not None:
            os.write(theirs, b"\0")
            done.stderr = ""
            while "\0" not in done.stderr:
                done.stderr += os.read(ours, 65536).decode()
        os.close(ours), os.close(theirs)
        done.json = json.loads(done.stdout) if done.stdout.startswith("{") else None
        return done


def call_of(done, step="s"):
    assert done.json, done.stderr
    return done.json["steps"][step]["calls"][-1]
