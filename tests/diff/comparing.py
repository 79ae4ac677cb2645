"""What the tests of `diff` share."""

from support import workflow
from tangle_lang.base.redaction import Secrets
from tangle_lang.base.source import Source
from tangle_lang.diff.comparison import RevisionComparison
from tangle_lang.diff.formats import Formatter
from tangle_lang.diff.sides import Version
from tangle_lang.ir.loaded import LoadedWorkflow
from tangle_lang.semantic.environment import Environment


def loaded(text):
    return LoadedWorkflow(Source(text), Environment())


def version(fragment, **children):
    parent = loaded(workflow(fragment))
    assert parent.program, parent.errors
    return Version(
        parent.program, parent, {name: loaded(workflow(text)) for name, text in children.items()}
    )


def diff(old, new):
    return RevisionComparison(old, new).changes()


def edited(text, edits):
    for before, after in edits.items():
        assert before in text
        text = text.replace(before, after)
    return text


def changes(old, new):
    """`new` is a text, or replacements to make in `old`."""
    return diff(version(old), version(edited(old, new) if isinstance(new, dict) else new))


def lines(found):
    """The text format without its headings."""
    return [line.strip() for line in Formatter(Secrets()).text(found) if line.startswith(" ")]


def said(old, new):
    return lines(changes(old, new))


def flagged(old, new):
    """The messages of the changes that need attention."""
    return [change.message for change in changes(old, new) if change.needs_attention]
