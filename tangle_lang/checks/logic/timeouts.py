"""Timeouts that never apply, or that are written in the wrong unit."""

from collections.abc import Callable, Iterator

from tangle_lang.base.source import Source
from tangle_lang.base.times import duration_text
from tangle_lang.base.wording import quote
from tangle_lang.checks.aliases import used_at
from tangle_lang.checks.preconditions import has_timeout, when
from tangle_lang.diagnostics.findings import Diagnostic, Edit, Fix, Rule, replace
from tangle_lang.semantic.analysis import Analysis
from tangle_lang.semantic.tree import Action, AgentRun, Decision, ScriptRun
from tangle_lang.syntax.editing import insert_entry, set_text
from tangle_lang.syntax.nodes import Mapping, Node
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

# For each kind: its key, and the numbers that are far likelier to be seconds than milliseconds.
_LOOKS_LIKE_SECONDS: dict[type[Action], tuple[str, Callable[[int], bool]]] = {
    AgentRun: ("timeout", lambda n: n <= 3600 and n % 60 == 0),
    ScriptRun: ("timeoutMs", lambda n: n <= 600 and (1 < n < 100 or n % 60 == 0)),
    Decision: (
        "timeout",
        lambda n: n < 1000 or (n < 30_000 and n % 60 == 0) or (n % 3600 == 0 and n % 10_000 != 0),
    ),
}


@when(has_timeout)
def check(analysis: Analysis) -> Iterator[Diagnostic]:
    for decision in analysis.actions(Decision):
        if isinstance(config := analysis.source_map[decision].config, Mapping):
            yield from _policy(analysis.source, config)
    for kind, (key, looks_like_seconds) in _LOOKS_LIKE_SECONDS.items():
        for action in analysis.written_as(kind):
            node = analysis.source_map.value(action, key)
            if node and type(node.value) is int and looks_like_seconds(node.value):
                yield used_at(analysis, action.path, _meant_as_seconds(node, key))


def _meant_as_seconds(node: Node, key: str) -> Diagnostic:
    meant = f"{node.value}s" if key == "timeout" else str(node.value * 1000)
    return WRONG_UNIT.at(
        node.span,
        f"this is in milliseconds, so it allows only {duration_text(node.value)}",
        f"for {duration_text(node.value * 1000)}, write `{meant}`",
        replace(node.span, meant, f"Write `{meant}`", safe=False),
    )


def _policies(source: Source, config: Mapping) -> Iterator[Fix]:
    """Offer each way to make a `timeout` apply."""

    def choose(policy: str) -> Edit:
        if written := config.text("onTimeout"):
            return set_text(written, policy)
        return insert_entry(source, config, "timeout", f"onTimeout: {policy}")

    if "default" in config.keys:
        yield Fix("Set `onTimeout: default`", (choose("default"),), safe=False)
        return
    yield Fix("Set `onTimeout: fail`", (choose("fail"),), safe=False)
    for option in config.texts("options"):
        entry = f"default: {as_scalar(option.value, config.flow)}"
        edits = choose("default"), insert_entry(source, config, "options", entry)
        yield Fix(f"Set `onTimeout: default` and {quote(entry)}", tuple(sorted(edits)), safe=False)


def _policy(source: Source, config: Mapping) -> Iterator[Diagnostic]:
    keys, policy = config.keys, config.value.get("onTimeout")
    if policy in ("fail", "default") and "timeout" not in keys:
        message = "there is no `timeout`, so this never applies and the run waits for ever"
        yield INERT_TIMEOUT.at(keys["onTimeout"].span, message, "add `timeout`, such as `24h`")
    elif "timeout" in keys and (policy is None or (policy == "wait" and "line" not in keys)):
        advice = "set `onTimeout` to `fail` or `default`"
        if "default" in keys:
            advice = "set `onTimeout: default`"
        message = "this never expires, because `onTimeout` is `wait`"
        fixes = _policies(source, config)
        yield INERT_TIMEOUT.at(keys["timeout"].span, message, advice, alternatives=fixes)
    elif "default" in keys and policy != "default":
        message = "this is used only by `onTimeout: default`"
        advice = "set that with a `timeout`, or remove it"
        yield INERT_TIMEOUT.at(keys["default"].span, message, advice)
