"""`tangle-lang explain`."""

import click

from tangle_lang.wording import did_you_mean, quote, suggest


def _codes(_context: click.Context, _parameter: click.Parameter, typed: str) -> list[str]:
    import tangle_lang.manual  # noqa: F401  (loads every rule)
    from tangle_lang.diagnostics import RULES

    return [code for code in sorted(RULES) if code.startswith(typed)]


@click.command("explain")
@click.argument("code", required=False, shell_complete=_codes)
def command(code: str | None) -> None:
    """Explain a finding's code, or list all codes."""
    from tangle_lang.diagnostics import RULES
    from tangle_lang.manual import explanation_of, summary_of

    if code is None:
        width = max(map(len, RULES))
        for name, rule in sorted(RULES.items()):
            click.echo(f"{name:{width}}  {rule.severity:7}  {summary_of(rule)}")
    elif code in RULES:
        click.echo(f"# {code} ({RULES[code].category})\n\n{explanation_of(RULES[code])}")
    else:
        advice = did_you_mean(suggest(code, RULES), "leave the code out to list them all")
        raise click.UsageError(f"there is no code {quote(code)}; {advice}")
