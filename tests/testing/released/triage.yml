name: triage
on:
  provider_event: { connection: github, event: issues, actions: [opened] }
do:
  - id: count
    script.run:
      source: |
        import * as state from "../state.mjs";
        export default async function run() {
          const total = ((await state.get("issues")) ?? 0) + 1;
          await state.set("issues", total);
          return { total };
        }
  - id: assess
    agent.run:
      topology: { inference: {} }
      profile: triager
      prompt: "End with SEVERE or MINOR: ${trigger.payload.issue.title}"
    retry: { maxAttempts: 2 }
  - id: gate
    if: { path: "steps[1].text", op: contains, value: SEVERE }
    decision:
      title: Page the engineer on call?
      options: [page, ignore]
      timeout: 4h
      onTimeout: default
      default: ignore
  - id: page
    if: { path: "steps[2].choice", op: eq, value: page }
    notify:
      url: https://pager.example.com/hook
      secret: wns_pager
      payload: { issue: "${trigger.payload.issue.number}", note: "${steps.gate.note}" }
