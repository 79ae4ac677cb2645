"""`validate --typescript`, `schema --typescript` and their API, as a user calls them."""

import json
import subprocess

import pytest

from support import run, workflow
from tangle_lang import api
from tangle_lang.runtime.sandbox.deno import find_deno

pytest.importorskip("deno")

FAULTY = workflow(
    """
    - id: count-words
      script.run:
        input: { title: "${trigger.title}", limit: 3, "odd key": [true] }
        source: |
          export default (input) => input.title.trim().lenght;
    """
)


def codes(result):
    return [each["code"] for each in json.loads(result.stdout)["diagnostics"]]


def test_the_option_and_the_setting_turn_it_on(tmp_path):
    (tmp_path / "a.yml").write_bytes(("\ufeff" + FAULTY).replace("\n", "\r\n").encode())
    assert run("validate", cwd=tmp_path).returncode == 0
    asked = run("validate", "--typescript", "--format", "concise", cwd=tmp_path)
    assert asked.returncode == 1
    assert asked.stdout.startswith("a.yml:8:54: ")
    (tmp_path / "tangle-lang.toml").write_text("typescript = true\n")
    assert run("validate", "--format", "concise", cwd=tmp_path).stdout == asked.stdout
    assert run("validate", "--no-typescript", cwd=tmp_path).returncode == 0
    assert [each.code for each in api.validate(tmp_path / "a.yml")] == ["script_type_error"]
    assert api.validate(tmp_path / "a.yml", typescript=False) == []


def test_it_takes_no_deno_configuration_of_the_project_and_leaves_nothing(tmp_path):
    (tmp_path / "tmp").mkdir()
    for name in ("deno.json", "tsconfig.json", "package.json"):
        (tmp_path / name).write_text('{"compilerOptions": {"noLib": true}, "exclude": ["**"]}')
    arguments = "validate", "--typescript", "--format", "json", "-"
    result = run(*arguments, cwd=tmp_path, stdin=FAULTY, env={"TMPDIR": str(tmp_path / "tmp")})
    assert codes(result) == ["script_type_error"]
    assert list((tmp_path / "tmp").iterdir()) == []


def test_a_missing_deno_is_said_and_is_no_success(tmp_path):
    (tmp_path / "deno.py").write_text("raise ImportError")
    env = {"PYTHONPATH": str(tmp_path)}
    result = run("validate", "--typescript", "-", stdin=FAULTY, env=env)
    assert result.returncode == 2
    assert "needs Deno" in result.stderr
    assert "no problems" not in result.stderr
    assert codes(run("validate", "--typescript", "--format", "json", "-", stdin=FAULTY, env=env))
    assert run("validate", "--typescript", "-", stdin=workflow(""), env=env).returncode == 0


def test_the_declarations_serve_a_script_in_a_file_of_its_own(tmp_path):
    (tmp_path / "my-flow.yml").write_text(FAULTY)
    printed = run("schema", "--typescript", "my-flow.yml", cwd=tmp_path).stdout
    assert printed == api.typescript_declarations(tmp_path / "my-flow.yml")
    assert '{ title: string; limit: number; "odd key": boolean[] }' in printed
    (tmp_path / "tangle.d.ts").write_text(printed)
    (tmp_path / "own.ts").write_text(
        '/// <reference path="./tangle.d.ts" />\n'
        'import * as state from "../state.mjs";\n'
        "export default (input: MyFlow.CountWordsInput) => state.get(input.limit);\n"
    )
    command = [find_deno(), "check", "--no-config", "--no-remote", "--no-npm", "own.ts"]
    env = {"DENO_DIR": str(tmp_path / "cache"), "DENO_NO_UPDATE_CHECK": "1", "NO_COLOR": "1"}
    checked = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
    assert checked.stderr.count("[ERROR]") == 1
    assert "'number' is not assignable to parameter of type 'string'" in checked.stderr


def test_the_declarations_name_each_documented_export():
    from tangle_lang.scripts.node22 import BUNDLED_MODULES

    modules = api.typescript_declarations().split("declare module ")[1:]
    declared = {each.split('"')[1].replace("*", ".."): each for each in modules}
    assert declared.keys() == BUNDLED_MODULES.keys()
    assert all(f" {name}" in declared[m] for m, names in BUNDLED_MODULES.items() for name in names)
