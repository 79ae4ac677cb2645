import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fleet.fleets import (
    HOOK,
    MEMBERS,
    NO_BOTS,
    NUMBER,
    call,
    comment,
    findings,
    flow,
    github,
    loops,
    on,
    project,
    says,
    script,
)
from tangle_lang import api
from tangle_lang.base.source import Source
from tangle_lang.checks.chains.index import TriggerIndex
from tangle_lang.checks.chains.values import NEVER, Fields
from tangle_lang.fleet.members import FleetWorkflow
from tangle_lang.semantic.environment import Environment

THINK = "id: think, agent.run: { profile: p, prompt: Answer it. }"
GATE = "id: gate, decision: { title: t, options: [a, b] }"
LABELLED = says("bug", "issue.labels[].name")
IS_OPEN = "{ path: trigger.payload.issue.state, op: eq, value: open }"


def comments(when=None, *more):
    return on("issue_comment", *([f"when: {when}"] if when else []), *more)


def slack(*more):
    return on("slack.message", *more, provider="slack")


def post(channel="C1", text="Hi"):
    return call("slack.post_message", channel=channel, text=text)


def mail_to(address):
    return on("email.received", f"when: {says(address, 'to')}", provider="email")


def hook(name, payload="{}"):
    return f"notify: {{ url: 'https://example.com/v1/hooks/wf_{name}', payload: {payload} }}"


def login(op, value):
    return f"{{ path: trigger.payload.sender.login, op: {op}, value: '{value}' }}"


def scripted(before, inputs, given="{}"):
    code = (
        f'await hub.tools.invoke("github.issues.createComment", {{ issue_number: 1, {inputs} }});'
    )
    return script(before + code, given)


def retitles(title):
    edit = github("issues.update", issue_number=NUMBER, title=title)
    return flow(on("issues", "actions: [edited]"), THINK, edit)


