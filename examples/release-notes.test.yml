workflow: release-notes.yml
defaults:
  trigger:
    provider: github
    event: release
    payload:
      action: published
      release: { tag_name: v2.1.0, body: Faster search. }
  mocks:
    draft: [{ output: { text: Search is faster. } }]
    edit: [{ output: { text: "VERDICT: ready" } }]
cases:
  - name: a rewrite, then approval
    mocks:
      edit:
        - { output: { text: "Too terse. VERDICT: rewrite" } }
        - { output: { text: "VERDICT: ready" } }
    answers:
      sign-off: [{ choice: publish, after: 1h }]
    expect:
      status: succeeded
      steps:
        draft: { visits: 2 }
        publish:
          input: { payload: { version: v2.1.0, notes: Search is faster. } }
      that:
        - { path: "calls.draft[1].input.prompt", op: contains, value: Too terse. }

  - name: only the approver's thumbs-up counts
    hub:
      slack.post_message: [{ output: { ts: "1700.42" } }]
    events:
      - at: 5m
        taken: false # only an approver may answer
        provider: slack
        event: slack.reaction_added
        payload: { user: U0INTERN, reaction: "-1", item: { ts: "1700.42" } }
      - at: 2h
        provider: slack
        event: slack.reaction_added
        payload: { user: U0RELEASE, reaction: "+1", item: { ts: "1700.42" } }
    expect: { ran: [draft, edit, sign-off, publish], elapsed: 2h }

  - name: silence drops the notes
    expect:
      elapsed: 2d
      steps:
        sign-off: { output: { choice: drop, timedOut: true } }
        publish: { status: skipped }

  - name: an editor who is never content spends the budget
    mocks:
      edit: [{ output: { text: "VERDICT: rewrite" } }]
    expect:
      error: CYCLE_BUDGET_EXCEEDED
      steps:
        draft: { visits: 4 }

properties:
  - name: nothing is published unless the editor and a person both agree
    before: publish
    that:
      - { path: steps.edit.text, op: contains, value: "VERDICT: ready" }
      - { path: 'steps["sign-off"].choice', op: eq, value: publish }
  - { name: the notes can be published, step: publish, possible: true }
  - { name: it never waits for ever, ends: [succeeded, failed] }
