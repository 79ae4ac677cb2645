name: failed-payment
description: Remind a customer whose payment failed, and cancel only after a week and an approval
on:
  provider_event: { connection: stripe, event: invoice.payment_failed }
do:
  - id: customer
    integration.invoke:
      path: stripe.customers.retrieve
      input: { customerId: "${trigger.payload.customer}" }
  - id: amount
    script.run:
      input: { cents: "${trigger.payload.amount_due}", currency: "${trigger.payload.currency}" }
      source: |
        export default function run({ cents, currency }: { cents: string; currency: string }) {
          const format = new Intl.NumberFormat("en-US", { style: "currency", currency });
          const formatted = format.format(Number(cents) / 100);
          return { formatted, isLarge: Number(cents) >= 100000 };
        }
  - id: remind
    integration.invoke:
      path: gmail.send
      input:
        to: "${steps.customer.email}"
        cc: [billing@acme.example]
        subject: Your payment did not go through
        body: "We could not collect ${steps.amount.formatted}. Please update your card."
  - id: paid
    wait.event:
      source: { provider: stripe, event: invoice.paid }
      match: { path: trigger.payload.id, op: eq, value: "${trigger.payload.id}" }
      timeoutSeconds: 604800
  - id: thanks
    needs: [paid]
    integration.invoke:
      path: gmail.send
      input:
        to: "${steps.customer.email}"
        subject: Thank you
        body: "We have received ${steps.amount.formatted}."
  - id: review
    needs: [paid]
    join: any_failed
    decision:
      title: "Cancel the subscription of ${steps.customer.name}?"
      options: [cancel, extend]
      timeout: 3d
      onTimeout: default
      default: extend
  - id: cancel
    needs: [review]
    if: { path: steps.review.choice, op: eq, value: cancel }
    integration.invoke:
      path: stripe.subscriptions.cancel
      input: { subscriptionId: "${trigger.payload.subscription}", cancelAtPeriodEnd: true }
