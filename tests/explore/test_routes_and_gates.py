"""Routes that do not part their values, gates that fail open, and help that leads to a cure."""

import pytest

from explore.exploring import Children, loaded
from tangle_lang.explore.report import explore

SAY = "integration.invoke: { path: slack.post_message, input: { channel: C1, text: %s } }"
HI = SAY % "Hi"
REVIEW = 'id: r, agent.run: { profile: p, prompt: "End with VERDICT: pass or VERDICT: block." }'
SCAN = "id: r, script.run: { source: 'export default () => ({ bad: Math.random() > 0.5 })' }"
TICKET = (
    "integration.invoke: { path: github.issues.create, input: { owner: a, repo: b, title: t } }"
)


def findings(*steps):
    """What `validate` and `explore` report together."""
    workflow = loaded("do:\n" + "\n".join(f"- {{ {each} }}" for each in steps))
    both = [*workflow.compilation.problems, *explore(workflow, Children()).diagnostics]
    return list({(each.code, each.span): each for each in both}.values())


def codes(*steps):
    return [each.code for each in findings(*steps)]


def check(path, op, value=None):
    return f"{{ path: {path}, op: {op}" + (" }" if value is None else f", value: {value} }}")


def chose(option, gate="d"):
    return check(f"steps.{gate}.choice", "eq", option)


def ask(options, id="d"):
    return f"id: {id}, decision: {{ title: T, options: [{options}] }}"


@pytest.mark.parametrize(
    ("options", "expected"),
    [("red, blue, pink", ["unrouted_value"]), ("red, blue, skip", []), ("red, blue", [])],
)
def test_an_option_with_no_route(options, expected):
    routes = (f"if: {chose(each)}, {HI}" for each in ("red", "blue"))
    assert codes(ask(options), *routes) == expected


@pytest.mark.parametrize(
    "code",
    [
        'const kind = KINDS.includes(text) ? text : "red";',
        'const kind = KINDS.find((each) => text.includes(each)) ?? "red";',
        'const kind = new Set(KINDS).has(text) ? text : "red";',
        'let kind = text.trim(); if (!KINDS.includes(kind)) kind = "red";',
    ],
)
@pytest.mark.parametrize(("last", "expected"), [("blue", ["unrouted_value"]), ("blue, pink", [])])
def test_a_value_of_a_script_with_no_route(code, last, expected):
    kinds = 'const KINDS = ["red", "blue", "pink"];'
    source = f"{kinds} export default ({{ text }}) => {{ {code} return {{ kind }}; }}"
    step = f"id: s, script.run: {{ input: {{ text: '${{trigger.text}}' }}, source: '{source}' }}"
    routes = (f"if: {check('steps.s.kind', 'in', f'[{each}]')}, {HI}" for each in ("red", last))
    assert codes(step, *routes) == expected


def test_a_scripts_default_needs_no_route():
    code = '({ kind: ["red", "blue"].find((each) => each === text) ?? "pink" })'
    source = f"export default ({{ text }}) => {code}"
    step = f"id: s, script.run: {{ input: {{ text: '${{trigger.text}}' }}, source: '{source}' }}"
    routes = (f"if: {check('steps.s.kind', 'eq', each)}, {HI}" for each in ("red", "blue"))
    assert codes(step, *routes) == []


def test_a_step_with_no_guard_may_be_the_route():
    routes = (f"if: {chose(each)}, {HI}" for each in ("red", "blue"))
    assert codes(ask("red, blue, pink"), *routes, TICKET) == []


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [
        ("lte 100", "gt 100", []),
        ("lte 99", "gte 100", []),
        ("lt 100", "gt 100", ["unrouted_value"]),
        ("lte 500", "gt 100", ["overlapping_routes"]),
        ("lt 10", "gt 90", []),
        ("gt 10", "gt 90", []),
        ("lt 0", "gt 0", []),
    ],
)
def test_thresholds(low, high, expected):
    assert (
        codes(*(f"if: {check('trigger.n', *each.split())}, {HI}" for each in (low, high)))
        == expected
    )


@pytest.mark.parametrize(("id", "expected"), [("denied", ["overlapping_routes"]), ("log", [])])
def test_a_guard_that_was_copied(id, expected):
    guard = f"if: {chose('allow')}"
    assert codes(ask("allow, deny"), f"{guard}, {TICKET}", f"id: {id}, {guard}, {HI}") == expected


@pytest.mark.parametrize(
    ("step", "guard", "why"),
    [
        (f"onError: continue, {SCAN}", f"{{ not: {check('steps.r.bad', 'truthy')} }}", "failed"),
        (f"onError: continue, {SCAN}", check("steps.r.bad", "eq", "false"), None),
        (SCAN, f"{{ not: {check('steps.r.bad', 'truthy')} }}", None),
        (
            f"if: {check('trigger.big', 'truthy')}, {SCAN}",
            f"{{ not: {check('steps.r.bad', 'truthy')} }}",
            "was skipped",
        ),
        (
            REVIEW,
            "{ not: { path: steps.r.text, op: contains, value: 'VERDICT: block' } }",
            "no verdict",
        ),
        (REVIEW, check("steps.r.text", "contains", "'VERDICT: pass'"), None),
    ],
)
def test_a_gate_that_fails_open(step, guard, why):
    found = findings(step, f"if: {guard}, MERGE")
    assert [(each.code, why in each.message) for each in found] == [
        ("gate_fails_open", True)
    ] * bool(why)


