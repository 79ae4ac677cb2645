name: contract-to-invoice
description: Wait for a contract to be signed, then invoice it and close the deal
on: { webhook: {} }
do:
  - id: signed
    wait.event:
      source: { provider: docuseal, event: docuseal.submission.completed }
      match: { path: trigger.payload.id, op: eq, value: "${trigger.submissionId}" }
      timeoutSeconds: 1209600
    onError: continue
  - id: chase
    needs: [signed]
    if: { path: steps.signed.status, op: eq, value: failed }
    integration.invoke:
      path: gmail.send
      input:
        to: "${trigger.owner.email}"
        subject: "Deal ${trigger.dealId} is still unsigned"
        body: Two weeks have passed. Please follow up.
  - id: invoice
    needs:
      - id: signed
        when:
          not: { path: steps.signed.status, op: eq, value: failed }
    integration.invoke:
      path: stripe.invoices.create
      input: { customerId: "${trigger.customerId}", description: "Deal ${trigger.dealId}" }
  - id: send
    needs: [invoice]
    integration.invoke:
      path: stripe.invoices.send
      input: { invoiceId: "${steps.invoice.id}" }
  - id: won
    needs: [invoice]
    integration.invoke:
      path: hubspot.update_deal_stage
      input: { dealId: "${trigger.dealId}", dealstage: closedwon }
  - id: celebrate
    needs: [send, won]
    integration.invoke:
      path: slack.post_message
      input: { channel: "#sales", text: "Signed and invoiced: ${steps.send.hosted_invoice_url}" }
