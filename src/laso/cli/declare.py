"""A command is a function, and its signature declares its arguments and options.

Typer reads signatures in the same way, but takes longer to import than a prediction takes to run.
"""

import inspect
import typing
from collections.abc import Callable
from typing import Any

import click

from laso.cli.output import check_output

_PATHS = ("FILE", "MODEL")  # how the metavar of a path starts


class Option:
    """In an annotation. Without flags, the parameter's name is the flag."""

    def __init__(
        self,
        *flags: str,
        help: str,
        metavar: str | None = None,
        min: int | None = None,
        show_default: bool = True,
    ) -> None:
        self.flags, self.help, self.metavar = flags, help, metavar
        self.min, self.show_default = min, show_default


class Argument(Option):
    """In an annotation: a path that is given by its position."""


class Command(click.Command):
    def __init__(self, name: str, function: Callable[..., None]) -> None:
        super().__init__(name, help=function.__doc__)
        self.function = function
        self.arguments: list[tuple[str, str]] = []
        self.inputs: list[str] = []
        for parameter in inspect.signature(function).parameters.values():
            self._declare(parameter, *typing.get_args(parameter.annotation))

    def _declare(self, parameter: inspect.Parameter, hint: Any, how: Option) -> None:
        name, required = parameter.name, parameter.default is parameter.empty
        kind = typing.get_args(hint)[0] if type(None) in typing.get_args(hint) else hint
        many, metavar = typing.get_origin(kind) is list, how.metavar or ""
        settings: dict[str, Any] = {"type": str if many else kind, "metavar": how.metavar}
        settings["required"] = required
        if not required and parameter.default is not None:
            settings["default"] = parameter.default
        if isinstance(how, Argument) or metavar.startswith(_PATHS):
            settings["type"] = click.Path(readable=False)  # for the shell's completion alone
            self.inputs += [name] if name != "output" else []
        elif "|" in metavar:
            choices = metavar.split("|")
            settings["shell_complete"] = lambda _, __, s: [c for c in choices if c.startswith(s)]
        elif how.min is not None:
            settings["type"] = click.IntRange(how.min)
        if isinstance(how, Argument):
            self.params.append(click.Argument([name], nargs=-1 if many else 1, **settings))
            self.arguments.append((metavar or name.upper(), how.help))
            return
        settings |= {"is_flag": True} if kind is bool else {"multiple": many}
        settings |= {"help": how.help, "show_default": how.show_default and parameter.default != ""}
        names = [*(how.flags or [f"--{name.replace('_', '-')}"]), name]
        self.params.append(click.Option(names, **settings))

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        if self.arguments:
            with formatter.section("Arguments"):
                formatter.write_dl(self.arguments)
        super().format_options(ctx, formatter)

    def invoke(self, ctx: click.Context) -> None:
        given = {k: list(v) or None if isinstance(v, tuple) else v for k, v in ctx.params.items()}
        for paths in map(ctx.params.get, self.inputs):  # `predict MODEL FILE >> FILE` never ends
            check_output("-", paths if isinstance(paths, tuple) else [paths])
        self.function(**given)
