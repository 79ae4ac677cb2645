import json

import pytest

from stand_ins import call_of, refusal, result
from support import workflow
from tangle_lang.catalog.replies import REMEDIES
from tangle_lang.platform import command, hub
from tangle_lang.runtime.results import Failure

GET, CREATE = "github.repositories.get", "github.issues.create"
ISSUE = {"owner": "acme", "repo": "shop", "title": "x" * 300}


def invoke(path, more=""):
    return (
        f"- {{ id: s, integration.invoke: {{ path: {path}, input: {json.dumps(ISSUE)}{more} }} }}"
    )


def failure_of(given=ISSUE, tool=GET):
    with pytest.raises(Failure) as caught:
        hub.call_tool(tool, given, None, False)
    return caught.value


def test_a_read_is_sent(platform):
    platform.answer({"hub exec": result({"stars": 3})})
    done = platform.run(invoke(GET))
    assert (call_of(done)["live"], call_of(done)["output"]) == (True, {"stars": 3})
    (sent,) = platform.commands
    assert (sent[:3], json.loads(sent[3]), sent[4:]) == (["hub", "exec", GET], ISSUE, ["--json"])
    assert f"s: {GET} started\ns: {GET} ended after" in done.stderr


@pytest.mark.parametrize(("tool", "is_sent"), [("shop.orders.peek", True), (CREATE, False)])
def test_a_declared_read_is_sent_unless_it_is_known_to_write(platform, tool, is_sent):
    (platform.folder / "tangle-lang.toml").write_text('[[effects]]\ntool = "*"\nkind = "read"\n')
    platform.answer({"hub exec": result({})})
    assert (call_of(platform.run(invoke(tool)))["live"], len(platform.commands)) == (is_sent,) * 2


def test_a_mock_wins_and_nothing_is_sent_without_live(platform):
    done = platform.run(invoke(GET), hub={GET: {"output": 1}})
    assert (call_of(done)["live"], call_of(done)["output"]) == (False, 1)
    assert platform.command("run", "w.yml").returncode == 0
    assert "needs --live" in platform.command("run", "w.yml", "--allow-write", GET).stderr
    assert platform.commands == []


@pytest.mark.parametrize(
    ("tool", "options", "typed", "is_sent"),
    [
        (CREATE, [], None, False),
        (CREATE, [], "\n", False),
        (CREATE, [], "y\n", True),
        (CREATE, ["--no-input"], "y\n", False),
        (CREATE, ["--allow-write", CREATE], None, True),
        (CREATE, ["--allow-write", "github.issues"], None, False),
        ("shop.orders.get", [], None, False),
    ],
)
def test_a_write_needs_consent(platform, tool, options, typed, is_sent):
    platform.answer({"hub exec": result({"number": 7})})
    done = platform.run(invoke(tool), *options, typed=typed)
    call = call_of(done)
    assert (done.returncode, len(platform.commands), call["live"]) == (0, is_sent, is_sent)
    assert (call["placeholder"], "notSent" in call) == (not is_sent, not is_sent)
    assert ISSUE["title"] in done.stderr


@pytest.mark.parametrize(
    ("retry", "options", "typed", "sent"),
    [
        ("", ["--allow-write", CREATE], None, 1),
        (", retry: { maxAttempts: 3 }", ["--allow-write", CREATE], None, 3),
        (", retry: { maxAttempts: 3 }", [], "y\nn\n", 1),
    ],
)
def test_only_the_steps_own_retry_repeats_a_write(platform, retry, options, typed, sent):
    platform.answer({"hub exec": refusal("HUB_EXECUTOR_FAILURE")})
    done = platform.run(invoke(CREATE).removesuffix("}") + retry + "}", *options, typed=typed)
    assert len(platform.commands) == sent
    assert [call["live"] for call in done.json["steps"]["s"]["calls"]].count(True) == sent


def test_each_item_of_a_foreach_is_a_write_of_its_own(platform):
    platform.answer({"hub exec": result({})})
    leaf = f"integration.invoke: {{ path: {CREATE}, input: {json.dumps(ISSUE)} }}"
    platform.run(f"- foreach: {{ items: [1, 2], do: {{ {leaf} }} }}", "--allow-write", CREATE)
    assert len(platform.commands) == 2


