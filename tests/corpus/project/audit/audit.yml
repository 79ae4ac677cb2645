name: dependency-audit
description: File an issue for each new advisory, and analyse a deeper audit's trace
on:
  schedule: { cron: "30 2 * * *", timezone: UTC }
do:
  - id: advisories
    script.run:
      input: { packages: [express, jsonwebtoken, pg], since: '${default(state.lastRun, "2026-01-01")}' }
      egress: { allowDomains: [api.osv.dev] }
      timeoutMs: 300000
      source: |
        import * as state from "../state.mjs";

        interface Advisory { id: string; summary: string; packageName: string }

        export default async function run(input: { packages: string[]; since: string }) {
          const found: Advisory[] = [];
          for (const name of input.packages) {
            const response = await fetch("https://api.osv.dev/v1/query", {
              method: "POST",
              body: JSON.stringify({ package: { name, ecosystem: "npm" } }),
            });
            const { vulns = [] } = await response.json();
            for (const each of vulns) {
              if (each.published > input.since) {
                found.push({ id: each.id, summary: each.summary, packageName: name });
              }
            }
          }
          await state.set("lastRun", new Date().toISOString());
          return { found, count: found.length };
        }
  - id: file
    foreach:
      items: "${steps.advisories.found}"
      do:
        integration.invoke:
          path: github.issues.create
          input:
            owner: acme
            repo: api
            title: "${item.id} in ${item.packageName}"
            body: "${item.summary}"
            labels: [security]
  - id: assess
    needs:
      - id: file
        when: { path: steps.advisories.count, op: gt, value: 0 }
    agent.run:
      profile: security-reviewer
      source: { repo: acme/api }
      timeout: 30m
      prompt: |
        Read the code in the repository. Is any of these advisories exploitable here?
        ${join(steps.advisories.found[].id, ", ")}
        Finish with RISK: exploitable or RISK: none.
  - id: analysis
    trace.analyze:
      trace: "${steps.assess.traceRef.stepsPath}"
  - id: warn
    if:
      any:
        - { path: steps.assess.text, op: contains, value: "RISK: exploitable" }
        - { path: steps.analysis.findings, op: truthy }
    integration.invoke:
      path: slack.post_message
      input: { channel: "#security", text: "${truncate(steps.assess.text, 3000)}" }
