"""Timeouts that never apply, or that are written in the wrong unit."""

from collections.abc import Iterator

from tangle_lang.base.source import Source, Span
from tangle_lang.base.times import duration_text
from tangle_lang.base.wording import quote
from tangle_lang.checks.aliases import used_at
from tangle_lang.checks.preconditions import has_timeout, when
from tangle_lang.diagnostics.findings import Diagnostic, Edit, Fix, Rule, replace
from tangle_lang.semantic.analysis import Analysis
from tangle_lang.semantic.tree import Action, AgentRun, Decision, ScriptRun
from tangle_lang.syntax.editing import insert_entry, set_text
from tangle_lang.syntax.nodes import Mapping
from tangle_lang.syntax.scalars import as_scalar

INERT_TIMEOUT = Rule(
    "timeout_never_applies",
    "warning",
    "logic",
    """A decision's `timeout`, `onTimeout` and `default` work only together. Without `onTimeout` it
    waits for ever, without `timeout` the policy never starts, and `default` is used only by
    `onTimeout: default`.""",
    """
    - decision:
        title: Ship it?
        options: [ship, hold]
        timeout: 24h{+
        onTimeout: fail+}
    """,
)
WRONG_UNIT = Rule(
    "timeout_unit",
    "warning",
    "logic",
    """A timeout makes sense only in another unit. A bare `timeout` and `timeoutMs` are in
    milliseconds.""",
    """
    - agent.run:
        profile: builder
        prompt: Build it.
        timeout: 1800{+s+}
    """,
)


@when(has_timeout)
def check(analysis: Analysis) -> Iterator[Diagnostic]:
    """Report timeouts that never apply, or that look like seconds but count milliseconds."""
    for decision in analysis.actions(Decision):
        if isinstance(written := analysis.source_map[decision].config, Mapping):
            yield from _policy(analysis.source, decision, written)
    for action, key, limit in _likely_seconds(analysis):
        if node := analysis.source_map.value(action, key):
            yield used_at(analysis, action.path, _meant_as_seconds(limit, key, node.span))


def _likely_seconds(analysis: Analysis) -> Iterator[tuple[Action, str, int]]:
    """Yield each limit, with its key, that is far likelier to be seconds than milliseconds."""
    for action, agent in analysis.configs_of(AgentRun):
        if isinstance(n := agent["timeout"], int) and n <= 3600 and n % 60 == 0:
            yield action, "timeout", n
    for action, script in analysis.configs_of(ScriptRun):
        if (n := script["timeoutMs"]) <= 600 and (1 < n < 100 or n % 60 == 0):
            yield action, "timeoutMs", n
    for action, decision in analysis.configs_of(Decision):
        if isinstance(wait := decision.get("timeout"), int) and _is_a_wait_in_seconds(wait):
            yield action, "timeout", wait


def _is_a_wait_in_seconds(n: int) -> bool:
    """Tell whether a decision's timeout is a number that makes sense only as seconds."""
    return n < 1000 or (n < 30_000 and n % 60 == 0) or (n % 3600 == 0 and n % 10_000 != 0)


def _meant_as_seconds(limit: int, key: str, span: Span) -> Diagnostic:
    """Report a timeout that was meant as seconds, with a fix."""
    meant = f"{limit}s" if key == "timeout" else str(limit * 1000)
    return WRONG_UNIT.at(
        span,
        f"this is in milliseconds, so it allows only {duration_text(limit)}",
        f"for {duration_text(limit * 1000)}, write `{meant}`",
        replace(span, meant, f"Write `{meant}`", safe=False),
    )


def _policies(source: Source, decision: Decision, written: Mapping) -> Iterator[Fix]:
    """Yield a fix for each way to make a decision's `timeout` apply."""

    def choose(policy: str) -> Edit:
        """Return the edit that sets `onTimeout` to a policy."""
        if node := written.text("onTimeout"):
            return set_text(node, policy)
        return insert_entry(source, written, "timeout", f"onTimeout: {policy}")

    if "default" in decision.config:
        yield Fix("Set `onTimeout: default`", (choose("default"),), safe=False)
        return
    yield Fix("Set `onTimeout: fail`", (choose("fail"),), safe=False)
    for option in decision.options:
        entry = f"default: {as_scalar(option, written.flow)}"
        edits = choose("default"), insert_entry(source, written, "options", entry)
        yield Fix(f"Set `onTimeout: default` and {quote(entry)}", tuple(sorted(edits)), safe=False)


def _policy(source: Source, decision: Decision, written: Mapping) -> Iterator[Diagnostic]:
    """Report a decision's `timeout`, `onTimeout` or `default` that the others leave unused."""
    keys, policy = written.keys, decision.config["onTimeout"]
    if policy in ("fail", "default") and "timeout" not in keys:
        message = "there is no `timeout`, so this never applies and the run waits for ever"
        yield INERT_TIMEOUT.at(keys["onTimeout"].span, message, "add `timeout`, such as `24h`")
    elif "timeout" in keys and policy == "wait" and not ("line" in keys and "onTimeout" in keys):
        advice = "set `onTimeout` to `fail` or `default`"
        if "default" in keys:
            advice = "set `onTimeout: default`"
        message = "this never expires, because `onTimeout` is `wait`"
        fixes = _policies(source, decision, written)
        yield INERT_TIMEOUT.at(keys["timeout"].span, message, advice, alternatives=fixes)
    elif "default" in keys and policy != "default":
        message = "this is used only by `onTimeout: default`"
        advice = "set that with a `timeout`, or remove it"
        yield INERT_TIMEOUT.at(keys["default"].span, message, advice)
