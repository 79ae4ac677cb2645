"""What each kind of action does, and how we know."""

import textwrap

import pytest

from support import found, run, workflow
from tangle_lang.base.source import Source
from tangle_lang.catalog.conduct import Declaration, tool_conduct, url_conduct
from tangle_lang.catalog.hub import BUILTIN, Catalog, Provider, Tool
from tangle_lang.ir.loaded import LoadedWorkflow
from tangle_lang.semantic.analysis import Analysis
from tangle_lang.semantic.effects import effects_of, effects_within
from tangle_lang.semantic.environment import Environment, Relative
from tangle_lang.semantic.options import may_follow_refusal, options_refusing
from tangle_lang.syntax.loader import load

MERGE = "- integration.invoke: { path: github.pulls.merge, input: { owner: acme, repo: api } }"


def effects(fragment, **settings):
    environment = Environment(**settings)
    program = Analysis(load(Source(workflow(fragment))), environment).program
    return [each for step in program.steps for each in effects_within(step.action, environment)]


def told(fragment, **settings):
    return [f"{each.kind}: {each.text}" for each in effects(fragment, **settings)]


def script(body):
    source = (
        'import { HubClient } from "../hub.mjs";\nimport * as state from "../state.mjs";\n'
        f"export default async (input) => {{\nconst hub = HubClient.fromEnv();\n{body}\n}};"
    )
    return "- script.run:\n    connections: [github]\n    source: |\n" + textwrap.indent(
        source, " " * 6
    )


@pytest.mark.parametrize(
    ("path", "kind", "traits"),
    [
        ("acme.rows.list", "read", ""),
        ("acme.getRefund", "read", ""),
        ("acme.rows.findOrCreate", "write", "creates"),
        ("acme.list.frobnicate", "write", ""),
        ("acme.delete.list", "critical", "removal"),
        ("acme.messages.mark-read", "write", "message"),
        ("acme.labels.remove", "write", "message"),
        ("supabase.database.query", "write", ""),
        ("stripe.invoices.void", "critical", "removal undoing"),
        ("stripe.refunds.create", "critical", "commitment creates undoing"),
        ("gitlab.merge_requests.create", "write", "creates"),
        ("gitlab.merge_requests.accept", "critical", "commitment"),
        ("gmail.send", "write", "mail message"),
        ("acme.${trigger.verb}.get", "write", ""),
    ],
)
def test_a_tool_is_judged_by_its_name(path, kind, traits):
    conduct = tool_conduct(path, {}, BUILTIN)
    assert (conduct.kind, sorted(conduct.traits)) == (kind, traits.split())


@pytest.mark.parametrize(
    ("path", "policy", "description", "kind"),
    [
        ("acme.rows.find", "ask", "", "write"),
        ("acme.me", "allow", "Get the current user.", "read"),
        ("acme.me", "unknown", "Get the current user.", "write"),
        ("acme.rows.frobnicate", "allow", "Frobnicate a row.", "write"),
        ("acme.rows.delete", "allow", "Find a row and delete it.", "critical"),
        ("github.pulls.get", "ask", "", "read"),
    ],
)
def test_a_policy_counts_but_allowing_a_write_does_not_hide_it(path, policy, description, kind):
    provider = path.partition(".")[0]
    catalog = Catalog({provider: Provider({path: Tool(path, provider, description, policy)})})
    assert tool_conduct(path, {}, catalog).kind == kind


def test_an_input_can_make_a_call_critical():
    def review(event):
        return tool_conduct("github.pulls.reviews.create", {"event": event}, BUILTIN)

    assert [review(each).kind for each in ("APPROVE", "COMMENT")] == ["critical", "write"]
    assert "may-be-critical" in review("${trigger.verdict}").traits


