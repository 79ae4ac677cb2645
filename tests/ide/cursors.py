"""Fixtures are source text with `$0` at the cursor."""

import textwrap

from support import NOW
from tangle_lang.base.source import Source
from tangle_lang.diagnostics.findings import Edit, apply_edits
from tangle_lang.ide.completion import complete
from tangle_lang.ide.file import File
from tangle_lang.semantic.environment import Environment
from tangle_lang.workspace.file_systems import Disk, Overlay
from tangle_lang.workspace.workspace import Workspace

HEAD = """\
name: fixture
on:
  provider_event: { connection: github, event: pull_request }
do:
  - id: draft
    agent.run: { profile: writer, prompt: Write. }
  - id: sign-off
    decision: { title: Ship?, options: [ship, hold, "yes, later"] }
"""


def steps(fragment):
    """A workflow whose third step starts the fragment."""
    return HEAD + textwrap.indent(textwrap.dedent(fragment).strip("\n"), "  ") + "\n"


def at(text, kind="workflow", **settings):
    source = Source(text.replace("$0", ""))
    return File(source, Environment(NOW, **settings), kind), max(0, text.find("$0"))


def opened(folder, name, text, kind):
    """A file of a folder, with unsaved text laid over it."""
    files, source = Overlay(Disk()), Source(text.replace("$0", ""), str(folder / name))
    files.set_text(source.name, source.text)
    return File.open(Workspace(files), source, kind, NOW), max(0, text.find("$0"))


def offered(text, **settings):
    """By label, without those that are snippets alone."""
    return {each.label: each for each in complete(*at(text, **settings)).items if each.text}


def accepted(text, label, **settings):
    item = offered(text, **settings)[label]
    return apply_edits(text.replace("$0", ""), [Edit(item.span, item.text)])


def errors(text):
    found = at(text)[0].compilation.diagnostics
    return [each.code for each in found if each.severity == "error"]
