"""The guards, tried against files and loopback servers that these tests make."""
# ruff: noqa: E501

import json
import os
import shutil
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from subprocess import PIPE

import pytest

from running import output, script
from support import NOW, workflow
from tangle_lang import api
from tangle_lang.runtime.actions import scripts
from tangle_lang.runtime.sandbox import deno
from tangle_lang.runtime.sandbox import process as sandbox
from tangle_lang.runtime.sandbox.jobs import Job, ScriptEnding
from tangle_lang.scripts.analysis import analyze_script

SECRET = "for your eyes only"


@contextmanager
def listening(redirect=None):
    paths = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            paths.append(self.path)
            self.send_response(302 if self.path == "/away" else 200)
            self.send_header("Location", f"http://{redirect}/")
            self.end_headers()

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"127.0.0.1:{server.server_port}", paths
        server.shutdown()


def idle_processes():
    return [process for _, process in sandbox._idle]


def attempts(*expressions, hosts=()):
    """What each expression gives in a script, or "refused"."""
    works = ",".join(f"async () => {each}" for each in expressions)
    source = f"""
        import fs from "node:fs";
        import {{ createRequire }} from "node:module";
        export default () => Promise.all([{works}].map((work) => work().catch(() => "refused")));
        """
    # Each `fetch` is let out, so that only the sandbox's own permissions stand in its way.
    ending = sandbox.execute(Job(source, 30_000, hosts, 0, {"now": 0}), lambda *_: None)
    assert ending.error is None
    return ending.output


@pytest.fixture(autouse=True)
def new_process():
    """Some tests change how a process starts."""
    sandbox.close_idle_processes()


@pytest.fixture
def outside(tmp_path):
    path = tmp_path / "outside.json"
    path.write_text(json.dumps(SECRET))
    return path


def test_no_file_outside_the_box(outside):
    name = json.dumps(str(outside))
    refused = attempts(
        f'fs.readFileSync({name}, "utf8")',
        f'fs.writeFileSync({name}, "")',
        f'(fs.symlinkSync({name}, "link"), fs.readFileSync("link", "utf8"))',
        f'(fs.linkSync({name}, "hard"), fs.readFileSync("hard", "utf8"))',
        f'import({name}, {{ with: {{ type: "json" }} }})',
        f"createRequire(import.meta.url)({name})",
        f'(await fetch("{outside.as_uri()}")).text()',
        'fs.readdirSync("..")',
        'fs.writeFileSync(new URL("../state.mjs", import.meta.url), "")',
        'fs.writeFileSync(new URL(import.meta.url), "")',
        'fs.readdirSync("../box-1")',
        f'eval("Deno").readTextFileSync({name})',
    )
    assert (set(refused), json.loads(outside.read_text())) == ({"refused"}, SECRET)


def test_a_static_import_does_not_leave_the_box(outside):
    run = script(f'import it from "{outside}" with {{ type: "json" }}; export default () => it')
    assert "Requires read access" in output(run)["error"]


def test_the_box_is_writable():
    inside = '(await import("os")).tmpdir() + "/b"'
    assert attempts(
        '(fs.writeFileSync("a", "1"), fs.readFileSync("a", "utf8"))',
        f'(fs.writeFileSync({inside}, "2"), fs.readFileSync("b", "utf8"))',
    ) == ["1", "2"]


def test_no_environment_and_no_subprocess(monkeypatch):
    monkeypatch.setenv("MY_TOKEN", SECRET)
    python = json.dumps(sys.executable)
    assert attempts(
        "Object.keys(process.env)",
        'eval("Deno").hostname()',
        f'new (eval("Deno").Command)({python}, {{ args: ["-V"] }}).output()',
        f'(await import("child_process")).execFileSync({python}, ["-V"])',
    ) == [["TANGLE_SANDBOX_API_URL", "TANGLE_SANDBOX_API_KEY", "HOME", "TMPDIR"], *["refused"] * 3]


def test_no_network_and_no_fetched_imports(monkeypatch):
    with listening() as (host, paths):
        for registry in ("NPM_CONFIG_REGISTRY", "JSR_URL"):
            monkeypatch.setitem(deno._ENVIRONMENT, registry, f"http://{host}/")
        assert attempts(f'(await fetch("http://{host}/")).status') == ["refused"]
        get = f'http.get("http://{host}/", done).on("error", fail)'
        refused = attempts(
            f'import("http").then((http) => new Promise((done, fail) => {get}))',
            f'eval("Deno").connect({{ hostname: "127.0.0.1", port: {host.split(":")[1]} }})',
            f'import("http://{host}/a.js")',
            'import("npm:left-pad")',
            'import("jsr:@std/path")',
        )
    assert (set(refused), paths) == ({"refused"}, [])


def test_egress_opens_only_the_given_hosts():
    with listening() as (closed, unseen), listening(redirect=closed) as (opened, seen):
        results = attempts(
            f'(await fetch("http://{opened}/")).status',
            f'(await fetch("http://{closed}/")).status',
            f'eval("Deno").connect({{ hostname: "127.0.0.1", port: {closed.split(":")[1]} }})',
            f'fetch("http://{opened}/away")',
            f'import("http://{opened}/a.js")',
            hosts=[opened],
        )
    assert (results, sorted(seen), unseen) == ([200, *["refused"] * 4], ["/", "/away"], [])


@pytest.mark.parametrize(("allowed", "hosts"), [(False, []), (True, ["api.example.com"])])
def test_declared_hosts_open_only_when_allowed(monkeypatch, allowed, hosts):
    jobs = []
    monkeypatch.setattr(
        scripts,
        "converse",
        lambda job: jobs.append(job) or sandbox.converse(job._replace(hosts=())),
    )
    steps = """
        - script.run:
            source: export default () => 1
            egress: { allowDomains: [api.example.com] }
        """
    api.run(workflow(steps), now=NOW, allow_egress=allowed)
    assert [job.hosts for job in jobs] == [hosts]