@pytest.mark.parametrize(
    ("url", "kind"),
    [
        ("https://ci.example.com/deploy/prod", "critical"),
        ("https://ci.example.com/prod-deploy", "critical"),
        ("https://deploy.example.com/${trigger.id}", "critical"),
        ("https://ci.example.com/deploy-failed", "write"),
        ("https://ci.example.com/${steps.deploy.id}?then=deploy", "write"),
    ],
)
def test_the_words_of_a_url_are_a_guess(url, kind):
    assert url_conduct(url).kind == kind


def test_an_id_decides_nothing():
    hook = "- id: %s\n  notify: { url: 'https://example.com/hook' }"
    assert told(hook % "deploy-prod") == ["write: posts to https://example.com/hook"]


def test_branches_fallbacks_posts_pushes_and_grants():
    assert told("""
        - parallel:
            branches:
              - agent.run:
                  profile: builder
                  prompt: Fix ${state.last}.
                  connections: [stripe]
                  source: { repo: "https://github.com/acme/api", push: true }
                onError:
                  do: { integration.invoke: { path: gmail.send, input: { to: [a@example.com] } } }
        - decision:
            title: Go?
            options: [go, stop]
            notify: [{ path: slack.post_message, input: { channel: C1 } }]
            line: { id: ln_abc, member: "+15550100" }
        - nonsense: 1
        """) == [
        "write: pushes to acme/api",
        "write: may call any tool of stripe",
        "read: reads the state's last",
        "write: calls gmail.send for a@example.com",
        "write: calls slack.post_message for C1",
        "write: texts +15550100",
        "write: may do anything",
    ]


CALL = '"github.pulls.merge", { owner: "acme", repo: "api" }'
MERGED = "critical: calls github.pulls.merge on acme/api"
POST = "'https://example.com/a', { method: 'POST' }"
POSTED = "write: may send to https://example.com/a"
ANY_TOOL = "write: may call any tool of github"


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (f"await hub.tools.invoke({CALL}); // invoke it", [MERGED]),
        (f"const f = (client) => client.tools.invoke({CALL}); await f(hub);", [MERGED]),
        (f"const f = (path, x) => hub.tools.invoke(path, x); await f({CALL});", [MERGED]),
        (f"const {{ invoke }} = hub.tools; await invoke({CALL});", [MERGED]),
        ("await hub.tools.invoke(input.path);", [ANY_TOOL]),
        ("await hub.tools[input.name]('a.b');", [ANY_TOOL]),
        ("await Promise.all(input.paths.map(hub.tools.invoke));", [ANY_TOOL]),
        ("const f = (p) => hub.tools.invoke(p); await input.paths.map(f);", [ANY_TOOL]),
        (
            "await hub.tools.invoke(input.a ? 'acme.x.get' : 'acme.x.delete');",
            ["read: calls acme.x.get", "critical: calls acme.x.delete"],
        ),
        (
            "await state.get('a'); await state.set('b:' + input.id, 1); await state.delete('c');",
            [
                "read: reads the state's a",
                "write: writes the state's b:${…}",
                "write: deletes the state's c",
            ],
        ),
        ("await input.use(state);", ["write: writes the state's ${…}"]),
        ("await fetch('https://example.com/a');", ["read: fetches https://example.com/a"]),
        (
            "await fetch('https://example.com/a', { method: 'POST' });",
            ["write: may send to https://example.com/a"],
        ),
        ("await fetch(input.url, input.options);", ["write: may send to ${…}"]),
        (
            "const o = {}; o.method = 'POST'; await fetch('https://example.com/a', o);",
            ["write: may send to https://example.com/a"],
        ),
        ("await fetch(new Request(input.url, input.o));", ["write: may send to ${…}"]),
        ("await hub[input.a][input.b]('a.b');", [ANY_TOOL]),
        ("await import('node:https');", ["write: may send to an unknown target"]),
        (f"let f = hub.tools.invoke; if (input.dry) f = () => 1; await f({CALL});", [ANY_TOOL]),
        (f"const f = (h) => h['tools']['invoke']({CALL}); await f(hub);", [MERGED]),
        ("const f = ({ tools }) => tools[input.a]('a.b'); await f(hub);", [ANY_TOOL]),
        ("const f = (h) => Object.values(h.tools)[0]('a.b'); await f(hub);", [ANY_TOOL]),
        ("const { [input.a]: f } = hub.tools; await f('a.b');", [ANY_TOOL]),
        ("const f = (a, p) => hub.tools.invoke(p); await f(...input.a, 'a.get');", [ANY_TOOL]),
        (
            "const f = async function g(p, x) { await hub.tools.invoke(p, x); await g('a.get') };"
            f"await f({CALL});",
            ["read: calls a.get", MERGED],
        ),
        ("return JSON.parse(input.text).tools[0];", []),
        ("return '${trigger.title}';", [ANY_TOOL]),
        (
            "let s = state; if (input.dry) s = {}; await s.set('a', 1);",
            ["write: writes the state's ${…}"],
        ),
        (f"await global.fetch({POST});", [POSTED]),
        (f"await (globalThis as any)['fetch']({POST});", [POSTED]),
        (f"const {{ fetch: f }} = globalThis; await f({POST});", [POSTED]),
        (
            "const o = {}; o.method = 'POST'; const p = o;await fetch('https://example.com/a', p);",
            [POSTED],
        ),
        (
            "const u = new URL('https://example.com/a'); u.pathname = '/b';"
            "await fetch(u, { method: 'POST' });",
            ["write: may send to ${…}"],
        ),
        (
            "const at = 'https://example.com'; await fetch(at + '/deploy', { method: 'POST' });",
            ["critical: may send to https://example.com/deploy"],
        ),
    ],
)
def test_a_script(body, expected):
    assert told(script(body)) == expected


