name: format-on-request
description: Format a member's pull request when it gets the label
on:
  - provider_event:
      connection: github
      event: pull_request
      actions: [labeled]
      repo: acme/web
      when:
        all:
          - { path: trigger.payload.label.name, op: eq, value: format }
          - { path: trigger.payload.pull_request.author_association, op: in, value: [OWNER, MEMBER] }
do:
  - id: format
    agent.run:
      profile: engineer
      source:
        repo: acme/web
        ref: "${trigger.payload.pull_request.head.ref}"
        push: true
      maxRounds: 2
      prompt: Run the formatter, commit what it changes, and git push to this branch.
  - id: done
    if: { path: steps.format.gatePassed, op: eq, value: true }
    integration.invoke:
      path: github.issues.createComment
      input:
        owner: acme
        repo: web
        issue_number: "${trigger.payload.pull_request.number}"
        body: "Formatted. ${truncate(steps.format.text, 500)}"