def test_a_run_that_to_makes_up_is_not_sent(platform):
    (platform.folder / "w.yml").write_text(workflow(invoke(GET)))
    live = "--live", "--router-url", platform.server.url
    done = platform.command("run", "w.yml", "--to", "s", *live)
    assert (done.returncode, "makes up" in done.stderr, platform.commands) == (2, True, [])


def test_a_write_as_the_app_is_never_sent(platform):
    tool = "github.issues.createComment"
    done = platform.run(invoke(tool, ", identity: app"), "--allow-write", tool, typed="y\n")
    assert (platform.commands, "as you" in call_of(done)["notSent"]) == ([], True)


@pytest.mark.parametrize(("typed", "sent"), [(None, 1), ("n\n", 1), ("yes\n", 2)])
def test_only_a_yes_approves(platform, typed, sent):
    asked = refusal("HUB_APPROVAL_REQUIRED", 77, details={"approval": {"id": "app_42"}})
    platform.answer({"hub exec": [asked, result({})]})
    done = platform.run(invoke(CREATE), "--allow-write", CREATE, typed=typed)
    assert ["--approve" in each for each in platform.commands] == [False, True][:sent]
    assert (done.returncode, "app_42" in done.stderr) == (2 - sent, True)


def test_an_approval_is_looked_up_if_the_error_does_not_describe_it(platform):
    pending = [{"id": "app_7", "actionPath": GET, "status": "pending"}, {"id": "app_8"}]
    listed = {"json": {"approvals": pending}}
    platform.answer({"hub exec": refusal("HUB_APPROVAL_REQUIRED"), "hub approvals list": listed})
    done = platform.run(invoke(GET))
    assert ("app_7" in done.stderr, "app_8" in done.stderr) == (True, False)
    assert done.json["error"]["code"] == "HUB_APPROVAL_REQUIRED"


def test_a_script_calls_the_hub_within_its_grants(platform):
    platform.answer({"hub exec": result({"stars": 3})})
    done = platform.run(f"""
        - id: s
          script.run:
            connections: [hubconn_github_1]
            source: |
              import {{ HubClient }} from "../hub.mjs";
              export default async function run() {{
                const tools = HubClient.fromEnv().tools, input = {json.dumps(ISSUE)};
                await tools.invoke("{CREATE}", input);
                return (await tools.invoke("{GET}", input)).result;
              }}
        - id: other
          script.run:
            connections: [slack]
            source: |
              import {{ HubClient }} from "../hub.mjs";
              export default () => HubClient.fromEnv().tools.invoke("git" + "hub.pulls.get", {{}});
        """)
    assert call_of(done)["output"] == {"stars": 3}
    assert [("notSent" in e, e["live"]) for e in call_of(done)["hub"]] == [(1, 0), (0, 1)]
    assert "HUB_FORBIDDEN" in call_of(done, "other")["error"]
    (sent,) = platform.commands
    assert (sent[2], sent[4:]) == (GET, ["--connection", "hubconn_github_1", "--json"])


def test_a_decisions_post_is_a_write(platform):
    post = "{ path: slack.post_message, input: { channel: c } }"
    steps = f"- {{ id: s, decision: {{ title: Go?, options: [a, b], notify: [{post}] }} }}"
    call = call_of(platform.run(steps, typed="n\n2\n\n"))
    assert (platform.commands, call["output"]["choice"]) == ([], "b")
    assert "may write" in call["posts"][0]["notSent"]


@pytest.mark.parametrize("code", REMEDIES)
def test_each_code_of_the_hub_has_a_remedy(platform, code):
    platform.answer({"hub exec": refusal(code)})
    failure = failure_of()
    assert (failure.code, len(platform.commands)) == (code, 1)
    assert failure.message.startswith(f"{code}: It went wrong; ")
    assert "yourself" not in failure.message


FIX = {"nextStep": "Sign in.", "retryable": False, "fix": {"command": "tangle auth login"}}