HERE = 'owner: "acme", repo: "api"'
PASSED = "owner: input.owner, repo, body: 'b'"
ENDLESS = {
    "a script's constant and joined text": flow(
        comments(says("/go")), scripted('const go = "/go";', f'{HERE}, body: input.a + " " + go')
    ),
    "a repository from a script's input": flow(
        comments(None, "repo: acme/api"),
        scripted("const { repo } = input;", PASSED, "{ owner: acme, repo: api }"),
    ),
    "a title that grows": retitles("Re: ${trigger.payload.issue.title}"),
    "an agent's title": retitles("${steps.think.text}"),
    "a guard that looks beside the hook's payload": flow(
        HOOK, "if: { not: { path: trigger.again, op: exists } }, " + hook("a", "{ again: 1 }")
    ),
    "Slack's type": flow(slack(f"when: {says('message', 'type')}"), post()),
    "a verdict": flow(
        comments(), THINK, f"if: {{ path: steps.think.text, op: truthy }}, {comment()}"
    ),
    "a bot filter and the user's comment": flow(comments(NO_BOTS), comment()),
    "a bot's login and the user's comment": flow(comments(login("neq", "x[bot]")), comment()),
    "a filter on the issue": flow(comments(LABELLED), comment()),
    "a mark that is never written": flow(
        comments(f"{{ not: {says('<!-- b -->')} }}"), THINK, comment("${steps.think.text}")
    ),
    "an echo of the command": flow(
        comments(says("/go")), comment("> ${trigger.payload.comment.body}")
    ),
    "a guard that the comment passes": flow(comments(), f"if: {says('on')}, {comment('Done')}"),
    "a repository in another case": flow(comments(None, "repo: Acme/API"), comment()),
    "the label of a new issue": flow(
        on("issues", "actions: [labeled]", f"when: {says('fix', 'label.name')}"),
        github("issues.create", title="t", labels=["other", "fix"]),
    ),
    "the same channel": flow(
        slack("scope: { channel: { default: exclude, except: [C1] } }"),
        post("${trigger.payload.channel}"),
    ),
    "mail to its own inbox": flow(
        mail_to("a@b.co"), call("gmail.send", to="a@b.co", subject="s", body="b")
    ),
    "its own hook": flow(HOOK, hook("a")),
}
ENDING = {
    "another repository from a script's input": flow(
        comments(None, "repo: acme/api"),
        scripted("const { repo } = input;", PASSED, "{ owner: acme, repo: web }"),
    ),
    "a mark from a script's input": flow(
        comments(f"{{ not: {says('[b]')} }}"),
        scripted("", f"{HERE}, body: input.b", "{ b: '[b]' }"),
    ),
    "a fixed title": retitles("Triaged"),
    "the same title": retitles("${trigger.payload.issue.title}"),
    "a script that refuses its own comment": flow(
        comments(),
        script(
            'if (input.text.includes("[b]")) throw new Error("ours");',
            "{ text: '${trigger.payload.comment.body}' }",
        ),
        comment("[b]"),
    ),
    "a list that may be empty": flow(
        comments(),
        "id: new, " + script("return { all: input.all };", "{ all: '${state.unanswered}' }"),
        f"foreach: {{ items: '${{steps.new.all}}', do: {{ {comment()} }} }}",
    ),
    "a bot filter and the app's comment": flow(comments(NO_BOTS), comment(app=True)),
    "a bot's suffix": flow(comments(f"{{ not: {login('contains', '[bot]')} }}"), comment(app=True)),
    "a login that may be the owner's": flow(comments(login("neq", "ada")), comment()),
    "a mark that is written": flow(
        comments(f"{{ not: {says('<!-- b -->')} }}"), comment("<!-- b -->")
    ),
    "a mark that the agent is told of": flow(
        comments(f"{{ not: {says('Answer')} }}"), THINK, comment("${steps.think.text}")
    ),
    "a quoted title": flow(comments(says("/go")), comment("Re: ${trigger.payload.issue.title}")),
    "another issue": flow(comments(LABELLED), comment(issue_number=1)),
    "closing the issue": flow(
        comments(IS_OPEN), comment(), github("issues.update", issue_number=NUMBER, state="closed")
    ),
    "a guard that the comment fails": flow(comments(), f"if: {says('/go')}, {comment()}"),
    "a guard further up": flow(
        comments(),
        THINK,
        f"needs: [{{ id: think, when: {NO_BOTS} }}], wait.timer: {{ seconds: 1 }}",
        comment(app=True),
    ),
    "a person": flow(comments(), GATE, comment()),
    "a scope": flow(
        comments(None, "scope: { repository: { default: include, except: [acme/api] } }"), comment()
    ),
    "a switched-off trigger": flow(comments(None, "enabled: false"), comment()),
    "an issue with no label": flow(
        on("issues", f"when: {LABELLED}"), github("issues.create", title="t")
    ),
    "a second merge": flow(on("pull_request"), github("pulls.merge", pull_number=1)),
    "another channel": flow(
        slack("when: { path: trigger.payload.channel, op: eq, value: C2 }"), post()
    ),
    "Slack's bots": flow(
        slack("when: { not: { path: trigger.payload.bot_id, op: exists } }"), post()
    ),
    "mail to someone else": flow(
        on("email.received", provider="email"),
        call("gmail.send", to="a@b.co", subject="s", body="b"),
    ),
    "a hook's own field": flow(
        HOOK,
        "if: { not: { path: trigger.payload.again, op: exists } }, " + hook("a", "{ again: 1 }"),
    ),
}


@pytest.mark.parametrize("case", [*ENDLESS, *ENDING])
def test_one_workflow(case, tmp_path):
    assert loops(project(tmp_path, a={**ENDLESS, **ENDING}[case])) == (case in ENDLESS)


def bot(hears, writes, *more, **inputs):
    return flow(comments(says(hears), *more), comment(writes, **inputs))


