name: approval
description: Every Monday an agent drafts a post, which goes to Slack if a person agrees
on:
  schedule: { cron: "0 9 * * 1", timezone: UTC }
do:
  - id: draft
    agent.run:
      topology: { inference: {} }
      profile:
        name: writer
        prompt: { systemPrompt: You write friendly posts of one paragraph. }
      prompt: Suggest one small habit that would make code review kinder this week.

  - id: gate
    decision:
      title: Post this to the team?
      prompt: "${steps.draft.text}"
      options: [post, drop]
      timeout: 1d
      onTimeout: default
      default: drop

  - id: post
    needs:
      - id: gate
        when: { path: steps.gate.choice, op: eq, value: post }
    integration.invoke:
      path: slack.post_message
      input: { channel: "#team", text: "${steps.draft.text}" }
