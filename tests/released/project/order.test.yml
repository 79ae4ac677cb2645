# These cases expect what the workflow does today, so check that each is what you want.
# Replace each <placeholder> with a likely value, and add expectations on what the steps send.
workflow: order.yml
defaults: {trigger: {webhook: {team: "<placeholder team>", seats: 1}}}
cases:
  - name: thank runs when gate is answered add
    mocks: {judge: [{output: {text: "VERDICT: yes"}}]}
    answers: {gate: [{choice: add}]}
    expect: {status: succeeded, ran: [judge, gate, add, thank]}

  - name: the run ends when gate is answered refuse
    mocks: {judge: [{output: {text: "VERDICT: yes"}}]}
    answers: {gate: [{choice: refuse}]}
    expect: {status: succeeded, ran: [judge, gate]}

  - name: "the run ends when judge.text lacks VERDICT: yes"
    mocks: {judge: [{output: {text: "<placeholder judge.text>"}}]}
    expect: {status: succeeded, ran: [judge]}

  - name: the run fails when gate times out
    mocks: {judge: [{output: {text: "VERDICT: yes"}}]}
    expect:
      status: failed
      error: DECISION_TIMEOUT
      ran: [judge, gate]
