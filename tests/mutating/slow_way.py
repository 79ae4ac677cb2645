"""Judges mutants the slow way: writes each to disk, then validates and tests it."""

import copy
from pathlib import Path

from tangle_lang import api
from tangle_lang.diagnostics.records import range_of
from tangle_lang.mutating.listing import analysis_of, mutants_of
from tangle_lang.mutating.mutants import REMOVED
from tangle_lang.syntax.dumping import to_yaml
from tangle_lang.workspace.workspace import Workspace


def mutated_text(data, mutant):
    data = copy.deepcopy(data)
    for (*keys, last), value in mutant.edits.items():
        holder = data
        for key in keys:
            holder = holder[key]
        if value is REMOVED:
            del holder[last]
        else:
            holder[last] = value
    return to_yaml(data)


def passes_in_process(folder):
    report = api.test(folder)
    return not (report["failed"] or report["diagnostics"])


def disagreements(file, report, passes=passes_in_process):
    """Yield each mutant of `file` whose status in the report is not what a real test run says.

    The mutants are written over `file`, so it must be a copy.
    """
    workflow = Workspace().workflow(str(file))
    listed = {
        (each["line"], each["column"], each["change"]): each["status"]
        for each in report["mutants"]
        if Path(each["file"]).name == file.name
    }
    for mutant in mutants_of(workflow):
        file.write_text(mutated_text(analysis_of(workflow).root.value, mutant), "utf-8")
        key = *range_of(workflow.source, mutant.span)[:2], mutant.change
        if any(each.severity == "error" for each in api.validate(file)):
            allowed = [None]
        else:
            allowed = ["survived", "uncovered", None] if passes(file.parent) else ["killed"]
        if listed.get(key) not in allowed:
            yield key, listed.get(key), allowed
    file.write_text(workflow.source.text, "utf-8")
