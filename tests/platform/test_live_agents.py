import json
import signal
import time
from email.utils import formatdate

import pytest

from stand_ins import KEY, Server, call_of, refusal

PRICES = {"X-Tangle-Price-Input": "0.001", "X-Tangle-Price-Output": "0.002"}
USAGE = {"prompt_tokens": 10, "completion_tokens": 20}
HELLO = (200, PRICES, {"choices": [{"message": {"content": "Hello"}}], "usage": USAGE})
DONE = {"json": {"success": True, "status": "success", "response": "Done", "costUsd": 0.25}}
SANDBOX = {"sandbox create": {"json": {"id": "sbx_1"}}, "sandbox delete": {"stdout": "Deleted"}}
DELETE = ["sandbox", "delete", "sbx_1", "--force"]


def inference(more="model: a/b", name="s"):
    role = "profile: { prompt: { systemPrompt: Be brief } }, topology: { inference: {} }"
    return f"- {{ id: {name}, agent.run: {{ prompt: Hi, {role}, {more} }} }}\n"


def agent(more="profile: p, prompt: go"):
    return f"- {{ id: s, agent.run: {{ {more} }} }}"


def test_inference_goes_to_the_router_and_the_key_nowhere_else(platform):
    platform.server.replies = [HELLO]
    with Server() as other:
        names = ["OPENAI_BASE_URL", "HTTP_PROXY", "ALL_PROXY"]
        platform.env |= dict.fromkeys(names, other.url) | {"OPENAI_ORG_ID": "private"}
        platform.env["OPENAI_CUSTOM_HEADERS"] = "X-Key: private\nAuthorization: private"
        done = platform.run(inference(), "--model", "not/this")
    ((path, headers, body),) = platform.server.requests
    assert (path, headers["Authorization"]) == ("/v1/chat/completions", f"Bearer {KEY}")
    messages = [{"role": "system", "content": "Be brief"}, {"role": "user", "content": "Hi"}]
    assert json.loads(body) == {"model": "a/b", "messages": messages}
    assert (other.requests, "private" in str(headers)) == ([], False)
    output = call_of(done)["output"]
    assert (output["text"], output["costUsd"], output["usage"]) == ("Hello", 0.05, USAGE)
    assert "cost $0.05" in done.stderr


def test_the_cap_stops_a_live_run_and_a_rate_limit_is_waited_out(platform):
    platform.server.replies = [(429, {"Retry-After": "0"}, {}), HELLO]
    steps = f"maxRunCostUsd: 0.05\ndo:\n{inference('')}{inference(name='more')}"
    done = platform.run(steps, "--model", "c/d")
    assert done.json["error"]["code"] == "RUN_COST_CAP_EXCEEDED"
    assert [json.loads(body)["model"] for *_, body in platform.server.requests] == ["c/d"] * 2


@pytest.mark.parametrize(
    ("reply", "code"),
    [
        ((401, {}, {"error": {"message": f"{KEY} is wrong"}}), "ROUTER_UNAUTHENTICATED"),
        ((402, {}, {}), "ROUTER_NO_CREDIT"),
        ((429, {"Retry-After": "3600"}, {}), "ROUTER_RATE_LIMITED"),
        ((429, {"Retry-After": formatdate(time.time() + 86400)}, {}), "ROUTER_RATE_LIMITED"),
        ((307, {"Location": "/elsewhere"}, ""), "ROUTER_FAILED"),
        ((503, {}, "<html>"), "ROUTER_FAILED"),
        ((200, {}, {"choices": []}), "UNKNOWN_REPLY"),
        (None, "STEP_TIMEOUT"),
    ],
)
def test_the_router_fails(platform, reply, code):
    platform.server.replies = [reply]
    done = platform.run(inference(f"model: a/b, timeout: {'5m' if reply else '1s'}"))
    assert (done.json["error"]["code"], len(platform.server.requests)) == (code, 1)
    assert KEY not in done.stdout + done.stderr


def test_inference_needs_a_model_a_key_and_a_safe_address(platform):
    assert "--model" in call_of(platform.run(inference("")))["error"]
    del platform.env["TANGLE_API_KEY"]
    assert "`TANGLE_API_KEY` is not set" in call_of(platform.run(inference()))["error"]
    done = platform.run("- wait.timer: { seconds: 1 }", "--router-url", "http://router.invalid")
    assert (done.returncode, "unencrypted" in done.stderr) == (2, True)
    assert platform.server.requests == []


