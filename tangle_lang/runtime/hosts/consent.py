"""Decides from a call's effects what a live run may send, and asks where it has to."""

from typing import NamedTuple

from tangle_lang.base.urls import is_loopback
from tangle_lang.runtime.hosts.terminal import Terminal
from tangle_lang.semantic.effects import Effect


class Allowances(NamedTuple):
    """What the command line allows without a question."""

    writes: tuple[str, ...] = ()
    """Paths of tools."""
    grants: tuple[str, ...] | None = ()
    """Providers, or ids of connections. It is None if the command has no way to allow one."""
    deliver_to: str | None = None


class Consent:
    def __init__(self, terminal: Terminal, allowed: Allowances) -> None:
        self._terminal = terminal
        self._allowed = allowed
        self._tools_met: set[str | None] = set()
        self._grants_met: set[str | None] = set()

    def refusal(self, effect: Effect, caller: str, made_up: str | None) -> str | None:
        """Say why an effect may not happen, or give None if it may.

        `made_up` names made-up data that the call may hold. Only a person can allow a write of it.
        """
        match effect.via:
            case "tool":
                return self._of_call(effect, caller, made_up)
            case "grant":
                return self._of_grant(effect, caller, made_up)
            case "notify":
                return self._of_delivery(effect, caller, made_up)
            case "state" | "child":  # Both stay here, and a child's calls are judged one by one.
                return None
        return f"it {effect.text}, which a live run never does" if effect.may_write else None

    def unused_allowances(self) -> list[str]:
        """List the options that matched nothing."""
        writes = (each for each in self._allowed.writes if each not in self._tools_met)
        grants = (each for each in self._allowed.grants or () if each not in self._grants_met)
        return [*(f"--allow-write {e}" for e in writes), *(f"--allow-grant {e}" for e in grants)]

    def _of_call(self, call: Effect, caller: str, made_up: str | None) -> str | None:
        """Return why a tool call may not be sent, or None. This may ask at the terminal."""
        tool, terminal = call.tool, self._terminal
        self._tools_met.add(tool)
        if not call.may_write:
            return None
        terminal.tell(f"{caller}: {tool} may write. Its input:", call.inputs)
        if call.as_app:
            return "under `identity: app` it would go out as you"
        if made_up:
            return self._of_made_up(made_up, f"Send {tool}")
        if tool in self._allowed.writes or terminal.confirm(f"Send {tool}?"):
            return None
        return f"it may write; say yes at a terminal, or pass `--allow-write {tool}`"

    def _of_grant(self, grant: Effect, caller: str, made_up: str | None) -> str | None:
        """Return why an agent may not have a connection, or None. This may ask at the terminal."""
        names = {grant.target, granted_connection(grant)}
        self._grants_met |= names
        if not grant.may_write:
            return None
        if self._allowed.grants is None:
            return "it may write, and this command sends no write"
        if not (made_up or names.isdisjoint(self._allowed.grants)):
            return None
        prompt = grant.action.config.get("prompt")
        self._terminal.tell(f"{caller}: the agent {grant.text}, and may write. Its prompt:", prompt)
        if made_up:
            return self._of_made_up(made_up, f"Grant {grant.target}")
        if self._terminal.confirm(f"Grant {grant.target}?"):
            return None
        return f"it may write; say yes at a terminal, or pass `--allow-grant {grant.target}`"

    def _of_delivery(self, notify: Effect, caller: str, made_up: str | None) -> str | None:
        """Return why a `notify` may not be posted, or None. This may ask at the terminal."""
        if not (url := self._allowed.deliver_to):
            return "`--deliver-to URL` would post it there"
        if not made_up or is_loopback(url):
            return None
        self._terminal.tell(f"{caller}: {url} is not on this machine. The payload:", notify.inputs)
        return self._of_made_up(made_up, "Post it")

    def _of_made_up(self, source: str, request: str) -> str | None:
        """Ask whether to send made-up data. Return the reason to refuse, or None after a yes."""
        if self._terminal.confirm(f"That depends on {source}. {request} all the same?"):
            return None
        return (
            f"it depends on {source}, and no flag sends made-up data; "
            "give a trigger and mocks of your own, or say yes at a terminal"
        )


def granted_connection(grant: Effect) -> str:
    """Return the entry of `connections` that a grant comes from."""
    return grant.action.connections[int(grant.at[-1])]
