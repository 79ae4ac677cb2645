"""TypeScript's own view of scripts, through the language server of the `scripts` extra's Deno."""
