workflow: dependency-watch.yml
defaults:
  trigger: { schedule: {} }
  mocks:
    assess: [{ output: { text: Maintained. }, takes: 1m }]
cases:
  - name: each package is assessed once, two at a time
    expect:
      status: succeeded
      elapsed: 2m
      state: { seen: [left-pad, is-odd, chalk] }
      steps:
        assess: { calls: 3 }
    then:
      - expect: { status: succeeded, ran: [unseen] }

  - name: one failed assessment does not stop the report
    state: { seen: [left-pad] }
    mocks:
      assess.0: [{ error: model overloaded }]
    expect:
      status: succeeded
      that:
        - path: calls.report[0].input.input.text
          op: contains
          value: "Assessed: failed, succeeded"

  - name: the status page hears of it when Slack is down
    mocks:
      report: [{ error: Slack is down }]
    expect:
      status: succeeded
      steps:
        report:
          inputs:
            - { path: slack.post_message }
            - { url: "https://status.example.com/hooks/dependency-watch" }
