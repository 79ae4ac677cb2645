"""Where the platform runs an agent: as one model call, in its worker, or in a sandbox."""

from collections.abc import Iterator, Mapping
from typing import Literal

from tangle_lang.base.source import KeyPath
from tangle_lang.base.values import Json

Venue = Literal["inference", "worker", "sandbox"]

_SANDBOX_KEYS = (
    *("harness", "source", "skills", "env", "image", "size", "resources"),
    *("fromSnapshot", "resume"),
)
_WORKER_KEYS = ("objects", "http")
_PLAIN_PROFILE = {"name", "description", "version", "tags", "metadata", "prompt", "model", "tools"}


def venue_of(config: Mapping[str, Json]) -> Venue:
    """Say where an `agent.run` runs. A profile that is given by id is taken to need nothing."""
    if "inference" in config.get("topology", ()):
        return "inference"
    named: Venue | Literal["auto"] = config.get("placement", "sandbox")
    if named != "auto":
        return named
    if any(sandbox_needs(config)):
        return "sandbox"
    return "worker" if tool_needs(config) else "inference"


def sandbox_needs(config: Mapping[str, Json]) -> Iterator[KeyPath]:
    """Yield each setting that only a sandbox can honour."""
    yield from ((key,) for key in _SANDBOX_KEYS if key in config)
    if config.get("maxRounds", 1) > 1 and "source" not in config:
        yield ("maxRounds",)
    if config.get("ask"):
        yield ("ask",)
    if isinstance(profile := config.get("profile"), dict):
        yield from (("profile", *keys) for keys in _profile_needs(profile))
        models = {config.get("model"), profile.get("model", {}).get("default")}
        if len(models) == 2 and all(each and "${" not in each for each in models):
            yield ("model",)


def worker_needs(config: Mapping[str, Json]) -> list[KeyPath]:
    """List the settings that only the worker can honour."""
    return [(key,) for key in _WORKER_KEYS if key in config]


def tool_needs(config: Mapping[str, Json]) -> list[KeyPath]:
    """List the settings that give an agent tools, which one model call cannot use."""
    return [*([("connections",)] if config.get("connections") else []), *worker_needs(config)]


def _profile_needs(profile: Mapping[str, Json]) -> Iterator[KeyPath]:
    """Yield each key of an inline profile that only a sandbox can honour."""
    yield from ((key,) for key in profile if key not in _PLAIN_PROFILE)
    yield from (("tools", name) for name, is_on in profile.get("tools", {}).items() if is_on)
    if "maxReasoningTokens" in profile.get("model", ()):
        yield "model", "maxReasoningTokens"