def test_an_agent_runs_in_a_sandbox_that_is_then_deleted(platform):
    platform.answer(SANDBOX | {"agent prompt": DONE})
    settings = """prompt: --allow-writes, profile: { name: n }, model: a/b, harness: codex,
        skills: [rubric], connections: [github], source: { repo: a/b, push: true, pr: 3 }"""
    done = platform.run(agent(settings), "--allow-grant", "github")
    create, prompt, delete = platform.commands
    assert create[2:6] == ["--git-url", "https://github.com/a/b", "--git-ref", "refs/pull/3/head"]
    assert " ".join(prompt[:8]) == "agent prompt --model a/b --harness codex -t 600000"
    assert " ".join(prompt[10:]) == (
        "--skills rubric --connection github:* --json -- sbx_1 --allow-writes"
    )
    assert (delete, platform.log[1]["files"]) == (DELETE, ['{"name": "n"}'])
    assert (call_of(done)["output"]["text"], done.json["costUsd"]) == ("Done", 0.25)
    assert "runs without `source.push`" in done.json["timeline"][0]["notes"][0]


def test_a_fanout_runs_each_model(platform):
    platform.answer(SANDBOX | {"agent prompt": [refusal("MODEL_NOT_FOUND", 78), DONE]})
    done = platform.run(agent("profile: p, prompt: go, topology: {fanout: {models: [a/x, a/y]}}"))
    output = call_of(done)["output"]
    assert [each["status"] for each in output["models"]] == ["failed", "succeeded"]
    assert (output["text"], platform.commands.count(DELETE)) == ("Done", 2)
    assert " --profile p --backend opencode " in " ".join(platform.commands[0])


BLOCKED = {"success": False, "status": "blocked_on_approval", "costUsd": 0.5}


@pytest.mark.parametrize(
    ("replies", "said"),
    [
        ({"agent prompt": {"json": BLOCKED, "status": 1}}, "tangle hub approvals list"),
        ({"agent prompt": {"json": {"success": True}}}, "has no `response`"),
        ({"agent prompt": {"signal": signal.SIGINT, "sleep": 60}}, "Aborted!"),
        ({"agent prompt": {"signal": signal.SIGTERM, "sleep": 60}}, "Aborted!"),
        ({"sandbox create": {"signal": signal.SIGINT, **SANDBOX["sandbox create"]}}, "Aborted!"),
        ({"agent prompt": {"status": 1}, "sandbox delete": {"status": 69}}, "may still be billed"),
    ],
)
def test_the_sandbox_is_deleted_however_the_agent_ends(platform, replies, said):
    platform.answer(SANDBOX | replies)
    done = platform.run(agent())
    assert (done.returncode, platform.commands[-1]) == (1, DELETE)
    assert said in done.stdout + done.stderr


@pytest.mark.parametrize(
    "setting",
    [
        "skills: [s.yml]",
        'profile: p, connections: ["${trigger.all}"]',
        "profile: secrets.json",
        "profile: ./secrets",
        'profile: p, source: { repo: a/b, pr: "${trigger.all}" }',
    ],
)
def test_a_step_can_name_no_local_file_and_no_wildcard(platform, setting):
    platform.answer(SANDBOX)
    steps = agent(f"prompt: go, {setting}")
    done = platform.run(steps, "--allow-grant", "*", trigger={"webhook": {"all": "*"}})
    assert done.json["error"]["code"] == "INPUT_NOT_SENDABLE"
    assert platform.commands == []


def granted(platform):
    return [each for words in platform.commands for each in words if each.endswith(":*")]


@pytest.mark.parametrize(
    ("options", "typed", "grants"),
    [
        ([], None, []),
        (["--allow-write", "github.issues.create"], None, []),
        (["--allow-grant", "stripe"], None, ["stripe:*"]),
        ([], "y\nn\n", ["github:*"]),
    ],
)
def test_each_grant_needs_a_yes_or_a_flag(platform, options, typed, grants):
    platform.answer(SANDBOX | {"agent prompt": DONE})
    steps = agent('profile: p, prompt: go, connections: [github, "${trigger.other}"]')
    done = platform.run(steps, *options, typed=typed, trigger={"webhook": {"other": "stripe"}})
    assert (done.json["status"], granted(platform)) == ("succeeded", grants)
    notes = " ".join(done.json["timeline"][0]["notes"])
    assert ("runs without `stripe`" in notes) == ("stripe:*" not in grants)


def test_a_grant_that_is_declared_to_read_is_not_asked_for(platform):
    platform.answer(SANDBOX | {"agent prompt": DONE})
    (platform.folder / "tangle-lang.toml").write_text('[[effects]]\ntool = "acme.*"\nkind = "read"')
    done = platform.run(agent("profile: p, prompt: go, connections: [acme]"), "--allow-grant", "x")
    assert granted(platform) == ["acme:*"]
    assert "--allow-grant x matched no live call" in done.stderr


