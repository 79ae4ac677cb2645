"""Each rule of the language, as a workflow that breaks it and its nearest valid neighbour."""

from typing import NamedTuple


class Case(NamedTuple):
    code: str
    faulty: str
    valid: str
    in_schema: bool
    """Whether a JSON Schema can refuse the faulty one."""


def rule(code, template, faulty, valid, in_schema=None):
    """`template` holds `@` where the two versions differ."""
    shape_codes = ("unknown_key", "missing_key", "wrong_type", "invalid_value", "conflicting_keys")
    expressible = code in shape_codes if in_schema is None else in_schema
    return Case(
        code, template.replace("@", str(faulty)), template.replace("@", str(valid)), expressible
    )


def limit(template, faulty, valid):
    return rule("invalid_value", template, faulty, valid)


def many(count, template):
    return ", ".join(template.replace("#", str(number)) for number in range(count))


def nested(depth):
    return "{ not: " * (depth - 1) + "{ path: trigger.a, op: exists }" + " }" * (depth - 1)


AGENT = "- agent.run: { profile: p, prompt: p, @ }"
PROFILE = "- agent.run: { prompt: p, profile: { @ } }"
SCRIPT = "- script.run: { source: export default JSON.parse, @ }"
SPAWN = "- sandbox.spawn: { template: t, @ }"
FANOUT = AGENT.replace("@", "topology: { fanout: { models: [@] } }")
LOOP = "topology: { loop: {} }"
IN = "- { if: { path: trigger.a, op: in, value: [@] }, wait.timer: { seconds: 1 } }"
DECISION = "- decision: { title: t, options: [a, b], @ }"
LINE = "- decision: { title: t, options: [a, @], line: { id: lin_1, member: m } }"
LEAF = "notify: { url: 'https://example.com' }"
TIMER = "wait.timer: { seconds: 1 }"
URL = "- notify: { url: '@' }"
IF = f"- id: a\n  {TIMER}\n- {TIMER}\n  if: @"
PROMPT = f"- id: a\n  {TIMER}\n- agent.run: {{ profile: p, prompt: '@' }}"
EVENT = "on: { provider_event: { connection: @ } }"
CRON = "on: { schedule: { cron: '@', timezone: UTC } }"
UNTIL = "on: { schedule: { cron: '0 10 * * *', timezone: UTC, until: '@' } }"
APP = "- integration.invoke: { identity: app, path: github.@ }"
REVIEW = "pulls.reviews.create, input: { owner: o, repo: r, pull_number: 1, event: @ }"
RESOLVE = """\
- decision:
    title: t
    options: [a, b]
    notify: [{ path: slack.chat.postMessage, handle: { ts: ts } }]
    resolve:
      provider: slack
      event: slack.reaction_added
      match: { path: trigger.payload.item.ts, op: eq, value: "${trigger.transport.handle.ts}" }
      answer: { from: trigger.payload.reaction, map: { x: a } }
      actor: trigger.payload.user
      approvers: [U1]
"""


def resolve(code, valid, faulty):
    return rule(code, RESOLVE.replace(valid, "@"), faulty, valid)


def rows(count):
    entry = "provider_event: { connection: github, event: repository_dispatch, actions: [%s] }"
    return entry % many(count, "a#")


TOP_LEVEL = [
    limit("name: @", "n" * 101, "n" * 100),
    rule("invalid_value", "name: @", "🚀" * 51, "🚀" * 50, in_schema=False),
    limit("name: @", "''", "n"),
    rule("wrong_type", "name: @", 2027, "'2027'"),
    limit("description: @", "d" * 1001, "d" * 1000),
    rule("wrong_type", "description: @", "null", "''"),
    rule("wrong_type", "enabled: @", "no", "false"),
    limit("maxNodeVisits: @", 0, 1),
    limit("maxNodeVisits: @", 101, 100),
    rule("wrong_type", "maxNodeVisits: @", 2.5, "2.0"),
    rule("unknown_key", "@: 5", "maxVisits", "maxNodeVisits"),
    limit("do: [@]", "", TIMER),
    limit("do: [@]", many(51, TIMER), many(50, TIMER)),
    rule("wrong_type", "do: @", f"{{ {TIMER} }}", f"[{TIMER}]"),
]

