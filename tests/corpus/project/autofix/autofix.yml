name: autofix
description: Fix a labelled issue, review the fix until it passes, and merge it on approval
maxNodeVisits: 5
on:
  provider_event:
    connection: github
    event: issues
    actions: [labeled]
    repo: acme/api
    when:
      all:
        - { path: trigger.payload.label.name, op: eq, value: autofix }
        - { path: trigger.payload.issue.author_association, op: in, value: [OWNER, MEMBER] }
do:
  - id: implement
    agent.run:
      profile: engineer
      source: { repo: acme/api, push: true }
      timeout: 45m
      prompt: |
        Fix this issue: ${trigger.payload.issue.title}
        Commit to the new branch autofix/${trigger.payload.issue.number} and push it.
  - id: pr
    integration.invoke:
      path: github.pulls.create
      input:
        owner: acme
        repo: api
        title: "Fix: ${trigger.payload.issue.title}"
        head: "autofix/${trigger.payload.issue.number}"
        base: main
        body: "Closes #${trigger.payload.issue.number}"
  - id: review
    needs:
      - pr
      - id: rework
        when: { path: steps.review.text, op: contains, value: CHANGES_NEEDED }
    agent.run:
      profile: code-reviewer
      source: { repo: acme/api, pr: "${steps.pr.number}" }
      prompt: Review the change. End with the single word LGTM or CHANGES_NEEDED.
  - id: rework
    needs: [review]
    if: { path: steps.review.text, op: contains, value: CHANGES_NEEDED }
    agent.run:
      profile: engineer
      source: { repo: acme/api, ref: "autofix/${trigger.payload.issue.number}", push: true }
      timeout: 30m
      prompt: "Address this review, then commit and push your changes: ${steps.review.text}"
  - id: approval
    needs: [review]
    if:
      all:
        - { path: steps.review.text, op: contains, value: LGTM }
        - not: { path: steps.review.text, op: contains, value: CHANGES_NEEDED }
    decision:
      title: "Merge ${steps.pr.html_url}?"
      options: [merge, reject]
      timeout: 72h
      onTimeout: default
      default: reject
  - id: merge
    needs: [approval]
    if: { path: steps.approval.choice, op: eq, value: merge }
    integration.invoke:
      path: github.pulls.merge
      input:
        owner: acme
        repo: api
        pull_number: "${steps.pr.number}"
        merge_method: squash
  - id: report
    needs: [implement, pr, review, rework, merge]
    join: any_failed
    integration.invoke:
      path: github.issues.createComment
      input:
        owner: acme
        repo: api
        issue_number: "${trigger.payload.issue.number}"
        body: The automatic fix failed. Someone needs to take this over.
