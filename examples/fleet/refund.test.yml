workflow: refund.yml
cases:
  - name: a second delivery during the approval refunds once
    trigger: { webhook: { order: o1, charge: ch_1 } }
    answers: { gate: [{ choice: approve, after: 3d }] }
    meanwhile:
      - { at: 1d, expect: { status: succeeded } }
    expect:
      status: succeeded
      total: { refund: 1 }
