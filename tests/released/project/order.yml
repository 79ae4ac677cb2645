name: order
on: { webhook: {} }
do:
  - id: judge
    agent.run:
      profile: buyer
      prompt: "Does ${trigger.team} need more seats? End with VERDICT: yes or VERDICT: no."
  - id: gate
    if: { path: steps.judge.text, op: contains, value: "VERDICT: yes" }
    decision: { title: Add seats?, options: [add, refuse], timeout: 1d, onTimeout: fail }
  - id: add
    needs: [{ id: gate, when: { path: steps.gate.choice, op: eq, value: add } }]
    integration.invoke:
      path: desk.add
      input: { seats: "${trigger.seats}" }
  - id: thank
    workflow.run:
      workflow: wf_thank
      # tangle-lang: ignore[unknown_field] an older sender wraps its body
      input: { seat: "${steps.add.id}", note: "${trigger.payload.note}" }
