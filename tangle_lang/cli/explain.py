"""`tangle-lang explain`."""

import click

from tangle_lang.base.wording import did_you_mean, quote, suggest
from tangle_lang.diagnostics.registry import rule_named
from tangle_lang.diagnostics.retired import RETIRED
from tangle_lang.diagnostics.table import RULES


def _codes(_context: click.Context, _parameter: click.Parameter, typed: str) -> list[str]:
    """Return the rule codes that start with the typed text, for shell completion."""

    return [code for code in sorted(RULES) if code.startswith(typed)]


@click.command("explain")
@click.argument("code", required=False, shell_complete=_codes)
def command(code: str | None) -> None:
    """Explain a finding's code, or list all codes."""
    from tangle_lang.cli.manual import explanation_of, summary_of

    if code is None:
        width = max(map(len, RULES))
        for rule in map(rule_named, sorted(RULES)):
            click.echo(f"{rule.code:{width}}  {rule.severity:7}  {summary_of(rule)}")
    elif code in RULES:
        click.echo(f"# {code} ({rule_named(code).category})\n\n{explanation_of(rule_named(code))}")
    elif code in RETIRED:
        click.echo(f"The code {quote(code)} is retired: {RETIRED[code]}.")
    else:
        advice = did_you_mean(suggest(code, RULES), "leave the code out to list them all")
        raise click.UsageError(f"there is no code {quote(code)}; {advice}")
