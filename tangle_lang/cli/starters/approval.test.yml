workflow: approval.yml
defaults:
  trigger: { schedule: {} }
  mocks:
    draft: { output: { text: Say what you liked first. } }
cases:
  - name: an approved draft is posted
    answers:
      gate: { choice: post, after: 2h }
    expect:
      status: succeeded
      steps:
        post: { input: { input: { text: Say what you liked first. } } }

  - name: with no answer in a day, nothing is posted
    expect:
      status: succeeded
      ran: [draft, gate]
      elapsed: 1d
