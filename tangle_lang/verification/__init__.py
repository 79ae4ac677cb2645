"""The `check` command's work: `validate`, `explore`, `simulate` and `test` over one workspace."""
