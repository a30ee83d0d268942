"""Features that the user lists for each token: dicts, and lists of strings.

The objects are read in place through CPython's C API, which is several times faster than any loop
in Python. A feature's name joins the keys above it with colons, as python-crfsuite's does.
"""

import ctypes
import numbers
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from laso.errors import DataError
from laso.lazy import cached_property
from laso.native.entry import locked_entry
from laso.native.index import Index
from laso.native.primitives import call, mix, python_api, reserve, view
from laso.native.struct import Bytes, Floats, Ints, Struct, interpreted

MAX_DEPTH = 32
MAX_VALUE = 1e6
"""Larger values would drown all others in the rounding of 32-bit scores."""

_TYPE_AT = object.__basicsize__ - 8  # an object's header ends with the address of its type
_COLON = ord(":")
_STR, _DICT, _LIST, _FLOAT, _INT, _BOOL = range(6)
_TYPES = np.array([id(kind) for kind in (str, dict, list, float, int, bool)])


class ListedFeatures(Struct):
    """Token t has the features in `range(starts[t], starts[t + 1])`."""

    starts: Ints
    token_count: int
    keys: Ints
    values: Floats
    size: int

    keeps_names: bool
    known: Index  # the distinct keys, whose names are in `names`, up to each of `name_stops`
    names: Bytes
    name_stops: Ints

    sentence: int
    first_token: int
    name: Bytes  # of the feature being read
    cursors: Ints  # by depth: what PyDict_Next keeps
    types: Ints
    read_at: int

    def __init__(self, keeps_names: bool = False) -> None:
        super().__init__(keeps_names=keeps_names, known=Index(), types=_TYPES)
        self.cursors = np.zeros(3 * MAX_DEPTH + 4, np.int64)
        # Room for a usual sentence, since growing costs more than reading it.
        self.starts, self.name = np.zeros(256, np.int64), np.zeros(256, np.uint8)
        self.keys, self.values = np.zeros(4096, np.int64), np.zeros(4096, np.float32)
        self.read_at = _read.address(ListedFeatures, int, int, int)
        self.vectors: dict[int, dict[str, Any]] = {}  # by token and name

    def add_sentence(self, tokens: list[Any]) -> None:
        _read_sentence(self, id(tokens), len(tokens))
        self.sentence += 1

    @cached_property
    def name_table(self) -> dict[int, str]:
        """The name of each key, once all is read, if names were kept."""
        text, stops = self.names.tobytes(), self.name_stops[: self.known.size].tolist()
        names = (text[start:stop].decode() for start, stop in zip([0, *stops], stops, strict=False))
        return dict(zip(self.known.keys[: self.known.size].tolist(), names, strict=True))

    def names_of(self, token: int) -> list[str]:
        keys = self.keys[self.starts[token] : self.starts[token + 1]]
        return [self.name_table[key] for key in keys.tolist()]

    def kind(self, item: int) -> int:
        address = view(item + _TYPE_AT, 1, np.int64)[0]
        for kind in range(len(self.types)):
            if self.types[kind] == address:
                return kind
        return -1

    def member(self, items: int, i: int) -> int:
        found = python_api("PyList_GetItem", np.int64, items, i)
        if found == 0:
            python_api("PyErr_Clear", np.int64)
            raise DataError("a list of tokens or features shrank while it was being read")
        return int(found)

    def read(self, item: int, length: int, depth: int) -> None:
        """Add the features in an object, whose names start with the first `length` bytes."""
        kind = self.kind(item)
        if kind == _STR and depth:
            self._emit(self._append(item, length, depth > 1), 1.0)
        elif kind >= _FLOAT and depth > 1:
            value = python_api("PyFloat_AsDouble", np.float64, item)
            if not abs(value) <= MAX_VALUE or python_api("PyErr_Occurred", np.int64):
                python_api("PyErr_Clear", np.int64)
                self.refuse_value(item, length)
            if value != 0:
                self._emit(length, value)
        elif kind == _DICT and depth < MAX_DEPTH:
            self._read_dict(item, length, depth)
        elif kind == _LIST and depth < MAX_DEPTH:
            for i in range(python_api("PyList_Size", np.int64, item)):
                member = self.member(item, i)
                if self.kind(member) == _STR:
                    self._emit(self._append(member, length, depth > 1), 1.0)
                else:
                    self.read_member(member, length, depth)
        else:
            self.read_other(item, length, depth)

    def _read_dict(self, item: int, length: int, depth: int) -> None:
        cursor, at = self.cursors, 3 * depth
        address = cursor.ctypes.data + 8 * at
        cursor[at] = 0
        while python_api("PyDict_Next", np.int32, item, address, address + 8, address + 16):
            key, value = cursor[at + 1], cursor[at + 2]
            named = self._append(key, length, depth > 1)
            call(self.read_at, self, value, named, max(depth + 1, 2))

    def _append(self, text: int, length: int, after_colon: bool) -> int:
        size_at = self.cursors.ctypes.data + 8 * (len(self.cursors) - 1)
        source = python_api("PyUnicode_AsUTF8AndSize", np.int64, text, size_at)
        if source == 0:
            python_api("PyErr_Clear", np.int64)
            self.refuse_key(text, length)
        size = self.cursors[len(self.cursors) - 1]
        reserve(self, "name", length + size + 16)
        self.name[length] = _COLON
        length += after_colon
        python_api("memcpy", np.int64, self.name.ctypes.data + length, source, size)
        return int(length + size)

    def _emit(self, length: int, value: float) -> None:
        words, key = view(self.name.ctypes.data, length // 8 + 1, np.int64), length
        for at in range(length // 8):
            key = mix(key, words[at])
        key = mix(key, words[length // 8] & ((1 << 8 * (length & 7)) - 1))
        reserve(self, "keys", self.size + 1)
        reserve(self, "values", self.size + 1)
        self.keys[self.size], self.values[self.size] = key, value
        self.size += 1
        if self.keeps_names:
            self._keep_name(key, length)

    def _keep_name(self, key: int, length: int) -> None:
        count = self.known.size
        if self.known.number(key) == count:
            start = self.name_stops[count - 1] if count else 0
            reserve(self, "name_stops", count + 1)
            reserve(self, "names", start + length)
            self.name_stops[count] = start + length
            for at in range(length):
                self.names[start + at] = self.name[at]

    @interpreted
    def read_other(self, address: int, length: int, depth: int) -> None:
        """Turn a less usual object into one of the usual ones, and read that."""
        item = _object_at(address)
        if depth >= MAX_DEPTH:
            raise self._error(length, f"features are nested more than {MAX_DEPTH} deep")
        if isinstance(item, np.ndarray) and item.dtype.kind in "fiub" and item.ndim == 1:
            self.vectors.setdefault(self.token_count, {})[self._name(length)] = item
            return
        if isinstance(item, np.ndarray) and item.ndim == 0:
            item = item.item()
        if isinstance(item, Mapping):
            item = dict(item)
        elif isinstance(item, str | bytes) and depth:
            item = str.__str__(item) if isinstance(item, str) else item.decode(errors="replace")
        elif isinstance(item, numbers.Real | np.bool_) and depth:
            try:
                item = float(item)
            except OverflowError:
                self.refuse_value(address, length)
        elif isinstance(item, Iterable) and not isinstance(item, str | bytes):
            item = sorted(item, key=repr) if isinstance(item, set | frozenset) else list(item)
        else:
            wanted = "a string, number, list or dict" if depth else "a dict or a list of strings"
            raise self._error(length, f"expected {wanted}, not {type(item).__name__}")
        _read(self, id(item), length, depth)

    @interpreted
    def read_member(self, address: int, length: int, depth: int) -> None:
        item = _object_at(address)
        if not isinstance(item, str | bytes):
            raise self._error(length, f"a list holds {type(item).__name__}, not only strings")
        self.read_other(address, length, max(depth, 1))

    @interpreted
    def refuse_key(self, address: int, length: int) -> None:
        raise self._error(length, f"{_object_at(address)!r:.40} is not a string of valid Unicode")

    @interpreted
    def refuse_value(self, address: int, length: int) -> None:
        cause = f"{_object_at(address)!r:.20} is not a number within ±{MAX_VALUE:,.0f}"
        raise self._error(length, cause)

    def _name(self, length: int) -> str:
        return self.name[:length].tobytes().decode()

    def _error(self, length: int, cause: str) -> DataError:
        key = f", key {self._name(length)[:60]!r}" if length else ""
        token = self.token_count - self.first_token
        return DataError(f"sentence {self.sentence}, token {token}{key}: {cause}")


def _object_at(address: int) -> Any:
    return ctypes.cast(address, ctypes.py_object).value


@locked_entry
def _read(listed: ListedFeatures, item: int, length: int, depth: int) -> None:
    listed.read(item, length, depth)


@locked_entry
def _read_sentence(listed: ListedFeatures, tokens: int, count: int) -> None:
    listed.first_token = listed.token_count
    reserve(listed, "starts", listed.token_count + count + 1)
    for i in range(count):
        call(listed.read_at, listed, listed.member(tokens, i), 0, 0)
        listed.token_count += 1
        listed.starts[listed.token_count] = listed.size
