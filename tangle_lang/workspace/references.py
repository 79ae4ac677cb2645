"""Finds the workflows that a test file, a scenario or a parent workflow depends on."""

import os
import re
from collections.abc import Iterator

from tangle_lang.base.source import Source
from tangle_lang.syntax.loader import load
from tangle_lang.syntax.nodes import Node
from tangle_lang.workspace.project import Project


def path_from(holder: Source, name: str) -> str:
    """Resolve a name in a test file or a scenario, which counts from that file's folder."""
    return os.path.normpath(os.path.join(os.path.dirname(holder.name), name))


def tested_workflow(source: Source) -> str | None:
    name = load(source).root.text("workflow")
    return path_from(source, name.value) if name and name.value else None


def named_workflows(source: Source) -> list[str]:
    """List the workflow that a test file is for, and the children that its scenarios map."""
    root = load(source).root
    cases = root.elements("cases")
    later = [scenario for case in cases for scenario in case.elements("then")]
    scenarios = filter(None, [root, root.get("defaults"), *cases, *later])
    children = [child for scenario in scenarios for child in _children(scenario)]
    names = [root.text("workflow"), *children]
    return [path_from(source, name.value) for name in names if name and name.value]


def mentioned_ids(source: Source, project: Project) -> list[str]:
    """List the project's workflow ids that stand in a text. This spares parsing it."""
    words = set(re.findall(r"[\w-]+", source.text)) if project.workflows else set()
    return sorted(words & project.workflows.keys())


def _children(scenario: Node) -> Iterator[Node | None]:
    workflows = scenario.get("workflows")
    for _, child in workflows.children() if workflows else ():
        yield child.text() or child.text("file")
