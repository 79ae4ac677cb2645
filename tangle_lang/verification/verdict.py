"""Sums up what was proved, what was only tried, and what could not run."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tangle_lang.base.wording import plural
from tangle_lang.verification.results import FileResult


class CheckVerdict(NamedTuple):
    """What was proved, only tried and not run, as sentences for people."""

    proved: list[str]
    tried: list[str]
    not_run: list[str]


def verdict_of(results: Sequence[FileResult]) -> CheckVerdict:
    """Summarise what was proved, what was only tried and what could not run."""
    not_run = [sentence for each in results for sentence in each.not_run]
    return CheckVerdict([*_proved(results)], [*_tried(results)], not_run)


def _proved(results: Sequence[FileResult]) -> Iterator[str]:
    """Yield phrases on the complete searches, and the properties and rules that held."""
    total = sum(each.is_workflow for each in results)
    if searches := [each.search for each in results if each.search and each.search["complete"]]:
        yield f"every run was searched in {_share(len(searches), total, 'workflow')}" + (
            "" if all(each["coversManualRuns"] for each in searches) else ", apart from manual runs"
        )
    held = sum(each.properties.passed for each in results)
    if held:
        broken = sum(each.properties.failed for each in results)
        yield f"{_share(held, held + broken, 'property')} held in every run"
    judged = [each.keeps_rules for each in results if each.keeps_rules is not None]
    if any(judged):
        yield f"the project's rules held in {_share(sum(judged), len(judged), 'workflow')}"


def _tried(results: Sequence[FileResult]) -> Iterator[str]:
    """Yield phrases on the trials and test cases that ran, and on untested workflows."""
    if trials := [each.trials["trials"] for each in results if each.trials]:
        yield f"{plural(sum(trials), 'trial')} of {plural(len(trials), 'workflow')} on awkward data"
    passed = sum(each.cases.passed for each in results)
    if total := passed + sum(each.cases.failed for each in results):
        yield f"{_share(passed, total, 'test case')} passed"
    if untested := sum(each.is_workflow and not each.has_tests for each in results):
        yield f"no tests for {plural(untested, 'workflow')}; `tangle-lang test --init` writes some"


def _share(part: int, whole: int, noun: str) -> str:
    """Format a count as "N of M things", or as "M things" if it is all of them."""
    return plural(whole, noun) if part == whole else f"{part:,} of {plural(whole, noun)}"
