name: release
on:
  provider_event:
    connection: github
    event: release
    actions: [published]
do:
  - id: notes
    agent.run:
      profile: release-writer
      prompt: "Announce ${trigger.payload.release.tagname}"
      timout: 20m

  - id: gate
    decision:
      title: Publish the notes?
      options: [publish, drop]

  - if: { path: steps.gate.choice, op: eq, value: published }
    notify:
      url: https://blog.example.com/hooks/release
      secret: wns_blog
      payload:
        channel: #releases
        text: "Went ${steps.gate.text}"
