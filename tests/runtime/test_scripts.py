import json
import sys
import time

import pytest

from running import output, play, script
from tangle_lang import api
from tangle_lang.runtime.sandbox.jobs import Job
from tangle_lang.runtime.sandbox.process import close_idle_processes, execute
from tangle_lang.scripts import node22

CODE_OF = "const code = (work: Promise<unknown>) => work.catch((error) => error.code);"


def test_a_script_runs_with_its_input_and_keeps_its_logs():
    run = script(
        """
        import { createHash } from "crypto";
        export function run(input: { n: string }) {
          console.log("got", input);
          return [input.n + 1, createHash("md5").digest("hex").slice(0, 4), new Date()];
        }
        """,
        'input: { n: "${trigger.n}" }',
        trigger={"webhook": {"n": 3}},
    )
    assert output(run) == ["31", "d41d", "2027-01-04T09:00:00.000Z"]
    assert (run["steps"]["s"]["logs"], run["elapsedSeconds"]) == ("got { n: '3' }\n", 0)


def test_randomness_repeats():
    source = """
        import { randomUUID } from "crypto";
        export default () => [Math.random(), crypto.randomUUID(), randomUUID()]"""
    assert script(source) == script(source)


def test_each_call_has_its_own_randomness():
    step = "script.run: { source: export default () => crypto.randomUUID() }"
    run = play(f"- id: a\n  {step}\n- id: b\n  {step}")
    assert output(run, "a") != output(run, "b")


def test_every_way_of_reading_the_date_gives_the_clock_of_the_run():
    run = script("""
        const day = new Intl.DateTimeFormat("en-CA");
        export default () => [
          day.format(),
          day.formatToParts().map((part) => part.value).join(""),
          day.format(new (new Date(0).constructor)()),
          day.format(performance.timeOrigin + performance.now()),
          day.format(0),
        ];
        """)
    assert output(run) == [*["2027-01-04"] * 4, "1970-01-01"]


def test_a_failure_keeps_its_lines_and_the_end_of_standard_error():
    run = script(
        r'export default () => { console.error("x".repeat(9000) + "\nb"); throw Error("c\nd") }'
    )
    error = output(run)["error"]
    assert error.startswith("Error: c\nd\nStandard error ended with:\nxxx")
    assert "xxx\nb" in error
    assert len(error) < 2200
    assert "Error: c\nd\n" in run["error"]["message"]


def test_a_timer_that_is_left_behind_does_not_hold_the_step():
    source = "export default () => { setTimeout(() => process.exit(1), 60000); return 1 }"
    assert output(script(source)) == 1


def test_a_host_that_is_not_listed_answers_403_and_is_noted():
    run = script('export default async () => (await fetch("https://a.invalid/")).status')
    assert output(run) == 403
    assert "`egress.allowDomains` does not list `a.invalid`" in json.dumps(run)


@pytest.mark.parametrize(
    ("host", "message"),
    [("listed.example.com", "pass --allow-egress"), ("github.invalid", "closed here")],
)
def test_a_host_that_is_closed_only_here_says_so(host, message):
    source = f'export default () => fetch("https://{host}/")'
    run = script(source, "egress: { allowDomains: [listed.example.com] }")
    assert message in output(run)["error"]


@pytest.mark.parametrize("module", node22.BUNDLED_MODULES)
def test_the_bundled_modules_export_what_the_checker_expects(module):
    source = f'import * as all from "{module}"; export default () => Object.keys(all)'
    assert output(script(source)) == sorted(node22.BUNDLED_MODULES[module])


@pytest.mark.parametrize("call", ["new Sandbox({})", "Sandbox.create()", "loopUntil()"])
def test_what_starts_real_sandboxes_asks_for_a_mock(call):
    run = script(f"""
        import {{ Sandbox }} from "../sdk.mjs";
        import {{ loopUntil }} from "../loops.mjs";
        export default () => {call};
        """)
    assert "mock this step" in output(run)["error"]


def test_waiting_for_the_interpreter_is_not_the_scripts_time():
    source = 'import { get } from "../state.mjs"; export default () => get("a")'
    ending = execute(Job(source, 1000, settings={"now": 0}), lambda *_: time.sleep(1.1))
    assert (ending.timed_out, ending.error) == (False, None)


