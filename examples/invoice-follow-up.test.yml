workflow: invoice-follow-up.yml
defaults:
  trigger: { webhook: { invoice: in_7 } }
cases:
  - name: a paid invoice onboards its customer a day later
    events:
      - { at: 1d, taken: false, provider: stripe, event: invoice.paid, payload: { id: in_6, customer: cus_a } }
      - { at: 3d, provider: stripe, event: invoice.paid, payload: { id: in_7, customer: cus_b } }
    expect:
      status: succeeded
      ran: [payment, settle, onboard]
      elapsed: 4d
      steps:
        onboard:
          input: { input: { customer: cus_b } }

  - name: after a month, finance asks for a reminder by text
    events:
      - { at: 31d, line: { text: "{code} remind be polite" } }
    expect:
      status: succeeded
      steps:
        payment: { status: failed }
        remind:
          input: { payload: { invoice: in_7, note: be polite } }

  - name: a write-off sends nothing
    answers:
      overdue: [{ choice: write-off }]
    expect: { status: succeeded, ran: [payment, overdue] }

properties:
  - name: no reminder goes out unless a person chose it
    before: remind
    that: [{ path: steps.overdue.choice, op: eq, value: remind }]
  - { name: a customer is reminded only once, step: remind, atMost: 1 }
