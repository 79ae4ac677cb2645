- id: tangle-lang
  name: tangle-lang validate
  description: Checks Tangle workflows and their test files, and leaves other YAML alone.
  entry: tangle-lang validate --only-ours
  language: python
  types: [yaml]
  require_serial: true
