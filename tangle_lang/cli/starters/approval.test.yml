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

# A property is judged over every run, whatever the agent says and whoever answers.
properties:
  - name: nothing is posted without a yes
    before: post
    that: [{ path: steps.gate.choice, op: eq, value: post }]
  - { name: it never waits for ever, ends: [succeeded, failed] }
