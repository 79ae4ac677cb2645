"""Tells whether an effect is, or may be, the kind of call that a requirement is about."""

from typing import Literal, assert_never

from tangle_lang.base.patterns import matches_wildcard, patterns_overlap
from tangle_lang.base.urls import host_of, matches_url, normal_url
from tangle_lang.catalog.conduct import is_computed
from tangle_lang.fleet.members import ProjectRule
from tangle_lang.semantic.effects import Effect
from tangle_lang.semantic.environment import Environment

Match = Literal["is", "may be"] | None


def match(rule: ProjectRule, effect: Effect, environment: Environment) -> Match:
    """Tell whether an effect "is" or "may be" a call that a rule is about, or return None.

    A mapped child is judged by its own effects, and not here.
    """
    if effect.via in ("child", "unknown"):
        return _of_unknown(rule, effect)
    if pattern := rule.get("tool"):
        return _of_tool(pattern, effect, environment)
    if pattern := rule.get("url"):
        return _of_url(pattern, effect)
    if rule.get("push"):
        return "is" if effect.via == "push" else None
    return _of_kind(rule.get("kind"), effect) or _of_declared(effect, environment)


def _of_declared(effect: Effect, environment: Environment) -> Match:
    """Tell whether a computed name may be one that `[[effects]]` calls critical."""
    found = (
        _of_url(pattern, effect) if subject == "url" else _of_tool(pattern, effect, environment)
        for subject, pattern, kind in environment.effects
        if kind == "critical" and subject != "workflow"
    )
    return "may be" if "may be" in found else None


def _of_unknown(rule: ProjectRule, effect: Effect) -> Match:
    """Match a rule against an effect that cannot be followed, such as an unmapped child.

    It may do anything that `[[effects]]` does not rule out.
    """
    if not effect.may_write:
        return None
    if kind := rule.get("kind"):
        return _of_kind(kind, effect) or (None if effect.is_known else "may be")
    return "may be"


def _of_tool(pattern: str, effect: Effect, environment: Environment) -> Match:
    """Match an effect against a rule's `tool` pattern."""
    if effect.via == "tool":
        return _of_name(pattern, effect.tool or "")
    if effect.via != "grant" or not effect.may_write:
        return None
    provider = effect.target or ""
    # A grant may name a connection by its id, which only a catalog ties to a provider.
    is_id = not provider.replace("-", "").isalpha() and not environment.catalog.tool_paths(provider)
    return _of_name(pattern, "${…}" if is_id else f"{provider}.${{…}}")


def _of_url(pattern: str, effect: Effect) -> Match:
    """Match an effect against a rule's `url` pattern."""
    if effect.via not in ("notify", "network") or not effect.may_write:
        return None
    if effect.via == "network" and effect.target and not effect.span:  # It is an allowed host.
        may_overlap = patterns_overlap(host_of(pattern), host_of(f"https://{effect.target}"))
        return "may be" if may_overlap else None
    url = normal_url(effect.target or "${…}")
    return "is" if matches_url(url, pattern) else _of_name(normal_url(pattern), url)


def _of_kind(kind: Literal["write", "critical"], effect: Effect) -> Match:
    """Match an effect against a rule's `kind`."""
    if effect.via == "state" or "question" in effect.traits:
        return None
    match kind:
        case "write":
            return "is" if effect.kind != "read" else "may be" if effect.may_write else None
        case "critical":
            is_unnamed = effect.via == "grant" or is_computed(effect.tool) or _has_any_path(effect)
            is_open = "may-be-critical" in effect.traits or (is_unnamed and not effect.is_known)
            return "is" if effect.kind == "critical" else "may be" if is_open else None
        case _:
            assert_never(kind)


def _has_any_path(effect: Effect) -> bool:
    """Tell whether a request that may write goes to a URL whose whole path is computed."""
    if effect.via not in ("notify", "network") or not effect.may_write:
        return False
    url = normal_url(effect.target or "${…}")
    path = url.partition("${")[0].partition("://")[2].partition("/")[2]
    return is_computed(url) and not path


def _of_name(pattern: str, name: str) -> Match:
    """Match a name, of which only the beginning is known if it holds an expression."""
    if matches_wildcard(name, pattern):
        return "is"
    if not is_computed(name):
        return None
    known, wanted = name.partition("${")[0], pattern.partition("*")[0]
    fits = wanted.startswith(known) or ("*" in pattern and known.startswith(wanted))
    return "may be" if fits else None
