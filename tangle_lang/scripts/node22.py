"""What a script can use: Node 22's globals and modules, and the modules of the platform."""

import json
from functools import cache
from pathlib import Path

from tangle_lang.base.values import Json

BUNDLED_MODULES = {
    "../artifacts.mjs": ("emitFile", "readArtifact"),
    "../state.mjs": ("get", "set", "getEntry", "cas", "delete"),
    "../hub.mjs": ("HubClient",),
    "../sdk.mjs": ("Sandbox",),
    "../loops.mjs": ("runAgentRounds", "createSupervisor", "defineStrategy", "loopUntil"),
}
"""The exports that the platform documents."""

LIBRARY_BUNDLES = ("../sdk.mjs", "../loops.mjs")
"""These are built from larger libraries, so they may export more than is documented."""

# The platform does not publish its default hosts, so whole families of names count as such.
_DEFAULT_HOSTS = """npmjs yarnpkg jsr pypi pythonhosted crates golang rubygems maven github
githubusercontent gitlab bitbucket openai anthropic openrouter mistral groq deepseek together
huggingface generativelanguage.googleapis tangle"""


def may_be_default_host(host: str) -> bool:
    """Tell whether a host looks like a registry, git host or model API.

    Those need no `egress` entry.
    """
    name = "." + host.rpartition(".")[0]
    return any(name.endswith("." + family) for family in _DEFAULT_HOSTS.split())


def version() -> str:
    """Return the version of Node that the table describes."""
    return str(_table()["version"])


def global_names() -> list[str]:
    """Return the names of Node 22's globals."""
    return members()["globalThis"]


@cache
def members() -> dict[str, list[str]]:
    """Return the properties of the global object, and of built-ins that gain new ones."""
    return {name: listed.split() for name, listed in _table()["members"].items()}


def bare_modules() -> list[str]:
    """Return the built-in modules that Node finds without `node:` before the name."""
    return [name for name in _table()["modules"] if not name.startswith("node:")]


def builtin_exports(specifier: str) -> list[str] | None:
    """Return what a built-in module exports, or None if Node has no such module."""
    modules = _table()["modules"]
    listed = modules.get(specifier, modules.get(specifier.removeprefix("node:")))
    return None if listed is None else listed.split()


@cache
def _table() -> Json:
    """Load the table of Node's globals and modules, which `scripts/describe_node.mjs` writes."""
    return json.loads(Path(__file__).with_name("node22.json").read_bytes())
