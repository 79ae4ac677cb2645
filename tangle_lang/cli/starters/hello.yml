name: hello
description: A webhook asks a question, and an agent's answer is posted back
on:
  webhook: {}
do:
  - id: answer
    agent.run:
      topology: { inference: {} } # one model call, with no sandbox to pay for
      profile:
        name: helper
        prompt: { systemPrompt: You answer in two sentences at most. }
      prompt: "${truncate(trigger.question, 2000)}"

  - id: reply
    notify:
      url: https://example.com/hooks/answers
      secret: wns_replace_me # the id of the signing key that you mint for this URL
      payload: { text: "${steps.answer.text}" }
    retry: { maxAttempts: 3 }
