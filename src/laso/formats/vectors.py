"""Word vectors in the text form of word2vec, fastText and GloVe."""

import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from laso.errors import DataError
from laso.formats.source import Source, read_blocks, source_name

MAX_DIMENSIONS = 10_000

_BATCH = 2048  # rows for each call of NumPy's parser
_INTEGER = re.compile(r"[0-9]{1,18}")
# Only a space or a tab ends a word: published vocabularies hold U+00A0, U+0085 and U+2028.
_WORD = re.compile(r"[^ \t]*")


class _Row(NamedTuple):
    line: int
    word: str
    numbers: str


def _rows(path: Source) -> Iterator[_Row]:
    lines = chain.from_iterable(block[:-1].split("\n") for block in read_blocks(path))
    for number, line in enumerate(lines, 1):
        if (line := line.rstrip(" \t")) and (word := _WORD.match(line)):
            yield _Row(number, word[0], line[word.end() + 1 :])


def read_vectors(path: Source) -> tuple[list[str], NDArray[np.float32]]:
    """Read the words of a file, and a matrix with a row for each.

    A line holds a word and its numbers. A first line of two integers is a header: the number
    of lines to follow, and the dimension. A word that comes again keeps its first vector.
    """
    rows, name = _rows(path), source_name(path)
    if (first := next(rows, None)) is None:
        raise DataError(f"{name}: no vectors")
    if _INTEGER.fullmatch(first.word) and _INTEGER.fullmatch(first.numbers.strip()):
        promised, width = int(first.word), int(first.numbers.strip())
    else:
        promised, width, rows = None, len(first.numbers.split()), chain([first], rows)
    if width == 0:
        raise DataError(f"{name}:{first.line}: expected a word and at least one number")
    if width > MAX_DIMENSIONS:
        raise DataError(f"{name}:{first.line}: a vector has more than {MAX_DIMENSIONS:,} numbers")

    words: dict[str, int] = {}  # the line on which each came first
    data = bytearray()  # grows in place, where joining blocks would need the memory twice
    found = 0
    while batch := list(islice(rows, _BATCH)):
        is_new = [words.setdefault(row.word, row.line) == row.line for row in batch]
        data += _matrix(batch, width, name)[is_new].tobytes()
        found += len(batch)
    if promised not in (None, found):
        raise DataError(
            f"{name}:{first.line}: the header promises {promised} vectors, but {found} follow; "
            "if the file was cut on purpose, delete this line"
        )
    if not words:
        raise DataError(f"{name}: no vectors")
    return list(words), np.frombuffer(data, np.float32).reshape(len(words), width)


def _matrix(batch: list[_Row], width: int, name: str) -> NDArray[np.float32]:
    """Parse a batch at once, and go row by row only to find a fault."""
    matrix = _parse([row.numbers for row in batch])
    if matrix is not None and matrix.shape == (len(batch), width):
        return matrix
    if len(batch) > 1:
        return np.concatenate([_matrix([row], width, name) for row in batch])
    [row] = batch
    fields = row.numbers.split()
    bad = next((field for field in fields if _parse([field]) is None), None)
    if len(fields) != width:
        cause = f"expected {width} numbers after {row.word[:40]!r}, found {len(fields)}"
    else:
        cause = f"{(bad or row.numbers)[:40]!r} is not a finite 32-bit number"
    raise DataError(f"{name}:{row.line}: {cause}")


def _parse(lines: list[str]) -> NDArray[np.float32] | None:
    if not lines[0].strip():  # loadtxt would warn if all were empty
        return None
    try:
        matrix = np.loadtxt(lines, np.float32, comments=None, ndmin=2)
    except ValueError:
        return None
    return matrix if np.isfinite(matrix).all() else None
