"""Keeps a script under `--allow-egress` from writing made-up data to a real service."""

from tangle_lang.base.wording import listing
from tangle_lang.catalog.conduct import fetch_conduct
from tangle_lang.runtime.engine.context import ActionContext
from tangle_lang.runtime.engine.made_up import made_up_cause
from tangle_lang.runtime.engine.requests import Fetch
from tangle_lang.runtime.results import Call, Failure
from tangle_lang.semantic.effects import effects_of
from tangle_lang.semantic.environment import Environment
from tangle_lang.semantic.tree import Action

_REMEDY = "no flag sends made-up data, so give a trigger and mocks of your own"


def fetch_refusal(request: Fetch) -> Failure | None:
    """Return the failure of a `fetch` that may not really go out, or None if it may."""
    context, url = request.context, request.url
    conduct = fetch_conduct(url, request.method in ("GET", "HEAD"), context.run.options.effects)
    if not conduct.may_write:
        return None
    if not (source := made_up_cause(context, [url, request.headers, request.body])):
        return None
    message = f"{request.method} {url} was not sent, since it depends on {source}"
    context.note(message)  # The script may catch the error.
    return Failure("NETWORK_CLOSED", f"{message}; {_REMEDY}, or mock its URL under `fetch`")


def open_hosts(action: Action, call: Call, context: ActionContext) -> list[str]:
    """List the hosts that a script's sandbox may reach.

    Traffic that passes `fetch` by cannot be judged, so made-up data closes its hosts.
    """
    options = context.run.options
    hosts: list[str] = call.input.get("egress", {}).get("allowDomains", [])
    if not (options.allow_egress and hosts):
        return []
    if not (source := made_up_cause(context, call.input.get("input"))):
        return hosts
    effects = effects_of(action, Environment(effects=options.effects))
    closed = [hosts[int(e.at[-1])] for e in effects if e.at[:1] == ("egress",) and e.may_write]
    if closed:
        why = f"the script may write without `fetch`, and depends on {source}"
        context.note(f"{listing(closed)} stayed closed, since {why}; {_REMEDY}")
    return [each for each in hosts if each not in closed]