OPEN_PULL = github("pulls.create", title="t", head="${trigger.payload.after}", base="main")
MERGE = github("pulls.merge", pull_number="${trigger.payload.pull_request.number}")
OPENED = on("pull_request", "actions: [opened]")
PUSH = (
    "agent.run: { profile: p, prompt: Fix it and push., source: "
    "{ repo: acme/api, push: true, ref: '${trigger.payload.pull_request.head.ref}' } }"
)
REVIEW = github(
    "pulls.reviews.create", pull_number="${trigger.payload.number}", event="COMMENT", body="b"
)


def pushed(branch):
    test = f"{{ path: trigger.payload.ref, op: eq, value: refs/heads/{branch} }}"
    return flow(on("push", f"when: {test}"), OPEN_PULL)


def updates(action, *when, **inputs):
    update = github("issues.update", issue_number=NUMBER, **inputs)
    return flow(on("issues", f"actions: [{action}]", *when), update)


def relabels(heard, *labels):
    return updates("labeled", f"when: {says(heard, 'label.name')}", labels=labels)


def reviewed(state):
    test = f"{{ path: trigger.payload.review.state, op: eq, value: {state} }}"
    return flow(on("pull_request_review", f"when: {test}"), PUSH)


@pytest.mark.parametrize(
    ("flows", "count"),
    [
        ([bot("@a", "@b"), bot("@b", "@c"), bot("@c", "@a")], 1),
        ([bot("@a", "@b"), bot("@b", "@c"), bot("@c", "done")], 0),
        ([bot("@a", "@b", "repo: acme/api"), bot("@b", "@a", "repo: acme/web")], 0),
        ([bot("@a", "@b"), "enabled: false\n" + bot("@b", "@a")], 0),
        ([pushed("main"), flow(OPENED, MERGE)], 1),
        ([pushed("docs"), flow(OPENED, MERGE)], 0),
        ([updates("closed", state="open"), updates("reopened", state="closed")], 1),
        ([relabels("a", "b"), relabels("b", "a")], 1),
        ([relabels("a", "a", "b"), relabels("b", "a", "b")], 0),
        ([flow(comments(), post()), flow(slack(), comment(issue_number=1))], 1),
        ([flow(HOOK, hook("w1")), flow(HOOK, hook("w0"))], 1),
        ([flow(on("push"), OPEN_PULL), flow(OPENED, MERGE)], 1),
        ([flow(on("pull_request", "actions: [synchronize]"), REVIEW), reviewed("commented")], 1),
        ([flow(on("pull_request", "actions: [synchronize]"), REVIEW), reviewed("approved")], 0),
        (
            [
                flow(comments(f"{{ all: [{says('@a')}, {LABELLED}] }}"), comment("@b")),
                flow(comments(f"{{ all: [{says('@b')}, not: {LABELLED}] }}"), comment("@a")),
            ],
            0,
        ),
    ],
)
def test_several_workflows(flows, count, tmp_path):
    assert loops(project(tmp_path, **{f"w{at}": each for at, each in enumerate(flows)})) == count


@pytest.mark.parametrize(("passed", "count"), [("/go on", 1), ("Done", 0)])
def test_a_child_writes_what_its_parent_passes(passed, count, tmp_path):
    run = f"workflow.run: {{ workflow: wf_child, input: {{ text: '{passed}' }} }}"
    child = flow(HOOK, comment("${trigger.text}", issue_number=1))
    assert loops(project(tmp_path, parent=flow(comments(says("/go")), run), child=child)) == count


def test_a_loop_shows_each_hop_from_either_side(tmp_path):
    project(tmp_path, a=bot("@a", "@b", app=True), b=bot("@b", "@a"))
    for here, there in ("ab", "ba"):
        [found] = findings(tmp_path / f"{here}.yml", "workflows_start_each_other")
        assert found["file"].endswith(f"{here}.yml")
        others = [(each["file"], each["line"]) for each in found["related"] if "file" in each]
        assert others == [(str(tmp_path / f"{there}.yml"), line) for line in (2, 4)]
        assert (
            found["help"]
            == f"to keep `a` from starting `b`, add `{NO_BOTS}` to the trigger's `when`"
        )


