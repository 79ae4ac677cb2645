name: dependency-watch
description: Each weekday, assess the packages that have not been assessed before
on:
  - schedule: { cron: "0 7 * * 1-5", timezone: Europe/Madrid }
  - webhook: {}
do:
  - id: unseen
    script.run:
      input: { packages: [left-pad, is-odd, chalk] }
      source: |
        import * as state from "../state.mjs";

        export default async function run(input: { packages: string[] }) {
          const seen: string[] = (await state.get("seen")) ?? [];
          const fresh = input.packages.filter((name) => !seen.includes(name));
          await state.set("seen", [...seen, ...fresh]);
          return { fresh };
        }

  - id: assess
    if: { path: steps.unseen.fresh, op: truthy }
    foreach:
      items: "${steps.unseen.fresh}"
      maxConcurrency: 2
      do:
        agent.run:
          profile: researcher
          prompt: "Is the package ${item} still maintained? Answer in two sentences."

  - id: report
    if: { path: steps.unseen.fresh, op: truthy }
    integration.invoke:
      path: slack.post_message
      input:
        channel: "#dependencies"
        text: |
          Assessed: ${join(steps.assess.items[].status, ", ")}
          ${join(steps.assess.items[].output.text, "\n")}
    onError:
      do:
        notify:
          url: https://status.example.com/hooks/dependency-watch
          secret: wns_status
          payload: { problem: The report could not be posted to Slack. }
