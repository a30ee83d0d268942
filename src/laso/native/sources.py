"""Which code is laso's own, and which sources its compiled form depends on."""

import functools
import hashlib
import os
import re
from typing import Any, NamedTuple

PACKAGE = os.path.dirname(os.path.dirname(__file__))

# Compiled code sees only a module's globals, so an import inside a function does not count.
_IMPORT = re.compile(rb"\nfrom (laso[\w.]*) import (\([^)]*|.*)")


def is_ours(thing: Any, layer: str = "") -> bool:
    """Whether a class or a function is part of laso, or of one layer of it."""
    return str(thing.__module__).startswith(f"laso.{layer}")


class _Source(NamedTuple):
    digest: bytes
    imports: list[str]


def _stem(module: str) -> str:
    return os.path.join(PACKAGE, *module.split(".")[1:])


@functools.cache
def _read(module: str) -> _Source:
    stem = _stem(module)
    with open(stem + ("/__init__.py" if os.path.isdir(stem) else ".py"), "rb") as stream:
        text = stream.read()
    imports = []
    for origin, names in _IMPORT.findall(text):
        imports.append(parent := origin.decode())
        if os.path.isdir(_stem(parent)):
            parts = (f"{parent}.{name}" for name in re.findall(r"\w+", names.decode()))
            imports += [part for part in parts if os.path.exists(f"{_stem(part)}.py")]
    return _Source(hashlib.sha256(text).digest(), imports)


@functools.cache
def reached(module: str) -> frozenset[str]:
    """A module of laso and all that it imports, however indirectly."""
    found = [module]
    for name in found:
        found += [other for other in _read(name).imports if other not in found]
    return frozenset(found)


def note_sources(thing: Any) -> None:
    """Read the sources of a class or function as it is defined, before an upgrade replaces them."""
    if is_ours(thing):
        reached(thing.__module__)


def digest(modules: frozenset[str]) -> bytes:
    return hashlib.sha256(b"".join(_read(module).digest for module in sorted(modules))).digest()


def are_unchanged(modules: frozenset[str]) -> bool:
    """Whether the sources on disk are still those that this process read."""
    return all(_read.__wrapped__(module) == _read(module) for module in modules)
