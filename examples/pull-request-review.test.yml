workflow: pull-request-review.yml
defaults:
  trigger:
    provider: github
    event: pull_request
    payload:
      action: opened
      pull_request: { number: 12, title: Cache the price list, draft: false }
      repository: { full_name: example/shop, name: shop, owner: { login: example } }
cases:
  - name: the summary is posted on the pull request
    mocks:
      reviews: [{ output: { text: Looks right. }, takes: 8m }]
      summary: [{ output: { text: Nothing blocks this. } }]
    expect:
      status: succeeded
      elapsed: 8m
      steps:
        post:
          input:
            input: { repo: shop, pull_number: "12", body: Nothing blocks this. }

  - name: the summary is told of a security review that failed twice
    mocks:
      reviews.1: [{ error: model overloaded }]
    expect:
      status: succeeded
      steps:
        reviews: { calls: 3 }
      that:
        - { path: "calls.summary[0].input.prompt", op: contains, value: Security (failed) }

  - name: a draft is left alone
    trigger:
      provider: github
      event: pull_request
      payload: { action: opened, pull_request: { draft: true } }
    expect: { status: not_triggered }
