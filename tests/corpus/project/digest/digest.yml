name: weekly-digest
description: Summarise last week's merged pull requests for the team
on:
  schedule: { cron: "0 9 * * 1", timezone: Europe/Berlin }
do:
  - id: merged
    script.run:
      connections: [github]
      input: { days: 7 }
      source: |
        import { HubClient } from "../hub.mjs";
        import { emitFile } from "../artifacts.mjs";

        export default async function run(input: { days: number }) {
          const hub = HubClient.fromEnv();
          const { result } = await hub.tools.invoke("github.pulls.list", {
            owner: "acme",
            repo: "api",
            state: "closed",
            per_page: 50,
          });
          const since = Date.now() - input.days * 86400000;
          const pulls = result
            .filter((pull: any) => pull.merged_at && Date.parse(pull.merged_at) > since)
            .map((pull: any) => ({ number: pull.number, title: pull.title, body: pull.body }));
          const rows = pulls.map((pull: any) => pull.number + "," + pull.title);
          const report = await emitFile("merged.csv", rows.join("\n"), "text/csv");
          return { pulls, total: Number(pulls.length), report };
        }
  - id: summaries
    needs:
      - id: merged
        when: { path: steps.merged.total, op: gt, value: 0 }
    foreach:
      items: "${steps.merged.pulls}"
      maxConcurrency: 4
      do:
        agent.run:
          topology: { inference: {} }
          profile: { name: summariser, prompt: { systemPrompt: You sum up a change in one sentence. } }
          prompt: "${item.title}\n${truncate(item.body, 2000)}"
  - id: digest
    agent.run:
      topology: { inference: {} }
      profile: { name: digest-writer, prompt: { systemPrompt: You write a short weekly digest. } }
      prompt: |
        ${steps.merged.total} changes were merged:
        ${join(steps.summaries.items[].output.text, " / ")}
  - id: mail
    integration.invoke:
      path: gmail.send
      input:
        to: engineering@acme.example
        subject: This week in the API
        body: "${steps.digest.text}"
