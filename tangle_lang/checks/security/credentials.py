"""Credentials that are written in the file."""

from bisect import bisect_left
from collections.abc import Iterator

from tangle_lang.base.credential_names import (
    Suspicion,
    has_stem,
    is_credential,
    members,
    stem_offsets,
)
from tangle_lang.base.credentials import SIGNING_SECRET, Credential, credentials_in, looks_real
from tangle_lang.base.patterns import lazy_pattern
from tangle_lang.checks.preconditions import always
from tangle_lang.diagnostics.findings import Diagnostic, Rule
from tangle_lang.diagnostics.registry import same_fault
from tangle_lang.semantic.analysis import Analysis
from tangle_lang.syntax.loader import Document
from tangle_lang.syntax.nodes import Mapping, Node, Sequence

CREDENTIAL = Rule(
    "credential_in_file",
    "warning",
    "security",
    """A token, key or password is written in the workflow. Everyone who can read the workflow can
    read it, in every revision, so revoke it. Output never repeats it. Text of no known format is
    reported only where its name or place marks it, and it mixes 8 or more letters and digits.""",
    """
    - agent.run:
        profile: builder
        prompt: Build it.
        [-env: { AWS_ACCESS_KEY_ID: AKIAIOSFODNN7EXAMPLE }-]{+connections: [aws]+}
    """,
)
SIGNING_SECRET_IN_FILE = Rule(
    "signing_secret_in_file",
    "error",
    "security",
    """A signing key's value, `whsec_…`, is written in the workflow, which the platform refuses.
    Rotate the key. Only the receiver needs the value; the workflow names the key's id.""",
    """
    - notify:
        url: https://example.com/hook
        [-payload: { key: whsec_example123 }-]{+secret: wns_billing+}
    """,
    explains=["refused value"],
)

_HIDING_ESCAPE = lazy_pattern(r"\\[xuU\r\n]")
"""An escape that can spell a letter, or join two parts of a word."""


@always
def check(analysis: Analysis) -> Iterator[Diagnostic]:
    """Report each credential that is written in the file."""
    for name, span, _ in _credentials(analysis):
        if name != SIGNING_SECRET:
            advice = "revoke it, and grant access with `connections`"
            message = f"this {name} is kept in every revision of the workflow"
            yield CREDENTIAL.at(span, message, advice)
        else:
            message = "this is a signing key's secret value"
            advice = "rotate the key, and name its `wns_…` id"
            finding = SIGNING_SECRET_IN_FILE.at(span, message, advice)
            with_its_quote = span[0] - 1, span[1]
            if not same_fault(finding, with_its_quote, analysis.diagnostics):
                yield finding


def _credentials(analysis: Analysis) -> list[Credential]:
    """List the credentials that are sure enough to report. Of two that overlap, one is kept."""
    source = analysis.source
    found = [*credentials_in(source.text), *_in_values(source.text, analysis.document)]
    sure = [each for each in found if each.has_known_format or looks_real(source[each.span])]
    kept: list[Credential] = []
    for each in sorted(sure, key=lambda each: each.span):
        if not kept or each.span[0] >= kept[-1].span[1]:
            kept.append(each)
        elif each.has_known_format and not kept[-1].has_known_format:
            kept[-1] = each
    return kept


def _in_values(text: str, document: Document) -> Iterator[Credential]:
    """Find the values that their names mark, and what YAML's escapes conceal in the file's text."""
    stems = stem_offsets(text)
    if not stems:
        return
    may_hide_names = document.aliased or _HIDING_ESCAPE.search(text)
    waiting = [(document.root, "", Suspicion.NONE)]
    while waiting:
        node, name, suspicion = waiting.pop()
        if isinstance(node, Mapping | Sequence):
            for key, _, named, level in members(node.value, name, suspicion):
                child = node.get(key)
                if child and (level or may_hide_names or _covers_any(child, stems)):
                    waiting.append((child, named, level))
        elif type(node.value) in (str, int):
            value = str(node.value)
            for secret in [value] if is_credential(node.value, suspicion) else _inside(value):
                if (start := text.find(secret, *node.span)) >= 0:
                    yield Credential("credential", (start, start + len(secret)))


def _covers_any(node: Node, offsets: list[int]) -> bool:
    """Tell whether any of the sorted offsets lies within a node."""
    return bisect_left(offsets, node.start) < bisect_left(offsets, node.end)


def _inside(text: str) -> list[str]:
    """List the credentials in a string, as text."""
    return [text[slice(*each.span)] for each in credentials_in(text)] if has_stem(text) else []
