"""`run --live`: its options, and the host that they describe."""

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, NamedTuple, TypeVar

import click

from tangle_lang.base.redaction import Secrets
from tangle_lang.cli import common

if TYPE_CHECKING:
    from tangle_lang.runtime.engine.requests import Host
    from tangle_lang.runtime.hosts.terminal import Terminal

_Command = TypeVar("_Command", bound=Callable[..., None])


class LiveFlags(NamedTuple):
    live: bool
    allow_write: tuple[str, ...]
    allow_grant: tuple[str, ...] | None
    deliver_to: str | None
    router_url: str | None
    model: str | None

    def check(self) -> None:
        """Raise a usage error if a live option is given without `--live`."""
        given = [name for name, value in self._asdict().items() if value]
        if given and not self.live:
            raise click.UsageError(f"--{given[0].replace('_', '-')} needs --live")


def _web_address(_context: click.Context, _option: click.Parameter, url: str | None) -> str | None:
    """Validate that an option's value is a full web address."""
    if url is None:
        return None
    from tangle_lang.base.urls import is_web_address

    if not is_web_address(url):
        raise click.BadParameter("write a whole address, such as http://127.0.0.1:8000/path")
    return url


def _router_address(context: click.Context, option: click.Parameter, url: str | None) -> str | None:
    """Validate that the model router's URL uses HTTPS or a loopback address."""
    if url is None:
        return None
    from tangle_lang.base.urls import is_loopback

    _web_address(context, option, url)
    if not (url.lower().startswith("https:") or is_loopback(url)):
        raise click.BadParameter("use https://, or your key would cross the network unencrypted")
    return url


router_option = click.option(
    "--router-url",
    metavar="URL",
    callback=_router_address,
    help="The router's address, without /chat/completions. The default is Tangle's.",
)
_OPTIONS = [
    click.option("--live", is_flag=True, help="Send unmocked calls to the real Hub and models."),
    click.option(
        "--allow-write", metavar="TOOL", multiple=True, help="Send this tool's writes unasked."
    ),
    click.option(
        "--allow-grant",
        metavar="PROVIDER",
        multiple=True,
        help="Give agents this one of their connections unasked.",
    ),
    click.option(
        "--deliver-to", metavar="URL", callback=_web_address, help="Post each notify to this URL."
    ),
    router_option,
    click.option("--model", metavar="SLUG", help="The model of each agent that names none."),
]


def options(command: _Command) -> _Command:
    """Add the options that `LiveFlags` holds."""
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


@contextmanager
def live_host(flags: LiveFlags, terminal: "Terminal", secrets: Secrets) -> "Iterator[Host]":
    """Set up a host that makes real calls, and warn afterwards of unused allowances."""
    from tangle_lang.platform.keys import keys_to_hide
    from tangle_lang.platform.live import RealPlatform
    from tangle_lang.platform.router import DEFAULT_URL, Router
    from tangle_lang.runtime.hosts.consent import Allowances
    from tangle_lang.runtime.hosts.live import LiveHost

    for key in keys_to_hide():
        secrets.add(key)
    platform = RealPlatform(Router(flags.router_url or DEFAULT_URL))
    allowed = Allowances(flags.allow_write, flags.allow_grant, flags.deliver_to)
    host = LiveHost(platform, terminal, allowed, flags.model)
    with _ending_as_on_interrupt():
        yield host
    for option in host.consent.unused_allowances():
        common.warn(f"{option} matched no live call")


@contextmanager
def _ending_as_on_interrupt() -> Iterator[None]:
    """Treat a closed terminal or a `kill` as Ctrl-C, so that the run cleans up.

    It must still delete the sandbox and write the recording.
    """
    numbers = [each for each in signal.Signals if each.name in ("SIGTERM", "SIGHUP", "SIGBREAK")]
    fatal = [number for number in numbers if signal.getsignal(number) is signal.SIG_DFL]
    for number in fatal:
        signal.signal(number, signal.default_int_handler)
    try:
        yield
    finally:
        for number in fatal:
            signal.signal(number, signal.SIG_DFL)
