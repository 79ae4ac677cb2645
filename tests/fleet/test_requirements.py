import json

import pytest

from fleet.fleets import HOOK, MEMBERS, call, findings, flow, github, on, project, script
from support import run
from tangle_lang import api

MERGE = github("pulls.merge", pull_number=1)
IN_SCRIPT = script(
    'await hub.tools.invoke("github.pulls.merge", { owner: "a", repo: "b", pull_number: 1 });'
)
POST = call("slack.post_message", channel="C1", text="Hi")
THINK = "id: think, agent.run: { profile: p, prompt: '${trigger.payload.issue.body}' }"
CHILD = "workflow.run: { workflow: wf_child }"
YES = "if: { path: steps.gate.choice, op: eq, value: left }"
MERGES = 'tool = "github.pulls.merge"'


def gate(default="right"):
    waits = f"timeout: 1d, onTimeout: default, default: {default}"
    return f"id: gate, decision: {{ title: t, options: [left, right], {waits} }}"


def rule(*lines):
    return "\n".join(['[[require]]\nname = "the rule"', *lines, ""])


def broken(folder, lines, **flows):
    found = api.explore(project(folder, rule(*lines), **flows))["diagnostics"]
    return [each for each in found if each["code"] == "broken_requirement"]


def files(found):
    return [each["file"].rpartition("/")[2] for each in found]


@pytest.mark.parametrize(
    ("steps", "is_broken"),
    [
        ([MERGE], True),
        ([gate(), f"{YES}, {MERGE}"], False),
        ([gate(), f"needs: [{{ id: gate, when: {YES[4:]} }}], {POST}", MERGE], False),
        ([gate(), MERGE], True),
        ([gate(), f"{YES}, {POST}", MERGE], True),
        ([gate("left"), f"{YES}, {MERGE}"], True),
        (
            [gate(), f"if: {{ any: [{YES[4:]}, {{ path: trigger.rush, op: truthy }}] }}, {MERGE}"],
            True,
        ),
        (
            [
                f"if: {{ path: trigger.ask, op: truthy }}, {gate()}",
                f"if: {{ not: {YES[4:]} }}, {MERGE}",
            ],
            True,
        ),
        ([IN_SCRIPT], True),
        ([gate(), f"{YES}, {IN_SCRIPT}"], False),
        ([script("await hub.tools.invoke(input.tool, {});")], True),
        ([f"{POST}, onError: {{ do: {{ {MERGE} }} }}"], True),
        ([f"parallel: {{ branches: [{{ {POST} }}, {{ {MERGE} }}] }}"], True),
        (["agent.run: { profile: p, prompt: p, connections: [github] }"], True),
        (["agent.run: { profile: p, prompt: p, connections: [slack] }"], False),
        ([CHILD], True),
        ([POST], False),
    ],
)
def test_after_a_decision(steps, is_broken, tmp_path):
    found = broken(tmp_path, [MERGES, 'after = "decision"'], a=flow(HOOK, *steps))
    assert [(each["severity"], "scenario" in each) for each in found] == [
        ("error", True)
    ] * is_broken


def test_the_run_that_is_shown_makes_the_call(tmp_path):
    steps = gate("left"), f"id: merge, {YES}, {MERGE}"
    [found] = broken(tmp_path, [MERGES, 'after = "decision"'], a=flow(HOOK, *steps))
    played = api.run(tmp_path / "a.yml", found["scenario"])["steps"]
    assert played["gate"]["output"]["timedOut"]
    assert played["merge"]["visits"] == 1


@pytest.mark.parametrize(
    ("parent", "trigger", "child", "blamed"),
    [
        ([CHILD], HOOK, [MERGE], ["child.yml", "parent.yml"]),
        ([CHILD], HOOK, [gate(), f"{YES}, {MERGE}"], []),
        ([gate(), f"{YES}, {CHILD}"], HOOK, [MERGE], ["child.yml"]),
        ([gate(), f"{YES}, {CHILD}"], "webhook: { enabled: false }", [MERGE], []),
        ([CHILD], "webhook: { enabled: false }", [MERGE], ["parent.yml"]),
    ],
)
def test_children(parent, trigger, child, blamed, tmp_path):
    flows = {"parent": flow(HOOK, *parent), "child": flow(trigger, *child)}
    assert files(broken(tmp_path, [MERGES, 'after = "decision"'], **flows)) == blamed


