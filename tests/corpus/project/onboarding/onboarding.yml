name: customer-onboarding
description: Provision a new account, invite its users, and tell sales about large ones
on: { webhook: {} }
do:
  - id: provision
    workflow.run:
      workflow: wf_provision
      input:
        accountId: "${trigger.accountId}"
        plan: "${trigger.plan}"
        seats: "${trigger.seats}"
  - id: invite
    foreach:
      items: "${trigger.users}"
      do:
        integration.invoke:
          path: gmail.send
          input:
            to: "${item.email}"
            subject: "Join ${trigger.company}"
            body: "Your workspace is ready: ${steps.provision.steps[1].url}"
  - id: sales
    if: { path: trigger.seats, op: gte, value: 50 }
    integration.invoke:
      path: slack.post_message
      input:
        channel: "#sales"
        text: '${trigger.company} took ${trigger.seats} seats. Invitations: ${join(steps.invite.items[].status, ", ")}'
  - id: pause
    wait.timer: { seconds: 259200 }
  - id: followup
    integration.invoke:
      path: gmail.send
      input:
        to: "${trigger.admin.email}"
        subject: How is it going?
        body: "Hello ${trigger.admin.name}, your limit is ${steps.provision.steps[0].storageGb} GB."
