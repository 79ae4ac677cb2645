workflow: triage.yml
defaults:
  trigger:
    provider: github
    event: issues
    payload: { action: opened, issue: { number: 7, title: Checkout is down } }
  mocks:
    assess: [{ output: { text: SEVERE } }]
cases:
  - name: a severe issue pages once approved
    answers:
      gate: [{ choice: page, after: 10m }]
    expect:
      status: succeeded
      elapsed: 10m
      steps:
        page:
          calls: 1
          input: { payload: { issue: "7" } }
      that:
        - { path: "calls.assess[0].input.prompt", op: contains, value: Checkout }

  - name: silence pages nobody
    expect: { ran: [count, assess, gate], elapsed: 4h }

  - name: minor issues are only counted
    mocks:
      assess: [{ output: { text: MINOR } }]
    expect: { ran: [count, assess], state: { issues: 1 } }
    then:
      - expect: { state: { issues: 2 } }
