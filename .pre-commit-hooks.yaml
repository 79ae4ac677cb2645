- id: tangle-lang-check
  name: tangle-lang check
  description: Validates, explores, simulates and tests changed Tangle workflows and what depends on them.
  entry: tangle-lang check --only-ours --dependents --strict
  language: python
  additional_dependencies: [".[scripts]"]
  types_or: [yaml, toml, json, ts, javascript]
  require_serial: true
- id: tangle-lang
  name: tangle-lang validate
  description: Checks changed Tangle workflows with their tests, parents and loops, and leaves other files alone.
  entry: tangle-lang validate --only-ours --dependents --strict
  language: python
  types_or: [yaml, toml, json, ts, javascript]
  require_serial: true
- id: tangle-lang-explore
  name: tangle-lang explore
  description: Searches every run of changed Tangle workflows and of their parents, and judges the project's rules.
  entry: tangle-lang explore --only-ours --dependents --strict
  language: python
  types_or: [yaml, toml, json, ts, javascript]
  require_serial: true
