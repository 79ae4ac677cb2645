"""Scripts give here what they give on Node 22. With `NODE_PROGRAM` set, Node confirms each case."""
# ruff: noqa: E501

import json
import os
import subprocess

import pytest

from tangle_lang.runtime.sandbox.jobs import Job
from tangle_lang.runtime.sandbox.process import execute
from tangle_lang.scripts import node22
from tangle_lang.scripts.analysis import analyze_script

FAILS = "the step fails"
RUN = "export default async () => "
IN_A_WORKER = "; globalThis"
FS = 'import fs from "node:fs"; import fsp from "node:fs/promises"; '

CASES = [
    # Syntax
    ("enum A { B } " + RUN + "A.B", FAILS),
    ("class A { constructor(public a: number) {} } " + RUN + "new A(1)", FAILS),
    ("namespace A { export const b = 1 } " + RUN + "A.b", FAILS),
    (RUN + "<number>1", FAILS),
    ("const d = (c: unknown) => c; @d class A {} " + RUN + "1", FAILS),
    ('import { StatOptions } from "node:fs"; ' + RUN + "1 as StatOptions", FAILS),
    ('import { type StatOptions } from "node:fs"; ' + RUN + "1 as StatOptions", 1),
    ("namespace A { export type B = 1 } declare enum C {} " + RUN + "1 satisfies A.B", 1),
    ('import "left-pad"; ' + RUN + "1", FAILS),
    # Globals
    (RUN + 'Deno.writeTextFileSync("a", "")', FAILS),
    (RUN + "self.crypto", FAILS),
    (RUN + 'require("fs")', FAILS),
    (RUN + '[typeof Deno, "Deno" in globalThis, typeof window]', ["undefined", False, "undefined"]),
    ("const Deno = 1; " + RUN + '({ Deno, text: "Deno" })', {"Deno": 1, "text": "Deno"}),
    (RUN + "[typeof Temporal, typeof Worker, typeof Promise.try]", ["undefined"] * 3),
    (RUN + "[Object.groupBy([1], String), new Set([1]).union(new Set()).size]", [{"1": [1]}, 1]),
    (RUN + '[global === globalThis, Buffer.from("a").toString("hex")]', [True, "61"]),
    (RUN + '[process.version.split(".")[0], "deno" in process.versions]', ["v22", False]),
    (RUN + '{ process.env.A = 1; return [process.env.A, process.env.B] }', ["1", None]),
    ('import { env } from "node:process"; ' + RUN + "env.NOT_SET ?? 1", 1),
    (RUN + "structuredClone(new Map([[1, 2]])).get(1)", 2),
    (RUN + 'await new Response(new Blob(["a"]).stream()).text()', "a"),
    (RUN + '(await crypto.subtle.digest("SHA-1", new Uint8Array())).byteLength', 20),
    (RUN + '(1234.5).toLocaleString("de-DE")', "1.234,5"),
    # Endings
    (RUN + "{ process.exitCode = 1; return 1 }", FAILS),
    (RUN + "{ process.exitCode = 1; process.exitCode = 0; return 1 }", 1),
    (RUN + "{ try { process.exit(2) } catch {} return 1 }", FAILS),
    ('import { exit } from "process"; ' + RUN + "{ exit(2); return 1 }", FAILS),
    (RUN + '{ process.on("exit", () => { process.exitCode = 1 }); return 1 }', FAILS),
    (RUN + '{ Promise.reject(new Error("a")); return 1 }', FAILS),
    (RUN + '{ setTimeout(() => Promise.reject("a"), 20); return 1 }', FAILS),
    (RUN + "{ setTimeout(() => { throw 1 }, 20); return 1 }", FAILS),
    (FS + RUN + '{ fsp.readFile("absent"); return 1 }', FAILS),
    (RUN + '{ process.on("unhandledRejection", () => {}); Promise.reject(1); return 1 }', 1),
    (RUN + "{ const late = Promise.reject(1); await null; return late.catch(() => 2) }", 2),
    (RUN + "{ setTimeout(() => { throw 1 }, 20).unref(); return 1 }", 1),
    (RUN + "new Promise(() => {})", FAILS),
    (RUN + "new Promise((done) => setTimeout(done, 250, 1))", 1),
    ("await new Promise(() => {}); " + RUN + "1", FAILS),
    ("await new Promise((done) => setTimeout(done, 600)); " + RUN + "1", 1),
    ("await null; JSON.parse(''); " + RUN + "1", FAILS),
    ("setInterval(() => {}, 9); await null; JSON.parse(''); " + RUN + "1", FAILS),
    (RUN + '{ process.on("beforeExit", () => { process.exitCode = 1 }); return 1 }', FAILS),
    (RUN + "{ for await (const piece of process.stdin) return 1 }", None),
    (RUN + "[typeof Promise.try, typeof Error.isError, new Date(0).toString().slice(16, 33)]", ["undefined", "undefined", "00:00:00 GMT+0000"]),
    (RUN + "[navigator.userAgent, typeof process.umask()]", ["Node.js/22", "number"]),
    (RUN + "1n", FAILS),
    (RUN + "({ a: undefined, b: NaN, c: new Date(0).getTime(), d() {} })", {"b": None, "c": 0}),
    (RUN + "{}", None),
    # Modules
    (FS + RUN + '{ fs.mkdirSync("a/b", { recursive: true }); fs.cpSync("a", "c", { recursive: true }); await fsp.cp("c", "d", { recursive: true }); return fs.readdirSync("d") }', ["b"]),
    (FS + RUN + 'fs.existsSync("../absent")', False),
    (FS + RUN + '{ await fsp.writeFile("a", ""); await fsp.access("a", 6); fs.accessSync("a") }', None),
    (FS + RUN + 'fsp.access("absent").catch((error) => error.code)', "ENOENT"),
    (FS + RUN + '{ fs.mkdirSync("a/b", { recursive: true }); fs.renameSync("a", "c"); return fs.readdirSync("c") }', ["b"]),
    (FS + 'import os from "os"; ' + RUN + 'fs.statSync(fs.mkdtempSync(os.tmpdir() + "/a")).isDirectory()', True),
    (FS + 'import { homedir } from "node:os"; ' + RUN + "fs.existsSync(homedir())", True),
    ('import os from "os"; ' + RUN + "[os.hostname(), os.userInfo().username, os.cpus()[0].model, os.type(), os.arch()].every((each) => each.length)", True),
    (FS + 'import { pipeline } from "stream/promises"; import { createGzip, gunzipSync } from "zlib"; ' + RUN + '{ await pipeline(["a"], createGzip(), fs.createWriteStream("z")); return gunzipSync(fs.readFileSync("z")) + "" }', "a"),
    ('import { ReadableStream } from "stream/web"; ' + RUN + "typeof ReadableStream", "function"),
    ('import { setTimeout } from "timers/promises"; ' + RUN + "setTimeout(200, 1)", 1),
    ('import { promisify } from "util"; ' + RUN + "promisify(setTimeout)(1, 2)", 2),
    ('import { promisify } from "util"; import c from "crypto"; ' + RUN + '[(await promisify(c.scrypt)("a", "b", 4)).length, (await promisify(c.randomBytes)(3)).length]', [4, 3]),
    ('import { createHmac } from "node:crypto"; ' + RUN + 'createHmac("md5", "a").digest("hex").length', 32),
    ('import assert from "assert/strict"; ' + RUN + "assert.deepEqual([1], [2])", FAILS),
    ('import { inspect } from "util"; ' + RUN + "inspect(new Uint8Array(1))", "Uint8Array(1) [ 0 ]"),
]  # fmt: skip

