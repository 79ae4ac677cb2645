"""The entry point. A subcommand's module is imported only when it is asked for.

Each exports a click `command`, and imports the compiler inside it, so that `--help` stays quick.
"""

import io
import os
import sys
from contextlib import suppress
from importlib import import_module
from typing import Any

import click

from tangle_lang import __version__
from tangle_lang.base.errors import FileError
from tangle_lang.cli.common import UNUSABLE, complain
from tangle_lang.cli.start_up import collect_garbage_rarely, load_validator_extension

_GROUPS = {
    "Start here": ["init", "check"],
    "Find faults, one kind at a time": ["validate", "explore", "simulate", "test"],
    "Try a workflow": ["run", "eval"],
    "Review a change or a project": ["diff", "graph", "fleet"],
    "Look something up": ["guide", "explain", "fields"],
    "Work with other tools": ["catalog", "schema", "compile", "lsp"],
}
_COMMANDS = [name for names in _GROUPS.values() for name in names]


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return _COMMANDS

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        """Import and return the named subcommand, or None if there is none."""
        if cmd_name not in _COMMANDS:
            return None
        command: click.Command = import_module(f"tangle_lang.cli.{cmd_name}").command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """Write the help's list of subcommands, under their group headings."""
        width = max(map(len, _COMMANDS))
        room = formatter.width - width - 6
        for heading, names in _GROUPS.items():
            commands = {name: self.get_command(ctx, name) for name in names}
            rows = [(n.ljust(width), c.get_short_help_str(room)) for n, c in commands.items() if c]
            with formatter.section(heading):
                formatter.write_dl(rows)

    def main(self, *arguments: Any, **options: Any) -> Any:
        """Run the command line, turning file, system and memory errors into messages."""
        try:
            return super().main(*arguments, **options)
        except FileError as error:
            complain(str(error))
        except OSError as error:  # such as a full disk behind standard output
            complain(str(error.strerror))
            os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # or the last flush would fail again
        except MemoryError:
            complain("out of memory")
        sys.exit(UNUSABLE)


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, message="tangle-lang %(version)s")
def cli() -> None:
    """Check, run and test Tangle workflows on your own machine.

    Exit status: 0 fine; 1 errors were found, or a run or test failed; 2 wrong usage, or a file
    that cannot be read.
    """
    load_validator_extension()


def _leave_ascii_locale() -> None:
    """Start again in UTF-8 mode, since ASCII cannot spell a file's name or a command's argument."""
    if sys.getfilesystemencoding() == "ascii" and not sys.flags.utf8_mode:
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])


def _prepare_streams() -> None:
    """Put the null device in the place of each closed stream, and let any text be printed."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:  # The new file takes the lowest free number: the stream's.
            null = open(os.devnull, mode, encoding="utf-8")  # noqa: SIM115
            os.set_inheritable(null.fileno(), True)
            setattr(sys, name, null)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")


def _repeat_lost_interrupt(ignored: "sys.UnraisableHookArgs") -> None:
    """Raise Ctrl-C again if it arrived in a finalizer, where Python would print it and carry on."""
    if ignored.exc_type is KeyboardInterrupt:
        import _thread
        import threading

        threading.Timer(0.01, _thread.interrupt_main).start()  # once this hook has returned
    else:
        sys.__unraisablehook__(ignored)


def main() -> None:
    """Set up the process and run the `tangle-lang` command line."""
    collect_garbage_rarely()
    # Pydantic would otherwise read the metadata of every installed package, to look for plugins.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
    # The solver's library would otherwise reserve a gigabyte for a thread that we leave idle.
    os.environ.setdefault("OXIDD_STACK_SIZE", str(8 << 20))
    _leave_ascii_locale()
    _prepare_streams()
    sys.unraisablehook = _repeat_lost_interrupt
    try:
        cli(prog_name="tangle-lang")
    except SystemExit as ending:
        # A command that has started processes ends as usual, so that `atexit` closes them.
        if not isinstance(ending.code, int) or "subprocess" in sys.modules:
            raise
        with suppress(OSError, ValueError, AttributeError):  # a stream may be closed
            sys.stdout.flush()
            sys.stderr.flush()
        os._exit(ending.code)  # freeing every object would take a tenth of a short command's time
