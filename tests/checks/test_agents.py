import json

import pytest

from support import compiled, found
from tangle_lang.diagnostics.findings import apply_edits

ROLE = "{ prompt: { systemPrompt: You judge. } }"


def compare(value, op="contains"):
    return f"{{ path: steps.a.text, op: {op}, value: {json.dumps(value)} }}"


def guarded(prompt, condition, profile=ROLE):
    return f"""
    - {{ id: a, agent.run: {{ profile: {profile}, prompt: {json.dumps(prompt)} }} }}
    - {{ if: {condition}, wait.timer: {{ seconds: 60 }} }}
    """


def codes(text):
    return [code for code, _ in found(text)]


@pytest.mark.parametrize(
    ("prompt", "sought", "meant"),
    [
        ("End with SEV: 1 or SEV: 2.", "SEV1", "SEV: 1"),
        ("End with SEV: 1, 2 or 3.", "SEV2", "SEV: 2"),
        ("End with SEV1 or SEV2.", "SEV: 1", "SEV1"),
        ("End with NEEDS_WORK or LGTM.", "NEEDS WORK", "NEEDS_WORK"),
        ("End with NEEDS_WORK or LGTM.", "needs-work", "NEEDS_WORK"),
        ("Say SHIP if it is fine to ship it.", "Ship", "SHIP"),
        ("End with VERDICT: pass or VERDICT: fail.", "VERDICT:pass", "VERDICT: pass"),
    ],
)
def test_a_verdict_in_another_spelling_is_respelt(prompt, sought, meant):
    result = compiled(guarded(prompt, compare(sought), "catalog-profile"))
    [finding] = result.diagnostics
    assert finding.code == "unasked_verdict"
    assert f'value: "{meant}"' in apply_edits(result.source.text, finding.fix.edits)


def test_each_verdict_on_offer_is_a_fix():
    prompt = "Do you approve? End with VERDICT: pass or VERDICT: block."
    [finding] = compiled(guarded(prompt, compare("VERDICT: approve"))).diagnostics
    titles = [fix.title for fix in finding.alternatives]
    assert titles == ["Write `VERDICT: pass`", "Write `VERDICT: block`"]


@pytest.mark.parametrize(
    ("prompt", "sought"),
    [
        ("End with APPROVED or NOT APPROVED.", "APPROVED"),
        ("Say SAFE if so. Otherwise say UNSAFE.", "SAFE"),
        ("End with VERDICT: approve or VERDICT: disapprove.", "approve"),
        ("End with VERDICT: approve or VERDICT: approve_with_changes.", "VERDICT: approve"),
        ("Is it spam or not spam?", "spam"),
        ('Write "valid" if so, and "invalid" if not.', "valid"),
        ("Say MERGE when sure. Say DO_NOT_MERGE when not.", "MERGE"),
        ("End with VERDICT: ship or VERDICT: hold.", "VERDICT"),
        ("End with RISK: <low|high>.", "RISK:"),
    ],
)
def test_a_verdict_that_is_part_of_another(prompt, sought):
    assert codes(guarded(prompt, compare(sought))) == ["ambiguous_verdict"]


@pytest.mark.parametrize(
    ("prompt", "condition"),
    [
        ("End with APPROVED or NOT APPROVED.", compare("NOT APPROVED")),
        (
            "End with APPROVED or NOT APPROVED.",
            f"{{ all: [{compare('APPROVED')}, not: {compare('NOT APPROVED')}] }}",
        ),
        ("End with VERDICT: ship or VERDICT: hold.", f"{{ not: {compare('VERDICT')} }}"),
        ("End with VERDICT: ship or hold.", compare("VERDICT: hold")),
        ("End with SEV: 1, SEV: 2, 3 or 4.", compare("SEV: 4")),
        ("End with SEV: <1-3>.", compare("SEV: 2")),
        ("End with SEV1, SEV2 or NONE.", compare("SEV")),
        ("End with OK, or with ISSUE: <summary>.", compare("ISSUE:")),
        ("Never print a PASSWORD. End with PASS or FAIL.", compare("PASS")),
        ("If it is not approved, say why. End with approved or rejected.", compare("approved")),
        ("End with CHANGES_NEEDED or LGTM.", compare("CHANGES")),
        ("End with LGTM.", f"{{ any: [{compare('LGTM')}, {compare('lgtm')}] }}"),
        ("Error messages matter. Sum up the log.", compare("error")),
    ],
)
def test_sound_verdicts(prompt, condition):
    assert codes(guarded(prompt, condition)) == []