TRIGGERS = [
    limit("on: [@]", "", "webhook: {}"),
    limit(
        "on: [@]", *(many(n, "schedule: { cron: '# 0 * * *', timezone: UTC }") for n in (11, 10))
    ),
    rule("missing_key", "on: { @ }", "", "webhook: {}"),
    rule("wrong_type", "on: { webhook: @ }", "", "{ enabled: false }"),
    rule(
        "conflicting_keys",
        "on: { webhook: {}, @ }",
        "schedule: { cron: '0 0 * * *', timezone: UTC }",
        "",
    ),
    rule("duplicate_trigger", "on: [webhook: {}, @]", "webhook: { enabled: false }", rows(1)),
    rule("duplicate_trigger", f"on: [{rows(2)}, @]", rows(1), rows(1).replace("]", "], repo: a/b")),
    rule(
        "duplicate_trigger",
        "on: [&a { schedule: { cron: '0 0 * * *', timezone: UTC } }, @]",
        "*a",
        "schedule: { cron: '0 0 * * *', timezone: Asia/Tokyo }",
    ),
    rule("too_many_trigger_rows", "on: [@, webhook: {}]", rows(100), rows(99)),
    rule("missing_key", EVENT, "github", "github, event: push"),
    rule("unknown_event", EVENT, "github, event: pull-request", "github, event: pull_request"),
    rule("unknown_event", EVENT, "github, event: issues.opened", "github, event: issues"),
    rule("unknown_event", EVENT, "slack, event: message", "slack, event: slack.pin_added"),
    rule(
        "unknown_event",
        EVENT,
        "telegram, event: telegram.sticker",
        "telegram, event: telegram.poll",
    ),
    rule("unknown_event", EVENT, "email, event: email.sent", "acme, event: anything"),
    rule("suspect_event", EVENT, "slack, event: slack.mesage", "slack, event: slack.file_unshared"),
    rule(
        "suspect_event",
        EVENT,
        "stripe, event: stripe.invoice.paid",
        "stripe, event: invoice.voided",
    ),
    rule(
        "conflicting_keys",
        EVENT,
        "slack, event: slack.message, actions: [a]",
        "github, event: issues, actions: [opened]",
    ),
    limit(EVENT.replace("@", "github, event: push, repo: @"), "shop", "acme/shop.js"),
    limit(
        EVENT.replace("@", "github, event: push, scope: { repo: { default: @ } }"),
        "all",
        "exclude, except: [a]",
    ),
    rule(
        "out_of_scope",
        EVENT.replace("@", "github, event: push, when: { path: @, op: exists }"),
        "trigger.event",
        "trigger.payload.ref",
    ),
    rule(
        "out_of_scope",
        EVENT.replace("@", "github, event: push, when: { path: @, op: exists }"),
        "steps.a",
        "trigger.payload",
    ),
    rule("missing_key", "on: { schedule: { cron: '0 0 * * *', @ } }", "", "timezone: utc"),
    rule(
        "invalid_schedule",
        "on: { schedule: { cron: '0 0 * * *', timezone: @ } }",
        "America",
        "America/Lima",
    ),
    rule(
        "invalid_schedule",
        "on: { schedule: { cron: '@', timezone: UTC, enabled: false } }",
        "0 0 * *",
        "0 0 * * *",
    ),
    rule("invalid_schedule", CRON, "0 0 0 * * * *", "0 0 * JAN MON-FRI"),
    rule("invalid_schedule", CRON, "60 0 * * *", "59 23 31 12 *"),
    rule("invalid_schedule", CRON, "0 0 * * 8", "0 0 * * 7"),
    rule("invalid_schedule", CRON, "*/0 * * * *", "*/90 * * * *"),
    rule("invalid_schedule", UNTIL, "2027-02-01T00:00:00", "2027-02-01T00:00:00+01:00"),
    rule("invalid_schedule", UNTIL, "2027-01-04T09:00:00Z", "2027-01-05T00:00:00Z"),
    rule("invalid_schedule", UNTIL, "2027-01-04T10:00:00Z", "2027-01-04T10:00:01Z"),
]