def test_a_person_closes_an_open_gate():
    guard = f"{{ all: [{{ not: {check('steps.r.bad', 'truthy')} }}, {chose('ship')}] }}"
    assert codes(f"onError: continue, {SCAN}", ask("ship, hold"), f"if: {guard}, MERGE") == []


def test_a_failure_passes_all_done():
    assert codes(SCAN, "needs: [r], join: all_done, MERGE") == ["gate_fails_open"]
    assert codes(SCAN, "needs: [r], MERGE") == []


@pytest.mark.parametrize(
    ("write", "text", "code"),
    [("MERGE", "It is merged", "false_report"), (TICKET, '"See ${steps.w.url}"', "empty_input")],
)
def test_a_message_about_skipped_work(write, text, code):
    first = f"id: w, if: {check('trigger.go', 'truthy')}, {write}"
    (finding,) = findings(first, SAY % text)
    assert finding.code == code
    assert codes(first, f"if: {check(finding.help.split('`')[1], 'exists')}, {SAY % text}") == []


def test_a_handler_reads_the_output_that_failed():
    handler = "join: any_failed, " + SAY % '"Of ${steps.r.%s}"'
    assert codes(REVIEW, handler % "text") == ["empty_input"]
    assert codes(REVIEW, handler % "error") == []


def test_help_names_the_step_that_a_guard_should_read():
    second = f"needs: [{{ id: d, when: {chose('ship')} }}], {ask('ship, hold', 'e')}"
    post = "if: %s, " + HI
    found = findings(ask("ship, hold"), second, post % chose("ship"))
    assert "did you mean `steps.e.choice`?" in found[0].help
    assert codes(ask("ship, hold"), second, post % chose("ship", "e")) == []


def test_help_does_not_wait_for_a_step_on_an_exclusive_route():
    def route(option):
        return f"needs: [{{ id: d, when: {chose(option)} }}]"

    first = ask("red, blue"), f"id: a, {route('red')}, AGENT", f"id: b, {route('blue')}, AGENT"
    reader = "needs: [b], " + SAY % '"Of ${steps.%s.text}"'
    (finding,) = findings(*first, reader % "a")
    assert (finding.code, finding.fix) == ("step_not_run", None)
    assert finding.help.startswith("read a step on the route")
    assert codes(*first, reader % "b") == []


@pytest.mark.parametrize(
    ("text", "join"),
    [
        ("${steps.r.error}", "any_failed"),
        ("${steps.r.text} ${steps.r.error}", "all_done"),
        ('${default(steps.r.error, "none")}', "all_done"),
    ],
)
def test_help_names_the_join_that_was_lost(text, join):
    report = "needs: [r], " + SAY % f"'Result: {text}'"
    (finding,) = findings(REVIEW, report)
    assert finding.help.startswith(f"add `join: {join}`")
    assert codes(REVIEW, f"join: {join}, {report}") == []


def test_a_verdict_that_nothing_tests():
    assert codes(REVIEW, "MERGE") == ["choice_gates_nothing"]
    assert codes(REVIEW, SAY % '"${steps.r.text}"') == []
    seen = SCAN.replace("bad", "duplicate")
    assert codes(seen, TICKET) == ["choice_gates_nothing"]
    assert codes(seen, f"if: {check('steps.r.duplicate', 'eq', 'false')}, {TICKET}") == []


def test_a_join_of_all_verdicts():
    def route(verdict):
        test = check("steps.r.text", "contains", f"'VERDICT: {verdict}'")
        return f"id: {verdict}, needs: [{{ id: r, when: {test} }}], {HI}"

    first = REVIEW, route("pass"), route("block")
    assert codes(*first, f"needs: [pass, block], {HI}") == ["join_never_releases"]
    assert codes(*first, f"needs: [pass, block], join: any, {HI}") == []


@pytest.mark.parametrize(("op", "expected"), [("lte 100", []), ("lte 500", ["overlapping_routes"])])
def test_a_way_around_a_decision(op, expected):
    def edge(test):
        return f"{{ id: r, when: {check('trigger.n', *test.split())} }}"

    asking = f"needs: [{edge('gt 100')}], {ask('ship, hold')}"
    paying = f"join: any, needs: [{edge(op)}, {{ id: d, when: {chose('ship')} }}], {TICKET}"
    assert codes(SCAN, asking, paying) == expected


