"""Which scripts are refused. With `NODE_PROGRAM` set, Node 22 itself confirms each verdict."""

import importlib.util
import os

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support import ROOT
from tangle_lang.scripts.analysis import analyze_script

REFUSALS = ("syntax", "enum", "needs_compiler")

VALID = r"""
const unique = []; for (let i = 0; i < unique.length; i++) {}
interface Paper { abstract: string; accessor?: 1; readonly: 2 }
const using = 1, keyof = [2]; f(using, a < keyof.length)
interface A<in out T> {} type B = import("x").B<string>; type C = [symbol: string, number?: 1]
x = a?.5:1; a?.[0]; a?.<T>(); a?.b!.c; a ||= 1; (a ?? b) || c; (-1) ** 2
declare enum A {} declare namespace C { const a: 1 } declare const d: 1; declare global { var e: 1 }
namespace A { export type B = 1; export interface C {} }
export function f(a: 1): void;⏎export function f(a) {}
function f(a) { function g() {} function g() {} var a; { let a } } try {} catch (e) { var e }
const A = 1; type A = 2; interface B {} class B {} const f = function f() { const f = 1 }
class A { static async *#a() {} static { var x; } declare b: 1; c() { return #a in this } }
abstract class A { abstract a: 1; protected abstract b(): void }
const f = async <const T,>(x: T): Promise<T> => x satisfies T; await f(1); for await (a of b);
a: { break a } b: for (;;) { switch (c) { case 1: continue b; default: break } }
x = [1, , 2]; [, y] = x; z = /[(]\)/dg.flags; w = 0o644 + 0.5 + 1_000n + "\0"
import type A = require("x"); import a from "./a.json" with { type: "json" }
const é = "😀", 日本 = `⏎`; xs.map((x) => { a: 1 })
"""

BEYOND_THE_GRAMMAR = r"""
export type * from "x"
interface A {⏎  <T>(a: T): 1⏎  <T>(a: T): 2⏎}
x = String.raw`C:\users`
[a as any] = b
"""

# The characters between « and » are those that the finding marks.
REFUSED = r"""
const key = "seen:" + «;» return 1
const a = { b: 1 «c»: 2 }
function f() «{»⏎  if (a) { return 1; }⏎
f(1, 2«;»
const a = «"»abc;⏎const b = 1
const é = "😀"; let x = «=» 1
const a = 1 +⏎  // why⏎  «)»
x = a«.»
«enum» A { B }
const «enum» A { B }
class A { constructor(«private» a: number) {} }
class A { constructor(«readonly» a: number) {} }
«namespace» A { export const a = 1 }
«module» A { type B = 1 }
let a = «<string>»b
«@sealed» class A {}
class A { «accessor» a = 1 }
«using» a = open()
import «fs = require("fs")»
«export =» 1
import a from "./a.json" «assert» { type: "json" }
let a; const «a» = 1
function f(a) { const «a» = 1 }
function f(a, «a») {}
const «package» = 1
const «a»: number
function f() { «await» g() }
async function f() { xs.forEach((x) => { «await» g(x) }) }
function f() { «yield» 1 }
«return» 1
for (;;) xs.forEach(() => { «continue» })
function f() { «import» fs from "fs" }
export default 1; export «default» 2
type A = 1; export { «A» }
«try» { f() }
a || b «??» c
a«?.»b = 1
«-1» ** 2
fs.chmod(a, «0644»)
x = /a/«b»
x = /«(a»/
f(a,«,» b)
xs.map((x) => «{» a: 1, b: 2 })
"""


def scripts(table):
    return [line.replace("⏎", "\n") for line in table.strip().split("\n")]


def unmarked(text):
    return text.replace("«", "").replace("»", "")


def verdicts(text):
    problems = analyze_script(text).problems
    return [each for each in problems if each.kind in (*REFUSALS, "not_checked")]


@pytest.mark.parametrize("text", scripts(VALID))
def test_valid_syntax_is_accepted(text):
    assert verdicts(text) == []


@pytest.mark.parametrize("text", scripts(BEYOND_THE_GRAMMAR))
def test_what_the_grammar_lacks_is_said_to_be_unchecked(text):
    assert [each.kind for each in verdicts(text)] == ["not_checked"]


@pytest.mark.parametrize("marked", scripts(REFUSED))
def test_a_refusal_marks_its_cause(marked):
    (problem,) = verdicts(unmarked(marked))
    assert problem.kind in REFUSALS
    assert problem.span == (marked.index("«"), marked.index("»") - 1)


@pytest.mark.skipif("NODE_PROGRAM" not in os.environ, reason="NODE_PROGRAM does not name Node 22")
def test_node_agrees():
    spec = importlib.util.spec_from_file_location("compare", ROOT / "scripts/compare_scripts.py")
    compare = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(compare)
    refused = [unmarked(each) for each in scripts(REFUSED)]
    texts = [*scripts(VALID), *scripts(BEYOND_THE_GRAMMAR), *refused]
    errors = compare.node_errors(os.environ["NODE_PROGRAM"], texts)
    assert [text for text, error in zip(texts, errors, strict=True) if error] == refused


@pytest.mark.parametrize(
    ("text", "kinds"),
    [
        ('const a = ${trigger.n}, b = "${trigger.s}"; // ${trigger.c}', []),
        ('const a = ${default(trigger.n, "0")}; const b = { ${trigger.key}: 1 }', []),
        ('const a = "${trigger.s}" +;', ["syntax"]),
        ("const a = 1${trigger.zeros};", ["not_checked"]),
        ("const a = ${trigger.n};\n\nconst b = ;", ["syntax"]),
    ],
)
def test_an_expression_may_expand_to_anything(text, kinds):
    assert [each.kind for each in verdicts(text)] == kinds


@pytest.mark.parametrize("opener", ["(", "[", "{a:", "f(", "-", "a+"])
def test_deep_nesting_is_declined(opener):
    closer = {"(": ")", "[": "]", "{a:": "}", "f(": ")"}.get(opener, "")
    text = f"export default () => ({opener * 3000} 1 {closer * 3000})"
    assert [each.kind for each in verdicts(text)] == ["not_checked"]


LINES = [unmarked(each) for each in (*scripts(VALID), *scripts(REFUSED))]


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.sampled_from(LINES), st.sampled_from(LINES), st.integers(0, 60), st.text(max_size=3))
def test_any_text_gives_problems_that_lie_inside_it(first, second, cut, noise):
    text = f"export default async (input) => {{ {first[:cut]}{noise}{second[cut:]} }}"
    for problem in analyze_script(text).problems:
        assert 0 <= problem.span[0] <= problem.span[1] <= len(text)