AGENTS = [
    rule("missing_key", "- agent.run: { profile: p, @ }", "", "prompt: p"),
    rule("missing_key", "- agent.run: { prompt: p, skills: [@] }", "", "s"),
    limit("- agent.run: { profile: p, prompt: @ }", "p" * 8193, "p" * 8192),
    limit(AGENT, *(f"skills: [{many(n, 's#')}]" for n in (17, 16))),
    limit(AGENT, *(f"env: {{ {many(n, 'K#: v')} }}" for n in (33, 32))),
    rule("wrong_type", AGENT, "env: { CI: true }", "env: { CI: 'true' }"),
    limit(AGENT, "timeout: 999", "timeout: 1000"),
    limit(AGENT, "timeout: 3600001", "timeout: 3600000"),
    *(
        limit(AGENT.replace("@", "timeout: @"), *pair)
        for pair in [
            ("999ms", "1000ms"),
            ("3601s", "3600s"),
            ("61m", "60m"),
            ("2h", "1h"),
            ("1d", "1s"),
            ("20 min", "20m"),
        ]
    ),
    rule(
        "invalid_value", AGENT.replace("@", "resources: { diskGB: @ }"), ".inf", 1, in_schema=False
    ),
    limit(AGENT, "size: huge", "size: nano"),
    limit(AGENT, "placement: edge", "placement: worker, http: { hosts: [h] }"),
    limit(
        AGENT, "objects: { prefixes: [p], mode: write }", "objects: { prefixes: [p], mode: read }"
    ),
    rule(
        "conflicting_keys",
        AGENT,
        "size: small, resources: {}",
        "resources: { cpuCores: 0.5, memoryMB: 1, diskGB: 1 }",
    ),
    rule(
        "conflicting_keys",
        AGENT,
        "model: m, topology: { fanout: { models: [a, b] } }",
        "topology: { fanout: { models: [a, b] } }",
    ),
    rule("invalid_value", FANOUT, "a", "a, b"),
    rule("invalid_value", FANOUT, "a, b, c, d, e", "a, b, c, d"),
    rule("invalid_value", FANOUT, "a, b, a", "a, b, A"),
    rule("missing_key", AGENT, "topology: { fanout: {} }", "topology: { single: {} }"),
    rule("conflicting_keys", AGENT, LOOP, f"{LOOP}, source: {{ repo: a/b }}"),
    rule("conflicting_keys", AGENT, f"{LOOP}, maxRounds: 1", f"{LOOP}, maxRounds: 2"),
    rule("unknown_key", AGENT, "maxRounds: 2, topology: { loop: { n: 2 } }", "maxRounds: 1"),
    *(
        rule(
            "conflicting_keys",
            AGENT.replace("@", f"topology: {{ @: {{}} }}, {key}"),
            "inference",
            "single",
        )
        for key in [
            "source: { repo: a/b }",
            "skills: [a]",
            "env: { A: b }",
            "connections: [github]",
            "image: node-22",
            "size: small",
            "resources: { cpuCores: 1 }",
            "resume: false",
        ]
    ),
    rule(
        "missing_key",
        "- agent.run: { prompt: p, @ }",
        "size: small",
        "line: { id: ln_a, member: m }",
    ),
    rule(
        "invalid_value",
        DECISION,
        "line: { id: line_a, member: m }",
        "line: { id: ln_a, member: m }",
    ),
    rule(
        "invalid_value", DECISION, "onTimeout: fail, timeout: 31d", "onTimeout: fail, timeout: 30d"
    ),
    rule(
        "invalid_value",
        "- wait.event:\n    match: { path: trigger.a, op: eq, value: '${trigger.a}' }\n"
        "    timeoutSeconds: @",
        "2592001",
        "2592000",
    ),
    rule("invalid_value", "maxRunCostUsd: @", "0", "0.01"),
    rule("invalid_value", "maxRunCostUsd: @", "10000.5", "10000"),
    rule("conflicting_keys", IN, ", ".join(map(str, range(101))), ", ".join(map(str, range(100)))),
    rule("conflicting_keys", IN, "a, [b]", "a, 1, true, null"),
    rule(
        "conflicting_keys",
        AGENT,
        "topology: { single: {}, inference: {} }",
        "topology: { single: {} }",
    ),
    rule("missing_key", AGENT, "topology: {}", "topology: { inference: {} }"),
    rule("unknown_key", AGENT, "topology: { inferance: {} }", "topology: { inference: {} }"),
    rule(
        "unknown_key",
        AGENT,
        "topology: { swarm: {} }, maxRounds: 2",
        "topology: { loop: {} }, maxRounds: 2",
    ),
    rule("misspelt_name", AGENT, "harness: claude_code", "harness: claude-code"),
    rule("unknown_name", AGENT, "harness: aider", "harness: '${trigger.harness}'"),
    rule("conflicting_keys", AGENT, "maxRounds: 2", "maxRounds: 1"),
    rule(
        "conflicting_keys",
        AGENT.replace("@", "maxRounds: 2, source: { repo: a/b }, @"),
        "topology: { single: {} }",
        "",
    ),
    limit(AGENT.replace("@", "source: { repo: a/b }, maxRounds: @"), 11, 10),
    limit(
        AGENT.replace("@", "source: { repo: @, pr: 1 }"),
        "https://gitlab.com/a/b",
        "https://github.com/a/b",
    ),
    rule("conflicting_keys", AGENT, "fromSnapshot: s", "fromSnapshot: s, fromSandboxId: b"),
    rule("conflicting_keys", SPAWN, "fromSandboxId: b", "prompt: p, env: { A: b }"),
    rule(
        "conflicting_keys",
        SPAWN.replace("@", "fromSnapshot: s, fromSandboxId: b, resume: @"),
        "true",
        "false",
    ),
    rule("conflicting_keys", SPAWN, "size: large, resources: {}", "size: large"),
    *(
        rule("unknown_key", PROFILE, f"{key}: {{}}", "metadata: { a: 1 }")
        for key in ("mcp", "hooks", "connections")
    ),
    rule("wrong_type", PROFILE, "prompt: Be brief.", "prompt: { instructions: [Be brief.] }"),
    limit(PROFILE, "model: { reasoningEffort: max }", "model: { reasoningEffort: xhigh }"),
    limit(
        PROFILE,
        "permissions: { bash: { rm: never } }",
        "permissions: { bash: { rm: deny }, edit: ask }",
    ),
    rule(
        "unknown_key", PROFILE, "modes: { m: { maxSteps: 1 } }", "subagents: { m: { maxSteps: 1 } }"
    ),
]

