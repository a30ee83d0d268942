"""Gets the machine code of an entry: from the cache if it can, and else from the compiler."""

import functools
import hashlib
import importlib.util
import logging
import os
import sys
import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import llvmlite

from laso.interrupts import holding, let_through
from laso.native import cache, machine, sources

log = logging.getLogger("laso")

_COMPILER = sources.reached("laso.native.compiler")
_PATIENCE = 0.05  # seconds between looks for a signal

# A fork waits for a compile to end, or the child would find Numba's locks held for ever.
_lock = threading.RLock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release
    )


@functools.cache
def _toolchain() -> bytes:
    """Numba's version is read from its file, since importing Numba is what the cache saves."""
    numba: Any = importlib.util.find_spec("numba")
    version = Path(numba.origin).with_name("_version.py").read_bytes()
    checks = os.environ.get("NUMBA_BOUNDSCHECK")  # the compiler heeds no other setting
    facts = (sys.implementation.cache_tag, llvmlite.__version__, version, machine.TRIPLE, checks)
    return repr(facts).encode()


class Specialisation:
    """An entry's function, for arguments of certain types."""

    def __init__(self, function: Callable[..., None], kinds: Sequence[type]) -> None:
        self.function, self.kinds = function, kinds
        self.parts: list[Any] = [function, *(kind for kind in kinds if kind is not int)]
        self._address = 0
        self._codes: dict[str, bytes] = {}  # by level

    def address(self) -> int:
        if not self._address:
            if all(map(sources.is_ours, self.parts)):
                self._load()
            else:
                self._compile_here()
        return self._address

    def store(self, levels: Sequence[str]) -> None:
        """Put in the cache what it lacks of the code for these processors."""
        if missing := [level for level in levels if not cache.read(self._file(level))]:
            _interruptibly(lambda: self._compile(missing))
            self._save(missing)

    def _load(self) -> None:
        level = machine.own_level()
        code = cache.read(self._file(level))
        if not code:
            _say(logging.INFO, "compiling what this job needs; later runs start at once")
            _interruptibly(lambda: self._compile([level]))
            code = self._codes[level]
            try:
                self._save([level])
            except OSError as error:
                cure = "so every run compiles; set LASO_CACHE to a folder that can be"
                _say(logging.WARNING, f"the cache cannot be written to ({error.strerror}), {cure}")
        with _lock:
            self._address = self._address or machine.link(code, self._symbol())

    def _compile(self, levels: Sequence[str]) -> None:
        if levels := [level for level in levels if level not in self._codes]:
            from laso.native.compiler import compile_objects

            self._codes |= compile_objects(self.function, self.kinds, self._symbol(), levels)

    def _save(self, levels: Sequence[str]) -> None:
        if sources.are_unchanged(self._modules()):  # else the code may be of two versions
            for level in levels:
                cache.write(self._file(level), self._codes[level])

    def _compile_here(self) -> None:
        """In this thread, as Numba may import a user's module that the thread is still running."""
        with _lock, holding():  # LLVM's calls back into Python would swallow a KeyboardInterrupt
            from laso.native.compiler import compile_here

            self._address = self._address or compile_here(self.function, self.kinds)

    def _modules(self) -> frozenset[str]:
        return _COMPILER.union(*(sources.reached(part.__module__) for part in self.parts))

    def _symbol(self) -> str:
        return "/".join(f"{part.__module__}.{part.__qualname__}" for part in self.parts)

    def _file(self, level: str) -> str:
        facts = (self._symbol().encode(), level.encode(), sources.digest(self._modules()))
        key = hashlib.sha256(b" ".join([_toolchain(), *facts])).hexdigest()[:32]
        return f"{self.function.__name__.strip('_')}-{key}.o"


@functools.cache
def _say(level: int, message: str) -> None:
    """Once in a process."""
    log.log(level, message)


def _interruptibly(compile: Callable[[], None]) -> None:
    """LLVM heeds no signal for seconds on end, so it gets a thread that can be left behind."""
    errors: list[BaseException] = []
    done = threading.Event()

    def run() -> None:
        try:
            with _lock:
                compile()
        except BaseException as error:
            errors.append(error)
        done.set()

    threading.Thread(target=run, name="laso compiler", daemon=True).start()
    while not done.wait(_PATIENCE):
        let_through()
    if errors:
        raise errors[0]