@pytest.mark.parametrize(
    ("prompt", "op", "value", "is_free"),
    [
        ("Explain, and end with SHIP or HOLD.", "eq", "SHIP", True),
        ("End with exactly one word: SHIP or HOLD.", "eq", "SHIP", True),
        ("Is it a bug or a question?", "neq", "bug", True),
        ("Is it a bug or a question?", "in", ["bug", "question"], True),
        ("Reply with exactly one word: bug or question.", "eq", "bug", False),
        ("Write SHIP or HOLD, and nothing else.", "eq", "SHIP", False),
        ("Answer only yes or no.", "in", ["yes", "no"], False),
        ("Sum it up.", "neq", "", False),
    ],
)
def test_an_exact_comparison_needs_a_bare_answer(prompt, op, value, is_free):
    assert found(guarded(prompt, compare(value, op))) == [("ambiguous_verdict", op)] * is_free


def test_the_answer_of_a_branch_is_checked_too():
    text = """
    - id: both
      parallel: { branches: [agent.run: { profile: p, prompt: "End with SEV: 1 or SEV: 2." }] }
    - if: { path: "steps.both.branches[0].output.text", op: contains, value: SEV1 }
      wait.timer: { seconds: 60 }
    """
    assert codes(text) == ["unasked_verdict"]


@pytest.mark.parametrize("field", ["category", "text.category"])
def test_an_answer_has_no_fields(field):
    condition = f"{{ path: steps.a.{field}, op: eq, value: bug }}"
    assert found(guarded("Answer in JSON.", condition)) == [("unknown_field", "category")]


def pushing(prompt, source="repo: acme/api"):
    return f"- agent.run: {{ profile: p, source: {{ {source} }}, prompt: {json.dumps(prompt)} }}"


@pytest.mark.parametrize(
    "prompt",
    [
        "Fix it and git push.",
        "Fix whatever does not pass, then commit and push your changes.",
        "Fix it. Push the fix to a new branch.",
        "Steps:\n- commit\n- run `git push -u origin fix`",
        "Commit, and push it. Never push to the default branch.",
    ],
)
def test_an_order_to_push_needs_the_right(prompt):
    assert found(pushing(prompt)) == [("work_not_pushed", "source")]
    assert found(pushing(prompt, "repo: acme/api, push: true")) == []


@pytest.mark.parametrize(
    "prompt",
    [
        "Return a patch. Do not commit or push.",
        "Never commit and push your work.",
        "Review the last push.",
        "Check the email and push notification code.",
        "Flag scripts that commit and push to the main branch.",
        "Be frank, and push back on needless code.",
        "Is it safe to push?",
    ],
)
def test_other_talk_of_pushing(prompt):
    assert found(pushing(prompt)) == []


@pytest.mark.parametrize(
    ("checkout", "prompt", "marked"),
    [
        ("pr: '7'", "Fix it and push.", "pr"),
        ("ref: '${trigger.head.sha}'", "Fix it and push.", "ref"),
        ("ref: '${trigger.head.ref}'", "Fix it and push.", None),
        ("pr: '7'", "Create a new branch, fix it and push.", None),
        ("pr: '7'", "Fix it, then git push origin HEAD:fix.", None),
    ],
)
def test_a_detached_head_has_no_branch(checkout, prompt, marked):
    findings = found(pushing(prompt, f"repo: acme/api, push: true, {checkout}"))
    detached = [text for code, text in findings if code == "work_not_pushed"]
    assert detached == ([marked] if marked else [])


@pytest.mark.parametrize(
    ("prompt", "is_blind"),
    [
        ("Read the change in the clone.", True),
        ("Fix the typo, then commit and push.", True),
        ("Clone acme/api, and read the change in the clone.", False),
        ("Review this pull request: ${trigger.diff}", False),
    ],
)
def test_work_on_a_clone_needs_a_source(prompt, is_blind):
    text = f"- agent.run: {{ profile: p, prompt: {json.dumps(prompt)} }}"
    assert codes(text) == ["not_checked_out"] * is_blind


@pytest.mark.parametrize(
    ("prompt", "action", "is_blind"),
    [
        ("Review the pull request.", "opened", True),
        ("Review the pull request.", "closed", False),
        ("Review the diff: ${trigger.payload.pull_request.diff_url}", "opened", False),
        ("List the code's owners.", "opened", False),
        ("Read ${trigger.payload.after} in the checked-out pull request.", "synchronize", True),
    ],
)
def test_a_review_needs_the_pull_request_checked_out(prompt, action, is_blind):
    text = f"""
    on: {{ provider_event: {{ connection: github, event: pull_request, actions: [{action}] }} }}
    do:
      {pushing(prompt)}
    """
    assert codes(text) == ["not_checked_out"] * is_blind