def test_a_comment_on_either_side_silences_a_loop(tmp_path):
    ignored = bot("@a", "@b").replace(
        "do:\n", "do:\n  # tangle-lang: ignore[workflows_start_each_other]\n"
    )
    project(tmp_path, a=ignored, b=bot("@b", "@a"))
    assert not findings(tmp_path / "b.yml", "workflows_start_each_other")
    assert "unused_ignore" not in [each.code for each in api.validate(tmp_path / "a.yml")]


BODY = "${trigger.payload.pull_request.body}"
FIX = (
    "agent.run: { profile: p, source: { repo: acme/api, push: true },"
    " prompt: '${trigger.payload.issue.body}' }"
)
FIXER = flow(on("issues", "actions: [opened]", f"when: {MEMBERS}"), FIX)
GIVEN = f"{{ text: '{BODY}', n: '${{trigger.payload.number}}' }}"


def filed(before, body):
    given = f'{{ owner: "acme", repo: "api", title: "t", body: {body} }}'
    return script(f'{before} await hub.tools.invoke("github.issues.create", {given});', GIVEN)


@pytest.mark.parametrize(
    ("steps", "is_relayed"),
    [
        ([github("issues.create", title="t", body=BODY)], True),
        ([github("issues.create", title=BODY, body="b")], False),
        ([github("issues.create", title="t", body="#${trigger.payload.number}")], False),
        ([filed("", "input.text")], True),
        ([filed("const { text } = input; const all = []; all.push(text);", 'all.join("")')], True),
        ([filed("const quote = (words) => '> ' + words;", "quote(input.text)")], True),
        ([filed("const { text, n } = input; console.log(text);", '"#" + n')], False),
        (
            [
                filed(
                    'const { result } = await hub.tools.invoke("github.pulls.get", {});',
                    "result.body",
                )
            ],
            True,
        ),
        ([f"workflow.run: {{ workflow: wf_child, input: {{ text: '{BODY}' }} }}"], True),
        (["workflow.run: { workflow: wf_child, input: { text: fixed } }"], False),
    ],
)
def test_outside_text_is_followed_into_the_next_workflow(steps, is_relayed, tmp_path):
    child = flow(HOOK, github("issues.create", title="t", body="${trigger.text}"))
    more = {"child": child} if "wf_child" in steps[0] else {}
    project(tmp_path, relay=flow(OPENED, *steps), fixer=FIXER, **more)
    for path in (tmp_path, tmp_path / "fixer.yml"):
        assert len(findings(path, "relayed_outside_text")) == is_relayed


def test_outside_text_is_followed_over_several_workflows(tmp_path):
    by_members = MEMBERS.replace("issue.", "comment.")
    for is_app in (False, True):
        project(
            tmp_path,
            first=flow(OPENED, comment(BODY, app=is_app, issue_number=1)),
            second=flow(
                comments(by_members),
                github("issues.create", title="t", body="${trigger.payload.comment.body}"),
            ),
            fixer=FIXER,
        )
        assert len(findings(tmp_path / "first.yml", "relayed_outside_text")) == (not is_app)


@pytest.mark.parametrize(("text", "count"), [(BODY, 1), ("fixed", 0)])
def test_outside_text_is_followed_into_a_child_whose_hook_is_off(text, count, tmp_path):
    calls = flow(OPENED, f"workflow.run: {{ workflow: wf_child, input: {{ text: '{text}' }} }}")
    files = github("issues.create", title="t", body="${trigger.text}")
    project(tmp_path, parent=calls, child=flow("webhook: { enabled: false }", files), fixer=FIXER)
    assert len(findings(tmp_path, "relayed_outside_text")) == count
    child = next(each for each in api.fleet(tmp_path)["workflows"] if each["name"] == "child")
    assert child["effects"][0]["outsideText"] == ["trigger.text"] * count