OTHER_LEAVES = [
    rule(
        "invalid_value",
        "- script.run: { source: export default JSON.parse //@ }",
        "é" * 16370 + "e",
        "é" * 16370,
        in_schema=False,
    ),
    limit(SCRIPT, "timeoutMs: 600001", "timeoutMs: 600000, input: [1]"),
    limit(
        SCRIPT, *(f"egress: {{ allowDomains: [{many(n, 'h#.example.com')}] }}" for n in (17, 16))
    ),
    *(
        limit(SCRIPT.replace("@", "egress: { allowDomains: ['@'] }"), host, "a-1.example.com")
        for host in (
            "*.example.com",
            "Example.com",
            "10.0.0.1",
            "example.com:443",
            "localhost",
            "db.internal",
            "https://example.com",
            "${trigger.host}",
        )
    ),
    rule(
        "conflicting_keys",
        SCRIPT,
        "execution: isolate, egress: { allowDomains: [] }",
        "egress: { allowDomains: [] }",
    ),
    rule("missing_key", "- sandbox.snapshot: { @ }", "", "sandbox: sbx_1"),
    limit("- integration.invoke: { path: @ }", "acme", "acme.things.list"),
    limit("- integration.invoke: { path: acme.list, identity: @ }", "bot", "user"),
    rule(
        "conflicting_keys",
        APP,
        "issues.list, input: { owner: o, repo: r }",
        "pulls.list, input: { owner: o, repo: r }",
    ),
    rule("conflicting_keys", APP.replace("@", REVIEW), "APPROVE", "REQUEST_CHANGES"),
    rule("conflicting_keys", APP.replace("github.@", "'@'"), "acme.list", "${state.tool}"),
    limit(URL, "http://example.com", "https://example.com:8443/a?b=c"),
    *(
        rule("invalid_url", URL, f"https://{host}/hook", "https://93.184.216.34/${trigger.id}")
        for host in (
            "localhost",
            "LOCALHOST.",
            "127.0.0.1",
            "2130706433",
            "0x7f.1",
            "10.1.2.3",
            "172.16.0.1",
            "192.168.0.1",
            "169.254.169.254",
            "[::1]",
            "[::ffff:10.0.0.1]",
            "[fd00::1]",
            "metadata.google.internal",
            "example.com%40a:b",
            "${trigger.host}",
            "${trigger.team}.example.com",
            "",
        )
    ),
    limit("- notify: { url: 'https://example.com', secret: @ }", "whsec_0123456789abcdef", "wns_1"),
    rule(
        "signing_key_scope",
        "- notify: { url: 'https://example.com/@', secret: wns_1 }",
        "?a=${trigger.a}",
        "?a=1",
    ),
    rule(
        "signing_key_scope",
        """
        - notify: { url: "https://example.com", secret: wns_1 }
        - notify: { url: "https://example.com/@", secret: wns_1 }
        """,
        "other",
        "#part",
    ),
    limit(
        "- trace.analyze: { trace: t, kinds: [@] }", many(9, "improvement"), many(8, "improvement")
    ),
    rule(
        "misspelt_name",
        "- trace.analyze: { trace: t, kinds: [@] }",
        "failure-modes",
        "failure-mode",
    ),
]