def test_state_has_versions_and_caps():
    run = script(
        f"""
        import * as state from "../state.mjs";
        {CODE_OF}
        export default async () => {{
          const seen = [
            await state.getEntry("old"),
            await state.set("old", 6),
            await code(state.cas("old", 1, 7)),
            await state.cas("old", 2, 8),
            await state.cas("new", 0, null),
            await state.delete("new"),
            (await state.get("new")) === undefined,
            await code(state.set("big", "x".repeat(65535))),
            await state.set("big", "x".repeat(65534)),
          ];
          for (let n = 0; n < 998; n++) await state.set("k" + n, n);
          return [...seen, await code(state.set("one more", 1))];
        }};
        """,
        state={"old": 5},
    )
    assert output(run) == [
        *({"value": 5, "version": 1}, 2, "KV_VERSION_CONFLICT", 3, 1, True, True),
        *("KV_VALUE_TOO_LARGE", 1, "KV_KEY_LIMIT"),
    ]
    assert (run["state"]["old"], len(run["state"])) == (8, 1000)


def test_an_artifact_passes_between_steps_within_its_caps():
    run = play(f"""
        - id: a
          script.run:
            source: |
              import {{ emitFile }} from "../artifacts.mjs";
              export default async () => ({{ ref: await emitFile("a.csv", "é,1", "text/csv") }});
        - id: s
          script.run:
            input: {{ ref: "${{steps.a.ref}}" }}
            source: |
              import {{ emitFile, readArtifact }} from "../artifacts.mjs";
              {CODE_OF}
              export default async (input: {{ ref: string }}) => {{
                const large = await code(emitFile("large", new Uint8Array(25 * 2 ** 20 + 1)));
                for (let n = 0; n < 19; n++) await emitFile("small", "");
                const file = await readArtifact(JSON.parse(input.ref));
                return [file.text(), file.length, large, await code(emitFile("21st", ""))];
              }};
        """)
    assert output(run) == ["é,1", 4, "PAYLOAD_TOO_LARGE", "ARTIFACT_LIMIT_EXCEEDED"]
    reference = output(run, "a")["ref"]
    assert list(reference.values())[1:] == ["a.csv", "text/csv", 4, "é,1"]


def test_long_logs_become_an_artifact():
    (call,) = script('export default () => console.log("x".repeat(70000))')["steps"]["s"]["calls"]
    assert (len(call["logs"]), call["logsArtifact"]["byteSize"]) == (65536, 70001)


def test_an_error_is_placed_in_the_yaml_though_a_value_added_lines():
    run = script(
        """
        type Unused = {
          a: string };
        /* ${trigger.lines} */
        export default () => {
          throw new RangeError("boom");
        };
        """,
        trigger={"webhook": {"lines": "a\nb\nc"}},
    )
    assert run["error"]["message"] == "step `s` failed: RangeError: boom (<text>:11)"


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("export default () => { let x = ${trigger.absent} }", "SyntaxError: the script does not"),
        (
            'export default () => { console.error("bad"); process.exit(3) }',
            "3\nStandard error ended with:\nbad",
        ),
        ("export default () => new Promise(() => {})", "nothing can resolve"),
        ("export default Number(5)", "must export a default function"),
        ('import { execSync as run } from "child_process"; export default run', "mock this step"),
        ('export default () => "x".repeat(9e6)', "more than 8 MiB"),
        ("export default () => Array(99).fill(0).reduce((a) => [a])", "too large or too deep"),
        ('export default () => { for (;;) console.log("x".repeat(1e6)) }', "25 MB of logs"),
    ],
)
def test_a_script_fails_with_its_cause(source, message):
    assert message in output(script(source))["error"]


def test_the_timeout_is_enforced_and_the_logs_are_kept():
    run = script('export default () => { console.log("in"); for (;;); }', "timeoutMs: 1500")
    assert (run["error"]["code"], run["elapsedSeconds"]) == ("STEP_TIMEOUT", 1.5)
    assert run["steps"]["s"]["logs"] == "in\n"


def test_without_deno_a_script_needs_a_mock(monkeypatch):
    close_idle_processes()
    monkeypatch.setitem(sys.modules, "deno", None)
    with pytest.raises(api.ScriptsUnavailableError, match="pip install deno"):
        script("export default () => 1")
    assert output(script("export default () => 1", mocks={"s": {"output": 2}})) == 2
