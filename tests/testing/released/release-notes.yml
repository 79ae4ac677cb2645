name: release-notes
description: Draft release notes until the editor is content, then ask before publishing
maxNodeVisits: 4
on:
  provider_event:
    connection: github
    event: release
    actions: [published]
do:
  - id: draft
    needs:
      - id: edit
        when: { path: steps.edit.text, op: contains, value: "VERDICT: rewrite" }
    agent.run:
      topology: { inference: {} }
      profile:
        name: release-writer
        prompt: { systemPrompt: You write release notes for people who use the product. }
      prompt: |
        Announce ${trigger.payload.release.tag_name} from this changelog:
        ${truncate(trigger.payload.release.body, 6000)}
        The editor's remarks on your last draft: ${default(steps.edit.text, "none yet")}

  - id: edit
    agent.run:
      topology: { inference: {} }
      profile:
        name: release-editor
        prompt: { systemPrompt: "End with one line, VERDICT: ready or VERDICT: rewrite." }
      prompt: "Is this clear and free of jargon? ${steps.draft.text}"

  # The way out of a loop is an `if`. A guarded edge would stay dead after one rewrite.
  - id: sign-off
    if: { path: "steps[1].text", op: contains, value: "VERDICT: ready" }
    decision:
      title: "Publish the notes for ${trigger.payload.release.tag_name}?"
      prompt: "${steps.draft.text}"
      options: [publish, drop]
      timeout: 2d
      onTimeout: default
      default: drop
      notify:
        - path: slack.post_message
          input: { channel: "#releases", text: "${decision.title}" }
          handle: { ts: ts }
      resolve:
        provider: slack
        event: slack.reaction_added
        match: { path: trigger.payload.item.ts, op: eq, value: "${trigger.transport.handle.ts}" }
        answer:
          from: trigger.payload.reaction
          map: { "+1": publish, "-1": drop }
        actor: trigger.payload.user
        approvers: [U0RELEASE]

  - id: publish
    if: { path: "steps[2].choice", op: eq, value: publish }
    notify:
      url: https://blog.example.com/hooks/release
      secret: wns_blog
      payload:
        version: "${trigger.payload.release.tag_name}"
        notes: "${steps.draft.text}"
    retry: { maxAttempts: 3, backoff: exponential }
