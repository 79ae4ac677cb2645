"""Reads the samples that a project's `[[payloads]]` and `[[outputs]]` name."""

import os
import tomllib

from tangle_lang.base.values import Json
from tangle_lang.catalog.store import parse_json
from tangle_lang.scenarios.realistic.ordinary import Samples
from tangle_lang.semantic.environment import Environment
from tangle_lang.workspace.file_systems import FileSystem
from tangle_lang.workspace.files import read_source
from tangle_lang.workspace.project import Project


def read_samples(project: Project, environment: Environment, files: FileSystem) -> Samples:
    """Read the samples that gave a workflow's environment its types."""
    settings = tomllib.loads(project.configuration.text)

    def value(entry: Json) -> Json:
        source = read_source(os.path.join(project.root, entry["sample"]), files=files)
        return parse_json(source.text, source.name)

    payloads = {}
    for entry in (each for each in settings.get("payloads", ()) if "sample" in each):
        key = entry["trigger"], entry.get("event")
        known = environment.payloads.get(key)
        if known and known.origin.endswith(f" {entry['sample']}"):
            payloads[key] = value(entry)
    outputs = (each for each in settings.get("outputs", ()) if "sample" in each)
    return Samples(payloads, {each["tool"]: value(each) for each in outputs})
