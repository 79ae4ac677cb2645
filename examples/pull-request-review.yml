name: pull-request-review
description: Two specialists review each ready pull request, and the App posts one summary
on:
  provider_event:
    connection: github
    event: pull_request
    actions: [opened, ready_for_review, synchronize]
    when: { path: trigger.payload.pull_request.draft, op: eq, value: false }
do:
  - id: reviews
    parallel:
      branches:
        - agent.run:
            profile: code-reviewer
            source: &pull-request
              repo: "${trigger.payload.repository.full_name}"
              pr: "${trigger.payload.pull_request.number}"
            prompt: Look for logic errors and unhandled edge cases.
            timeout: 20m
        - agent.run:
            profile: code-reviewer
            source: *pull-request
            prompt: Look for injection, missing authorization and leaked secrets.
            timeout: 20m
          retry: { maxAttempts: 2 }

  - id: summary
    agent.run:
      topology: { inference: {} }
      profile:
        name: review-editor
        prompt: { systemPrompt: "You merge code reviews into one short list, worst first." }
      prompt: |
        Title: ${truncate(trigger.payload.pull_request.title, 200)}
        Correctness (${steps.reviews.branches[0].status}): ${steps.reviews.branches[0].output.text}
        Security (${steps.reviews.branches[1].status}): ${steps.reviews.branches[1].output.text}

  - id: post
    integration.invoke:
      path: github.pulls.reviews.create
      identity: app
      input:
        owner: "${trigger.payload.repository.owner.login}"
        repo: "${trigger.payload.repository.name}"
        pull_number: "${trigger.payload.pull_request.number}"
        event: COMMENT
        body: "${steps.summary.text}"
