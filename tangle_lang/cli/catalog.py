"""`tangle-lang catalog`."""

import os
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, NoReturn

import click

from tangle_lang.base.errors import FileError
from tangle_lang.base.paths import relative
from tangle_lang.base.source import Source
from tangle_lang.base.values import Json
from tangle_lang.base.wording import did_you_mean, listing, plural, quote, suggest
from tangle_lang.cli import common

if TYPE_CHECKING:
    from tangle_lang.catalog.hub import Catalog
    from tangle_lang.catalog.store import StoredCatalog
    from tangle_lang.workspace.workspace import Workspace

_MOST_RESULTS = 20
_SEARCH = "`tangle-lang catalog search WORDS` finds tools"


@click.group("catalog")
def command() -> None:
    """Record your Hub connections, tools and policies.

    `validate` and the editor then check workflows against them, offline. The file, by default
    .tangle/catalog.json, holds no token or account name and is meant to be committed.
    """


@command.command("sync")
@click.argument("paths", nargs=-1, type=common.FILE)
def sync_command(paths: tuple[str, ...]) -> None:
    """Ask `tangle hub` about what your workflows use.

    PATHS are workflows or folders; the default is the whole project. If the Hub refuses anything,
    the catalog stays as it was.
    """
    from tangle_lang.catalog.sync import sync
    from tangle_lang.platform.hub import asking

    with common.open_workspace() as workspace:
        workflows = _workflows_by_catalog(workspace, paths)
    for path, names in workflows.items():
        providers, tools = _uses(workspace, names)
        with _editing(path) as document:
            with _refusals(common.FAILED), asking() as ask:
                unknown = sync(document, ask, providers, tools)
            _save(path, document)
        for name in unknown:
            _say(f"The Hub does not know {quote(name)}.")


@command.command("import")
@click.argument("files", nargs=-1, required=True, type=common.FILE)
def import_command(files: tuple[str, ...]) -> None:
    """Add saved replies of `tangle hub ... --json`.

    FILES hold connections, tool sources, searches, described tools or permissions. A name that
    ends in .gz is unpacked, and - is standard input.
    """
    from tangle_lang.catalog.replies import parse_reply, record_replies

    with common.open_workspace() as workspace:
        path = workspace.project_of_folder(".").catalog_path
    with _refusals(common.UNUSABLE):
        replies = [parse_reply(*_read_reply(name)) for name in files]
    with _editing(path) as document, _refusals(common.UNUSABLE):
        record_replies(document, replies)
        for reply in replies:
            if reply.kind is None:
                _say(f"{reply.name} holds nothing for the catalog.")
        if any(reply.kind for reply in replies):
            _save(path, document)


@command.command("show")
@click.argument("name", required=False)
def show_command(name: str | None) -> None:
    """List the catalog, one provider or one tool.

    NAME is a provider or a tool's path. With no catalog, this shows the built-in tools.
    """
    from tangle_lang.catalog import display
    from tangle_lang.catalog.hub import BUILTIN
    from tangle_lang.catalog.search import similar_tools

    catalog = _catalog()
    if name is None:
        lines = display.overview(catalog)
    elif name in catalog.providers():
        lines = display.tools_of(catalog, name)
    elif tool := catalog.tool(name) or BUILTIN.tool(name):
        lines = display.details(tool, catalog.recorded_output(name))
    else:
        similar = (
            similar_tools(catalog, name) if "." in name else [suggest(name, catalog.providers())]
        )
        message = f"the catalog has no provider or tool {quote(name)}"
        _fail(common.UNUSABLE, message, did_you_mean(next(iter(similar), None), _SEARCH))
    click.echo("\n".join(map(common.printable, lines)))


@command.command("search")
@click.argument("words", nargs=-1, required=True)
def search_command(words: tuple[str, ...]) -> None:
    """Find tools by words of their path or description.

    It searches the catalog and the built-in tools, offline. The best match comes first.
    """
    from tangle_lang.catalog import display
    from tangle_lang.catalog.search import search

    query = " ".join(words)
    found = search(_catalog(), query)
    if not found:
        remedy = "`tangle hub tools search WORDS` searches the providers that the catalog lacks"
        _fail(common.FAILED, f"no tool in the catalog matches {quote(query)}", remedy)
    click.echo("\n".join(map(common.printable, display.tool_table(found[:_MOST_RESULTS]))))
    if len(found) > _MOST_RESULTS:
        _say(f"These are the best {_MOST_RESULTS} of {len(found):,}. Add a word to narrow them.")


def remember_outputs(workflow: Source, outputs: Sequence[tuple[str, Json]]) -> None:
    """Add the shape of each tool's output, from a recorded run, to the workflow's catalog."""
    from tangle_lang.catalog.outputs import record_output

    with common.open_workspace() as workspace:
        path = workspace.project(workflow.name).catalog_path
    read = set(re.findall(r"(?<=\.)[\w-]+", workflow.text))
    with _editing(path) as document:
        changed = {tool for tool, got in outputs if record_output(document, tool, got, read)}
        if changed:
            _write(path, document)
    if changed:
        _say(f"{relative(path)} now has the output fields of {listing(sorted(changed))}.")


