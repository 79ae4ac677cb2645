name: incident-response
description: Grade an alert, page if it is severe, offer a rollback, and write up the incident
on: { webhook: {} }
do:
  - id: seen
    script.run:
      input: { alertId: "${trigger.alertId}" }
      source: |
        import * as state from "../state.mjs";

        export default async function run(input: { alertId: string }) {
          const last = await state.get("lastAlert");
          await state.set("lastAlert", input.alertId);
          return { isNew: last !== input.alertId };
        }
  - id: grade
    needs:
      - id: seen
        when: { path: steps.seen.isNew, op: eq, value: true }
    agent.run:
      topology: { inference: {} }
      profile:
        name: incident-grader
        prompt:
          systemPrompt: "You grade alerts. End with one line: SEV: 1, SEV: 2 or SEV: 3."
      prompt: "${trigger.service} has an error rate of ${trigger.errorRate}. ${trigger.summary}"
  - id: announce
    integration.invoke:
      path: slack.post_message
      input:
        channel: C04INCIDENT
        text: "${trigger.service}: ${steps.grade.text}"
  - id: page
    needs: [announce]
    if:
      any:
        - { path: steps.grade.text, op: contains, value: "SEV: 1" }
        - { path: trigger.errorRate, op: gte, value: 0.5 }
    integration.invoke:
      path: pagerduty.incidents.create
      input:
        fromEmail: oncall@acme.example
        incident:
          title: "${trigger.service}: ${truncate(trigger.summary, 200)}"
          urgency: high
  - id: approve
    needs: [page]
    decision:
      title: "Roll back ${trigger.deploy.id}?"
      options: [rollback, leave]
      timeout: 30m
      onTimeout: default
      default: leave
      notify:
        - path: slack.post_message
          input: { channel: C04INCIDENT, text: "${decision.title}" }
          handle: { ts: ts }
      resolve:
        provider: slack
        event: slack.reaction_added
        match: { path: trigger.payload.item.ts, op: eq, value: "${trigger.transport.handle.ts}" }
        answer:
          from: trigger.payload.reaction
          map: { rewind: rollback, x: leave }
        actor: trigger.payload.user
        approvers: [U01ONCALL1, U01ONCALL2]
  - id: rollback
    needs: [approve]
    if: { path: steps.approve.choice, op: eq, value: rollback }
    notify:
      url: https://deploy.acme.example/hooks/rollback
      secret: wns_deploy
      payload: { deploy: "${trigger.deploy.id}" }
  - id: resolved
    needs: [rollback]
    wait.event:
      match:
        all:
          - { path: trigger.type, op: eq, value: resolved }
          - { path: trigger.alertId, op: eq, value: "${trigger.alertId}" }
      timeoutSeconds: 86400
  - id: wrap
    integration.invoke:
      path: slack.post_in_thread
      input:
        channel: C04INCIDENT
        thread_ts: "${steps.announce.ts}"
        text: "Resolved. The decision on a rollback was: ${steps.approve.choice}"
