"""Reads the samples that a project's `[[payloads]]` and `[[outputs]]` name."""

import os

from tangle_lang.base.values import Json
from tangle_lang.catalog.store import parse_json
from tangle_lang.scenarios.realistic.ordinary import Samples
from tangle_lang.workspace.file_systems import FileSystem
from tangle_lang.workspace.files import read_source
from tangle_lang.workspace.project import Project


def read_samples(project: Project, path: str, files: FileSystem) -> Samples:
    """Read the samples that give the workflow at a path its types."""

    def read(name: str) -> Json:
        """Read and parse a JSON sample file, named relative to the project's root."""
        source = read_source(os.path.join(project.root, name), files=files)
        return parse_json(source.text, source.name)

    return Samples(
        {key: read(name) for key, name in project.payload_samples(path).items()},
        {tool: read(name) for tool, name in project.output_samples.items()},
    )
