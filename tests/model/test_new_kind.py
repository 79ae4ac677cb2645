"""Follows the recipe for a new kind of action in docs/architecture.md, in a copy of the code."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from support import ROOT

MODEL = '''

class Probe(ActionConfig):
    """Measures a host."""

    host: Text = required("What to measure.")

    kind = "probe"
'''
ROW = 'ActionKind("probe", "leaf", record({"millis": NUMBER.documented("How long.")})),\n'
CLASS = 'class Probe(Action):\n    kind = "probe"\n    config: "configs.ProbeConfig"\n\n\n'
WORKFLOW = """\
name: probes
on: { webhook: {} }
do:
  - id: ping
    probe: { host: a }
    retry: { maxAttempts: 2 }
    onError: { do: { probe: { host: b } } }
  - if: { path: steps.ping.millis, op: lt, value: 5 }
    parallel: { branches: [{ probe: { host: "${steps.ping.millis}" } }] }
"""


def python(root, *arguments):
    return subprocess.run(
        [sys.executable, *arguments],
        cwd=root,
        env=os.environ | {"PYTHONPATH": str(root)},
        capture_output=True,
        text=True,
        check=False,
    )


def insert(path, text, before):
    old = path.read_text(encoding="utf-8")
    assert before in old
    path.write_text(old.replace(before, text + before, 1), encoding="utf-8")


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("recipe")
    package = shutil.copytree(ROOT / "tangle_lang", root / "tangle_lang")
    (root / "docs").mkdir()
    (root / "scripts").mkdir()
    shutil.copy(ROOT / "scripts/generate.py", root / "scripts")
    insert(package / "model/calls.py", MODEL, before="\n\nclass LineSend")
    insert(package / "model/kinds.py", ROW, before='ActionKind("line.send"')
    assert "must both list `probe`" in python(root, "scripts/generate.py").stderr
    insert(package / "semantic/tree.py", CLASS, before="class LineSend")
    insert(package / "semantic/tree.py", "| Probe ", before="| LineSend")
    generated = python(root, "scripts/generate.py")
    assert generated.returncode == 0, generated.stderr
    # Each `match` that mypy would name takes the new kind as it takes `line.send`.
    for path in package.rglob("*.py"):
        text = path.read_text(encoding="utf-8")
        if "assert_never(" in text and "tree.LineSend()" in text:
            text = text.replace("tree.LineSend()", "tree.LineSend() | tree.Probe()")
            path.write_text(text, encoding="utf-8")
    (root / "new.yml").write_text(WORKFLOW)
    (root / "old.yml").write_text(WORKFLOW.replace("host: a", "host: c"))
    return root


def succeeds(root, command):
    result = python(root, "-m", "tangle_lang", *command.split())
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout or result.stderr


@pytest.mark.parametrize(
    ("command", "shown"),
    [
        ("validate --strict new.yml", "no problems"),
        ("run new.yml", "succeeded"),
        ("explore --strict new.yml", "complete"),
        ("graph new.yml", "probe"),
        ("diff old.yml new.yml", "host"),
        ("schema", "Measures a host."),
        ("guide", "`probe: "),
    ],
)
def test_each_command_takes_the_kind(root, command, shown):
    assert shown in succeeds(root, command)


def test_its_ir_runs(root):
    (root / "new.json").write_text(succeeds(root, "compile new.yml"))
    assert "succeeded" in succeeds(root, "run new.json")


def test_its_output_is_typed(root):
    (root / "typo.yml").write_text(WORKFLOW.replace("millis}", "milis}"))
    result = python(root, "-m", "tangle_lang", "validate", "--format", "json", "typo.yml")
    assert [each["code"] for each in json.loads(result.stdout)["diagnostics"]] == ["unknown_field"]
