"""The result of `check` as JSON."""

from collections.abc import Sequence

from tangle_lang.base.values import Json
from tangle_lang.verification.results import StagedFinding
from tangle_lang.verification.verdict import verdict_of
from tangle_lang.verification.verifying import Verification


def verification_to_json(
    verification: Verification, problems: Sequence[StagedFinding], accepted: int, passed: bool
) -> dict[str, Json]:
    """Encode a verification, with its findings as they are to be shown."""
    proved, tried, not_run = verdict_of(verification.results)
    return {
        "files": verification.files,
        "passed": passed,
        "verdict": {"proved": proved, "tried": tried, "notRun": not_run},
        "accepted": accepted,
        "workflows": [each.to_json() for each in verification.results if each.is_workflow],
        "diagnostics": [each.to_json() for each in problems],
    }
