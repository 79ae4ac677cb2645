"""Credentials that are written in the file."""

from collections.abc import Iterator

from tangle_lang.base.redaction import SIGNING_SECRET, secrets_in
from tangle_lang.checks.preconditions import always
from tangle_lang.diagnostics.findings import Diagnostic, Rule
from tangle_lang.diagnostics.registry import same_fault
from tangle_lang.semantic.analysis import Analysis

CREDENTIAL = Rule(
    "credential_in_file",
    "warning",
    "security",
    """A token or key is written in the workflow. Everyone who can read the workflow can read it, in
    every revision, so revoke it. Output never repeats it.""",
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


@always
def check(analysis: Analysis) -> Iterator[Diagnostic]:
    for name, span in secrets_in(analysis.source.text):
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
