"""Loads the whole projects that some workflows belong to."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

from tangle_lang.base.errors import FileError
from tangle_lang.base.source import Source
from tangle_lang.fleet.findings import findings_in
from tangle_lang.fleet.members import (
    Fleet,
    FleetSettings,
    FleetWorkflow,
    ProjectFinding,
    ProjectRule,
)
from tangle_lang.ir.loading import is_ir
from tangle_lang.syntax.nodes import Node
from tangle_lang.workspace.discovery import FileSearch, is_file
from tangle_lang.workspace.files import STDIN_NAME, is_yaml, spelt_like
from tangle_lang.workspace.kinds import in_workflows_folder
from tangle_lang.workspace.patterns import matcher
from tangle_lang.workspace.project import ConfigurationError, Project, repository_of
from tangle_lang.workspace.workspace import TEXT_NAME, Workspace

Track = Callable[[list[Source]], Iterable[Source]]
"""Hands back some files one by one, and may show how far that has come."""


def fleets_of(workspace: Workspace, sources: Iterable[Source], track: Track = iter) -> list[Fleet]:
    """Load the whole project of each of some workflows, with those marked as the chosen ones.

    Raises `ConfigurationError` or `FileError` for settings that cannot be used.
    """
    by_project: dict[Project, dict[str, Source]] = {}
    for source in sources:
        if source.name != TEXT_NAME and not is_ir(source.text):
            chosen = by_project.setdefault(workspace.project(source.name), {})
            chosen.setdefault(workspace.files.real_path(source.name), source)
    return [_fleet(workspace, project, chosen, track) for project, chosen in by_project.items()]


def project_findings(
    workspace: Workspace, sources: Iterable[Source], most_states: int, track: Track = iter
) -> list[ProjectFinding]:
    """Load the projects of some workflows, and return what `explore` finds across each."""
    from tangle_lang.fleet.searches import Searches

    searches = Searches(workspace, most_states)
    return [each for f in fleets_of(workspace, sources, track) for each in findings_in(f, searches)]


def _fleet(
    workspace: Workspace, project: Project, chosen: dict[str, Source], track: Track
) -> Fleet:
    """Load all of one project's workflows and rules as a fleet."""
    like = next(iter(chosen.values())).name
    # Standard input may be the new text of any of the files.
    paths = () if like == STDIN_NAME else _paths_in(workspace, project, like)
    sources, unread = dict(chosen), []
    for path in paths:
        if (real := workspace.files.real_path(path)) not in sources:
            try:
                workspace.environment(path)
                sources[real] = workspace.read(path)
            except (FileError, ConfigurationError):
                unread.append(path)
    texts = [each for each in sources.values() if not is_ir(each.text)]
    workflows = [FleetWorkflow(each, workspace.environment(each.name)) for each in track(texts)]
    is_configured = bool(workspace.files.status(project.configuration.name))
    rules = [e for e in project.requirements if like != STDIN_NAME or not e.get("files")]
    settings = FleetSettings(
        _configuration(project, like),
        [_requirement(project, each) for each in rules],
        project.workflows,
        lambda path: is_configured or in_workflows_folder(path),
        list(dict.fromkeys(unread)),
        list(_outer_rules(workspace, project, like)),
    )
    count = len(chosen)
    return Fleet(workflows[:count], workflows[count:], settings, workspace.files.real_path)


def _configuration(project: Project, like: str) -> Source:
    """Return a project's `tangle-lang.toml`, with its path spelt as another is."""
    return Source(project.configuration.text, spelt_like(project.configuration.name, like))


def _outer_rules(
    workspace: Workspace, project: Project, like: str
) -> Iterator[tuple[Source, ProjectRule]]:
    """Yield the rules of the projects around one, in the same repository, each with its file."""
    repository = repository_of(project.root, workspace.files)
    for outer in workspace.projects.configured_above(project.root)[1:]:
        if repository_of(outer.root, workspace.files) == repository:
            source = _configuration(outer, like)
            yield from ((source, _requirement(outer, each)) for each in outer.requirements)


def _paths_in(workspace: Workspace, project: Project, like: str) -> Iterator[str]:
    """Yield the paths of a project's workflows, or of one folder's if nothing marks a project."""
    search, root = FileSearch(workspace.files, workspace.projects), spelt_like(project.root, like)
    if workspace.projects.is_root(project.root):
        search.add_folder(root)
    else:
        with suppress(OSError):
            for name in sorted(each.name for each in workspace.files.entries(root)):
                if is_yaml(name):
                    search.add_file(os.path.normpath(os.path.join(root, name)))
    found = (path for path, kind in search.found if kind in ("workflow", None))
    yield from (each for each in found if workspace.projects.of_file(each) is project)
    mapped = (spelt_like(each, like) for each in project.workflows.values())
    yield from (each for each in mapped if is_file(each, workspace.files))


def _requirement(project: Project, entry: Node) -> ProjectRule:
    """Pair an entry of `[[require]]` with the test of which files it is for."""
    takes, leaves = matcher(entry.value.get("files")), matcher(entry.value.get("except"))

    def is_for(path: str) -> bool:
        """Tell whether the rule applies to a file, by its include and exclude patterns."""
        relative = project.relative(path)
        return (not takes or takes(relative)) and not (leaves and leaves(relative))

    return ProjectRule(entry, is_for)