PUSH = "agent.run: { profile: p, prompt: p, source: { repo: a/b, push: true } }"


@pytest.mark.parametrize(
    ("subject", "step", "is_broken"),
    [
        ('kind = "critical"', MERGE, True),
        ('kind = "critical"', POST, False),
        ('kind = "write"', POST, True),
        ("push = true", PUSH, True),
        ("push = true", MERGE, False),
        ('tool = "github.*"', call("'slack.${trigger.tool}'"), False),
        ('tool = "github.*"', call("'github.${trigger.tool}'"), True),
        (
            'url = "https://example.com/prod/*"',
            "notify: { url: 'https://example.com/prod/a' }",
            True,
        ),
        (
            'url = "https://example.com/prod/*"',
            "notify: { url: 'https://example.com/${trigger.a}' }",
            True,
        ),
        (
            'url = "https://example.com/prod/*"',
            "notify: { url: 'https://example.com/test/${trigger.a}' }",
            False,
        ),
    ],
)
def test_never(subject, step, is_broken, tmp_path):
    assert len(broken(tmp_path, [subject, "never = true"], a=flow(HOOK, step))) == is_broken


@pytest.mark.parametrize(
    ("when", "steps", "is_broken"),
    [
        ([], [THINK, f"if: {{ path: steps.think.text, op: contains, value: ok }}, {MERGE}"], True),
        (
            [f"when: {MEMBERS}"],
            [THINK, f"if: {{ path: steps.think.text, op: truthy }}, {MERGE}"],
            False,
        ),
        (
            [],
            [THINK, github("pulls.merge", pull_number=1, commit_title="${steps.think.text}")],
            True,
        ),
        ([], [THINK, MERGE], False),
    ],
)
def test_outside_text(when, steps, is_broken, tmp_path):
    found = broken(tmp_path, [MERGES, "outside-text = false"], a=flow(on("issues", *when), *steps))
    assert len(found) == is_broken


@pytest.mark.parametrize(
    ("url", "is_broken"),
    [
        ("input.url", True),
        ('"https://example.com/" + input.url', True),
        ('"https://example.com/notes/" + input.url', False),
    ],
)
def test_a_computed_path_may_be_critical(url, is_broken, tmp_path):
    source = f'export default (input) => fetch({url}, {{ method: "POST" }})'
    step = f"script.run: {{ input: {{ url: '${{trigger.url}}' }}, source: '{source}' }}"
    found = broken(tmp_path, ['kind = "critical"', "never = true"], a=flow(HOOK, step))
    assert len(found) == is_broken


def test_a_computed_url_may_be_one_that_is_declared_critical(tmp_path):
    declared = '[[effects]]\nurl = "https://example.com/v1/a/*"\nkind = "critical"'
    flows = {
        name: flow(HOOK, f"notify: {{ url: 'https://example.com/v1/{start}${{trigger.x}}' }}")
        for name, start in (("any", ""), ("other", "b/"))
    }
    found = broken(tmp_path, ['kind = "critical"', "never = true", declared], **flows)
    assert files(found) == ["any.yml"]


@pytest.mark.parametrize(("kind", "step"), [("write", MERGE), ("critical", POST)])
def test_a_declaration_adds_to_what_a_mapped_child_does(kind, step, tmp_path):
    declared = f'[[effects]]\nworkflow = "wf_child"\nkind = "{kind}"'
    lines = ['kind = "critical"', "never = true", 'files = ["parent.yml"]', declared]
    assert broken(tmp_path, lines, parent=flow(HOOK, CHILD), child=flow(HOOK, step))


def test_a_budget(tmp_path):
    caps = {"none": "", "high": "maxRunCostUsd: 21\n", "fine": "maxRunCostUsd: 20\n"}
    flows = {name: flow(HOOK, PUSH, top=top) for name, top in caps.items()}
    found = broken(tmp_path, ["max-run-cost-usd = 20"], free=flow(HOOK, POST), **flows)
    assert files(found) == ["high.yml", "none.yml"]


