"""Gathers all that is wrong between the workflows of a project."""

from typing import TYPE_CHECKING

from tangle_lang.base.wording import listing
from tangle_lang.diagnostics.findings import Rule
from tangle_lang.fleet.loops import loop_findings
from tangle_lang.fleet.members import Fleet, ProjectFinding
from tangle_lang.fleet.names import name_findings
from tangle_lang.fleet.relays import relay_findings

if TYPE_CHECKING:
    from tangle_lang.fleet.searches import Searches

PARTLY_READ = Rule(
    "project_partly_read",
    "warning",
    "tooling",
    """Another file of the project cannot be read, so a loop or a name that involves it would be
    missed. Check that file for the cause, or list it under `exclude`.""",
)


def findings_in(fleet: Fleet, searches: "Searches | None" = None) -> list[ProjectFinding]:
    """List the findings that concern the chosen workflows. `[[require]]` needs `searches`."""
    found = [*loop_findings(fleet), *relay_findings(fleet), *name_findings(fleet)]
    if unread := fleet.settings.unread:
        here, message = fleet.chosen[0], f"links to {listing(unread)} were not checked"
        shown = here.shown(PARTLY_READ.at((0, 0), message, "`validate` says why it cannot be read"))
        found += [ProjectFinding(here.source, shown)] if shown else []
    if searches and fleet.settings.has_rules:
        from tangle_lang.fleet.idle_rules import idle_rule_findings
        from tangle_lang.fleet.requirements import Requirements

        found += idle_rule_findings(fleet)
        found += Requirements(fleet).findings(fleet.chosen, searches.of)
    return sorted(found, key=lambda each: (each.source.name, each.diagnostic.span))