PAUSES = [
    limit("- decision: { title: @, options: [a, b] }", "t" * 201, "t" * 200),
    limit("- decision: { title: t, options: [@] }", "a", "yes, no"),
    limit("- decision: { title: t, options: [@] }", many(21, "o#"), many(20, "o#")),
    limit("- decision: { title: t, options: [a, @] }", "b" * 65, "b" * 64),
    limit(DECISION.replace("@", "onTimeout: fail, timeout: @"), "1w", "7d"),
    limit(DECISION.replace("@", "onTimeout: fail, timeout: @"), "0s", "60000"),
    rule(
        "conflicting_keys",
        DECISION.replace("@", "timeout: 1h, onTimeout: default, @"),
        "",
        "default: a",
    ),
    rule(
        "invalid_option",
        DECISION.replace("@", "timeout: 1h, onTimeout: default, default: @"),
        "c",
        "b",
    ),
    limit(DECISION, *(f"notify: [{many(n, '{ path: acme.post }')}]" for n in (6, 5))),
    resolve("conflicting_keys", ", handle: { ts: ts }", ""),
    resolve("untied_answer", "${trigger.transport.handle.ts}", "1"),
    resolve("unknown_field", "handle.ts}", "handle.channel}"),
    resolve("invalid_option", "x: a", "x: c"),
    resolve("missing_key", "      actor: trigger.payload.user\n", ""),
    resolve("missing_key", "      approvers: [U1]\n", ""),
    resolve("invalid_value", "[U1]", "[]"),
    resolve("invalid_value", "[U1]", "['${trigger.user}']"),
    resolve("unknown_event", "slack.reaction_added", "reaction_added"),
    resolve("out_of_scope", "trigger.payload.user", "steps.a.user"),
    *(
        rule("invalid_option", LINE, option, "0_b-" + "c" * 28)
        for option in ("B", "-b", "b c", "b" * 33, "a")
    ),
    limit("- wait.timer: { seconds: @ }", 0, 1),
    limit("- wait.timer: { seconds: @ }", 2592001, 2592000),
    rule("wrong_type", "- wait.timer: { seconds: @ }", "'${trigger.n}'", 60),
    rule(
        "wait_without_webhook",
        """
        on: @
        do:
          - wait.event:
              match: { path: trigger.a, op: eq, value: "${state.a}" }
        """,
        "{ provider_event: { connection: acme, event: e } }",
        "{ webhook: {} }",
    ),
    rule(
        "conflicting_keys",
        """
        - wait.event:
            source: { provider: @, event: push }
            match: { path: trigger.event, op: eq, value: "${state.a}" }
        """,
        "github",
        "acme",
    ),
    rule(
        "out_of_scope",
        "- wait.event: { match: { path: @.a, op: eq, value: '${state.a}' } }",
        "steps",
        "trigger",
    ),
    rule("missing_key", "- workflow.run: { @ }", "input: {}", "workflow: wf_1"),
]

FAN_OUTS = [
    limit("- parallel: { branches: [@] }", "", LEAF),
    limit("- parallel: { branches: [@] }", many(17, LEAF), many(16, LEAF)),
    limit(f"- parallel: {{ branches: [{LEAF}], maxConcurrency: @ }}", 9, 8),
    *(
        rule("unknown_key", "- parallel: { branches: [@] }", inner, LEAF)
        for inner in (TIMER, "decision: {}", "foreach: {}", "workflow.run: {}", "line.send: {}")
    ),
    *(
        rule(
            "unknown_key",
            f"- parallel: {{ branches: [{{ {LEAF}, @ }}] }}",
            key,
            "retry: { maxAttempts: 2 }, onError: continue",
        )
        for key in ("id: a", "needs: []", "join: any")
    ),
    limit(f"- foreach: {{ items: [@], do: {{ {LEAF} }} }}", many(51, "#"), many(50, "#")),
    rule(
        "items_not_a_list",
        f"- foreach: {{ items: '@', do: {{ {LEAF} }} }}",
        "${trigger.a} ",
        "${trigger.a}",
    ),
    rule(
        "items_not_a_list",
        f"- foreach: {{ items: '@', do: {{ {LEAF} }} }}",
        "trigger.a",
        "${slice(trigger.a, 0, 2)}",
    ),
    rule("out_of_scope", f"- foreach: {{ items: '@', do: {{ {LEAF} }} }}", "${item}", "${state.a}"),
    rule("wrong_type", "- foreach: { items: [], do: @ }", f"[{LEAF}]", f"{{ {LEAF} }}"),
    rule(
        "out_of_scope",
        f"- foreach: {{ items: [], do: {{ {LEAF}, if: {{ path: @, op: exists }} }} }}",
        "item",
        "trigger",
    ),
]

