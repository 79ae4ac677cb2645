name: provision-account
description: Work out an account's quota and create its workspace
on: { webhook: {} }
do:
  - id: quota
    script.run:
      input: { plan: "${trigger.plan}", seats: "${trigger.seats}" }
      source: |
        const PER_SEAT: Record<string, number> = { free: 1, team: 10, enterprise: 100 };

        export default function run(input: { plan: string; seats: string }) {
          const seats = Number(input.seats);
          return { storageGb: seats * (PER_SEAT[input.plan] ?? 1), dedicated: seats > 200 };
        }
  - id: workspace
    script.run:
      input: { account: "${trigger.accountId}", storage: "${steps.quota.storageGb}" }
      egress: { allowDomains: [admin.acme.example] }
      source: |
        export default async function run(input: { account: string; storage: string }) {
          const response = await fetch("https://admin.acme.example/workspaces", {
            method: "POST",
            body: JSON.stringify({ account: input.account, storageGb: Number(input.storage) }),
          });
          if (!response.ok) throw new Error("The admin API answered " + response.status);
          const { slug } = await response.json();
          return { slug, url: "https://" + slug + ".acme.example" };
        }
  - id: capacity
    if: { path: steps.quota.dedicated, op: truthy }
    integration.invoke:
      path: slack.post_message
      input: { channel: "#capacity", text: "${steps.workspace.slug} needs its own cluster." }