@pytest.mark.parametrize(
    ("first", "also", "count"),
    [
        (flow(on("issues"), comment("/fix")), IS_OPEN, 1),
        (flow(on("issues"), comment("Thanks")), IS_OPEN, 0),
        (flow(on("issues"), comment("/fix", app=True)), IS_OPEN, 0),
        (flow(on("issues"), GATE, comment("/fix")), IS_OPEN, 0),
        (flow(on("issues", f"when: {MEMBERS}"), comment("/fix")), IS_OPEN, 0),
        (flow(on("issues"), comment("/fix")), MEMBERS, 0),
    ],
)
def test_the_owner_s_comment_passes_a_stranger_s_issue_on(first, also, count, tmp_path):
    asked = f"{{ all: [{says('/fix')}, {MEMBERS.replace('issue.', 'comment.')}, {also}] }}"
    project(tmp_path, first=first, fixer=flow(comments(asked), FIX))
    assert len(findings(tmp_path, "relayed_outside_text")) == count


@pytest.mark.parametrize("labels", [("bug", "other"), ("other", "bug")])
def test_a_write_that_a_guard_stops_hides_none_that_it_lets_through(labels, tmp_path):
    a, b = (flow(OPENED, github("issues.create", title="t", body=BODY, labels=[e])) for e in labels)
    fixer = flow(on("issues", "actions: [opened]", f"when: {MEMBERS}"), f"if: {LABELLED}, {FIX}")
    assert len(findings(project(tmp_path, a=a, b=b, fixer=fixer), "relayed_outside_text")) == 1


def test_a_file_that_cannot_be_read_is_not_passed_over_in_silence(tmp_path):
    project(tmp_path, a=bot("@a", "@b"), b=bot("@b", "@a"))
    (tmp_path / "b.yml").write_text((tmp_path / "b.yml").read_text(), encoding="utf-16")
    assert len(findings(tmp_path / "a.yml", "project_partly_read")) == 1


def test_namesakes(tmp_path):
    for name in "ab":
        (tmp_path / f"{name}.yml").write_text(f"name: same\n{flow(HOOK, post())}")
    assert len(findings(tmp_path, "duplicate_workflow_name")) == 1
    assert not findings(tmp_path / "a.yml", "duplicate_workflow_name")
    (tmp_path / "tangle-lang.toml").touch()
    assert len(findings(tmp_path / "b.yml", "duplicate_workflow_name")) == 1


@pytest.mark.parametrize(
    ("name", "count"), [("biling", 1), ("billing", 0), ("billing2", 0), ("shipping", 0)]
)
def test_an_id_that_nearly_spells_a_mapped_one(name, count, tmp_path):
    steps = f"workflow.run: {{ workflow: wf_{name} }}", hook(name)
    project(tmp_path, parent=flow(HOOK, *steps), billing=flow(HOOK, post()))
    helps = [each["help"] for each in findings(tmp_path, "misspelt_workflow_id")]
    assert helps == ["did you mean `wf_billing`?"] * 2 * count


WORDS = st.sampled_from(["a", "ab", "b c"])
TESTS = st.one_of(
    st.builds(says, WORDS, st.sampled_from(["comment.body", "issue.labels[].name"])),
    st.builds(login, st.sampled_from(["eq", "neq", "contains"]), st.sampled_from(["a", "a[bot]"])),
    st.sampled_from([NO_BOTS, IS_OPEN, f"{{ not: {says('a')} }}"]),
)
TESTS |= st.builds("{{ any: [{}, {{ all: [{}, {}] }}] }}".format, TESTS, TESTS, TESTS)
BOTS = st.builds(
    lambda tests, repo, text, app: flow(
        comments(f"{{ all: [{', '.join(tests)}] }}", *repo), THINK, comment(text, app)
    ),
    st.lists(TESTS, min_size=1, max_size=3),
    st.sampled_from([(), ("repo: Acme/api",), ("repo: acme/web",)]),
    st.sampled_from(["a", "ab", "b ${steps.think.text}", "${trigger.payload.comment.body}"]),
    st.booleans(),
)


