"""Records that Python and compiled code share, passed as a single pointer."""

import ctypes
import typing
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, TypeVar

import numpy as np
from numpy.typing import NDArray

from laso.native.sources import note_sources

F = TypeVar("F", bound=Callable[..., Any])

CACHE_LINE = 64
_PADDING = CACHE_LINE // 8  # words after a block, so that two threads' structs share no line
_FIRST_SIZE = 1024  # growing costs a call into Python, so arrays start with room for a sentence


@dataclass(frozen=True)
class Array:
    """In an annotation: the field is a C-ordered array of this type."""

    dtype: np.dtype[Any]
    ndim: int = 1


Ints = Annotated[NDArray[np.int64], Array(np.dtype(np.int64))]
Ids = Annotated[NDArray[np.int32], Array(np.dtype(np.int32))]
Bytes = Annotated[NDArray[np.uint8], Array(np.dtype(np.uint8))]
Floats = Annotated[NDArray[np.float32], Array(np.dtype(np.float32))]
Doubles = Annotated[NDArray[np.float64], Array(np.dtype(np.float64))]
IntMatrix = Annotated[NDArray[np.int64], Array(np.dtype(np.int64), 2)]
IdMatrix = Annotated[NDArray[np.int32], Array(np.dtype(np.int32), 2)]
FloatMatrix = Annotated[NDArray[np.float32], Array(np.dtype(np.float32), 2)]
Records = NDArray[Any]
Record = Any
"""A row of `Records`, whose fields compiled code reads and sets by name."""


def record(**fields: type) -> Array:
    """The type of an array whose rows have named fields."""
    return Array(np.dtype(list(fields.items()), align=True))


def interpreted(method: F) -> F:
    """Mark a struct's method as one that stays in Python when compiled code calls it.

    It takes numbers and structs, and returns what its annotation says: int, bool, float or None.
    """
    method.is_interpreted = True  # type: ignore[attr-defined]
    return method


class Field:
    """A struct's attribute, stored from one 64-bit word of its block onward.

    Python reads arrays and structs from the object's own dict, as this has no `__get__`.
    """

    def __init__(self, name: str, kind: Any, word: int) -> None:
        self.name, self.word = name, word
        self.kind = kind  # int, bool, float, an Array or a Struct class

    def __set__(self, struct: "Struct", value: Any) -> None:
        if not isinstance(value, self.kind):
            cause = f"must be a {self.kind.__name__}, not {type(value).__name__}"
            raise TypeError(f"{self.name} {cause}")
        struct.__dict__[self.name], struct._words[self.word] = value, value.address


class _ArrayField(Field):
    def __set__(self, struct: "Struct", value: Any) -> None:
        value, ndim, words = (
            np.ascontiguousarray(value, self.kind.dtype),
            self.kind.ndim,
            struct._words,
        )
        if value.ndim != ndim:
            raise ValueError(f"{self.name} must have {ndim} dimensions, not {value.ndim}")
        struct.__dict__[self.name] = value
        words[self.word], words[self.word + 1] = _address_of(value), len(value)
        if ndim > 1:
            words[self.word + 2 : self.word + 1 + ndim] = value.shape[1:]


class _NumberField(Field):
    def __get__(self, struct: "Struct | None", owner: type) -> Any:
        if struct is None:
            return self
        if self.kind is float:
            return ctypes.c_double.from_buffer(struct._words, 8 * self.word).value
        return self.kind(struct._words[self.word])

    def __set__(self, struct: "Struct", value: Any) -> None:
        if self.kind is float:
            ctypes.c_double.from_buffer(struct._words, 8 * self.word).value = value
        else:
            struct._words[self.word] = int(value)


def _field_type(kind: Any) -> type[Field] | None:
    if isinstance(kind, Array):
        return _ArrayField
    if isinstance(kind, type) and issubclass(kind, Struct):
        return Field
    return _NumberField if kind in (int, bool, float) else None


class Struct:
    """A mutable record whose annotated fields and methods also work in compiled code.

    A field is an int, bool, float, array (`Ints`, `Floats`, ...) or another struct; attributes of
    any other type are for Python alone. Fields start as their class default, zero or empty.
    """

    fields: ClassVar[dict[str, Field]] = {}
    _defaults: ClassVar[dict[str, Any]] = {}
    _block: ClassVar[Any] = ctypes.c_int64 * (1 + _PADDING)
    _empty: ClassVar[dict[str, NDArray[Any]]] = {}

    def __init_subclass__(cls) -> None:
        note_sources(cls)
        cls.fields, cls._defaults, cls._empty = {**cls.fields}, {**cls._defaults}, {**cls._empty}
        size = cls._block._length_ - _PADDING
        for name, hint in typing.get_type_hints(cls, include_extras=True).items():
            kind = getattr(hint, "__metadata__", [hint])[0]
            if name not in cls.fields and (field_type := _field_type(kind)):
                cls.fields[name] = field_type(name, kind, size)
                size += 1
                if isinstance(kind, Array):
                    cls._empty[name] = np.empty((0,) * kind.ndim, kind.dtype)
                    size += kind.ndim
            if name in cls.fields:
                if name in vars(cls):
                    cls._defaults[name] = vars(cls)[name]
                setattr(cls, name, cls.fields[name])
        cls._block = ctypes.c_int64 * (size + _PADDING)

    def __new__(cls, *args: Any, **kwargs: Any) -> typing.Self:
        self = super().__new__(cls)
        self.__dict__.update(cls._empty)
        self._words = cls._block(id(self))  # compiled code finds the Python object in word 0
        self.address = ctypes.addressof(self._words)
        for name, value in cls._defaults.items():
            setattr(self, name, value)
        return self

    def __init__(self, **fields: Any) -> None:
        self._words: Any
        self.address: int
        for name, value in fields.items():
            if name not in self.fields:
                raise TypeError(f"{type(self).__name__} has no field {name!r}")
            setattr(self, name, value)

    def __getstate__(self) -> dict[str, Any]:
        numbers = [name for name, field in self.fields.items() if field.kind in (int, bool, float)]
        names = {*numbers, *vars(self)} - {"_words", "address"}
        return {name: getattr(self, name) for name in sorted(names)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        for name, value in state.items():
            setattr(self, name, value)

    def grow(self, name: str, size: int) -> None:
        """Make an array field at least this long, with zeros; what `reserve` falls back on."""
        old = getattr(self, name)
        factor = 4 if old.nbytes < 2**26 else 2  # untouched pages cost nothing, and copying does
        new = aligned_zeros(max(size, factor * len(old), _FIRST_SIZE), old.dtype)
        new[: len(old)] = old
        setattr(self, name, new)


def aligned_zeros(size: int, dtype: np.dtype[Any]) -> NDArray[Any]:
    """Zeros that start on a cache line, so that a row of weights touches as few as it can."""
    raw = np.zeros(size * dtype.itemsize + CACHE_LINE, np.uint8)
    return np.ndarray(size, dtype, raw, -_address_of(raw) % CACHE_LINE)


def _address_of(array: NDArray[Any]) -> int:
    """`array.ctypes.data`, ten times as fast: in NumPy's ABI it follows the object's header."""
    return ctypes.c_int64.from_address(id(array) + object.__basicsize__).value
