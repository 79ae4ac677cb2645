"""Ordinary shapes are searched completely, also at the language's limits."""

import pytest

from explore.exploring import explored

VERDICT = "{ path: '%s', op: contains, value: '%s' }"


def branches():
    each = [
        f"{{ path: 'steps.k.branches[{at}].status', op: eq, value: succeeded }}" for at in range(16)
    ]
    return [
        f"id: k, parallel: {{ branches: [{', '.join(['{ AGENT }'] * 16)}] }}",
        f"if: {{ all: [{', '.join(each)}] }}, MERGE",
    ]


def optional_checks():
    checks = [f"{{ if: {{ path: trigger.want.c{at}, op: truthy }}, AGENT }}" for at in range(16)]
    failures = [VERDICT % (f"steps.k.branches[{at}].output.text", "FAIL") for at in range(16)]
    return [
        f"id: k, parallel: {{ branches: [{', '.join(checks)}] }}",
        f"if: {{ not: {{ any: [{', '.join(failures)}] }} }}, MERGE",
    ]


def review_loops():
    steps, approvals = [], []
    for at in range(16):
        redo = VERDICT % (f"steps.r{at}.text", "REDO")
        steps += [
            f"id: d{at}, needs: [{{ id: r{at}, when: {redo} }}], AGENT",
            f"id: r{at}, AGENT",
            f"id: g{at}, needs: [{{ id: r{at}, when: {{ not: {redo} }} }}], ASK",
        ]
        approvals.append(f"{{ id: g{at}, when: {VERDICT % (f'steps.g{at}.choice', 'ship')} }}")
    return [*steps, f"needs: [{', '.join(approvals)}], MERGE"]


def router():
    guards = (VERDICT % ("steps.a.text", f"route {at}.") for at in range(48))
    routes = [f"id: r{at}, needs: [{{ id: a, when: {g} }}], POST" for at, g in enumerate(guards)]
    needs = ", ".join(f"r{at}" for at in range(48))
    return ["id: a, AGENT", *routes, f"needs: [{needs}], join: any, POST"]


def checks_and_then_reports():
    checks = [f"id: c{at}, onError: continue, AGENT" for at in range(25)]
    return [*checks, *(f"if: {VERDICT % (f'steps.c{at}.text', 'FAIL')}, POST" for at in range(25))]


def fan_outs_with_reports():
    loop = "id: f%d, foreach: { items: '${trigger.list%d}', do: { AGENT } }"
    reports = (
        f"if: {VERDICT % (f'steps.f{at}.items[].status', 'failed')}, POST" for at in range(25)
    )
    return [*(loop % (at, at) for at in range(25)), *reports]


def parallels_with_reports():
    fan_out = f"parallel: {{ branches: [{', '.join(['{ AGENT }'] * 6)}] }}"
    tests = (VERDICT % (f"steps.p{at}.branches[].status", "failed") for at in range(10))
    return [*(f"id: p{at}, {fan_out}" for at in range(10)), *(f"if: {t}, POST" for t in tests)]


@pytest.mark.parametrize(
    "shape",
    [
        branches,
        optional_checks,
        review_loops,
        router,
        checks_and_then_reports,
        fan_outs_with_reports,
        parallels_with_reports,
    ],
)
def test_the_search_is_complete(shape):
    exploration = explored("\n".join(f"- {{ {each} }}" for each in shape()), most_states=50_000)
    assert exploration.why_incomplete is None
    assert all(exploration.reachable().values())
