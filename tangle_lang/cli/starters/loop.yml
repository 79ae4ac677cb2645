name: loop
description: A writer revises a text until a critic accepts it
maxNodeVisits: 4 # the run fails if a fourth draft is still not accepted
on:
  webhook: {}
do:
  - id: write
    needs:
      - id: critic
        when: { path: steps.critic.text, op: contains, value: "VERDICT: revise" }
    agent.run:
      topology: { inference: {} }
      profile:
        name: writer
        prompt: { systemPrompt: You write short and plain texts. }
      prompt: |
        Write about: ${truncate(trigger.topic, 500)}
        Remarks on your last draft: ${default(steps.critic.text, "none yet")}

  - id: critic
    agent.run:
      topology: { inference: {} }
      profile:
        name: critic
        prompt:
          systemPrompt: "Give your remarks, then end with VERDICT: accept or VERDICT: revise."
      prompt: "${steps.write.text}"

  - id: deliver
    needs:
      - id: critic
        when: { path: steps.critic.text, op: contains, value: "VERDICT: accept" }
    notify:
      url: https://example.com/hooks/texts
      secret: wns_replace_me # the id of the signing key that you mint for this URL
      payload: { text: "${steps.write.text}" }
