# Every path here is valid, and `reject` still merges. `tangle-lang explore` finds the run.
name: ship
on:
  provider_event: { connection: github, event: pull_request, actions: [ready_for_review], repo: acme/shop }
do:
  - id: gate
    decision: { title: Merge it?, options: [merge, reject], timeout: 1d, onTimeout: fail }
  - id: announce
    if: { path: steps.gate.choice, op: eq, value: merge }
    integration.invoke:
      path: slack.post_message
      input: { channel: "#releases", text: Merging now. }
  - id: merge
    integration.invoke:
      path: github.pulls.merge
      input: { owner: acme, repo: shop, pull_number: "${trigger.payload.number}" }
