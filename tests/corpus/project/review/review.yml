name: pull-request-review
description: Size up a pull request, review it from two sides, and post one review
on:
  provider_event:
    connection: github
    event: pull_request
    actions: [opened, ready_for_review]
    repo: acme/api
    when: { path: trigger.payload.pull_request.draft, op: eq, value: false }
do:
  - id: files
    integration.invoke:
      path: github.pulls.listFiles
      input:
        owner: "${trigger.payload.repository.owner.login}"
        repo: "${trigger.payload.repository.name}"
        pull_number: "${trigger.payload.pull_request.number}"
        per_page: 100
    retry: { maxAttempts: 3, backoff: exponential, delayMs: 1000 }
  - id: risk
    script.run:
      input:
        files: "${steps.files}"
        additions: "${trigger.payload.pull_request.additions}"
      source: |
        interface ChangedFile { filename: string; changes: number }

        export default function run(input: { files: string; additions: string }) {
          const files: ChangedFile[] = JSON.parse(input.files);
          const sensitive = files.filter((file) => /^(auth|billing)\//.test(file.filename));
          const large = Number(input.additions) > 400;
          return {
            level: sensitive.length > 0 || large ? "high" : "low",
            fileCount: files.length,
            sensitiveFiles: sensitive.map((file) => file.filename),
          };
        }
  - id: reviews
    parallel:
      branches:
        - agent.run:
            profile: code-reviewer
            source:
              repo: "${trigger.payload.repository.full_name}"
              pr: "${trigger.payload.pull_request.number}"
            timeout: 20m
            prompt: "Review the ${steps.risk.fileCount} changed files for correctness."
        - agent.run:
            profile: security-reviewer
            source:
              repo: "${trigger.payload.repository.full_name}"
              pr: "${trigger.payload.pull_request.number}"
            timeout: 15m
            prompt: 'Look for security flaws, above all in: ${join(steps.risk.sensitiveFiles, ", ")}'
  - id: summary
    agent.run:
      topology: { inference: {} }
      profile:
        name: review-editor
        prompt:
          systemPrompt: >-
            Merge the reviews into one. A review whose status is not succeeded counts as blocking.
            End with exactly one line, either VERDICT: pass or VERDICT: block.
      prompt: |
        Correctness (${steps.reviews.branches[0].status}): ${steps.reviews.branches[0].output.text}
        Security (${steps.reviews.branches[1].status}): ${steps.reviews.branches[1].output.text}
  - id: comment
    needs: [summary]
    if: { path: steps.summary.text, op: contains, value: "VERDICT: pass" }
    integration.invoke:
      path: github.pulls.reviews.create
      identity: app
      input:
        owner: "${trigger.payload.repository.owner.login}"
        repo: "${trigger.payload.repository.name}"
        pull_number: "${trigger.payload.pull_request.number}"
        event: COMMENT
        body: "${steps.summary.text}"
  - id: block
    needs: [summary]
    if:
      not: { path: steps.summary.text, op: contains, value: "VERDICT: pass" }
    integration.invoke:
      path: github.pulls.reviews.create
      identity: app
      input:
        owner: "${trigger.payload.repository.owner.login}"
        repo: "${trigger.payload.repository.name}"
        pull_number: "${trigger.payload.pull_request.number}"
        event: REQUEST_CHANGES
        body: "${steps.summary.text}"
  - id: alert
    needs: [summary]
    if: { path: steps.risk.level, op: eq, value: high }
    integration.invoke:
      path: slack.post_message
      input:
        channel: "#api-reviews"
        text: "A risky change needs a second pair of eyes: ${trigger.payload.pull_request.html_url}"
