name: announce
description: Posts what a parent passes to the team's channel.
on:
  webhook: {}
do:
  - id: post
    integration.invoke:
      path: slack.post_message
      input: { channel: C0123ABCDEF, text: "${trigger.news}" }
