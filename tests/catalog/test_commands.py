import gzip
import json
import signal
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest
from click.testing import CliRunner

from catalog.hub_replies import connection, described, error, listed, policy, source
from support import workflow
from tangle_lang.base.source import Source
from tangle_lang.catalog.replies import MOST_ENTRIES, REMEDIES
from tangle_lang.catalog.store import MAX_CATALOG_BYTES, parse_catalog
from tangle_lang.cli.catalog import remember_outputs
from tangle_lang.cli.main import cli
from tangle_lang.platform import hub as tangle_hub

CATALOG = Path(".tangle/catalog.json")
WORKFLOW = """\
name: triage
on:
  provider_event: { connection: slack, event: slack.message }
do:
  - integration.invoke: { path: desk.add, input: { seats: many } }
  - integration.invoke: { path: desk.burn }
  - integration.invoke: { path: --help.me }
"""
ADD = {
    **described("desk.add", "ask", seats={"type": "integer", "description": "How many"}),
    "outputSchema": {"type": "object", "properties": {"id": {"type": "string"}}},
}
REPLIES = {
    "connections": {
        "connections": [
            connection("hubconn_d", "desk"),
            connection("hubconn_s", "slack", "revoked"),
            connection("hubconn_g", "gmail"),
        ]
    },
    "tools sources": {"sources": [source("desk", 9), source("slack", 1), source("gmail", 5)]},
    "tools search desk --provider desk": {"tools": [listed("desk.add"), listed("desk.get")]},
    "tools search slack --provider slack": {"tools": [listed("slack.post_message")]},
    "tools describe desk.add": {"tool": ADD},
    "permissions list --connection hubconn_d": {
        "policies": [policy("hubconn_d", "desk.add", "deny")]
    },
}


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    """A project with one workflow, and a PATH on which no real `tangle` can be found."""
    for folder in (".tangle/workflows", "bin"):
        (tmp_path / folder).mkdir(parents=True)
    (tmp_path / ".tangle/workflows/triage.yml").write_text(WORKFLOW)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setenv("STAND_IN_REPLIES", str(tmp_path / "hub.json"))


def install_tangle(changes=(), program=None):
    program = program or Path(__file__).with_name("stand_in_tangle.py").read_text()
    Path("bin/tangle").write_text(f"#!{sys.executable} -S\n{program}")
    Path("bin/tangle").chmod(0o755)
    Path("hub.json").write_text(json.dumps(REPLIES | dict(changes)))


def run(*arguments, input=None):
    return CliRunner().invoke(cli, arguments, input=input, catch_exceptions=False)


def run_apart(*arguments):
    """In a process of its own, since `validate` reads each project once a process."""
    command = [sys.executable, "-m", "tangle_lang", *arguments]
    # A shell starts a background job with SIGINT ignored, and its children would inherit that.
    heed_interrupts = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    return subprocess.run(command, capture_output=True, text=True, preexec_fn=heed_interrupts)


def import_reply(reply):
    return run("catalog", "import", "-", input=json.dumps(reply))


def saved():
    return parse_catalog(CATALOG.read_text())


def test_sync_asks_only_about_what_the_workflows_use():
    install_tangle()
    result = run("catalog", "sync")
    assert (result.exit_code, result.stderr.splitlines()) == (
        0,
        [
            "Wrote .tangle/catalog.json: 3 connections, 3 tools of 2 providers.",
            "The Hub does not know `--help.me`.",
            "The Hub does not know `desk.burn`.",
        ],
    )
    asked = Path("hub.log").read_text().splitlines()
    assert sorted(asked) == sorted([*REPLIES, "tools describe desk.burn"])
    assert "private" not in CATALOG.read_text().lower()


def test_validate_uses_what_was_synced():
    install_tangle()
    run("catalog", "sync")
    found = json.loads(run_apart("validate", "--format", "json").stdout)["diagnostics"]
    assert [(each["line"], each["code"]) for each in found] == [
        (3, "missing_connection"),
        (5, "denied_tool"),
        (5, "invalid_tool_input"),
        (6, "unknown_tool"),
        (7, "missing_connection"),
    ]


def test_a_second_sync_changes_nothing_even_from_a_subfolder(monkeypatch):
    install_tangle()
    run("catalog", "sync")
    file, first = CATALOG.resolve(), CATALOG.read_bytes()
    monkeypatch.chdir("bin")
    assert run("catalog", "sync").exit_code == 0
    assert file.read_bytes() == first


