"""Reports names and ids that the platform would take for another workflow, or for none."""

import re
from collections.abc import Iterator

from tangle_lang.base.wording import did_you_mean, near_miss, quote
from tangle_lang.diagnostics.findings import Diagnostic, Rule
from tangle_lang.fleet.members import Fleet, FleetWorkflow, ProjectFinding

DUPLICATE_NAME = Rule(
    "duplicate_workflow_name",
    "warning",
    "logic",
    """Two files of one project have the same `name`. The platform's `apply` takes them for one
    workflow, so the second replaces the first. In a folder with no `tangle-lang.toml` and outside
    `.tangle/workflows`, only the files that are checked together are compared.""",
)
MISSPELT_ID = Rule(
    "misspelt_workflow_id",
    "warning",
    "data",
    """A `workflow.run`, or a post to a hook, names an id that `[workflows]` does not map, and that
    nearly spells one which it does. If the id is right, map it too.""",
)

_MOST_NAMESAKES = 5


def name_findings(fleet: Fleet) -> Iterator[ProjectFinding]:
    """Yield the findings for duplicate workflow names and misspelt workflow ids."""
    namesakes: dict[str, list[FleetWorkflow]] = {}
    chosen = set(fleet.chosen)
    for each in fleet.workflows:
        name = each.analysis.root.text("name")
        if name and (each in chosen or fleet.settings.is_deployed(each.file)):
            namesakes.setdefault(name.value, []).append(each)
    for workflow in fleet.chosen:
        same = namesakes.get(workflow.program.name, [])
        duplicate = [_duplicate(same)] if same[1:] and same[0] is workflow else []
        found = map(workflow.shown, [*duplicate, *_misspelt_ids(fleet, workflow)])
        yield from (ProjectFinding(workflow.source, each) for each in found if each)


def _duplicate(same: list[FleetWorkflow]) -> Diagnostic:
    """Make the diagnostic for workflows that have the same name."""
    here, *others = (
        each.note((each.analysis.root.get("name") or each.analysis.root).span, "the same name")
        for each in same[: _MOST_NAMESAKES + 1]
    )
    message = f"this workflow is named {quote(same[0].program.name)}, and so is another"
    advice = "rename one, or deploying it will replace the other"
    return DUPLICATE_NAME.at(here.span, message, advice, related=others)


def _misspelt_ids(fleet: Fleet, workflow: FleetWorkflow) -> Iterator[Diagnostic]:
    """Report each unmapped workflow id that looks like a typo of a mapped one."""
    mapped = fleet.settings.files_by_id
    for effect in workflow.effects if mapped else ():
        name = effect.action.child_id if effect.via == "child" else effect.hook_id
        is_unknown = name and name not in mapped and effect.basis != "declared"
        meant = near_miss(name, mapped) if name and is_unknown else None
        if name and meant and not _are_numbered(name, meant):
            message = f"no workflow is mapped to {quote(name)}"
            yield MISSPELT_ID.at(workflow.span_of(effect), message, did_you_mean(meant))


def _are_numbered(one: str, other: str) -> bool:
    """Tell whether two ids are one word with different numbers, as `wf_step1` and `wf_step2`."""
    stems = {re.sub(r"[-_]?v?\d{1,2}$", "", each) for each in (one, other)}
    return len(stems) == 1 and not re.search(r"\d", stems.pop())