@pytest.mark.parametrize(
    ("prompt", "is_wrong"),
    [
        ("Push it to a new branch autofix/12.", True),
        ("Push it to a new branch fix/<the number>.", False),
        ("Push it to the usual branch.", False),
    ],
)
def test_a_pull_request_is_opened_from_the_branch_that_was_pushed(prompt, is_wrong):
    given = "{ owner: acme, repo: api, title: Fix, base: main, head: fix/12 }"
    text = f"""
    {pushing(prompt, "repo: acme/api, push: true")}
    - integration.invoke: {{ path: github.pulls.create, input: {given} }}
    """
    assert found(text) == [("work_not_pushed", "fix/12")] * is_wrong


@pytest.mark.parametrize(
    ("tested", "ref", "loops"),
    [
        ("pull_request.user.login", "${trigger.payload.pull_request.head.ref}", True),
        ("sender.login", "${trigger.payload.pull_request.head.ref}", False),
        ("pull_request.user.login", "fixes/${trigger.payload.pull_request.number}", False),
    ],
)
def test_a_push_restarts_the_workflow_unless_its_filter_can_tell(tested, ref, loops):
    text = f"""
    on:
      provider_event:
        connection: github
        event: pull_request
        actions: [opened, synchronize]
        when: {{ path: trigger.payload.{tested}, op: eq, value: octocat }}
    do:
      {pushing("Fix it.", f"repo: acme/api, push: true, ref: '{ref}'")}
    """
    assert ("triggers_itself" in codes(text)) == loops


@pytest.mark.parametrize(
    ("draft", "review", "is_unread"),
    [
        ("prompt: 'Write ${trigger.topic}'", "", True),
        ("prompt: 'Write. ${history.review}'", "", False),
        ("prompt: 'Write. ${state.remarks}'", "", False),
        ("prompt: Write., source: { repo: a/b }", "", True),
        ("prompt: Write., source: { repo: a/b }", ", source: { repo: a/b, push: true }", False),
    ],
)
def test_an_agent_that_is_sent_back_must_be_able_to_learn_why(draft, review, is_unread):
    text = f"""
    - id: draft
      needs: [{{ id: review, when: {{ path: steps.review.text, op: contains, value: REVISE }} }}]
      agent.run: {{ profile: p, {draft} }}
    - id: review
      agent.run: {{ profile: p, prompt: 'ACCEPT or REVISE? ${{steps.draft.text}}'{review} }}
    """
    assert ("unread_critique" in codes(text)) == is_unread


@pytest.mark.parametrize(
    ("prompt", "condition"),
    [
        (
            "Reply with VERDICT: and then approve or revise, in capitals.",
            compare("VERDICT: APPROVE"),
        ),
        ("End with PASS or FAIL. DO NOT PASS untested code.", compare("PASS")),
        ("Start with the sender. Output only SPAM or HAM.", compare("SPAM", "eq")),
        ("Sum up this log.", compare("ERROR")),
        ("List each as ISSUE: description, such as ISSUE: typo. Or say CLEAN.", compare("ISSUE:")),
        ("End with SCORE: 1 through SCORE: 5.", compare("SCORE: 3")),
        ("Judge it by ${trigger.rubric}.", compare("GREEN")),
        ("Is this spam? Answer yes or no.", compare("yes", "eq")),
        ("Classify it as bug or feature. Reply with the label.", compare("bug", "eq")),
        ("If nothing is new, reply NONE. Otherwise write a summary.", compare("NONE", "neq")),
        ("End with LGTM or CHANGES.", f"{{ not: {compare('SORRY')} }}"),
    ],
)
def test_ordinary_prompts_get_no_warning(prompt, condition):
    assert codes(guarded(prompt, condition)) == []


@pytest.mark.parametrize(
    ("prompt", "condition", "code"),
    [
        ("End with LGTM or CHANGES.", f"{{ not: {compare('APPROVED')} }}", "unasked_verdict"),
        ("End with STATUS=green or STATUS=red.", compare("STATUS=ok"), "unasked_verdict"),
        ("Answer with GO or STOP and a short reason.", compare("GO", "eq"), "ambiguous_verdict"),
        (
            "Use only the data. Say RISK: low or high.",
            compare("RISK: low", "eq"),
            "ambiguous_verdict",
        ),
        (
            "End with SAFE or UNSAFE.",
            f"{{ all: [{compare('SAFE')}, {{ path: steps.a.text, op: exists }}] }}",
            "ambiguous_verdict",
        ),
    ],
)
def test_faults_in_ordinary_prompts(prompt, condition, code):
    assert codes(guarded(prompt, condition)) == [code]