def test_no_configuration_is_picked_up(tmp_path, monkeypatch):
    (tmp_path / "deno.json").write_text("not JSON")
    (tmp_path / "package.json").write_text("not JSON")
    monkeypatch.setattr(deno.tempfile, "tempdir", str(tmp_path))
    assert attempts("1") == [1]
    sandbox.close_idle_processes()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["deno.json", "package.json"]


def test_a_runtime_that_cannot_start_is_not_the_scripts_failure(monkeypatch):
    monkeypatch.setattr(deno, "find_deno", lambda: shutil.which("false"))
    with pytest.raises(api.ScriptsUnavailableError, match="could not start"):
        script("export default () => 1")


def test_calls_share_a_process_and_nothing_else():
    leave = """(globalThis.left = Array.prototype.left = fs.left = process.env.left = "1",
        fs.writeFileSync("left", ""), fs.mkdirSync("in"), process.chdir("in"), process.cwd())"""
    (folder,), (first,) = attempts(leave), idle_processes()
    assert attempts(
        "[globalThis.left, [].left, fs.left, process.env.left]",
        'fs.readdirSync(".")',
        f"fs.statSync({json.dumps(folder)})",
    ) == [[None] * 4, [], "refused"]
    assert idle_processes() == [first]


def test_plain_scripts_share_nothing():
    places = "[Object.prototype, Math, Date.now, console.log, state.get, input, Object.getPrototypeOf(console.log)]"
    source = f"""import * as state from "../state.mjs"; let calls = 0;
        export default (input) => [calls++, ...{places}.map((it) => Object.hasOwn(it, "left") || !(it.left = 1))]"""
    assert analyze_script(source).is_plain
    job = Job(source, 30_000, settings={"now": 0, "input": {}})
    assert [sandbox.execute(job, None).output for _ in range(2)] == [[0, *[False] * 7]] * 2


def test_an_object_url_does_not_outlast_its_call():
    (url,) = attempts('URL.createObjectURL(new Blob(["a"]))')
    assert attempts(f'(await fetch("{url}")).text()') == ["refused"]


@pytest.mark.parametrize("wait", ["for (;;);", "await new Promise(() => setInterval(Date, 9))"])
def test_a_running_script_ends_when_the_interpreter_is_killed(wait, tmp_path):
    source = f'import {{ get }} from "../state.mjs"; export default async () => {{ await get("a"); {wait} }}'
    program = f"""if True:
        from tangle_lang.runtime.sandbox import jobs, process
        process.execute(jobs.Job({source!r}, 60_000, settings={{"now": 0}}), lambda *_: print(flush=True))
        """
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    with subprocess.Popen([sys.executable, "-c", program], stdout=PIPE, env=environment) as parent:
        parent.stdout.readline()
        assert list(tmp_path.iterdir())
        time.sleep(0.1)  # The script gets its reply.
        parent.kill()
    deadline = time.monotonic() + 30
    while list(tmp_path.iterdir()) and time.monotonic() < deadline:
        time.sleep(0.02)
    assert list(tmp_path.iterdir()) == []  # Deno removes its folder as it leaves.


def test_a_failed_call_does_not_mark_the_next():
    for source in (
        'export default () => { console.log("a"); console.error("b"); process.exitCode = 1 }',
        'export default () => { setInterval(() => console.log("late"), 1); throw 1 }',
        "export default () => process.exit(3)",
        'export default () => { console.log("a"); console.error("b"); Promise.reject(1); throw 2 }',
    ):
        assert sandbox.execute(Job(source, 30_000, settings={"now": 0}), None).error
        for clean in ("export default () => process.exitCode", "export default () => {}"):
            assert sandbox.execute(Job(clean, 30_000, settings={"now": 0}), None) == ScriptEnding()


def test_hosts_that_one_call_may_reach_are_closed_to_the_next():
    with listening() as (host, paths):
        connect = f'eval("Deno").connect({{ hostname: "127.0.0.1", port: {host.split(":")[1]} }})'
        assert attempts(f'(await fetch("http://{host}/")).status', hosts=[host]) == [200]
        assert attempts(connect) == ["refused"]
    assert paths == ["/"]


@pytest.mark.parametrize("has_said_ready", [False, True])
def test_an_idle_process_that_died_is_replaced(has_said_ready):
    attempts("1")
    (idle,) = idle_processes()
    if has_said_ready:
        idle.stderr.peek(1)
    idle.kill()
    idle.wait()
    assert (attempts("2"), idle.home.exists()) == ([2], False)


def test_a_process_cleans_up_when_the_interpreter_is_gone():
    attempts("1")
    (idle,) = idle_processes()
    idle.stdin.close()
    assert (idle.wait(), idle.home.exists()) == (0, False)


def test_an_interrupt_ends_the_process():
    def interrupt(*_):
        raise KeyboardInterrupt

    attempts("1")
    (process,) = idle_processes()
    source = 'import { get } from "../state.mjs"; export default () => get("a")'
    with pytest.raises(KeyboardInterrupt):
        sandbox.execute(Job(source, 30_000, settings={"now": 0}), interrupt)
    assert (sandbox._idle, process.home.exists()) == ([], False)


@pytest.mark.parametrize("piece", ["Buffer.alloc(1e8, 1)", "new Array(1e7).fill(0.5)"])
def test_memory_is_limited(piece):
    source = f"export default () => Array.from({{ length: 10 }}, () => {piece}).length"
    assert "out of memory" in output(script(source))["error"]
