"""Tells our files from other YAML, and workflows, tests and scenarios from each other.

A file may be too broken to parse, so this looks at words and not at a tree. The patterns are
compiled on first use, since a valid workflow that the user names needs none of them.
"""

import os
import re
from typing import Literal

from tangle_lang.base.source import Source
from tangle_lang.base.wording import suggest
from tangle_lang.syntax.loader import Document, load
from tangle_lang.workspace.files import STDIN_NAME, YAML_SUFFIXES, is_yaml

FileKind = Literal["workflow", "test", "scenario"]

WORKFLOWS_FOLDER = os.path.join(".tangle", "workflows")

_KIND_BY_ENDING: dict[str, FileKind] = {
    ".test": "test",
    ".scenario": "scenario",
    ".tangle": "workflow",
}
_CASE_KEYS = {"cases", "properties"}
_TEST_KEYS = {"workflow", *_CASE_KEYS}
_STEP_KEYS = {"do", "on", "steps", "actions"}
_FOREIGN_KEYS = {"jobs", "runs", "apiversion", "services"}
SCENARIO_KEYS = {
    *("now", "trigger", "events", "state", "snapshots", "meanwhile"),
    *("mocks", "answers", "hub", "fetch", "workflows", "signingkeys", "runid", "madeup"),
}

_DOTTED_ACTION = (
    r"\b(?:(?:agent|script|workflow)\.run|sandbox\.(?:spawn|snapshot)|integration\.invoke"
    r"""|wait\.(?:timer|event)|decision\.resolve|trace\.analyze|line\.send)["']?[ \t]*[:{\r\n]"""
)
_PLAIN_ACTION = r"""\b(?:notify|decision|parallel|foreach)["']?[ \t]*:"""
_OUR_TRIGGER = r"""(?i)\bon["']?[ \t]*:?[\s\[{"'-]+(?:webhook|provider_event)\b"""
_OUR_SCHEDULE = r"""\bon["']?:[\s\[{"'-]+schedule["']?:[\s{"']+(?:cron|timezone)\b"""
_MISNAMED_TRIGGER = r"""(?mi)^triggers?:[\s\[{-]+(?:webhook|provider_event|schedule):"""
_GITHUB_JOB = r"\b(?:runs-on|uses):"
_NAMES_A_FILE = r"""(?i)\bworkflow["']?[ \t]*:?\s+["']?[^\n]{1,500}\.(?:ya?ml|json)\b"""
_OUR_EXPECTATION = (
    r"""\b(?:(?:ran|answers|atMost)["']?:|status["']?: ["']?(?:succeeded|waiting|not_triggered))"""
)
_FIRST_CONTENT = r"(?m)^([ \t]*)(?!---)([^\s#%])"
_ANY_KEY = r"""(?<![\w.-])([\w.-]+)["']?[ \t]*:"""


def in_workflows_folder(path: str) -> bool:
    """Tell whether a path is a `.tangle/workflows` folder, or lies below one."""
    return f"{os.sep}{WORKFLOWS_FOLDER}{os.sep}" in os.path.abspath(path) + os.sep


def kind_by_ending(path: str) -> FileKind | None:
    """Return the kind that a name such as `a.test.yml` announces."""
    stem = path.rpartition(".")[0].lower()
    return _KIND_BY_ENDING.get(stem[stem.rfind(".") :]) if is_yaml(path) else None


def kind_of(source: Source) -> FileKind:
    """Decide how to read a file that is known to be ours, for example because a user named it."""
    named = kind_by_ending(source.name)
    if named in ("test", "scenario"):
        keys = _top_level_keys(source)
        is_misnamed = not keys & _TEST_KEYS and _is_plainly_a_workflow(source, keys)
        return "workflow" if is_misnamed else named
    if named or "\ndo:" in source.text:
        return "workflow"
    keys = _top_level_keys(source)
    if keys & {"do", "on"}:
        return "workflow"
    if keys & _CASE_KEYS or ("workflow" in keys and source.name == STDIN_NAME):
        return "test"
    is_deployed = source.name != STDIN_NAME and in_workflows_folder(source.name)
    return "scenario" if is_scenario(source) and not is_deployed else "workflow"


def is_scenario(source: Source) -> bool:
    """Tell whether most of a file's keys are those of a scenario, which requires none."""
    keys = _top_level_keys(source)
    return len(keys & SCENARIO_KEYS) * 2 > len(keys)


