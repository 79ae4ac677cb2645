name: issue-triage
description: Classify a new issue, ask for details when they are missing, and close spam
on:
  provider_event: { connection: github, event: issues, actions: [opened], repo: acme/api }
do:
  - id: similar
    integration.invoke:
      path: github.issues.search
      input:
        q: "repo:acme/api is:issue ${truncate(trigger.payload.issue.title, 80)}"
        per_page: 5
  - id: classify
    agent.run:
      topology: { inference: {} }
      profile:
        name: triager
        prompt:
          systemPrompt: >-
            You triage issues. Answer with JSON only, in this form:
            {"category": "bug" | "question" | "spam", "complete": true | false, "reply": "..."}
      prompt: |
        Title: ${trigger.payload.issue.title}
        Body: ${truncate(trigger.payload.issue.body, 4000)}
        Similar issues: ${join(steps.similar.items[].title, "; ")}
  - id: parsed
    script.run:
      input: { answer: "${steps.classify.text}" }
      source: |
        type Category = "bug" | "question" | "spam";
        interface Triage { category: Category; complete: boolean; reply: string }

        export default function run(input: { answer: string }): Triage {
          const start = input.answer.indexOf("{");
          const raw = JSON.parse(input.answer.slice(start, input.answer.lastIndexOf("}") + 1));
          return { category: raw.category, complete: raw.complete === true, reply: String(raw.reply) };
        }
  - id: ask
    needs: [parsed]
    if:
      all:
        - { path: steps.parsed.category, op: eq, value: bug }
        - { path: steps.parsed.complete, op: eq, value: false }
    integration.invoke:
      path: github.issues.createComment
      input:
        owner: "${trigger.payload.repository.owner.login}"
        repo: "${trigger.payload.repository.name}"
        issue_number: "${trigger.payload.issue.number}"
        body: "${steps.parsed.reply}"
  - id: confirm
    needs: [parsed]
    if: { path: steps.parsed.category, op: eq, value: spam }
    decision:
      title: "Close issue ${trigger.payload.issue.number} as spam?"
      prompt: "${trigger.payload.issue.html_url}"
      options: [close, keep]
      timeout: 48h
      onTimeout: default
      default: keep
  - id: close
    needs: [confirm]
    if: { path: steps.confirm.choice, op: eq, value: close }
    integration.invoke:
      path: github.issues.update
      input:
        owner: "${trigger.payload.repository.owner.login}"
        repo: "${trigger.payload.repository.name}"
        issue_number: "${trigger.payload.issue.number}"
        state: closed