# The platform's own runner is not published. This one lets the process end by itself.
NODE_RUNNER = """
import { writeFileSync } from "node:fs";
const script = await import("./index.mts");
writeFileSync(new URL("output", import.meta.url), JSON.stringify(await script.default()) ?? "null");
"""
needs_node = pytest.mark.skipif(
    "NODE_PROGRAM" not in os.environ, reason="NODE_PROGRAM does not name Node 22"
)


def in_sandbox(source):
    ending = execute(Job(source, 10_000, settings={"now": 0}), None)
    assert not ending.timed_out
    return FAILS if ending.error else ending.output


def on_node(source, folder):
    (folder / "index.mts").write_text(source)
    (folder / "runner.mjs").write_text(NODE_RUNNER)
    environment = {"HOME": str(folder), "TMPDIR": str(folder), "TZ": "UTC"}
    command = [os.environ["NODE_PROGRAM"], "runner.mjs"]
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, timeout=60)
    return FAILS if done.returncode else json.loads((folder / "output").read_text())


@pytest.mark.parametrize(("source", "expected"), CASES)
def test_in_the_sandbox(source, expected):
    assert in_sandbox(source) == expected
    if analyze_script(source).is_plain:  # It ran in a context, and a worker must agree.
        assert in_sandbox(source + IN_A_WORKER) == expected


@pytest.mark.parametrize("place", ["", IN_A_WORKER])
def test_logs_look_like_those_of_node(place):
    source = RUN + '{ console.log("%d%%", 5, { a: ["b"] }, new Map([[1, {}]])); console.info() }'
    logs = execute(Job(source + place, 10_000, settings={"now": 0}), None).logs
    assert logs == b"5% { a: [ 'b' ] } Map(1) { 1 => {} }\n\n"


@needs_node
@pytest.mark.parametrize(("source", "expected"), CASES)
def test_on_node(source, expected, tmp_path):
    assert on_node(source, tmp_path) == expected


def test_every_built_in_module_imports_by_its_bare_name():
    names = json.dumps([name for name in node22.bare_modules() if not name.startswith("_")])
    attempt = "(name) => import(name).then(() => [], (error) => name + ': ' + error.message)"
    assert in_sandbox(f"{RUN} (await Promise.all({names}.map({attempt}))).flat()") == []


@needs_node
def test_the_globals_are_those_of_node(tmp_path):
    source = RUN + "Object.getOwnPropertyNames(globalThis).filter((name) => globalThis[name])"
    ours, theirs = set(in_sandbox(source)), set(on_node(source, tmp_path))
    assert ours ^ theirs <= {"Navigator", "PerformanceResourceTiming"}
