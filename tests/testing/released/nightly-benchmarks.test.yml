workflow: nightly-benchmarks.yml
cases:
  - name: the second night resumes the first night's box
    mocks:
      keep-warm: [{ output: { snapshotId: snap_monday } }]
    expect:
      ran: [box, keep-warm, measure, autopsy]
      snapshots: { box: snap_monday }
    then:
      - expect:
          that:
            - { path: "calls.box[0].restored", op: eq, value: snap_monday }

  - name: findings become an issue
    mocks:
      autopsy: [{ output: { findings: [The agent never ran the suite.] } }]
    expect:
      status: succeeded
      steps:
        file-issue:
          input:
            input: { body: '["The agent never ran the suite."]' }

  - name: an agent that overruns fails the run
    mocks:
      measure: [{ takes: 1h }]
    expect: { status: failed, error: STEP_TIMEOUT, elapsed: 45m }