def test_files_and_exceptions(tmp_path):
    lines = [MERGES, "never = true", 'files = ["p*"]', 'except = ["p2.yml"]']
    flows = dict.fromkeys(["p1", "p2", "q"], flow(HOOK, MERGE))
    assert files(broken(tmp_path, lines, **flows)) == ["p1.yml"]


def test_no_comment_silences_a_rule(tmp_path):
    text = flow(HOOK, MERGE).replace("do:\n", "do:\n  # tangle-lang: ignore[broken_requirement]\n")
    assert broken(tmp_path, [MERGES, "never = true"], a=text)


def test_a_rule_that_cannot_be_decided_is_broken(tmp_path):
    project(tmp_path, rule(MERGES, 'after = "decision"'), a=flow(HOOK, gate(), f"{YES}, {MERGE}"))
    found = json.loads(run("explore", "--format", "json", "--max-states", 1, cwd=tmp_path).stdout)
    [message] = [e["message"] for e in found["diagnostics"] if e["code"] == "broken_requirement"]
    assert "cannot decide" in message


def test_a_rule_that_matches_nothing(tmp_path):
    rules = rule('tool = "github.pull.merge"', "never = true") + rule(
        MERGES, "never = true", 'files = ["x/"]'
    )
    found = findings(project(tmp_path, rules, a=flow(HOOK, POST)), "idle_requirement")
    assert [(each["line"], each["help"]) for each in found] == [
        (3, "did you mean `github.pulls.merge`?"),
        (9, "patterns count from this file's folder"),
    ]


@pytest.mark.parametrize(
    "lines",
    [
        [MERGES],
        ["never = true"],
        [MERGES, "never = false"],
        [MERGES, "outside-text = true"],
        [MERGES, "push = true", "never = true"],
        ["max-run-cost-usd = 5", "never = true"],
    ],
)
def test_a_rule_of_no_known_shape_is_refused(lines, tmp_path):
    with pytest.raises(api.ConfigurationError):
        api.explore(project(tmp_path, rule(*lines), a=flow(HOOK, POST)))


DEPLOY = "https://deploy.example.com"


@pytest.mark.parametrize(
    ("pattern", "url", "is_broken"),
    [
        (f"{DEPLOY}/*", DEPLOY, True),
        (f"{DEPLOY}/*", f"{DEPLOY}?now=1", True),
        (f"{DEPLOY}/*", f"{DEPLOY}:443/go", True),
        (f"{DEPLOY}/*", f"{DEPLOY}./go", True),
        (f"{DEPLOY}/*", "https://ci@Deploy.Example.com/go", True),
        (f"{DEPLOY}/go", f"{DEPLOY}/go?now=1", True),
        (f"{DEPLOY}*", f"{DEPLOY}/go", True),
        (DEPLOY, f"{DEPLOY}/", True),
        (f"{DEPLOY}/*", f"{DEPLOY}.au/go", False),
        (f"{DEPLOY}/go", f"{DEPLOY}/Go", False),
    ],
)
def test_a_url_is_matched_however_it_is_spelt(pattern, url, is_broken, tmp_path):
    posts = flow(HOOK, f"notify: {{ url: '{url}' }}")
    assert len(broken(tmp_path, [f'url = "{pattern}"', "never = true"], a=posts)) == is_broken


@pytest.mark.parametrize(
    ("host", "is_broken"),
    [("deploy.example.com", True), ("*.example.com", True), ("deploy.example.co", False)],
)
def test_an_agent_may_post_to_any_host_that_it_is_allowed(host, is_broken, tmp_path):
    agent = f"profile: p, prompt: p, placement: worker, http: {{ hosts: ['{host}'] }}"
    lines = [f'url = "{DEPLOY}/*"', "never = true"]
    assert len(broken(tmp_path, lines, a=flow(HOOK, f"agent.run: {{ {agent} }}"))) == is_broken