def has_only_foreign_keys(source: Source) -> bool:
    """Tell whether a file is sound YAML with no key that is, or nearly is, one of ours."""
    keys = _top_level_keys(source)
    if not keys or _near(keys, _TEST_KEYS | SCENARIO_KEYS | {"defaults", "expect", "name"}):
        return False
    return _parses(load(source)) and not re.search(_OUR_EXPECTATION, source.text)


def is_ours_by_name(path: str) -> bool:
    """Tell whether a path alone marks a file as a workflow, by its folder or its ending."""
    return is_yaml(path) and (in_workflows_folder(path) or kind_by_ending(path) == "workflow")


def is_ours_by_content(source: Source) -> bool:
    """Tell whether a file's keys and words show it to be a workflow, a test or a scenario.

    A name is not enough: other tools also use `*.test.yml`, `*.scenario.yml` and `cases`.
    """
    keys, named = _top_level_keys(source), kind_by_ending(source.name)
    if _is_plainly_a_workflow(source, keys):
        return True
    if named == "scenario":
        return bool(keys) and len(_near(keys, SCENARIO_KEYS)) * 2 >= len(keys)
    if not keys & _TEST_KEYS:
        return False
    is_complete = "workflow" in keys and bool(keys & _CASE_KEYS)
    names_a_file = "workflow" in keys and bool(re.search(_NAMES_A_FILE, source.text))
    if named != "test":
        return is_complete and names_a_file and bool(re.search(_OUR_EXPECTATION, source.text))
    return is_complete or names_a_file or bool(re.search(_OUR_EXPECTATION, source.text))


def namesakes(path: str) -> list[str]:
    """List where the workflow of `a.b.scenario.yml` or `a.b.test.yml` may be, likeliest first."""
    folder, name = os.path.split(path)
    parts = name.split(".")[:-2]
    stems = [".".join(parts[:count]) for count in range(len(parts), 0, -1)]
    endings = [mark + suffix for mark in ("", ".tangle") for suffix in YAML_SUFFIXES]
    return [os.path.join(folder, stem + ending) for stem in stems for ending in endings]


def _is_plainly_a_workflow(source: Source, keys: set[str]) -> bool:
    """Tell whether a file's keys, triggers or actions can only be a workflow's."""
    text = source.text
    if ("do" in keys and keys & {"on", "name"}) or ("on" in keys and _has_our_trigger(text)):
        return True
    if keys & _FOREIGN_KEYS:
        return False
    if not keys & _STEP_KEYS:
        return _is_misplaced_workflow(source)
    has_trigger = "on" in keys or re.search(_MISNAMED_TRIGGER, text)
    has_plain_action = "name" in keys and has_trigger and re.search(_PLAIN_ACTION, text)
    return bool(has_plain_action or re.search(_DOTTED_ACTION, text))


def _has_our_trigger(text: str) -> bool:
    """Tell whether text has one of Tangle's triggers.

    GitHub Actions also has `on.schedule`, though as a list.
    """
    is_scheduled = re.search(_OUR_SCHEDULE, text) and not re.search(_GITHUB_JOB, text)
    return bool(is_scheduled or re.search(_OUR_TRIGGER, text))


def _is_misplaced_workflow(source: Source) -> bool:
    """Tell whether a workflow's keys are indented unevenly, or stand under `-` or `workflow:`."""
    if not re.search(r"(?m)^[ \t]*do:", source.text) or not _has_our_trigger(source.text):
        return False
    if not _parses(document := load(source)):
        return True
    wrapped = [child for key, child in document.root.children() if key in (0, "workflow")]
    return any(each.get("on") and each.get("do") for each in wrapped)


def _near(keys: set[str], known: set[str]) -> set[str]:
    """Return the keys that are known, or look like a typo of one that is."""
    return {key for key in keys if key in known or suggest(key, sorted(known))}


def _top_level_keys(source: Source) -> set[str]:
    """Return the top-level keys in lower case, also those that have lost their colon."""
    if not (first := re.search(_FIRST_CONTENT, source.text)):
        return set()
    if first[2] != "{" and "--- {" not in source.text:
        found = re.findall(rf"""(?:\A|[\r\n]){first[1]}["']?(\w[\w-]*)""", source.text)
    elif not _parses(document := load(source)):
        found = re.findall(_ANY_KEY, source.text)
    else:
        found = [str(key) for key, _ in document.root.children()]
    return {key.lower() for key in found}


def _parses(document: Document) -> bool:
    """Tell whether a document has no syntax error."""
    return all(each.severity != "error" for each in document.diagnostics)