GRAPHS = [
    rule("missing_key", "- { id: a, @ }", "", "line.send: { to: anyone }"),
    rule("unknown_key", "- @: { seconds: 1 }", "wait.time", "wait.timer"),
    rule("conflicting_keys", f"- {{ {TIMER}, @ }}", LEAF, ""),
    *(
        limit(f"- {{ id: @, {TIMER} }}", name, "A_-" + "9" * 61)
        for name in ("1a", "_a", "a.b", "a" * 65)
    ),
    rule("duplicate_step_id", f"- {{ id: @, {TIMER} }}\n- {TIMER}", "step-2", "step-1"),
    rule("unknown_need", f"- {TIMER}\n- {{ needs: [@], {TIMER} }}", "step-0", "step-1"),
    rule("wrong_type", f"- {TIMER}\n- {{ needs: @, {TIMER} }}", "step-1", "[step-1]"),
    rule(
        "missing_key",
        f"- {TIMER}\n- {{ needs: [{{ id: step-1, @ }}], {TIMER} }}",
        "",
        f"when: {nested(1)}",
    ),
    rule(
        "unguarded_cycle",
        f"- {{ id: a, needs: [@], {TIMER} }}",
        "a",
        f"{{ id: a, when: {nested(1)} }}",
    ),
    rule("invalid_value", f"- {LEAF}\n- {{ join: @, {LEAF} }}", "'${trigger.a}'", "any"),
    rule("invalid_value", IN.replace("in, value: [@]", "@, value: 1"), "'${trigger.op}'", "eq"),
    rule("misspelt_name", f"- {LEAF}\n- {{ join: @, {LEAF} }}", "any-failed", "any_failed"),
    rule("invalid_value", f"- {LEAF}\n- {{ join: @, {LEAF} }}", "quorum", "all_done"),
    rule(
        "out_of_scope",
        f"""
        - {LEAF}
        - {LEAF}
        - {LEAF}
          needs: [{{ id: step-2, when: {{ path: "steps[@]", op: exists }} }}]
        """,
        3,
        0,
    ),
    limit(f"- {{ {LEAF}, retry: {{ maxAttempts: @ }} }}", 1, 2),
    limit(f"- {{ {LEAF}, retry: {{ maxAttempts: @ }} }}", 6, 5),
    limit(f"- {{ {LEAF}, retry: {{ maxAttempts: 2, delayMs: @ }} }}", 30001, 30000),
    limit(f"- {{ {LEAF}, retry: {{ maxAttempts: 2, backoff: @ }} }}", "linear", "exponential"),
    limit(f"- {{ {LEAF}, onError: @ }}", "ignore", "continue"),
    rule("unknown_key", f"- {{ {LEAF}, onError: {{ do: {{ @ }} }} }}", TIMER, LEAF),
    rule(
        "conflicting_keys", f"- {{ {TIMER}, @ }}", "retry: { maxAttempts: 2 }", "onError: continue"
    ),
    rule("conflicting_keys", f"- {{ {TIMER}, onError: @ }}", f"{{ do: {{ {LEAF} }} }}", "fail"),
    rule(
        "conflicting_keys",
        "- { decision: { title: t, options: [a, b] }, @ }",
        "onError: fail",
        f"if: {nested(1)}",
    ),
    rule(
        "conflicting_keys",
        f"- {{ parallel: {{ branches: [{LEAF}] }}, @ }}",
        "retry: { maxAttempts: 2 }",
        f"if: {nested(1)}",
    ),
]

