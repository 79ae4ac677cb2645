/** A small project: a workflow whose decision follows an agent's verdict, and its tests. */

export const RELEASE = `name: release
on: { webhook: {} }
do:
  - id: review
    agent.run:
      profile: reviewer
      prompt: Check the release. End with READY or BLOCKED.
  - id: gate
    needs:
      - id: review
        when: { path: steps.review.text, op: contains, value: READY }
    decision:
      title: Ship it?
      options: [ship, hold]
      timeout: 4h
      onTimeout: default
      default: hold
  - id: announce
    needs:
      - id: gate
        when: { path: steps.gate.choice, op: eq, value: ship }
    integration.invoke:
      path: slack.post_message
      input: { channel: "#news", text: Shipped. }
`;

export const RELEASE_TESTS = `workflow: release.yml
defaults:
  trigger: { webhook: {} }
  mocks:
    review: { output: { text: READY } }
cases:
  - name: a yes ships
    answers:
      gate: { choice: ship }
    expect: { ran: [review, gate, announce] }
  - name: silence holds
    expect: { ran: [review, gate] }
`;
