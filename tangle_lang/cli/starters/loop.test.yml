workflow: loop.yml
defaults:
  trigger:
    webhook: { topic: tides }
cases:
  - name: the accepted draft is delivered
    mocks:
      write: [{ output: { text: first } }, { output: { text: second } }]
      critic:
        - output: { text: "Too vague. VERDICT: revise" }
        - output: { text: "VERDICT: accept" }
    expect:
      status: succeeded
      steps:
        write: { visits: 2 }
        deliver: { calls: 1, input: { payload: { text: second } } }

  - name: a critic who is never content ends the run
    mocks:
      critic: { output: { text: "VERDICT: revise" } }
    expect:
      status: failed
      error: CYCLE_BUDGET_EXCEEDED
