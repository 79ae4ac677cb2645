"""Reports a `[[require]]` that guards less than it seems to, most often by a typo."""

from collections.abc import Iterator

from tangle_lang.base.patterns import patterns_overlap
from tangle_lang.base.wording import did_you_mean, quote, suggest
from tangle_lang.catalog.conduct import is_computed
from tangle_lang.catalog.hub import BUILTIN
from tangle_lang.catalog.tool_facts import tool_facts
from tangle_lang.diagnostics.findings import Diagnostic, Rule
from tangle_lang.diagnostics.reporting import report
from tangle_lang.fleet.members import Fleet, ProjectFinding, ProjectRule
from tangle_lang.syntax.loader import Document
from tangle_lang.syntax.nodes import Mapping

IDLE_REQUIREMENT = Rule(
    "idle_requirement",
    "warning",
    "tooling",
    """A `[[require]]` matches no tool that is built in, in the catalog, under `[[effects]]` or
    called by a workflow, or its `files` match no workflow. It may be a typo, and would then guard
    nothing. Nor does a rule guard a folder that has a `tangle-lang.toml` of its own, unless that
    has a rule of the same name.""",
)


def idle_rule_findings(fleet: Fleet) -> Iterator[ProjectFinding]:
    """Yield a finding for each `[[require]]` that matches no tool, or misses its workflows."""
    settings = fleet.settings
    found = {settings.source: list(_idle(fleet))}
    for source, rule in settings.outer_rules:
        found.setdefault(source, []).extend(_shut_out(fleet, rule))
    for source, own in found.items():
        document = Document(source, Mapping(0, False), [], [], [])
        shown = report(document, own, fleet.chosen[0].environment.severities, lambda _: False)
        yield from (ProjectFinding(source, each) for each in shown)


def _shut_out(fleet: Fleet, rule: ProjectRule) -> Iterator[Diagnostic]:
    """Report a rule of an outer project that is meant for a workflow of this one."""
    is_repeated = any(each.get("name") == rule.get("name") for each in fleet.settings.requirements)
    missed = next((each.file for each in fleet.chosen if rule.is_for(each.file)), None)
    if missed and not is_repeated:
        yield IDLE_REQUIREMENT.at(
            (rule.node.get("name") or rule.node).span,
            f"this rule does not guard {quote(missed)}, which has a nearer configuration",
            f"copy the rule into {fleet.settings.source.name}, or list that folder under `except`",
            path=("require",),
        )


def _idle(fleet: Fleet) -> Iterator[Diagnostic]:
    """Yield a diagnostic for each `tool` or `files` of a `[[require]]` that matches nothing."""
    rules = fleet.settings.requirements
    known = _known_tools(fleet) if any(each.get("tool") for each in rules) else set()
    for at, rule in enumerate(rules):
        tool, files = rule.node.text("tool"), rule.node.get("files")
        if tool and not any(patterns_overlap(tool.value, each) for each in known):
            otherwise = "if it is right, sync the catalog, or declare it under `[[effects]]`"
            advice = did_you_mean(suggest(tool.value, sorted(known)), otherwise)
            message = f"no known tool matches {quote(tool.value)}"
            yield IDLE_REQUIREMENT.at(tool.span, message, advice, path=("require", at, "tool"))
        if files and not any(rule.is_for(each.file) for each in fleet.workflows):
            message, advice = (
                "this rule is for no workflow",
                "patterns count from this file's folder",
            )
            yield IDLE_REQUIREMENT.at(files.span, message, advice, path=("require", at, "files"))


def _known_tools(fleet: Fleet) -> set[str]:
    """Gather the paths of tools, and the patterns that the project declares."""
    facts, environment = tool_facts(), fleet.chosen[0].environment
    catalogs = BUILTIN, environment.catalog
    called = (effect.tool for each in fleet.workflows for effect in each.effects)
    return {
        *(path for c in catalogs for each in c.providers() for path in c.tool_paths(each)),
        *facts.tools,
        *facts.events,
        *(each.pattern for each in environment.effects if each.subject == "tool"),
        *(each for each in called if each and not is_computed(each)),
    }
