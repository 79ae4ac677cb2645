name: review
description: Reviews each pull request, and merges it if a person agrees.
maxRunCostUsd: 5
on:
  provider_event: { connection: github, event: pull_request, actions: [opened], repo: example/shop }
do:
  - id: read
    agent.run:
      profile: code-reviewer
      source: { repo: example/shop, pr: "${trigger.payload.pull_request.number}" }
      prompt: Review this pull request.
  - id: post
    integration.invoke:
      path: github.pulls.reviews.create
      identity: app
      input:
        owner: example
        repo: shop
        pull_number: ${trigger.payload.pull_request.number}
        event: COMMENT
        body: ${steps.read.text}
  - id: gate
    decision:
      title: "Merge #${trigger.payload.pull_request.number}?"
      options: [merge, hold]
      timeout: 3d
      onTimeout: default
      default: hold
  - id: merge
    if: { path: steps.gate.choice, op: eq, value: merge }
    integration.invoke:
      path: github.pulls.merge
      input: { owner: example, repo: shop, pull_number: "${trigger.payload.pull_request.number}" }
