name: merged
description: Tells the team of each merge.
on:
  provider_event:
    connection: github
    event: pull_request
    actions: [closed]
    repo: example/shop
    when: { path: trigger.payload.pull_request.merged, op: eq, value: true }
do:
  - id: tell
    workflow.run:
      workflow: wf_announce
      input: { news: "Merged ${trigger.payload.pull_request.html_url}" }