@pytest.mark.parametrize(
    "body",
    [
        "process.getBuiltinModule('node:https');",
        "globalThis.eval(input.code);",
        "globalThis[input.name](input.url);",
        "const Async = (async () => {}).constructor; await Async(input.code)();",
        "await import('data:text/javascript,1');",
    ],
)
def test_code_that_is_out_of_sight_may_do_anything(body):
    unknown = ["write: writes the state's ${…}", "write: may send to an unknown target"]
    assert told(script(body)) == [ANY_TOOL, *unknown]


@pytest.mark.parametrize(
    ("change", "may_approve"),
    [("x.event = 'APPROVE'", True), ("x = { event: 'APPROVE' }", True), ("console.log(x)", False)],
)
def test_a_helper_may_change_the_input_that_it_passes_on(change, may_approve):
    helper = f"const f = (path, x) => {{ {change}; return hub.tools.invoke(path, x) }};"
    call = "await f('github.pulls.reviews.create', { event: 'COMMENT' });"
    [review] = effects(script(helper + call))
    assert ("may-be-critical" in review.traits) == may_approve


class Family:
    def __init__(self, **texts):
        self.texts = texts

    def ids(self):
        return ()

    def child(self, name):
        text = self.texts.get(name)
        return text and Relative(Source(workflow(text), name), Environment(relatives=self))


def test_a_child_is_as_serious_as_what_it_does():
    call = "- workflow.run: { workflow: %s }"
    family = Family(
        wf_top=call % "wf_merge",
        wf_merge=MERGE,
        wf_idle="- wait.timer: { seconds: 1 }",
        wf_self=call % "wf_self",
    )
    judged = {
        name: effects(call % name, relatives=family)[0]
        for name in ("wf_top", "wf_idle", "wf_self", "wf_other")
    }
    assert [(each.kind, each.is_known) for each in judged.values()] == [
        ("critical", True),
        ("read", True),
        ("read", True),
        ("write", False),
    ]
    assert "pull_request.closed" in map(str, judged["wf_top"].events)


