name: refund-request
description: Refund small amounts at once, and large ones after an approval
on: { webhook: {} }
do:
  - id: policy
    script.run:
      input: { amount: "${trigger.amountCents}", orders: "${trigger.customer.orders}", limit: 5000 }
      source: |
        export default function run(input: { amount: string; orders: string; limit: number }) {
          const amount = Number(input.amount);
          if (amount <= input.limit && Number(input.orders) > 1) {
            return { route: "auto", dollars: amount / 100 };
          }
          return { route: "manual", dollars: amount / 100 };
        }
  - id: approval
    needs:
      - id: policy
        when: { path: steps.policy.route, op: eq, value: manual }
    decision:
      title: "Refund ${steps.policy.dollars} dollars for order ${trigger.orderId}?"
      prompt: "${trigger.reason}"
      options: [approve, deny]
      timeout: 2d
      onTimeout: default
      default: deny
  - id: refund
    join: any
    needs:
      - id: policy
        when: { path: steps.policy.route, op: eq, value: auto }
      - id: approval
        when: { path: steps.approval.choice, op: eq, value: approve }
    integration.invoke:
      path: stripe.refunds.create
      input: { chargeId: "${trigger.chargeId}", amount: "${trigger.amountCents}" }
  - id: confirm
    needs: [refund]
    integration.invoke:
      path: gmail.send
      input:
        to: "${trigger.customer.email}"
        subject: Your refund is on its way
        body: "We have refunded ${steps.policy.dollars} dollars. Reference: ${steps.refund.id}"
  - id: decline
    needs:
      - id: approval
        when: { path: steps.approval.choice, op: eq, value: deny }
    integration.invoke:
      path: gmail.send
      input:
        to: "${trigger.customer.email}"
        subject: About your refund
        body: "We cannot refund order ${trigger.orderId}. ${steps.approval.note}"
