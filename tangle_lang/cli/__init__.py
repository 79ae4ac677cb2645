"""The `tangle-lang` command: one module for each subcommand, and the output formats."""
