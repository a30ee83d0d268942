"""The model file: arrays in safetensors form, and settings as JSON. It holds data only."""

import contextlib
import hashlib
import json
import math
import os
import zlib
from collections.abc import Iterator
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy
from numpy.typing import NDArray

from laso.errors import ModelError

FORMAT = 1

Arrays = dict[str, NDArray[Any]]

# safetensors orders metadata at random, so one key holds it all. The checksum is the SHA-256 of the
# whole file with zeros in its own place, which is the first thing in that key's value.
_KEY = "laso"
_OPENING = b'{"__metadata__":{"laso":"{\\"checksum\\":\\"'
_CHECKSUM = slice(8 + len(_OPENING), 8 + len(_OPENING) + 64)
_LARGEST = 1e20  # so that weights times values add up within 32 bits


def to_bytes(settings: dict[str, Any], arrays: Arrays) -> bytes:
    header = {"checksum": "0" * 64, "format": FORMAT, "model": settings}
    text = json.dumps(header, sort_keys=True, separators=(",", ":"), allow_nan=False)
    arrays = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
    return signed(safetensors.numpy.save(arrays, {_KEY: text}))


def signed(content: bytes) -> bytes:
    """The content with its checksum made right."""
    after = memoryview(content)[_CHECKSUM.stop :]
    return b"".join([content[: _CHECKSUM.start], _checksum(content), after])


def _checksum(content: bytes) -> bytes:
    checksum = hashlib.sha256(content[: _CHECKSUM.start] + b"0" * 64)
    checksum.update(memoryview(content)[_CHECKSUM.stop :])
    return checksum.hexdigest().encode()


def from_bytes(content: bytes, name: str) -> tuple[dict[str, Any], Arrays]:
    if not content.startswith(_OPENING, 8):
        raise ModelError(f"{name}: this is not a laso model")
    try:
        size = int.from_bytes(content[:8], "little")
        header = _parse(json.loads(content[8 : 8 + size])["__metadata__"][_KEY])
        if header["format"] > FORMAT:
            raise ModelError(
                f"{name}: the model has format {header['format']}, and this laso reads up to "
                f"{FORMAT}; upgrade laso"
            )
        if _checksum(content) == content[_CHECKSUM]:
            return dict(header["model"]), safetensors.numpy.load(content)
    except ModelError:
        raise
    except (ValueError, TypeError, KeyError, RecursionError, safetensors.SafetensorError):
        pass
    raise ModelError(f"{name}: the model file is cut short or altered")


def _parse(text: str) -> Any:
    def finite(digits: str) -> float:
        if not math.isfinite(number := float(digits)):
            raise ValueError
        return number

    return json.loads(text, parse_float=finite, parse_constant=finite)


def read_bytes(path: str | os.PathLike[str]) -> bytes:
    with open(path, "rb", buffering=0) as stream:
        if stream.seekable():  # a huge file of another kind is refused at once
            if not (head := stream.read(_CHECKSUM.stop)).startswith(_OPENING, 8):
                return head
            stream.seek(0)
        return stream.readall()


@contextlib.contextmanager
def refusing_damage(name: str) -> Iterator[None]:
    """A file can have the right checksum and still make no sense."""
    try:
        yield
    except ModelError:
        raise
    except (
        ValueError,
        TypeError,
        LookupError,
        AttributeError,
        ArithmeticError,
        RecursionError,
        zlib.error,
    ) as error:
        raise ModelError(f"{name}: the model is damaged: {error}") from None


def take(arrays: Arrays, name: str, kinds: str, ndim: int = 1) -> NDArray[Any]:
    """An array from a file, checked: `kinds` are NumPy's letters for the types allowed."""
    array = arrays[name]
    if array.dtype.kind not in kinds or array.ndim != ndim:
        raise ValueError(f"{name} has the wrong type or shape")
    if array.dtype.kind == "f":
        ends = float(array.min(initial=0)), float(array.max(initial=0))
        if not -_LARGEST < ends[0] <= ends[1] < _LARGEST:
            raise ValueError(f"{name} holds a number that is out of range")
    return array
