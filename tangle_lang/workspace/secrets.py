"""Collects the credentials that a file holds, and keeps them out of excerpts and findings."""

from tangle_lang.base.credential_names import scalars_in
from tangle_lang.base.credentials import credentials_in_broken_yaml, may_hold_credentials
from tangle_lang.base.redaction import Secrets
from tangle_lang.base.source import Source, Span
from tangle_lang.diagnostics.findings import Diagnostic, Fix, Related
from tangle_lang.syntax.loader import load
from tangle_lang.syntax.nodes import Scalar, descendants


def learn_from(source: Source, secrets: Secrets) -> list[Span]:
    """Learn the credentials of a file, also as it spells them, and return where they stand."""
    if secrets.show or not may_hold_credentials(source.text):
        return []
    document = load(source)
    secrets.learn(document.root.value)
    named = {place for place, _, is_named in scalars_in(document.root.value) if is_named}
    spans = [
        node.span
        for path, node in descendants(document.root)
        if isinstance(node, Scalar) and (path in named or secrets.knows(node.value))
    ]
    if any(each.severity == "error" for each in document.diagnostics):
        spans += credentials_in_broken_yaml(source.text)
    for span in spans:
        secrets.add(source[span].strip("\"'"))
    return spans


def hide_in_source(source: Source, secrets: Secrets) -> Source:
    """Return the file with its credentials starred out, and every position as it was."""
    spans = learn_from(source, secrets)
    return Source(source.bom + secrets.hide_text(source.text, also=spans), source.name)


def hide_in_diagnostic(diagnostic: Diagnostic, secrets: Secrets) -> Diagnostic:
    """Return a diagnostic with its credentials starred out.

    A fix that would spell one out is left off, as stars would corrupt the file.
    """
    hide = secrets.hide_text

    def is_clean(fix: Fix) -> bool:
        """Tell whether a fix holds no credential."""
        texts = [fix.title, *(edit.text for edit in fix.edits)]
        return all(hide(text) == text for text in texts)

    def hidden(note: Related) -> Related:
        """Return a related note with secrets hidden in its message and source."""
        source = note.source and hide_in_source(note.source, secrets)
        return Related(note.span, hide(note.message), source)

    related = tuple(map(hidden, diagnostic.related))  # first, to learn from the other files
    path = diagnostic.path and tuple(hide(k) if isinstance(k, str) else k for k in diagnostic.path)
    return diagnostic._replace(
        message=hide(diagnostic.message),
        help=diagnostic.help and hide(diagnostic.help),
        related=related,
        fix=diagnostic.fix if diagnostic.fix and is_clean(diagnostic.fix) else None,
        alternatives=tuple(filter(is_clean, diagnostic.alternatives)),
        path=path,
    )