def test_sync_forgets_only_what_is_proved_gone():
    old = ["slack.retired", "desk.burn", "desk.unsearched", "other.tool"]
    import_reply({"tools": [described(path) for path in old]})
    install_tangle()
    run("catalog", "sync")
    assert [path for path in old if saved().tool(path)] == ["desk.unsearched", "other.tool"]


def test_a_tool_that_appears_is_no_longer_ruled_out():
    install_tangle()
    run("catalog", "sync")
    assert saved().rules_out("desk.burn")
    import_reply({"tool": described("desk.burn")})
    assert not saved().rules_out("desk.burn")


def failed_sync():
    import_reply({"tool": ADD})
    before = CATALOG.read_bytes()
    result = run("catalog", "sync")
    assert (result.exit_code, CATALOG.read_bytes()) == (1, before)
    return result.stderr


@pytest.mark.parametrize("code", REMEDIES)
def test_each_error_code_has_its_remedy(code):
    install_tangle({"connections": error(code)})
    assert failed_sync() == (
        f"error: `tangle hub connections --json`: the Hub answered `{code}` (It went wrong)\n"
        f"  = help: {REMEDIES[code]}\n"
    )


@pytest.mark.parametrize(
    ("question", "reply", "said"),
    [
        ("tools describe desk.add", error("HUB_FORBIDDEN"), "ask to join their team"),
        ("permissions list --connection hubconn_d", error("HUB_NEW"), "`tangle hub status`"),
        ("connections", [1, "", json.dumps(error("HUB_UNAUTHENTICATED"))], "`TANGLE_API_KEY`"),
        ("connections", [0, "", json.dumps(error("HUB_UNAUTHENTICATED"))], "`TANGLE_API_KEY`"),
        ("connections", [1, "", "Warning!\n" + json.dumps(error("HUB_FORBIDDEN"))], "their team"),
        ("connections", [0, "", ""], "help: run that command yourself"),
        ("connections", [3, "", "no\nnetwork"], "failed with status 3: no network"),
        ("connections", [0, "Welcome!", ""], "is not valid JSON"),
        ("connections", {"tools": []}, "has no `connections`"),
    ],
)
def test_a_failure_leaves_the_catalog_whole(question, reply, said):
    install_tangle({question: reply})
    assert said in failed_sync()


def test_a_missing_cli():
    assert "no `tangle` command on your PATH\n  = help: install" in failed_sync()


def test_a_cli_that_hangs(monkeypatch):
    install_tangle(program="import time; time.sleep(60)")
    monkeypatch.setattr(tangle_hub, "TIMEOUT_SECONDS", 0.1)
    assert "gave no answer in 0.1 seconds" in failed_sync()


def test_an_interrupt_ends_the_calls_under_way():
    interrupts = (
        "import os, signal, sys, time\n"
        "if 'describe' in sys.argv and 'desk.add' in sys.argv:\n"
        "    time.sleep(0.2); os.kill(os.getppid(), signal.SIGINT); time.sleep(5)\n"
        "    open('outlived', 'w')\n"
    )
    install_tangle(program=interrupts + Path(__file__).with_name("stand_in_tangle.py").read_text())
    assert run_apart("catalog", "sync").stderr.strip() == "Aborted!"
    assert not CATALOG.exists()
    assert not Path("outlived").exists()


def test_a_cli_that_prints_without_end():
    install_tangle(program="while True: print('x' * 100_000)")
    assert "printed more than 16 MiB" in failed_sync()


def test_notices_around_a_reply_are_passed_over():
    noisy = f"Update available\n{json.dumps({'tool': ADD}, indent=2)}\nBye\n"
    install_tangle({"tools describe desk.add": [0, noisy, "(node:1) Warning"]})
    assert run("catalog", "sync").exit_code == 0
    assert saved().tool("desk.add").output_schema == ADD["outputSchema"]


def test_import_takes_every_kind_of_reply():
    names = []
    for index, reply in enumerate([*REPLIES.values(), {"principal": {}, "connections": {}}]):
        names.append(f"{index}.json.gz" if index % 2 else f"{index}.json")
        data = ("\ufeff" + json.dumps(reply)).encode()
        Path(names[-1]).write_bytes(gzip.compress(data) if index % 2 else data)
    result = run("catalog", "import", *names)
    assert result.stderr.splitlines() == [
        "6.json holds nothing for the catalog.",
        "Wrote .tangle/catalog.json: 3 connections, 3 tools of 3 providers.",
    ]
    assert saved().tool("desk.add").policy == "deny"


