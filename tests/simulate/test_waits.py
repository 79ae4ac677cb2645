"""Trials skip a script's waits, and end the loops that made-up replies would keep going."""
# ruff: noqa: E501

import pytest

from simulate.simulating import only_finding, script, simulated

SLEEP = "const sleep = (ms) => new Promise((done) => setTimeout(done, ms));\n"
LIST = 'HubClient.fromEnv().tools.invoke("github.issues.list", { owner: "a", repo: "b", page })'


def summary(body):
    result = simulated(
        script("s", SLEEP + body).replace("    input", "    timeoutMs: 60000\n    input")
    )
    assert result["diagnostics"] == []
    return result["workflows"][0]


@pytest.mark.parametrize(
    ("wait", "holds"),
    [
        ("await sleep(990.5);", "(Date.now() - began) % 1000 === 990"),
        ("await sleep(20000); await sleep(20000);", "Date.now() - began >= 40000"),
        ('await (await import("node:timers/promises")).setTimeout(30000);', "Date.now() - began >= 30000"),
        ("await Promise.all([9, 2, 5].map((n) => sleep(n * 1000).then(() => seen.push(n))));", 'seen.join() === "2,5,9"'),
        ("clearTimeout(setTimeout(() => seen.push(1), 10)); await sleep(9000);", "!seen.length"),
        ("const beat = setInterval(() => seen.push(1), 2000); await sleep(7000); clearInterval(beat); await sleep(7000);", "seen.length === 3"),
        ("setInterval(() => null.a, 500); setTimeout(() => null.a, 9000);", "!seen.length"),
    ],
)  # fmt: skip
def test_timers_keep_their_order_and_move_the_clock(wait, holds):
    body = (
        f'const began = Date.now(), seen = [];\n{wait}\nif (!({holds})) throw new Error("wrong");'
    )
    found = summary(body)
    assert (found["notRun"], found["notJudged"], found["scriptLines"]["missed"]) == ([], [], [])


@pytest.mark.parametrize("after", ["", "await new Promise((done) => setTimeout(done, 50));"])
def test_a_throw_in_a_timer_fails_the_script_as_in_a_run(after):
    line = "setTimeout(() => JSON.parse('null').rows, 10);"
    found, marked, run = only_finding(script("s", f"{line}\n{after}"))
    assert (found["code"], marked, run["status"]) == ("script_throws", line, "failed")


def test_a_wait_beyond_the_timeout_is_told():
    (reason,) = summary("await sleep(61000);")["notRun"]
    assert reason == "`s`: in some trial, it waits for longer than its `timeoutMs`"


@pytest.mark.parametrize(
    "test", ["!result.length", "!result.has_more", 'result.status !== "running"', "!result.next"]
)
def test_made_up_replies_let_a_loop_end(test):
    loop = f"for (let page = 1; ; page++) {{\nconst {{ result }} = await {LIST};\nif ({test}) break;\nawait sleep(5000);\n}}"
    found = summary(loop + "\nreturn 1;")
    assert (found["notRun"], found["scriptLines"]["missed"]) == ([], [])


def test_a_loop_that_no_reply_ends_is_cut_off():
    (reason,) = summary('for (;;) await state.get("k");')["notRun"]
    assert reason == "`s`: in some trial, the made-up replies never let it end"
