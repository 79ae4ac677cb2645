name: fix
description: Turns a member's issue into a pull request.
maxRunCostUsd: 10
on:
  provider_event:
    connection: github
    event: issues
    actions: [opened]
    repo: example/shop
    when:
      all:
        - { path: "trigger.payload.issue.labels[].name", op: contains, value: agent-fix }
        - { path: trigger.payload.issue.author_association, op: in, value: [OWNER, MEMBER] }
do:
  - id: build
    agent.run:
      profile: builder
      source: { repo: example/shop, push: true }
      prompt: |
        Create a new branch fix/${trigger.payload.issue.number}, do what this asks, and push it.

        ${trigger.payload.issue.body}
  - id: open
    integration.invoke:
      path: github.pulls.create
      input:
        owner: example
        repo: shop
        title: "Fix #${trigger.payload.issue.number}"
        head: fix/${trigger.payload.issue.number}
        base: main
