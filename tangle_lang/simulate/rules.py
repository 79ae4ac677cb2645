"""The rules that only trials can judge."""

from tangle_lang.diagnostics.findings import Rule

SCRIPT_THROWS = Rule(
    "script_throws",
    "warning",
    "logic",
    """In a trial, a script threw an error that it does not mean to throw, such as a `TypeError`.
    The data was ordinary, or awkward in a way that happens: a quotation mark in a title, an empty
    list, an agent that wraps its JSON in prose, or an earlier step that failed.""",
    """
    on: { provider_event: { connection: github, event: issues, actions: [opened] } }
    do:
      - script.run:
          input:
            card: [-'{"title": "${trigger.payload.issue.title}"}'-]{+{ title: "${trigger.payload.issue.title}" }+}
          source: |
            export default (input) => ({ heading: [-JSON.parse(input.card)-]{+input.card+}.title });
    """,  # noqa: E501
)
FLOATING_PROMISE = Rule(
    "floating_promise",
    "warning",
    "logic",
    """In a trial, a script returned while its call of the state, the Hub or `fetch` was still under
    way. The result cannot be in the step's output, and the call may never be completed. `forEach`
    with an `async` callback does this.""",
    """
    - script.run:
        source: |
          import * as state from "../state.mjs";
          export default async function run() {
            const save = async (key) => { await state.set(key, true); };
            [-["a", "b"].forEach(save);-]{+await Promise.all(["a", "b"].map(save));+}
            return {};
          }
    """,
)
BAD_WRITE = Rule(
    "bad_write",
    "warning",
    "data",
    """In a trial, a write carried a value that cannot be meant. It broke the tool's schema, as
    `$12` does for an integer. Or it held `undefined`, `NaN` or `[object Object]`. Or a quantity
    or a payment was negative, a body was broken JSON, or the field was empty in every trial.""",
    """
    - id: sum
      script.run:
        source: |
          export default () => ({ text: "Total: " + [-{ cents: 1200 }-]{+1200+} });
    - integration.invoke:
        path: slack.post_message
        input: { channel: "#sales", text: "${steps.sum.text}" }
    """,
)
SENT_TWICE = Rule(
    "sent_twice",
    "warning",
    "logic",
    """In a trial, one run paid, mailed or created something twice. A call went through though its
    reply was lost, or a script failed after the call and began again. A call that has the same
    idempotency key each time is safe.""",
    """
    - script.run:
        connections: [gmail]
        source: |
          import { HubClient } from "../hub.mjs";
          const mail = { to: "team@example.com", subject: "Report", body: "All is well." };
          const send = () => HubClient.fromEnv().tools.invoke("gmail.send", mail);
          export default () => send()[-.catch(send)-];
    """,
)
STATE_RACE = Rule(
    "state_race",
    "warning",
    "logic",
    """Two runs, or two scripts of one run, both read a key of the state before either wrote it. In
    a trial, a write then went out more often than if they had run one after the other, or an update
    was lost. It is a hint if it takes a repeated delivery, or two at the same instant, unless
    the script reads the key's version and then writes without it.""",
    """
    - foreach:
        items: [a, b]
        [-maxConcurrency: 2-]{+maxConcurrency: 1+}
        do:
          script.run:
            input: { item: "${item}" }
            source: |
              import * as state from "../state.mjs";
              export default async ({ item }) =>
                state.set("items", [...((await state.get("items")) ?? []), item].slice(-9));
    """,
)
STATE_FILLS_UP = Rule(
    "state_fills_up",
    "warning",
    "logic",
    """In a row of trials, each delivery made the state larger, and nothing trimmed it when it was
    nearly full. A value may hold 64 KiB and a workflow 1,000 keys. After that, `state.set`
    throws.""",
    """
    - script.run:
        input: { id: "${trigger.id}" }
        source: |
          import * as state from "../state.mjs";
          export default async ({ id }) =>
            state.set("seen", [...((await state.get("seen")) ?? []), id]{+.slice(-500)+});
    """,
)
LOOP_CUT_SHORT = Rule(
    "loop_cut_short",
    "warning",
    "logic",
    """In a trial, `maxNodeVisits` failed a loop that ends by itself, given more rounds. Or a
    script counts the rounds against a limit, and only `maxNodeVisits` ended the loop.""",
    """
    maxNodeVisits: [-3-]{+5+}
    do:
      - id: start
        wait.timer: { seconds: 1 }
      - id: count
        needs: [start, { id: pause, when: { path: steps.count.more, op: truthy } }]
        join: any
        script.run:
          source: |
            import * as state from "../state.mjs";
            export default async () => {
              const round = ((await state.get("round")) ?? 0) % 5 + 1;
              await state.set("round", round);
              return { more: round < 5 };
            };
      - id: pause
        needs: [count]
        wait.timer: { seconds: 60 }
    """,
)
