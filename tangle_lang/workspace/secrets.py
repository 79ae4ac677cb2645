"""Collects the credentials that a file holds, and keeps them out of excerpts and findings."""

from tangle_lang.base.redaction import Secrets, may_hold_secrets
from tangle_lang.base.source import Source
from tangle_lang.diagnostics.findings import Diagnostic, Fix
from tangle_lang.syntax.loader import load


def secrets_of(source: Source, show: bool = False) -> Secrets:
    secrets = Secrets(show=show)
    learn_from(source, secrets)
    return secrets


def learn_from(source: Source, secrets: Secrets) -> None:
    if secrets.show or not may_hold_secrets(source.text):
        return
    document = load(source)
    secrets.learn(document.root.value)
    if document.diagnostics:  # the tree may lack a part of the text
        secrets.learn_yaml(source.text)


def hide_in_source(source: Source, secrets: Secrets) -> Source:
    """Return the file with its credentials starred out, and every position as it was."""
    return Source(source.bom + secrets.hide_yaml(source.text), source.name)


def hide_in_diagnostic(diagnostic: Diagnostic, secrets: Secrets) -> Diagnostic:
    """A fix that would spell a credential out is left off, as stars would corrupt the file."""
    hide = secrets.hide_text

    def is_clean(fix: Fix) -> bool:
        texts = [fix.title, *(edit.text for edit in fix.edits)]
        return all(secrets.hide_yaml(text) == text for text in texts)

    path = diagnostic.path and tuple(hide(k) if isinstance(k, str) else k for k in diagnostic.path)
    return diagnostic._replace(
        message=hide(diagnostic.message),
        help=diagnostic.help and hide(diagnostic.help),
        related=tuple(each._replace(message=hide(each.message)) for each in diagnostic.related),
        fix=diagnostic.fix if diagnostic.fix and is_clean(diagnostic.fix) else None,
        alternatives=tuple(filter(is_clean, diagnostic.alternatives)),
        path=path,
    )
