"""The `laso` command.

Each command is a thin module that imports the library inside its function, so that `--help`
loads neither NumPy nor Numba.
"""

import atexit
import contextlib
import gc
import importlib
import io
import os
import signal
import sys
import threading
from collections.abc import Sequence

import click

from laso.cli.declare import Command
from laso.cli.output import note, show_log
from laso.errors import LasoError, Terminated

# In the order of `--help`. Each is the function of that name in the module of that name.
_COMMANDS = "train predict eval score explain trace inspect sweep reproduce demo warmup"
_RENAMED = {"eval": "evaluate"}
_SIGNALLED = 128  # a shell's status for a program that a signal ended is this plus its number
_SIGPIPE = 13
_SHORT = 0.3  # seconds


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return _COMMANDS.split()

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        name = _RENAMED.get(cmd_name, cmd_name)
        return Command(cmd_name, getattr(importlib.import_module(f"laso.cli.{name}"), name))


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="laso", message="laso %(version)s", help="Show the version.")
def app() -> None:
    """Train and run taggers, chunkers and parsers."""


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command and exit. With no arguments given, the process is the command's own."""
    if arguments is not None:
        sys.exit(_run([*arguments]))
    if "_LASO_COMPLETE" in os.environ:
        app.main(prog_name="laso")
    _set_up()
    signal.signal(signal.SIGTERM, _terminate)
    outcome: list[int] = []
    atexit.register(_leave, outcome)  # the first to register runs last
    outcome.append(_run(sys.argv[1:]))
    sys.exit(outcome[0])


def _set_up() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # NumPy would start threads that idle
    for name, mode in ("stdin", "r"), ("stdout", "w"), ("stderr", "w"):
        if getattr(sys, name) is None:  # the caller closed it
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115
    # Imports make many objects and no garbage, and a short command is mostly imports.
    gc.disable()
    timer = threading.Timer(_SHORT, gc.enable)
    timer.daemon = True
    timer.start()
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=gc.enable)


def _terminate(*_: object) -> None:
    raise Terminated


def _leave(outcome: list[int]) -> None:
    """Skip Python's teardown, which takes time and could pull LLVM from under a compile."""
    if outcome:
        with contextlib.suppress(OSError):
            sys.stdout.flush()
        os._exit(outcome[0])


def _run(arguments: list[str]) -> int:
    """The exit status. An error that the user can mend is one line on standard error."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    show_log()
    try:
        with (
            contextlib.suppress(click.exceptions.Exit),
            app.make_context("laso", arguments or ["--help"]) as context,
        ):
            app.invoke(context)
        sys.stdout.flush()
    except BrokenPipeError:
        return _SIGNALLED + _SIGPIPE
    except KeyboardInterrupt as stop:
        return _SIGNALLED + (signal.SIGTERM if isinstance(stop, Terminated) else signal.SIGINT)
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "laso"
        note(f"laso: {error.format_message().rstrip('.')}; see {command} --help")
        return 2
    except LasoError as error:
        note(f"laso: {error}")
    except MemoryError as error:
        note(f"laso: {str(error) or 'out of memory'}")
    except OSError as error:
        where = "" if error.filename is None else f"{error.filename}: "
        note(f"laso: {where}{error.strerror or error}")
    else:
        return 0
    return 1
