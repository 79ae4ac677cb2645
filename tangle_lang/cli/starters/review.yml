name: review
description: An agent reviews each pull request, and the GitHub App posts what it found
on:
  provider_event:
    connection: github
    event: pull_request
    actions: [opened, ready_for_review]
    when: { path: trigger.payload.pull_request.draft, op: eq, value: false }
do:
  # The agent only reads. The next step does the writing, outside the sandbox.
  - id: read
    agent.run:
      profile: code-reviewer
      source:
        repo: "${trigger.payload.repository.full_name}"
        pr: "${trigger.payload.pull_request.number}"
      prompt: List the defects in this change, worst first.
      timeout: 20m

  - id: comment
    integration.invoke:
      path: github.pulls.reviews.create
      identity: app
      input:
        owner: "${trigger.payload.repository.owner.login}"
        repo: "${trigger.payload.repository.name}"
        pull_number: "${trigger.payload.pull_request.number}"
        event: COMMENT
        body: "${steps.read.text}"
