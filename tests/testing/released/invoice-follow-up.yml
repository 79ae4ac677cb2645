name: invoice-follow-up
description: Give an invoice thirty days, then onboard the customer or ask what to do
on:
  webhook: {}
do:
  - id: payment
    wait.event:
      source: { provider: stripe, event: invoice.paid }
      match: { path: trigger.payload.id, op: eq, value: "${trigger.invoice}" }
      timeoutSeconds: 2592000

  - id: settle
    wait.timer: { seconds: 86400 }

  - id: onboard
    workflow.run:
      workflow: wf_onboarding
      input: { customer: "${steps.payment.customer}" }

  - id: overdue
    needs: [payment]
    join: any_failed
    decision:
      title: "Invoice ${trigger.invoice} is a month overdue"
      options: [remind, write-off]
      line: { id: lin_finance, member: "+15550100" }

  - id: remind
    if: { path: "steps[3].choice", op: eq, value: remind }
    notify:
      url: https://billing.example.com/hooks/remind
      secret: wns_billing
      payload: { invoice: "${trigger.invoice}", note: "${steps.overdue.note}" }
