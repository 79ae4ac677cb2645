name: release
description: Write notes until an editor accepts them, then deploy on approval
maxNodeVisits: 6
on:
  provider_event: { connection: github, event: release, actions: [published], repo: acme/api }
do:
  - id: draft
    needs:
      - id: edit
        when: { path: steps.edit.text, op: contains, value: "RESULT: rewrite" }
    agent.run:
      topology: { inference: {} }
      profile: { name: notes-writer, prompt: { systemPrompt: You write release notes for customers. } }
      prompt: |
        Write the notes for ${trigger.payload.release.tag_name}: ${trigger.payload.release.body}
        The editor's remarks, if any: ${steps.edit.text}
  - id: edit
    agent.run:
      topology: { inference: {} }
      profile:
        name: notes-editor
        prompt:
          systemPrompt: "You edit release notes. End with RESULT: accept or RESULT: rewrite."
      prompt: "Check these notes: ${steps.draft.text}"
  - id: gate
    needs:
      - id: edit
        when:
          not: { path: steps.edit.text, op: contains, value: "RESULT: rewrite" }
    decision:
      title: "Deploy ${trigger.payload.release.tag_name}?"
      prompt: "${steps.draft.text}"
      options: [deploy, hold]
      timeout: 24h
      onTimeout: default
      default: hold
  - id: deploy
    needs:
      - id: gate
        when: { path: steps.gate.choice, op: eq, value: deploy }
    workflow.run:
      workflow: wf_deploy
      input: { version: "${trigger.payload.release.tag_name}", environment: production }
  - id: publish
    needs: [deploy]
    integration.invoke:
      path: slack.post_message
      input:
        channel: "#releases"
        text: "${steps.draft.text}\nLatency after the deploy: ${steps.deploy.steps[2].latencyMs} ms"
  - id: failed
    needs: [deploy]
    join: any_failed
    integration.invoke:
      path: slack.post_message
      input: { channel: "#releases", text: "The deploy failed: ${steps.deploy.error}" }