@pytest.mark.parametrize(("word", "is_unasked"), [("enhancement", True), ("feature", False)])
def test_a_word_that_the_list_of_answers_lacks(word, is_unasked):
    text = guarded("Classify it as bug, feature or question.", compare("bug"))
    text += f"- {{ if: {compare(word)}, wait.timer: {{ seconds: 60 }} }}"
    assert found(text) == [("unasked_verdict", f'"{word}"')] * is_unasked


def test_an_earlier_guard_may_tell_two_verdicts_apart():
    guard = f"needs: [{{ id: a, when: {{ not: {compare('UNSAFE')} }} }}]"
    assert codes(guarded("Say SAFE or UNSAFE.", f"{compare('SAFE')}, {guard}")) == []


@pytest.mark.parametrize(
    ("prompt", "is_order"),
    [
        ("Fix the lint errors. Push when done.", True),
        ("Commit and push directly to main.", True),
        ("Update it so that the tests pass and push the branch.", True),
        ("Commit and push to docs-refresh. Do not force push.", True),
        ("Audit the workflows that run on: push, pull_request.", False),
        ("Check the hooks (commit, push, merge).", False),
        ("Do not edit, commit, or push.", False),
        ("Tell the author to rebase and push the fix.", False),
        ("Forbidden:\n- commit\n- push", False),
        ("Document the release steps: tag, build and push.", False),
        ("Build the image and push it to the registry.", False),
        ("Be direct, and push the author to simplify the changes.", False),
        ("Return the patch rather than trying to commit and push it.", False),
        ("Return a diff; we apply it and push the commit.", False),
        ("Event: push to main. Sum up the commits.", False),
        ("Do not run\ngit push or git commit.", False),
        ("You cannot write; `git push` fails.", False),
    ],
)
def test_which_sentences_order_a_push(prompt, is_order):
    assert codes(pushing(prompt)) == ["work_not_pushed"] * is_order


@pytest.mark.parametrize("prompt", ["Draft it for email, push, and SMS.", "Sum it up and push it."])
def test_a_push_without_git_needs_no_source(prompt):
    assert codes(f"- agent.run: {{ profile: p, prompt: {json.dumps(prompt)} }}") == []


@pytest.mark.parametrize(
    ("ref", "head", "is_wrong"),
    [("docs", "docs", False), ("docs", "notes", True), ("main", "notes", False)],
)
def test_a_pull_request_is_opened_from_the_ref_that_was_pushed(ref, head, is_wrong):
    given = f"{{ owner: acme, repo: api, title: Fix, base: main, head: {head} }}"
    text = f"""
    {pushing(f"Push it to {ref}.", f"repo: acme/api, push: true, ref: {ref}")}
    - integration.invoke: {{ path: github.pulls.create, input: {given} }}
    """
    assert codes(text) == ["work_not_pushed"] * is_wrong


ON_MAIN = "event: push, when: { path: trigger.payload.ref, op: eq, value: refs/heads/main }"


@pytest.mark.parametrize(
    ("trigger", "ref", "prompt", "loops"),
    [
        (ON_MAIN, ", ref: main", "Commit and push.", True),
        (ON_MAIN, "", "Commit and push to main.", True),
        (ON_MAIN, "", "Commit it. Never push to main.", False),
        (ON_MAIN, ", ref: docs", "Commit and push.", False),
        (ON_MAIN, ", ref: main", "Commit on a new branch, and push it.", False),
        ("event: pull_request", ", ref: previews", "Commit and push.", False),
    ],
)
def test_a_push_restarts_the_workflow_only_from_the_watched_branch(trigger, ref, prompt, loops):
    text = f"""
    on: {{ provider_event: {{ connection: github, {trigger} }} }}
    do:
      {pushing(prompt, f"repo: acme/api, push: true{ref}")}
    """
    assert ("triggers_itself" in codes(text)) == loops


@pytest.mark.parametrize(
    ("prompt", "grants", "is_refused"),
    [
        ("Use tangle hub exec github.pulls.list.", "[slack]", True),
        ("Use tangle hub exec github.pulls.list.", "[github]", False),
        ("Use tangle hub exec github.pulls.list.", "[hubconn_1]", False),
        ("Do not run tangle hub exec github.pulls.merge.", "[slack]", False),
    ],
)
def test_an_agent_needs_the_connection_that_it_is_told_to_use(prompt, grants, is_refused):
    text = f"- agent.run: {{ profile: p, connections: {grants}, prompt: {prompt} }}"
    assert found(text) == [("not_granted", "github")] * is_refused


def test_another_try_needs_no_critique():
    text = """
    - id: suite
      needs: [{ id: judge, when: { path: steps.judge.text, op: contains, value: RETRY } }]
      agent.run: { profile: p, prompt: Run the tests. }
    - { id: judge, agent.run: { profile: p, prompt: "RETRY or DONE? ${steps.suite.text}" } }
    """
    assert codes(text) == []
