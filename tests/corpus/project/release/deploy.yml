name: deploy
description: Roll a version out, let it settle, and check its health
on: { webhook: {} }
do:
  - id: rollout
    notify:
      url: https://deploy.acme.example/hooks/rollout
      secret: wns_rollout
      payload: { version: "${trigger.version}", environment: "${trigger.environment}" }
  - id: settle
    wait.timer: { seconds: 300 }
  - id: health
    script.run:
      egress: { allowDomains: [status.acme.example] }
      source: |
        export default async function run() {
          const started = Date.now();
          const response = await fetch("https://status.acme.example/health");
          return { healthy: response.ok, latencyMs: Date.now() - started };
        }
    retry: { maxAttempts: 3, delayMs: 10000 }
  - id: revert
    if: { path: steps.health.healthy, op: eq, value: false }
    notify:
      url: https://deploy.acme.example/hooks/revert
      secret: wns_revert
      payload: { environment: "${trigger.environment}" }