def workflows_of(texts):
    return [
        FleetWorkflow(Source(f"name: w{at}\n{t}", f"{at}"), Environment())
        for at, t in enumerate(texts)
    ]


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(st.lists(BOTS, min_size=1, max_size=5), st.booleans())
def test_the_index_finds_what_trying_each_trigger_finds(texts, in_doubt):
    workflows = workflows_of(texts)
    starts = dict(enumerate(start for each in workflows for start in each.starts))
    index = TriggerIndex((each.topics[0], each.condition, at) for at, each in starts.items())
    for echo in (hop.echo for each in workflows for hop in each.hops):
        found = {at for group in index.matching(echo, in_doubt) for at in group.entries}
        assert found == {
            at for at, s in starts.items() if echo.fields.reduce(s.condition, in_doubt) != NEVER
        }


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(st.lists(BOTS, min_size=1, max_size=5))
def test_the_index_hands_each_trigger_out_once(texts):
    workflows = workflows_of(texts)
    left = dict(enumerate(start for each in workflows for start in each.starts))
    index = TriggerIndex((each.topics[0], each.condition, at) for at, each in left.items())
    for echo in (hop.echo for each in workflows for hop in each.hops):
        met = [at for at, s in left.items() if echo.fields.reduce(s.condition, True) != NEVER]
        assert sorted(index.take(echo)) == met
        left = {at: each for at, each in left.items() if at not in met}


def in_a_ring(at, following):
    return bot(f"@{at};", f"@{following};")


def with_two_commands(at, following):
    either = f"{{ any: [{says(f'@{at};')}, {says(f'/{at};')}] }}"
    return flow(comments(either), comment(f"@{following};"))


def answering_all_others(at, _):
    others = f"{{ not: {says(f'<{at}>')} }}"
    return flow(comments(others), comment(f"${{trigger.payload.issue.title}} <{at}>"))


def starting_all_that_start_none(at, following):
    if at % 2:
        return flow(HOOK, github("issues.create", title="t", body=f"<{at}>"))
    return flow(on("issues", f"when: {{ not: {says(f'<{following}>', 'issue.body')} }}"), post())


@pytest.mark.parametrize(
    "shape", [in_a_ring, with_two_commands, answering_all_others, starting_all_that_start_none]
)
def test_work_grows_in_step_with_the_fleet(shape, tmp_path, monkeypatch):
    counts, reduce = [], Fields.reduce

    def counted(*arguments, **keywords):
        counts[-1] += 1
        return reduce(*arguments, **keywords)

    monkeypatch.setattr(Fields, "reduce", counted)
    for size in (20, 80):
        counts.append(0)
        ring = {f"w{at}": shape(at, (at + 1) % size) for at in range(size)}
        folder = project(tmp_path / str(size), **ring)
        found = findings(folder / "w3.yml", "workflows_start_each_other")
        assert len(found) == (shape is not starting_all_that_start_none)
    assert counts[1] < 5 * counts[0]


@pytest.mark.parametrize(("back", "count"), [("Re: " + BODY, 0), (BODY, 0), ("fixed", 1)])
def test_a_mark_that_the_other_workflow_copies_ends_the_loop(back, count, tmp_path):
    unmarked = f"when: {{ not: {says('[sync]', 'issue.body')} }}"
    there = github("issues.create", repo="web", title="t", body=f"[sync] {BODY}")
    a = flow(on("issues", "actions: [opened]", "repo: acme/api", unmarked), there)
    b = flow(on("issues", "repo: acme/web"), github("issues.create", title="t", body=back))
    assert loops(project(tmp_path, a=a, b=b)) == count


def test_a_reply_in_a_thread_is_no_link_to_a_trigger_that_leaves_threads_out(tmp_path):
    top = slack("when: { not: { path: trigger.payload.thread_ts, op: exists } }")
    reply = call("slack.post_in_thread", channel="C1", thread_ts="${trigger.payload.ts}", text="Hi")
    assert not api.fleet(project(tmp_path, a=flow(top, reply)))["links"]