def test_the_most_specific_declaration_wins():
    declared = [
        Declaration("tool", "acme.a.peek", "read"),
        Declaration("tool", "acme.*", "critical"),
    ]
    calls = (
        "- integration.invoke: { path: acme.a.peek }\n- integration.invoke: { path: acme.b.get }"
    )
    judged = effects(calls, effects=declared)
    assert [(each.kind, each.is_known) for each in judged] == [("read", True), ("critical", True)]


def test_no_declaration_hides_a_documented_write():
    reads = [Declaration("tool", "*", "read")]
    agent = "- agent.run: { profile: a, prompt: b, connections: [github, acme] }"
    judged = effects(f"{MERGE}\n{agent}", effects=reads)
    assert [each.kind for each in judged] == ["critical", "write", "read"]


COMMENTS = "on: { provider_event: { connection: github, event: issue_comment } }\ndo:\n"
COMMENT = (
    'await hub.tools.invoke("github.issues.createComment", '
    '{ owner: "a", repo: "b", issue_number: 1, body: "Hi" });'
)


def test_a_script_can_start_its_own_workflow_unless_it_may_pass_the_call_by():
    assert found(COMMENTS + script(COMMENT)) == [("triggers_itself", "github.issues.createComment")]
    assert found(COMMENTS + script(f"if (Date.now() % 2) return;\n{COMMENT}")) == []


def test_outside_text_that_a_script_fetches_is_followed():
    fetch = script(
        'const { result } = await hub.tools.invoke("github.issues.get", '
        '{ owner: "a", repo: "b", issue_number: 1 });\nreturn { body: result.body };'
    )
    push = (
        "\n- agent.run:\n    profile: builder\n    prompt: Do ${steps[0].body}\n"
        "    source: { repo: a/b, push: true }"
    )
    assert ("outside_text_with_push", "steps[0].body") in found(fetch + push)


def test_the_command_draws_a_scripts_merge_and_a_declared_hook(tmp_path):
    hook = "\n- notify: { url: 'https://example.com/go' }"
    (tmp_path / "a.yml").write_text(workflow(script(f"await hub.tools.invoke({CALL});") + hook))
    before = run("graph", "a.yml", cwd=tmp_path).stdout
    declaration = '[[effects]]\nurl = "https://example.com/*"\nkind = "critical"\n'
    (tmp_path / "tangle-lang.toml").write_text(declaration)
    after = run("graph", "a.yml", cwd=tmp_path).stdout
    assert "github.pulls.merge" in before
    assert (before.count("critical"), after.count("critical")) == (1, 2)


def test_a_stored_ir_has_the_same_effects():
    text = script(f"await hub.tools.invoke({CALL});")
    ir = run("compile", "-", stdin=workflow(text)).stdout
    action = LoadedWorkflow(Source(ir), Environment()).runnable().actions[0]
    assert [each.text for each in effects_of(action, Environment())] == [MERGED.partition(": ")[2]]


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ('tool = "a.b"\nkind = "critcal"', "critical"),
        ('kind = "read"', "`tool`"),
        ('tool = "a.b"\nurl = "https://a.example/*"\nkind = "read"', "`url`"),
        ('url = "a.example/*"\nkind = "read"', "URL"),
        ('tool = "stripe"\nkind = "read"', "path"),
    ],
)
def test_a_wrong_declaration_is_refused(tmp_path, entry, message):
    (tmp_path / "tangle-lang.toml").write_text(f"[[effects]]\n{entry}\n")
    (tmp_path / "a.yml").write_text(workflow(MERGE))
    done = run("validate", "a.yml", cwd=tmp_path)
    assert done.returncode == 2
    assert message in done.stdout + done.stderr


def test_options_beside_a_write():
    [merge] = effects(MERGE)
    [cancel] = effects("- integration.invoke: { path: stripe.subscriptions.cancel }")
    assert options_refusing(["ship", "cancel", "ask"], merge) == {"cancel"}
    assert options_refusing(["cancel", "retain"], cancel) == {"retain"}
    assert (may_follow_refusal(merge), may_follow_refusal(cancel)) == (False, True)
