name: nightly-benchmarks
description: Keep a warm build box, run the benchmarks, and file what went wrong with the agent
on:
  schedule: { cron: "30 1 * * *", timezone: UTC }
do:
  - id: box
    sandbox.spawn: { template: node-22, size: medium, resume: true }

  - id: keep-warm
    sandbox.snapshot: { sandbox: "${steps.box.sandboxId}" }

  - id: measure
    needs: []
    agent.run:
      profile: benchmark-runner
      source: { repo: example/shop, ref: main }
      prompt: Run the benchmark suite, and report every case that is slower than last week.
      timeout: 45m

  - id: autopsy
    trace.analyze:
      trace: "${steps.measure.traceRef.stepsPath}"
      kinds: [failure-mode, knowledge-gap]

  - id: file-issue
    if: { path: "steps[3].findings", op: truthy }
    integration.invoke:
      path: github.issues.create
      input:
        owner: example
        repo: shop
        title: The benchmark agent struggled last night
        body: "${steps.autopsy.findings}"
