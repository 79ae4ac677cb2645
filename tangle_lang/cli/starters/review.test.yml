workflow: review.yml
cases:
  - name: a ready pull request gets a review
    trigger:
      provider: github
      event: pull_request
      payload:
        action: opened
        pull_request: { number: 7, draft: false }
        repository: { name: shop, full_name: acme/shop, owner: { login: acme } }
    mocks:
      read: { output: { text: The cart total ignores tax. } }
    expect:
      status: succeeded
      steps:
        comment:
          input:
            input: { repo: shop, pull_number: "7", body: The cart total ignores tax. }

  - name: a draft is left alone
    trigger:
      provider: github
      event: pull_request
      payload: { action: opened, pull_request: { number: 8, draft: true } }
    expect:
      status: not_triggered
