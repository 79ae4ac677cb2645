name: support-reply
description: Draft an answer to a ticket, revise it on request, and send it once approved
maxNodeVisits: 4
on: { webhook: {} }
do:
  - id: contact
    integration.invoke:
      path: hubspot.find_contact
      input: { email: "${trigger.requester}" }
    onError: continue
  - id: draft
    needs:
      - contact
      - id: check
        when: { path: steps.check.choice, op: eq, value: revise }
    agent.run:
      topology: { inference: {} }
      profile: { name: support-writer, prompt: { systemPrompt: You answer support tickets politely. } }
      prompt: |
        Ticket: ${trigger.subject}
        ${trigger.description}
        Customer: ${default(steps.contact.company, "unknown")}
        Remarks on the last draft: ${steps.check.note}
  - id: check
    decision:
      title: "Send this answer to ticket ${trigger.ticketId}?"
      prompt: "${steps.draft.text}"
      options: [send, revise, discard]
      timeout: 8h
      onTimeout: default
      default: discard
  - id: send
    needs: [check]
    if: { path: steps.check.choice, op: eq, value: send }
    integration.invoke:
      path: zendesk.tickets.add-comment
      input: { ticketId: "${trigger.ticketId}", body: "${steps.draft.text}", public: true }
  - id: escalate
    needs: [check]
    if:
      all:
        - { path: steps.check.choice, op: eq, value: discard }
        - { path: trigger.priority, op: in, value: [high, urgent] }
    integration.invoke:
      path: slack.post_message
      input: { channel: "#support", text: "Ticket ${trigger.ticketId} still needs an answer." }