def test_an_else_that_misses_a_failure():
    first = f"onError: continue, {SCAN}", f"if: {check('steps.r.bad', 'eq', 'false')}, {HI}"
    assert codes(*first, f"if: {check('steps.r.bad', 'neq', 'false')}, {HI}") == ["unrouted_value"]
    assert codes(*first, f"if: {{ not: {check('steps.r.bad', 'eq', 'false')} }}, {HI}") == []


def test_an_alarm_under_all_done():
    alarm = SAY % '"Failed: ${steps.r.error}"'
    assert codes(REVIEW, f"needs: [r], join: all_done, {alarm}") == ["error_of_success"]


BIG, NEW = check("trigger.cents", "gt", 5000), check("trigger.new", "truthy")
NOT_REFUSED = check("steps.d.choice", "neq", "reject")


@pytest.mark.parametrize(
    ("asked", "routes", "expected"),
    [
        (BIG, [NOT_REFUSED], ["unrouted_value"]),
        (
            f"{{ all: [{NEW}, {check('trigger.odd', 'truthy')}] }}",
            [f"{{ all: [{NEW}, {NOT_REFUSED}] }}"],
            ["unrouted_value"],
        ),
        (BIG, [f"{{ any: [{chose('approve')}, {{ not: {BIG} }}] }}"], []),
        (BIG, [NOT_REFUSED, f"{{ not: {BIG} }}"], []),
        (BIG, [f"{{ all: [{BIG}, {NOT_REFUSED}] }}"], []),
        (BIG, [chose("approve")], []),
        (NEW, [NOT_REFUSED], []),
        (check("trigger.count", "gt", 0), [NOT_REFUSED], []),
    ],
)
def test_runs_that_need_no_decision(asked, routes, expected):
    writes = (f"if: {each}, MERGE" for each in routes)
    assert codes(f"if: {asked}, {ask('approve, reject')}", *writes) == expected


@pytest.mark.parametrize(
    ("scan", "op", "expected"),
    [
        (SCAN, "exists", ["guard_always_holds"]),
        (SCAN, "truthy", []),
        (f"if: {BIG}, {SCAN}", "exists", []),
    ],
)
def test_exists_on_a_flag_beside_another_test(scan, op, expected):
    assert codes(scan, f"if: {{ all: [{NEW}, {check('steps.r.bad', op)}] }}, {HI}") == expected


@pytest.mark.parametrize(
    ("on_error", "test", "expected"),
    [
        ("continue", check("steps.m.status", "exists"), ["false_report"]),
        ("continue", check("steps.m", "exists"), ["false_report"]),
        ("continue", check("steps.m.merged", "truthy"), []),
        ("fail", check("steps.m", "exists"), []),
    ],
)
def test_a_failure_has_an_output_too(on_error, test, expected):
    told = SAY % "The change was merged."
    assert codes(f"id: m, if: {NEW}, onError: {on_error}, MERGE", f"if: {test}, {told}") == expected


@pytest.mark.parametrize(
    ("gate", "verb", "expected"),
    [
        (f"if: {chose('send')}", "create", ["missed_event"]),
        (f"if: {chose('send')}", "resend", []),
        (f"needs: [{{ id: d, when: {chose('send')} }}]", "create", []),
    ],
)
def test_a_wait_for_a_provider_after_a_refusal(gate, verb, expected):
    call = f"path: docuseal.{verb}_submission, input: {{ email: '${{trigger.email}}' }}"
    source = "source: { provider: docuseal, event: docuseal.submission.completed }"
    match = check("trigger.payload.email", "eq", "'${trigger.email}'")
    wait = f"wait.event: {{ {source}, match: {match}, timeoutSeconds: 60 }}"
    assert codes(ask("send, hold"), f"{gate}, integration.invoke: {{ {call} }}", wait) == expected


@pytest.mark.parametrize(("path", "expected"), [("steps.r", ["empty_input"]), ("steps.r.text", [])])
def test_a_guard_that_a_failure_passes(path, expected):
    told = SAY % "'Notes: ${steps.r.text}'"
    assert codes(f"onError: continue, {REVIEW}", f"if: {check(path, 'exists')}, {told}") == expected


@pytest.mark.parametrize(("second", "expected"), [(0, ["unused_result"]), (1, [])])
def test_a_branch_that_is_quoted_in_place_of_another(second, expected):
    branch = "agent.run: { profile: p, prompt: Go. }"
    quotes = (f"${{steps.p.branches[{at}].output.text}}" for at in (0, second))
    told = SAY % f"'Notes: {' and '.join(quotes)}'"
    assert codes(f"id: p, parallel: {{ branches: [{branch}, {branch}] }}", told) == expected


def test_a_branch_that_does_not_exist_is_told_once():
    branch = "agent.run: { profile: p, prompt: Go. }"
    told = SAY % "'Notes: ${steps.p.branches[7].output.text}'"
    fan_out = f"id: p, parallel: {{ branches: [{branch}, {branch}] }}"
    assert codes(fan_out, told) == ["unknown_field"]