def _catalog() -> "Catalog":
    """Load the project's catalog, and say so if it has only the built-in facts."""
    with common.open_workspace() as workspace:
        catalog = workspace.environment(common.STDIN).catalog
    if catalog.builtin:
        _say("There is no catalog yet, so these are the built-in facts.")
    return catalog


def _workflows_by_catalog(workspace: "Workspace", paths: Sequence[str]) -> dict[str, list[str]]:
    """Group the workflows at some paths by the catalog that `validate` would use for each."""
    paths = paths or [workspace.project_of_folder(".").root]
    found: dict[str, list[str]] = {}
    for name in common.find_files(workspace, paths, kinds=["workflow"]):
        found.setdefault(workspace.project(name).catalog_path, []).append(name)
    return found or {workspace.project_of_folder(paths[0]).catalog_path: []}


def _uses(workspace: "Workspace", names: list[str]) -> tuple[set[str], set[str]]:
    """Return the providers and the tools in these workflows, which may have faults."""
    from tangle_lang.semantic.analysis import Analysis
    from tangle_lang.semantic.environment import Environment
    from tangle_lang.semantic.hub_uses import providers_named, script_calls, tool_calls
    from tangle_lang.syntax.loader import load

    providers, tools = set[str](), set[str]()
    for name in names:
        analysis = Analysis(load(workspace.read(name)), Environment())
        providers.update(node.value for _, node in providers_named(analysis))
        tools.update(call.path.value for call in tool_calls(analysis))
        tools.update(call.path for _, call in script_calls(analysis))
    return providers, tools


def _read_reply(name: str) -> tuple[str, str]:
    """Return a saved reply's text, and its name for messages."""
    import gzip
    import zlib

    from tangle_lang.workspace.files import read_input, read_stream

    if not name.endswith(".gz"):
        source = read_input(name)
        return source.text, source.name
    try:
        with gzip.open(name) as stream:
            return read_stream(stream, f"{name}, unpacked,"), name
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise FileError(f"{name} is not a whole gzip file") from None
    except OSError as error:
        raise FileError(f"cannot read {name}: {error.strerror}") from None


@contextmanager
def _editing(path: str) -> "Iterator[StoredCatalog]":
    """Read a catalog, and keep other commands from changing it until the block ends."""
    from tangle_lang.workspace.writing import locked

    with locked(
        path, lambda: _say(f"Waiting for another command to finish with {relative(path)}.")
    ):
        yield _read_document(path)


def _read_document(path: str) -> "StoredCatalog":
    """Parse a catalog file, or return an empty catalog document if there is none."""
    from tangle_lang.catalog.store import (
        MAX_CATALOG_BYTES,
        CatalogError,
        empty_document,
        parse_document,
    )
    from tangle_lang.workspace.files import read_text

    try:
        exists = os.path.exists(path)
        return parse_document(read_text(path, MAX_CATALOG_BYTES)) if exists else empty_document()
    except CatalogError as error:
        raise FileError(f"{path}: {error}") from None


def _write(path: str, document: "StoredCatalog") -> None:
    """Write a catalog document to its file."""
    from tangle_lang.catalog.store import render_document
    from tangle_lang.workspace.writing import replace_file

    with _refusals(common.UNUSABLE):
        replace_file(path, render_document(document))


def _save(path: str, document: "StoredCatalog") -> None:
    """Write a catalog file, and print how many connections and tools it has."""
    _write(path, document)
    counts = [len(provider["tools"]) for provider in document["providers"].values()]
    connections = plural(len(document.get("connections", ())), "connection")
    tools = f"{plural(sum(counts), 'tool')} of {plural(len(counts), 'provider')}"
    _say(f"Wrote {relative(path)}: {connections}, {tools}.")


def _say(message: str) -> None:
    """Print a message to standard error."""
    click.echo(common.printable(message), err=True)


@contextmanager
def _refusals(status_if_malformed: int) -> Iterator[None]:
    """Turn an error of the Hub or of a catalog into a message, and exit."""
    from tangle_lang.catalog.replies import HubError
    from tangle_lang.catalog.store import CatalogError

    try:
        yield
    except HubError as error:
        _fail(common.FAILED, str(error), error.remedy)
    except CatalogError as error:
        _fail(status_if_malformed, str(error), None)


def _fail(status: int, message: str, remedy: str | None) -> NoReturn:
    """Print an error and its remedy, and exit with the given status."""
    common.complain(message)
    if remedy:
        _say(f"  = help: {remedy}")
    sys.exit(status)
