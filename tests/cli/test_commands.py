import json
import subprocess
import sys

import pytest

from cli.folders import CLEAN, TYPO, write
from support import COMMAND, run, workflow
from tangle_lang import __version__, api

HEAVY = {"pydantic", "lark", "ruamel", "networkx", "jsonschema", "pygls"}


def imported(*arguments, stdin=""):
    command = [sys.executable, "-X", "importtime", COMMAND, *arguments]
    log = subprocess.run(command, input=stdin, capture_output=True, text=True, check=True).stderr
    modules = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    return modules | {each.partition(".")[0] for each in modules}


def test_compile_prints_the_ir():
    assert api.load_program(run("compile", "-", stdin=CLEAN).stdout) == api.compile(CLEAN)


def test_compile_refuses_a_workflow_with_errors():
    done = run("compile", "-", stdin=TYPO)
    assert (done.returncode, done.stdout) == (1, "")
    assert "error[unknown_key]" in done.stderr


def test_schema_prints_the_schema():
    assert json.loads(run("schema").stdout) == api.schema()


def test_explain():
    assert "timout: 20m" in run("explain", "unknown_key").stdout
    assert "unused_ignore" in run("explain").stdout
    assert "did you mean `unknown_key`?" in run("explain", "unknown-key").stderr


def test_the_package_runs_as_a_module():
    done = subprocess.run(
        [sys.executable, "-m", "tangle_lang", "--version"], capture_output=True, text=True
    )
    assert done.stdout == f"tangle-lang {__version__}\n"


@pytest.mark.parametrize("option", ["--help", "--version"])
def test_help_loads_nothing_heavy(option):
    assert not imported(option) & HEAVY


def test_a_clean_file_loads_no_library_that_it_does_not_need(tmp_path):
    write(tmp_path, {"a.yml": CLEAN, "tangle-lang.toml": '[severity]\nunknown_step = "off"'})
    needless = {"pydantic", "networkx", "jsonschema", "pygls", "rapidfuzz", "subprocess"}
    assert not imported("validate", tmp_path / "a.yml") & needless


def test_a_sound_file_loads_neither_the_solver_nor_the_wording_of_faults():
    text = workflow("""
        - notify: { url: 'https://example.com', payload: { a: '${first(trigger.items)}' } }
          if: { path: trigger.draft, op: eq, value: false }
    """)
    needless = {"solver", "syntax.errors", "schema.faults", "semantic.effects", "scripts"}
    loaded = imported("validate", "-", stdin=text)
    assert "tangle_lang.expressions.grammar" in loaded
    assert not loaded & {f"tangle_lang.{each}" for each in needless}


@pytest.mark.parametrize(
    ("words", "offer"), [("val", "validate"), ("explain unused_i", "unused_ignore")]
)
def test_shell_completion(words, offer):
    settings = {"COMP_WORDS": f"tangle-lang {words}", "COMP_CWORD": str(len(words.split()))}
    done = run(env={"_TANGLE_LANG_COMPLETE": "bash_complete", **settings})
    assert f"plain,{offer}" in done.stdout.splitlines()