CONDITIONS = [
    rule("condition_too_large", IF, nested(7), nested(6)),
    rule("condition_too_large", IF, *(f"{{ any: [{many(n, nested(1))}] }}" for n in (40, 39))),
    limit(IF, "{ all: [] }", f"{{ all: [{nested(1)}] }}"),
    rule("wrong_type", IF, f"{{ not: [{nested(1)}] }}", nested(2)),
    rule("wrong_type", IF, "trigger.a == 1", nested(1)),
    rule("conflicting_keys", IF, f"{{ all: [{nested(1)}], not: {nested(1)} }}", nested(2)),
    rule("missing_key", IF, "{ path: trigger.a }", "{ path: trigger.a, op: truthy }"),
    rule(
        "conflicting_keys",
        IF,
        "{ path: trigger.a, op: eq }",
        "{ path: trigger.a, op: eq, value: null }",
    ),
    rule("conflicting_keys", IF, "{ path: trigger.a, op: exists, value: true }", nested(1)),
    rule(
        "conflicting_keys",
        IF,
        *(f"{{ path: trigger.a, op: in, value: {v} }}" for v in ("a", "[a]")),
    ),
    *(
        rule(code, IF.replace("@", "{ path: '@', op: exists }"), path, 'steps["a"].waited')
        for code, path in [
            ("out_of_scope", "steps[1]"),
            ("out_of_scope", "steps[2]"),
            ("out_of_scope", "steps.b"),
            ("out_of_scope", "state.a"),
            ("out_of_scope", "history.a"),
            ("invalid_expression", "${steps.a}"),
            ("invalid_expression", "count(trigger.a)"),
            ("invalid_expression", ""),
        ]
    ),
]

EXPRESSIONS = [
    *(
        rule("invalid_expression", PROMPT, faulty, valid)
        for faulty, valid in [
            ("${trigger.a + 1}", "${ trigger.a } + 1"),
            ("${trigger.a", "$5 {${trigger.a}}"),
            ("${}", "$ {}"),
            ("${{ trigger.a }}", "${trigger.a}"),
            ("${trigger.my-key}", '${trigger["my-key"]}'),
            ("${trigger.a.0}", "${trigger.a[0]}"),
            ("${trigger.a[].b[].c}", "${trigger.a[].b[0].c}"),
            ('${join(pluck(trigger.a, "b"), ",")}', '${join(trigger.a[].b, "}")}'),
            ('${"text"}', "${trigger.$artifact}"),
        ]
    ),
    *(
        rule("invalid_expression", PROMPT, "${" + faulty + "}", "${" + valid + "}")
        for faulty, valid in [
            ('default("a", "b")', "default(trigger.a, trigger.b)"),
            ("default(trigger.a)", "default(trigger.a, false)"),
            ('truncate(trigger.a, "5")', "truncate(trigger.a, 5)"),
            ("slice(trigger.a, 1, 2, 3)", "slice(trigger.a, -1)"),
            ("pick(trigger.a)", 'pick(trigger.a, "b", "c")'),
            ("upper()", "upper(trigger.a)"),
            ("sortBy(trigger.a)", 'sortBy(trigger.a, "b")'),
            ("first(trigger.a, 21)", "first(trigger.a, 20)"),
            ("last(trigger.a, -1)", "last(trigger.a, 1)"),
        ]
    ),
    rule("invalid_expression", PROMPT.replace("@", "${trigger.@}"), "a" * 1017, "a" * 1016),
    rule("misspelt_name", PROMPT, "${trunctae(trigger.a, 5)}", "${first(trigger.a)}"),
    rule("invalid_value", PROMPT, "${count(trigger.a)}", "${last(trigger.a)}", in_schema=False),
    rule("unknown_root", PROMPT, "${HOME}", "$HOME"),
    rule("unknown_root", PROMPT, "${step.a.waited}", "${steps.a.waited} ${state.a}"),
    rule("out_of_scope", PROMPT, "${index}", "${steps[0].seconds}"),
    rule(
        "out_of_scope",
        DECISION,
        "prompt: '${decision.title}'",
        "notify: [{ path: a.b, input: { c: '${decision.title}' } }]",
    ),
]

CASES = [
    *TOP_LEVEL,
    *TRIGGERS,
    *AGENTS,
    *OTHER_LEAVES,
    *PAUSES,
    *FAN_OUTS,
    *GRAPHS,
    *CONDITIONS,
    *EXPRESSIONS,
]
