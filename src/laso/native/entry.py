"""Calls from Python into compiled code."""

import ctypes
import functools
import pickle
from collections.abc import Callable
from typing import Any, Generic, ParamSpec

from laso.native.loader import Specialisation
from laso.native.primitives import call_unlocked
from laso.native.sources import note_sources
from laso.native.struct import Struct

P = ParamSpec("P")

_ARGUMENTS = 4  # at most; a function that takes fewer ignores the rest
_Outputs = ctypes.c_int64 * 2


def _native_type(arguments: int) -> Any:
    """Numba's convention is status = f(result*, exception**, arguments...).

    PYFUNCTYPE raises the exception that an interpreted method left set.
    """
    return ctypes.PYFUNCTYPE(ctypes.c_int, *[ctypes.c_int64] * (2 + arguments))


class _Raised(ctypes.Structure):
    """How Numba describes an exception: a constant in the code that raised it."""

    _fields_ = (("pickled", ctypes.c_void_p), ("size", ctypes.c_int32))


class Entry(Generic[P]):
    """A compiled function of structs and integers, specialised to the structs' classes."""

    def __init__(self, function: Callable[P, None], locked: bool = False) -> None:
        functools.update_wrapper(self, function)
        self.function, self.locked = function, locked
        self._specialisations: dict[tuple[type, ...], Specialisation] = {}
        self._natives: dict[tuple[type, ...], Callable[..., int]] = {}
        note_sources(function)

    def specialisation(self, kinds: tuple[type, ...]) -> Specialisation:
        if kinds not in self._specialisations:
            self._specialisations.setdefault(kinds, Specialisation(self.function, kinds))
        return self._specialisations[kinds]

    def address(self, *kinds: type) -> int:
        return self.specialisation(kinds).address()

    def _native(self, kinds: tuple[type, ...]) -> Callable[..., int]:
        """What to call for arguments of these types, with the outputs first."""
        target = self.address(*(kind if issubclass(kind, Struct) else int for kind in kinds))
        native: Callable[..., int] = _native_type(len(kinds))(target)
        if self.locked:
            return native
        unlock = _native_type(1 + _ARGUMENTS)(_unlock.address(*[int] * (1 + _ARGUMENTS)))
        spare = [0] * (_ARGUMENTS - len(kinds))
        return lambda result, error, *words: unlock(result, error, target, *words, *spare)

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> None:
        kinds = tuple(map(type, args))
        native = self._natives.get(kinds) or self._natives.setdefault(kinds, self._native(kinds))
        outputs = _Outputs()
        at = ctypes.addressof(outputs)
        if native(at, at + 8, *[getattr(arg, "address", arg) for arg in args]) > 0:
            raised = _Raised.from_address(outputs[1])
            kind, details, place = pickle.loads(ctypes.string_at(raised.pickled, raised.size))
            error = kind(*details)
            if place:
                error.add_note("in compiled function {}, {}:{}".format(*place))
            raise error


def entry(function: Callable[P, None]) -> Entry[P]:
    """Mark a function that Python calls. Other threads run while it does."""
    return Entry(function)


def locked_entry(function: Callable[P, None]) -> Entry[P]:
    """The same for a function that reads Python objects, and so keeps the interpreter lock."""
    return Entry(function, locked=True)


@locked_entry
def _unlock(address: int, first: int, second: int, third: int, fourth: int) -> None:
    call_unlocked(address, first, second, third, fourth)
