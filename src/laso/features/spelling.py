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
LOOKED_UP = -2  # one that is in the lexicon of its number

_FIRST_MARK = 0x300  # text with no character from here on is in NFC
_MOST_KEPT = 1 << 19  # a speller that has read more cells and characters is not used again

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
    with Speller.lent() as speller:
        ids = speller.read_composed(cells)
        return speller.words(), ids


def spell(words: Sequence[str], views: NDArray[np.int64]) -> NDArray[np.int64]:
    """For each word, the hash of each view; a view is a row of kind and number."""
    with Speller.lent() as speller:
        ids = speller.read([*words])
        return speller.spell(Views(kinds=views)).take(ids, axis=0)


def hashes(words: Sequence[str], kind: int = WORD) -> NDArray[np.int64]:
    return spell(words, np.array([[kind, 0]]))[:, 0]


@functools.lru_cache(maxsize=1 << 14)
def spell_out(word: str, view: str) -> str:
    """A view of a word, for people to read."""
    kind, number = parse_view(view)
    if kind == LENGTH:
        return str(min(len(word), number))
    with Speller.lent() as speller:
        speller.read([word])
        speller.spell(Views(kinds=[[kind, number]]))
        return "".join(chr(code) if code >= 0 else "L" for code in speller.seen[: speller.count])


class Views(Struct):
    """What to find out about each word of a column."""

    kinds: IntMatrix  # a row of kind and number for each view
    lower: int  # the view that lexicons go by, which comes before them
    keys: Ints  # lexicon n has the sorted keys, and the values, from `starts[n]` to `starts[n + 1]`
    values: Ints
    starts: Ints

    def look_up(self, lexicon: int, key: int) -> int:
        at, count = self.starts[lexicon], self.starts[lexicon + 1] - self.starts[lexicon]
        while count > 1:
            half = count >> 1
            at += half * (self.keys[at + half] <= key)
            count -= half
        return int(self.values[at]) if count and self.keys[at] == key else 0


class Speller(Struct):
    """Reads words and hashes their views. Making one takes longer than a sentence, so borrow it."""

    index: Index  # numbers the distinct words
    ids: Ids
    firsts: Ints  # by word: where it first came
    starts: Ints  # by word: where it is in `text`
    text: Ids
    may_compose: bool
    hashes: IntMatrix
    lower: Ids
    classes: Ids
    seen: Ids  # the characters of the view hashed last
    count: int

    @staticmethod
    def lent() -> "Speller":
        """One that no other thread is using, for a `with` block."""
        try:
            return _idle.pop()
        except IndexError:
            return Speller(index=Index(), lower=_LOWER, classes=_CLASS)

    def __enter__(self) -> "Speller":
        return self

    def __exit__(self, kind: object, *_: object) -> None:
        if kind is None and len(self.ids) + len(self.text) < _MOST_KEPT:
            self._cells: list[str] = []
            _idle.append(self)

    def read(self, cells: list[str]) -> NDArray[np.int32]:
        """Take up the distinct cells, and give each cell's place among them."""
        self._cells, self.ids = cells, np.empty(len(cells), np.int32)
        _read(self, id(cells))
        return self.ids

    def read_composed(self, cells: list[str]) -> NDArray[np.int32]:
        """The same, in NFC."""
        if isinstance(cells, Cells):
            return self.read_composed(cells.names).take(cells.ids)
        ids = self.read(cells)
        if self.may_compose and (changed := composed(words := self.words())) is not words:
            return self.read(changed).take(ids)
        return ids

    def words(self) -> list[str]:
        return [*map(self._cells.__getitem__, self.firsts[: self.index.size].tolist())]

    def spell(self, views: Views) -> NDArray[np.int64]:
        """By word and view, its hash. What is ELSEWHERE is left for the caller to fill."""
        self.hashes = np.empty((self.index.size, len(views.kinds)), np.int64)
        _spell(self, views)
        return self.hashes

    def copy_word(self, word: int, cell: int) -> bool:
        length, start = python_api("PyUnicode_GetLength", np.int64, cell), self.starts[word]
        if length < 0:
            return False
        reserve(self, "starts", word + 2)
        reserve(self, "text", start + length + 1)
        python_api("PyUnicode_AsUCS4", np.int64, cell, self.text.ctypes.data + 4 * start, length, 0)
        self.starts[word + 1] = start + length
        for at in range(start, start + length):
            self.may_compose |= self.text[at] >= _FIRST_MARK
        return True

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


_idle: list[Speller] = []


@locked_entry
def _read(speller: Speller, cells: int) -> None:
    """Cells count as equal if their 64-bit hashes are, as features do.

    Where a cell is no string this just returns, and Python raises the error that has been set.
    """
    index, speller.may_compose = speller.index, False
    index.clear()
    reserve(speller, "starts", 1)
    for i in range(len(speller.ids)):
        cell = python_api("PyList_GetItem", np.int64, cells, i)
        code = python_api("PyObject_Hash", np.int64, cell) if cell else -1
        if code == -1:
            return
        known = index.size
        speller.ids[i] = index.number(code)
        if index.size > known:
            reserve(speller, "firsts", known + 1)
            speller.firsts[known] = i
            if not speller.copy_word(known, cell):
                return


@entry
def _spell(speller: Speller, views: Views) -> None:
    hashes, count = speller.hashes, len(speller.hashes)
    for at in range(speller.starts[count]):
        if speller.classes[speller.text[at]] == 0:
            speller.meet(speller.text[at])
    for word in range(count):
        start, stop = speller.starts[word], speller.starts[word + 1]
        reserve(speller, "seen", stop - start)
        for v in range(len(views.kinds)):
            kind, number = views.kinds[v, 0], views.kinds[v, 1]
            if kind == LOOKED_UP:
                hashes[word, v] = views.look_up(number, hashes[word, views.lower])
            elif kind != ELSEWHERE:
                hashes[word, v] = speller.hash_view(kind, number, start, stop)
