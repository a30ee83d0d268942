"""Fills the cache with every entry of laso's own, found by reading the package."""

import contextlib
import importlib
import inspect
import itertools
import typing
from pathlib import Path
from types import ModuleType

from laso.native import machine, sources
from laso.native.entry import Entry
from laso.native.loader import Specialisation


def specialisations() -> list[Specialisation]:
    """Each entry, with each of laso's classes that its annotations allow."""
    found = (value for module in _modules() for value in vars(module).values())
    entries = dict.fromkeys(value for value in found if isinstance(value, Entry))
    return [
        entry.specialisation(kinds)
        for entry in entries
        for kinds in itertools.product(*map(_allowed, _parameters(entry)))
    ]


def _modules() -> list[ModuleType]:
    """Those that could hold an entry or a struct. The rest of `native` would import Numba."""
    modules = [importlib.import_module(Entry.__module__)]
    for file in sorted(Path(sources.PACKAGE).rglob("*.py")):
        name = ".".join(["laso", *file.relative_to(sources.PACKAGE).with_suffix("").parts])
        if "laso.native.struct" in sources.reached(name) and file.parent.name != "native":
            with contextlib.suppress(ModuleNotFoundError):  # it needs an extra, so nothing runs it
                modules.append(importlib.import_module(name))
    return modules


def _parameters(entry: Entry[...]) -> list[type]:
    return [
        kind for name, kind in typing.get_type_hints(entry.function).items() if name != "return"
    ]


def _allowed(kind: type) -> list[type]:
    """A class and its subclasses, but none that leaves a method for a subclass to write."""
    children: list[type] = kind.__subclasses__()
    subclasses = [k for child in children if sources.is_ours(child) for k in _allowed(child)]
    methods = inspect.getmembers(kind, inspect.isfunction)
    unwritten = [name for name, f in methods if NotImplementedError.__name__ in f.__code__.co_names]
    is_abstract = any(getattr(k, n) is not getattr(kind, n) for k in subclasses for n in unwritten)
    return subclasses if is_abstract else [kind, *subclasses]


def warm_up(portable: bool) -> int:
    """Compile for this processor, or for all of its architecture. Gives the number of entries."""
    everything = specialisations()
    for specialisation in everything:
        specialisation.store(machine.LEVELS if portable else [machine.own_level()])
    return len(everything)