BAD_FILES = {
    "absent.json": (None, "cannot read absent.json"),
    "absent.gz": (None, "cannot read absent.gz"),
    "cut.gz": (gzip.compress(b"{}")[:-5], "cut.gz is not a whole gzip file"),
    "bomb.gz": (gzip.compress(b" " * (MAX_CATALOG_BYTES + 1), 1), "larger than the limit"),
    "deep.json": (b"[" * 100_000, "deep.json is nested too deeply"),
    "long.json": (json.dumps({"tools": [{}] * (MOST_ENTRIES + 1)}).encode(), "more than the limit"),
    "other.json": (b'{"name": "x"}', "other.json holds no connections"),
}


@pytest.mark.parametrize("name", BAD_FILES)
def test_one_bad_file_stops_the_whole_import(name):
    content, said = BAD_FILES[name]
    if content:
        Path(name).write_bytes(content)
    result = run("catalog", "import", "-", name, input=json.dumps({"tool": ADD}))
    assert (result.exit_code, CATALOG.exists()) == (2, False)
    assert said in result.stderr


@pytest.mark.parametrize("arguments", ["catalog sync", "catalog show", "validate"])
def test_a_damaged_catalog_is_reported_and_kept(arguments):
    CATALOG.write_text("{")
    result = run_apart(*arguments.split())
    assert (result.returncode, CATALOG.read_text()) == (2, "{")
    assert "catalog.json: the catalog is not valid JSON" in result.stderr


def test_the_configuration_names_the_file():
    Path("tangle-lang.toml").write_text('catalog = "hub/facts.json"\n')
    import_reply({"tool": ADD})
    assert parse_catalog(Path("hub/facts.json").read_text()).tool_paths("desk") == ["desk.add"]


def test_show():
    install_tangle()
    run("catalog", "sync")
    assert run("catalog", "show").stdout.splitlines() == [
        "Connections:",
        "  desk   hubconn_d  active",
        "  gmail  hubconn_g  active",
        "  slack  hubconn_s  revoked",
        "Providers:",
        "  desk   2 tools  it may have more",
        "  slack  1 tool   all that it has",
    ]
    assert "  desk.get  policy allow  Does it\n" in run("catalog", "show", "desk").stdout
    assert run("catalog", "show", "desk.add").stdout.splitlines() == [
        "desk.add (policy deny)",
        "Does it",
        "Input:",
        "  seats  required  number  How many",
        "Output:",
        "  id  string",
    ]
    result = run("catalog", "show", "desk.ad")
    assert (result.exit_code, "did you mean `desk.add`?" in result.stderr) == (2, True)


def test_show_without_a_catalog():
    result = run("catalog", "show", "gmail.send")
    assert result.stdout.startswith(
        "gmail.send (writes)\nInput:\n  to       required  string | array\n"
    )
    assert "built-in" in result.stderr


def test_search():
    import_reply({"tools": [{**listed("desk.add"), "description": "Opens a ticket."}]})
    found = run("catalog", "search", "create", "tickets")
    assert found.stdout.splitlines() == ["Tools:", "  desk.add  policy allow  Opens a ticket."]
    nothing = run("catalog", "search", "zebra")
    assert (nothing.exit_code, nothing.stdout) == (1, "")
    assert "no tool in the catalog matches `zebra`" in nothing.stderr


def test_a_recorded_output_is_shown_and_outlives_a_sync():
    remember_outputs(
        Source("", ".tangle/workflows/triage.yml"), [("desk.get", {"title": "private"})]
    )
    install_tangle()
    run("catalog", "sync")
    assert "private" not in CATALOG.read_text()
    shown = run("catalog", "show", "desk.get").stdout
    assert shown.splitlines()[-2:] == ["Output, as recorded:", "  title  string"]


def test_sync_describes_the_tools_that_scripts_call():
    code = "import { HubClient } from '../hub.mjs'; export default () => "
    code += "HubClient.fromEnv().tools.invoke('desk.add', {})"
    step = f'script.run: {{ connections: [desk], source: "{code}" }}'
    Path(".tangle/workflows/triage.yml").write_text(workflow(f"- {step}"))
    install_tangle()
    run("catalog", "sync")
    assert saved().tool("desk.add").input_schema == ADD["inputSchema"]