@pytest.mark.parametrize(
    ("reply", "code", "said"),
    [
        (
            {"json": {"ok": False, "error": {"code": "E", "message": "No", **FIX}}},
            "E",
            "auth login",
        ),
        ({"json": {"error": {"code": "E", "what": "No", "cause": "gone"}}}, "E", "No: gone"),
        ({"stderr": 'News!\n{"error": {"code": "E"}}', "status": 1}, "E", "failed"),
        ({"stderr": "crashed", "status": 1}, "TANGLE_FAILED", "status 1: crashed"),
        ({"status": 64}, "TANGLE_USAGE", "update"),
        ({"status": 65}, "TANGLE_INVALID_INPUT", "check"),
        ({"status": 69}, "TANGLE_UNAVAILABLE", "again"),
        ({"status": 75}, "TANGLE_RATE_LIMITED", "wait"),
        ({"status": 77}, "TANGLE_NOT_AUTHORISED", "credentials"),
        ({"status": 78}, "TANGLE_NOT_CONFIGURED", "subscription"),
        ({"stdout": "Welcome!"}, "UNKNOWN_REPLY", "Welcome!"),
        ({"stdout": '{"result":' + "[" * 200 + "]" * 200 + "}"}, "UNKNOWN_REPLY", "not a JSON"),
    ],
)
def test_each_way_to_fail_is_named(platform, reply, code, said):
    platform.answer({"hub exec": reply})
    failure = failure_of()
    assert (failure.code, said in failure.message) == (code, True)


def test_what_cannot_be_sent(platform, monkeypatch):
    assert failure_of({"body": "x" * 3_000_000}).code == "INPUT_TOO_LONG"
    assert failure_of(tool="--approve").code == "HUB_NOT_FOUND"
    assert platform.commands == []
    platform.answer({"hub exec": {"sleep": 60}})
    monkeypatch.setattr(hub, "TIMEOUT_SECONDS", 0.1)
    assert "may have gone through" in failure_of().message
    (platform.bin / "tangle").unlink()
    assert failure_of().code == "TANGLE_MISSING"


@pytest.mark.parametrize(
    ("printed", "output"),
    [
        ('{"result": {"id": 1}}', {"id": 1}),
        ('{"success": true, "data": {"result": [1]}}', [1]),
        ('(node) a warning\n{"id": 1}', {"id": 1}),
        ('[\n{"id": 1}\n]', [{"id": 1}]),
        ('{"ok": true, "result": {"message_id": 1}}', {"ok": True, "result": {"message_id": 1}}),
        ('{"id": 1, "error": {"code": "late"}}', {"id": 1, "error": {"code": "late"}}),
        ('{"success": true, "data": {"id": 1}}', {"success": True, "data": {"id": 1}}),
        ("true", True),
        ("", None),
    ],
)
def test_a_reply_needs_no_wrapper(platform, printed, output):
    platform.answer({"hub exec": {"stdout": printed}})
    assert hub.call_tool("a.send", {}, None, False) == output


def test_sync_and_import_show_the_cli_s_own_cause_and_remedy(platform):
    error = {"code": "UNAUTHORIZED", "what": "Listing failed", "cause": "the login has lapsed"}
    reply = {"ok": False, "error": error | {"fix": {"command": "tangle auth login"}}}
    platform.answer({"hub": {"json": reply, "status": 77}})
    platform.run("- integration.invoke: { path: github.users.getAuthenticated }")
    (platform.folder / "saved.json").write_text(json.dumps(reply))
    for words in (["sync", "w.yml"], ["import", "saved.json"]):
        said = platform.command("catalog", *words).stderr
        assert ("login has lapsed" in said, "run `tangle auth login`" in said) == (True, True)


def test_windows_runs_the_script_behind_npm_s_batch_file(platform, monkeypatch):
    monkeypatch.setattr(command, "_IS_WINDOWS", True)
    package = platform.bin / "node_modules/@tangle-network/sandbox-cli"
    package.mkdir(parents=True)
    (package / "package.json").write_text('{"bin": {"tangle": "cli.js"}}')
    (platform.bin / "tangle.cmd").write_text("")
    (platform.bin / "tangle").rename(platform.bin / "node.exe")
    platform.answer({str(package / "cli.js"): result("sent")})
    assert hub.call_tool("a.send", {"text": "a & b"}, None, False) == "sent"
    assert platform.commands[0][1:5] == ["hub", "exec", "a.send", '{"text":"a & b"}']


def test_windows_runs_nothing_from_the_current_folder_and_no_input_as_a_command(
    platform, monkeypatch
):
    monkeypatch.setattr(command, "_IS_WINDOWS", True)
    monkeypatch.setenv("PATH", f".::{platform.bin}")
    (platform.folder / "tangle.exe").write_text("")
    assert failure_of().code == "TANGLE_MISSING"
    (platform.bin / "tangle.cmd").write_text("")
    assert failure_of().code == "INPUT_NOT_SENDABLE"
