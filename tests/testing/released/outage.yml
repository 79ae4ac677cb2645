now: 2027-01-04T09:00:00Z
trigger:
  provider: github
  event: issues
  payload: { action: opened, issue: { number: 7, title: Checkout is down } }
state: { issues: 41 }
mocks:
  assess:
    - { error: model overloaded }
    - { output: { text: SEVERE }, takes: 2m }
answers:
  gate: [{ choice: page, note: wake them, after: 10m }]