def test_a_child_that_cannot_be_read_may_make_the_call(tmp_path):
    child = flow(HOOK, MERGE).replace("do:", "doo:")
    found = broken(tmp_path, [MERGES, "never = true"], parent=flow(HOOK, CHILD), child=child)
    assert files(found) == ["parent.yml"]


@pytest.mark.parametrize(
    ("outer", "inner", "count"),
    [("", "", 1), ('except = ["sub"]', "", 0), ("", rule(MERGES, "never = true"), 0)],
)
def test_a_nearer_configuration_drops_no_rule_in_silence(outer, inner, count, tmp_path):
    project(tmp_path, rule(MERGES, "never = true", outer))
    project(tmp_path / "sub", inner, a=flow(HOOK, MERGE))
    assert files(findings(tmp_path, "idle_requirement")) == ["tangle-lang.toml"] * count
    checked = api.check(tmp_path)["diagnostics"]
    assert sum(each["code"] == "idle_requirement" for each in checked) == count


def test_a_budget_of_nothing_is_refused_in_plain_words(tmp_path):
    result = run("explore", project(tmp_path, rule("max-run-cost-usd = 0"), a=flow(HOOK, POST)))
    assert "must be above 0, not `0`" in result.stdout + result.stderr


WAIT = "wait.timer: { seconds: 1 }"
FIX = PUSH.replace("prompt: p", "prompt: '${trigger.payload.issue.body}'")
CHECKED = f"{{ id: a, when: {MEMBERS} }}"
ASSIGNED = "{ path: trigger.payload.issue.assignee.login, op: eq, value: ada }"


@pytest.mark.parametrize(
    ("before", "is_broken"),
    [
        (f"needs: [{CHECKED}, b]", False),
        (f"needs: [{CHECKED}, b], join: any", True),
        (f"needs: [{CHECKED}, {{ id: b, when: {MEMBERS} }}], join: any", False),
        (f"needs: [{CHECKED}], join: all_done", True),
        (f"if: {MEMBERS.replace('OWNER', 'NONE')}", True),
        (f"if: {ASSIGNED}", True),
    ],
)
def test_senders_are_trusted_only_if_every_route_lists_them(before, is_broken, tmp_path):
    steps = f"id: a, {WAIT}", f"id: b, {WAIT}", f"{before}, {FIX}"
    found = broken(tmp_path, ["push = true", "outside-text = false"], a=flow(on("issues"), *steps))
    assert len(found) == is_broken
    codes = [each.code for each in api.validate(tmp_path / "a.yml")]
    assert codes.count("outside_text_with_push") == is_broken


@pytest.mark.parametrize("when", [(), (f"when: {MEMBERS.replace('issue.', 'pull_request.')}",)])
def test_anyone_s_pull_request_is_outside_text_to_an_agent_that_pushes(when, tmp_path):
    agent = PUSH.replace("push:", "pr: '${trigger.payload.number}', push:")
    fixer = flow(on("pull_request", *when), agent)
    assert len(broken(tmp_path, ["push = true", "outside-text = false"], a=fixer)) == (not when)


@pytest.mark.parametrize(
    ("cap", "count"), [("", 1), ("maxRunCostUsd: 9\n", 1), ("maxRunCostUsd: 5\n", 0)]
)
def test_a_budget_covers_a_child_in_a_file_that_the_rule_is_not_for(cap, count, tmp_path):
    parent = flow(HOOK, CHILD, top="maxRunCostUsd: 5\n")
    child = flow(HOOK, "agent.run: { profile: p, prompt: p }", top=cap)
    found = broken(tmp_path, ["max-run-cost-usd = 5", 'files = ["a.yml"]'], a=parent, child=child)
    assert files(found) == ["a.yml"] * count


def test_each_of_a_script_s_numbers_can_be_merged(tmp_path):
    each = github("pulls.merge", pull_number="${item}")
    steps = (
        f"id: s, {script('return [1, 2];')}",
        f"foreach: {{ items: '${{steps.s}}', do: {{ {each} }} }}",
    )
    assert len(broken(tmp_path, [MERGES, "never = true"], a=flow(on("issues"), *steps))) == 1
