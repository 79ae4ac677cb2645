name: upkeep
description: Files the week's chore for the fixer.
on:
  schedule: { cron: "0 6 * * 1", timezone: UTC }
do:
  - id: file
    integration.invoke:
      path: github.issues.create
      input:
        owner: example
        repo: shop
        title: Update the dependencies
        body: Raise each dependency to its latest patch release.
        labels: [agent-fix]
