name: refund
description: Refunds an order once, however often the shop asks.
maxRunCostUsd: 1
on:
  webhook: {}
do:
  - id: claim
    script.run:
      input: { order: "${trigger.order}" }
      source: |
        import * as state from "../state.mjs";

        // Version 0 means that the key is new, so only one of two overlapping runs gets it.
        export default async function run({ order }: { order: string }) {
          try {
            await state.cas("refund:" + order, 0, true);
            return { isFirst: true };
          } catch (error) {
            if (error.code !== "KV_VERSION_CONFLICT") throw error;
            return { isFirst: false };
          }
        }
  - id: gate
    needs: [{ id: claim, when: { path: steps.claim.isFirst, op: eq, value: true } }]
    decision:
      title: Refund order ${trigger.order}?
      options: [approve, reject]
      timeout: 7d
      onTimeout: default
      default: reject
  - id: refund
    needs: [{ id: gate, when: { path: steps.gate.choice, op: eq, value: approve } }]
    integration.invoke:
      path: stripe.refunds.create
      input: { charge: "${trigger.charge}" }
