"""Views of a word, such as its suffix or its shape, computed once for each distinct word.

Saved models hold keys made from these hashes, so the meaning of a view must never change.
"""

import functools
import re
import sys
import unicodedata
import zlib
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from laso.formats.cells import Cells
from laso.formats.labels import composed
from laso.native.entry import entry, locked_entry
from laso.native.index import Index
from laso.native.primitives import mix, python_api, reserve
from laso.native.struct import Ids, IntMatrix, Ints, Struct, interpreted

KINDS = ("word", "lower", "shape", "form", "prefix", "suffix", "length", "tail", "plain")
WORD, LOWER, SHAPE, FORM, PREFIX, SUFFIX, LENGTH, TAIL, PLAIN = range(len(KINDS))
ELSEWHERE = -1  # a view that is no matter of spelling

# By code point, filled as characters are met: the lower-case character, and the character's class.
_LOWER = np.zeros(sys.maxunicode + 1, np.int32)
_CLASS = np.zeros(sys.maxunicode + 1, np.int32)
_DIGIT, _HYPHEN = ord("d"), ord("-")


def parse_view(name: str) -> tuple[int, int]:
    """The kind and number of a view such as `suffix3`."""
    match = re.fullmatch(r"([a-z]+)(\d{0,2})", name)
    if match and match[1] in KINDS:
        return KINDS.index(match[1]), int(match[2] or 0)
    return ELSEWHERE, 0


def distinct(cells: list[str]) -> tuple[list[str], NDArray[np.int32]]:
    """The distinct cells in NFC, and each cell's place among them."""
    if isinstance(cells, Cells):
        return composed(cells.names), cells.ids
    interner = _Interner(index=Index(), ids=np.empty(len(cells), np.int32))
    _intern(interner, id(cells))
    words = [cells[i] for i in interner.firsts[: interner.index.size].tolist()]
    return composed(words), interner.ids


def spell(words: Sequence[str], views: NDArray[np.int64]) -> NDArray[np.int64]:
    """For each word, the hash of each view; a view is a row of kind and number."""
    return _run(words, views).hashes


def hashes(words: Sequence[str], kind: int = WORD) -> NDArray[np.int64]:
    return spell(words, np.array([[kind, 0]]))[:, 0]


@functools.lru_cache(maxsize=1 << 14)
def spell_out(word: str, view: str) -> str:
    """A view of a word, for people to read."""
    kind, number = parse_view(view)
    if kind == LENGTH:
        return str(min(len(word), number))
    speller = _run([word], np.array([[kind, number]]))
    return "".join(chr(code) if code >= 0 else "L" for code in speller.seen[: speller.count])


def _run(words: Sequence[str], views: NDArray[np.int64]) -> "_Speller":
    text = "".join(words).encode("utf-32-le", "surrogatepass")
    speller = _Speller(
        text=np.frombuffer(text, np.int32),
        lengths=np.fromiter(map(len, words), np.int64, len(words)),
        views=views,
        hashes=np.empty((len(words), len(views)), np.int64),
        lower=_LOWER,
        classes=_CLASS,
    )
    _spell(speller)
    return speller


class _Interner(Struct):
    index: Index
    ids: Ids
    firsts: Ints


@locked_entry
def _intern(interner: _Interner, cells: int) -> None:
    """Cells count as equal if their 64-bit hashes are, as features do."""
    for i in range(len(interner.ids)):
        code = python_api(
            "PyObject_Hash", np.int64, python_api("PyList_GetItem", np.int64, cells, i)
        )
        if code == -1:  # Python raises the error that this has set
            return
        known = interner.index.size
        interner.ids[i] = interner.index.number(code)
        reserve(interner, "firsts", known + 1)
        interner.firsts[known] = i  # this stays only if the cell was new


class _Speller(Struct):
    text: Ids
    lengths: Ints
    views: IntMatrix
    hashes: IntMatrix
    lower: Ids
    classes: Ids
    seen: Ids  # the characters of the view hashed last
    count: int

    @interpreted
    def meet(self, code: int) -> None:
        character = chr(code)
        category = unicodedata.category(character)
        if category in ("Lu", "Lt"):
            kind = ord("X")
        elif category in ("Ll", "Mn", "Mc"):
            kind = ord("x")
        elif category[0] == "N":
            kind = _DIGIT
        elif category[0] == "L":  # no case, so the script stands in: CJK, KATAKANA, ARABIC...
            kind = -1 - zlib.crc32(unicodedata.name(character, "?").split()[0].encode()) // 2
        else:
            kind = ord("☺") if category == "So" else max(code, 1)
        self.lower[code] = ord(character.lower()[0])
        self.classes[code] = kind

    def hash_view(self, kind: int, number: int, start: int, stop: int) -> int:
        if kind == LENGTH:
            return min(stop - start, number)
        if kind in (SHAPE, FORM):
            return self._shape(start, stop, 1 if kind == SHAPE else number)
        if kind == PREFIX:
            stop = min(stop, start + number)
        elif kind == SUFFIX:
            start = max(start, stop - number)
        elif kind == TAIL:  # what follows the last hyphen
            first, start = start, stop
            while start > first and self.text[start - 1] != _HYPHEN:
                start -= 1
        total, self.count = 1, 0
        for at in range(start, stop):
            code = self.text[at]
            if kind != WORD:
                is_digit = kind == PLAIN and self.classes[code] == _DIGIT
                code = np.int32(ord("0")) if is_digit else self.lower[code]
            total = self._see(total, code)
        return total

    def _shape(self, start: int, stop: int, longest_run: int) -> int:
        """The classes of the characters, with runs cut short."""
        total, previous, run, self.count = 1, 0, 0, 0
        for at in range(start, stop):
            kind = self.classes[self.text[at]]
            run = run + 1 if kind == previous else 1
            if run <= longest_run:
                total = self._see(total, kind)
            previous = kind
        return total

    def _see(self, total: int, code: int) -> int:
        self.seen[self.count] = code
        self.count += 1
        return mix(total, code)


@entry
def _spell(speller: _Speller) -> None:
    for code in speller.text:
        if speller.classes[code] == 0:
            speller.meet(code)
    start = 0
    for word in range(len(speller.lengths)):
        stop = start + speller.lengths[word]
        reserve(speller, "seen", stop - start)
        for v in range(len(speller.views)):
            kind, number = speller.views[v, 0], speller.views[v, 1]
            if kind != ELSEWHERE:
                speller.hashes[word, v] = speller.hash_view(kind, number, start, stop)
        start = stop
