"""The effects of a script."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from tangle_lang.base.values import Json
from tangle_lang.catalog.conduct import READ, UNKNOWN_WRITE, Conduct, fetch_conduct
from tangle_lang.catalog.tool_facts import tool_facts
from tangle_lang.semantic.effects.calls import call_effect, grant_effects
from tangle_lang.semantic.effects.records import COMPUTED, Effect
from tangle_lang.semantic.environment import Environment
from tangle_lang.semantic.tree import Action, ScriptRun

if TYPE_CHECKING:
    from tangle_lang.scripts.records import ScriptReach, ToolArgument, ToolCall

_STATE = {
    "read": READ,
    "write": Conduct("write", "documented"),
    "delete": Conduct("write", "documented", frozenset({"removal"})),
}


def script_effects(action: ScriptRun, environment: Environment) -> Iterator[Effect]:
    """Yield a script's tool calls, its uses of the state and its network traffic."""
    from tangle_lang.scripts.analysis import analyze_script

    script = analyze_script(action.config["source"])
    for call in script.tool_calls:
        effect = call_effect(action, call.path, _inputs(call), environment)
        is_conditional = call.start >= script.reach.straight_until
        yield effect._replace(at=("source",), span=call.span, is_conditional=is_conditional)
    # The text of an expression can end its string, and go on as code that uses all it is granted.
    has_holes = "${" in action.config["source"]
    names_each_call = script.reach.calls_are_known and not has_holes
    hosts = action.allowed_hosts if has_holes or not script.reach.fetches_are_known else []
    others = (
        *(() if names_each_call else grant_effects(action, environment)),
        *_state(action, script.reach),
        *_network(action, script.reach, hosts, environment),
    )
    yield from (each._replace(is_conditional=True) for each in others)


def _state(action: ScriptRun, reach: "ScriptReach") -> Iterator[Effect]:
    """Yield an effect for each use of the state, and an unknown write if some are unseen."""
    for use in reach.state:
        key = use.key + COMPUTED * use.is_prefix
        yield Effect(action, "state", _STATE[use.how], target=key, at=("source",), span=use.span)
    if not reach.state_is_known:
        yield Effect(action, "state", UNKNOWN_WRITE, target=COMPUTED, at=("source",))


def _network(
    action: ScriptRun, reach: "ScriptReach", hosts: list[str], environment: Environment
) -> Iterator[Effect]:
    """Yield an effect for each `fetch`, and unknown writes to `hosts` and for unseen traffic."""
    for fetch in reach.fetches:
        url = fetch.url + COMPUTED * fetch.is_prefix
        conduct = fetch_conduct(url, fetch.only_reads, environment.effects)
        yield Effect(action, "network", conduct, target=url, at=("source",), span=fetch.span)
    yield from host_effects(action, hosts, ("egress", "allowDomains"), environment)
    if not reach.fetches_are_known:
        yield Effect(action, "network", UNKNOWN_WRITE, at=("source",))


def host_effects(
    action: Action, hosts: list[str], at: tuple[str, ...], environment: Environment
) -> Iterator[Effect]:
    """Yield an unknown write for each host that a sandbox may send anything to."""
    for index, host in enumerate(hosts):
        conduct = UNKNOWN_WRITE.overruled(environment.effects, "url", f"https://{host}/*")
        yield Effect(action, "network", conduct, target=host, at=(*at, index))


def _inputs(call: "ToolCall") -> Json:
    """Return a call's input. If part of it is out of sight, any input that matters may be there."""
    if call.input is None:
        return {}
    written = _value(call.input) if call.input.fields is not None else {}
    if call.input.fields is not None and not call.input.is_open:
        return written
    deciding = (each.input for each in tool_facts().verb_inputs if call.path in each.tools)
    return dict.fromkeys(deciding, COMPUTED) | written


def _value(argument: "ToolArgument") -> Json:
    """Convert an argument to JSON, with `COMPUTED` for each part that is no literal."""
    if argument.fields is not None:
        return {name: _value(each) for name, each in argument.fields.items()}
    if argument.items is not None:
        return list(map(_value, argument.items))
    return argument.value if argument.is_literal else COMPUTED
