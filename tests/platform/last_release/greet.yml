name: greet
on: { webhook: {} }
do:
  - id: who
    integration.invoke: { path: github.users.getAuthenticated }
    retry: { maxAttempts: 2 }
  - id: write
    agent.run: { model: a/b, topology: { inference: {} }, profile: p, prompt: "Greet ${steps.who.login}." }
  - id: gate
    decision: { title: Send it?, options: [send, drop] }
  - id: post
    if: { path: steps.gate.choice, op: eq, value: send }
    integration.invoke: { path: slack.post_message, input: { channel: C1, text: "${steps.write.text}" } }