def test_the_sandbox_is_made_as_the_step_says(platform):
    platform.answer(SANDBOX | {"agent prompt": DONE})
    settings = """profile: { name: n }, prompt: go, source: { repo: a/b, ref: v2 }, image: node-22,
        env: { CI: "true", B: "" }, resources: { cpuCores: 4.0, memoryMB: 8192, diskGB: 40 },
        resume: true"""
    platform.run(agent(settings), snapshots={"s": "snap_9"})
    create = " ".join(platform.commands[0])
    assert "--git-ref v2 --environment node-22 --from-snapshot snap_9 " in create
    assert "--cpu 4 --memory 8192 --disk 40 " in create
    assert create.endswith("--env CI=true --env B= --json")


LARGE = {"cpuCores": 8, "memoryMB": 16384, "diskGB": 80}


@pytest.mark.parametrize(
    ("reply", "is_known"),
    [
        ({"json": {"presets": [{"name": "nano"}, {"name": "large", **LARGE}]}}, True),
        ({"json": {"presets": [{"name": "large", "resources": LARGE}]}}, True),
        ({"json": {"presets": [{"name": "large", "cpuCores": "many"}]}}, False),
        ({"status": 64}, False),
    ],
)
def test_a_size_is_passed_on_as_its_figures(platform, reply, is_known):
    platform.answer(SANDBOX | {"agent prompt": DONE, "sandbox shapes": reply})
    done = platform.run(agent("profile: p, prompt: go, size: large"))
    is_passed = "--cpu 8 --memory 16384 --disk 80" in " ".join(platform.commands[1])
    assert (is_passed, "has the default size" in done.stderr) == (is_known, not is_known)
    assert done.json["status"] == "succeeded"


def test_the_run_says_what_it_leaves_out_and_what_it_cannot_count(platform):
    platform.answer(SANDBOX | {"agent prompt": {"json": {"success": True, "response": "Done"}}})
    said = platform.run(agent("profile: p, prompt: go, ask: true")).stderr
    assert ("cannot pass on `ask`" in said, "does not count as spend" in said) == (True, True)
    platform.server.replies = [HELLO]
    settings = "profile: p, prompt: go, model: a/b, placement: worker, objects: { prefixes: [a] }"
    assert "cannot pass on `objects`" in platform.run(agent(settings)).stderr


def test_a_sandbox_that_was_refused_is_not_deleted(platform):
    platform.answer(SANDBOX | {"sandbox create": refusal("CONCURRENT_LIMIT")})
    done = platform.run(agent())
    assert (done.json["error"]["code"], len(platform.commands)) == ("CONCURRENT_LIMIT", 1)


@pytest.mark.parametrize("reply", [{"stdout": "Created"}, refusal("TIMEOUT", 69)])
def test_a_sandbox_whose_id_is_not_learnt_is_deleted_by_its_name(platform, reply):
    platform.answer(SANDBOX | {"sandbox create": reply})
    platform.run(agent())
    create, delete = platform.commands
    assert delete == ["sandbox", "delete", create[create.index("--name") + 1], "--force"]


FULL_PROFILE = """profile: { model: { default: a/own, maxVisibleOutputTokens: 50 },
    prompt: { systemPrompt: S, appendSystemPrompt: A, instructions: [I] } }, prompt: go"""


@pytest.mark.parametrize(
    ("setting", "sent"),
    [
        ("topology: { inference: {} }", ("a/flag", "S", None)),
        ("placement: inference", ("a/own", "S\n\nA\n\nI", 50)),
        ("placement: auto", ("a/own", "S\n\nA\n\nI", 50)),
        ("placement: worker", ("a/own", "S\n\nA\n\nI", 50)),
        ("placement: auto, connections: [github]", ("a/own", "S\n\nA\n\nI", 50)),
        ("placement: auto, harness: opencode", None),
        ("placement: auto, model: a/other", None),
    ],
)
def test_only_a_step_that_needs_a_sandbox_gets_one(platform, setting, sent):
    platform.answer(SANDBOX | {"agent prompt": DONE})
    platform.server.replies = [HELLO]
    platform.run(agent(f"{FULL_PROFILE}, {setting}"), "--model", "a/flag")
    bodies = [json.loads(body) for *_, body in platform.server.requests]
    asked = [(b["model"], b["messages"][0]["content"], b.get("max_tokens")) for b in bodies]
    assert (asked, bool(platform.commands)) == (([sent], False) if sent else ([], True))
