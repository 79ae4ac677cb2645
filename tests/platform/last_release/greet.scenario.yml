# A recorded run. `tangle-lang run WORKFLOW --scenario FILE` replays it offline.
# With a `name` and an `expect`, it is a case for a test file.
now: "2027-01-02T20:19:46.048Z"
trigger: {webhook: {}}
mocks:
  who:
    - error: "HUB_PROVIDER_FAILURE: It went wrong; try again when the provider has recovered"
      code: HUB_PROVIDER_FAILURE
    - {output: {login: octo, password: "********"}}
  write:
    - output:
        text: "Hello, octo."
        finalMessage: "Hello, octo."
        traceRef: {stepsPath: "<placeholder write.traceRef.stepsPath>"}
        model: a/b
  post: [{output: {ts: "1.2"}}]
answers: {gate: [{choice: send, after: 300000}]}
