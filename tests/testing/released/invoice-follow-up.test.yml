# Replace each <placeholder> with a likely value, and add a case for each path that matters.
# `tangle-lang test --coverage` lists what no case reaches.
workflow: invoice-follow-up.yml
cases:
  - name: a first run
    trigger:
      webhook:
        invoice: <placeholder invoice>
    mocks:
      payment:
        - output:
            customer: <placeholder payment.customer>
      onboard:
        - output:
            status: succeeded
      remind:
        - output:
            status: 200
    answers:
      overdue:
        - choice: remind
    expect:
      status: succeeded
      ran:
        - payment
        - settle
        - onboard
