"""Each rule's example as `validate` shows it, so that a change of wording gets reviewed.

After such a change, run pytest on this file with `--snapshot-update`, and read the diff.
"""

import click
import pytest

from support import compiled
from tangle_lang.cli.annotated import annotate
from tangle_lang.cli.manual import example_of
from tangle_lang.diagnostics.findings import apply_edits
from tangle_lang.diagnostics.registry import codes_in, rule_named
from tangle_lang.diagnostics.table import RULES

CODES = [
    code
    for code in RULES
    if rule_named(code).example
    and code not in codes_in("explore") | codes_in("typescript") | codes_in("simulate")
]


def shown(source, finding):
    lines = [click.unstyle(annotate(source, finding)).rstrip()]
    for fix in filter(None, [finding.fix, *finding.alternatives]):
        before = source.text.splitlines()
        after = apply_edits(source.text, fix.edits).splitlines()
        lines.append(f"{'safe' if fix.safe else 'unsafe'} fix: {fix.title}")
        lines += [f"+ {line}" for line in after if line not in before]
    return "\n".join(lines)


@pytest.mark.parametrize("code", CODES)
def test_rendered(code, snapshot):
    result = compiled(
        example_of(rule_named(code)).faulty, rejudge_guards=code != "guarded_loop_exit"
    )
    (finding,) = [each for each in result.diagnostics if each.code == code]
    assert shown(result.source, finding) == snapshot
