"""Lines and fields as byte ranges, so that reading and writing need no Python loop per token."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from laso.formats.cells import Cells, Ids
from laso.formats.schemes import Ints

_TAB, _NEWLINE, _SPACE = b"\t\n "
_Keys = NDArray[np.uint64]
_MASKS = np.array([256**size - 1 for size in range(9)], np.uint64)
_ODD = np.uint64(0x9E3779B97F4A7C15)
_MIXED_BYTES = 128  # past this, a field at a time is faster than a word of each at a time


class Edit(NamedTuple):
    """Puts `prefix + texts[i]` in place of the bytes from `starts[i]` to `stops[i]`."""

    starts: Ints
    stops: Ints
    texts: Sequence[str]
    prefix: str = ""


class Grid:
    """A block of whole lines, cut into fields at tabs and, unless `tabs_only`, at spaces."""

    def __init__(self, text: str, tabs_only: bool) -> None:
        self._bytes = text.encode(errors="replace") + bytes(8)  # room to read a word anywhere
        self.data = data = np.frombuffer(self._bytes, np.uint8)[:-8]
        breaks = data == _NEWLINE
        self.line_starts = np.append(0, np.flatnonzero(breaks) + 1)
        """The offset of each line, and of the end."""
        breaks |= data == _TAB
        edges = np.flatnonzero(np.diff(breaks | (data == _SPACE), prepend=True))
        self.starts, self.stops = edges[0::2], edges[1::2]
        if tabs_only and " " in text:
            cells = np.searchsorted(np.flatnonzero(breaks), self.starts)
            opens = np.diff(cells, prepend=-1) > 0
            self.starts, self.stops = self.starts[opens], self.stops[np.roll(opens, -1)]
        firsts = np.searchsorted(self.starts, self.line_starts)
        self.firsts, self.counts = firsts[:-1], np.diff(firsts)
        """The first field of each line, and how many it has."""

    def line(self, i: int) -> str:
        return self._bytes[self.line_starts[i] : self.line_starts[i + 1]].decode().strip(" \t\n")

    def lines_starting(self, character: str) -> Ints:
        filled = np.flatnonzero(self.counts)
        return filled.compress(self.data[self.starts[self.firsts[filled]]] == ord(character))

    def read(self, fields: Ints) -> Cells:
        """The text of some fields. Only one of each kind is made a string."""
        starts = self.starts.take(fields)
        sizes = self.stops.take(fields) - starts
        firsts, ids = _number(self._keys(starts, sizes))
        sizes = sizes[firsts] + 1
        picked = _gather(self.data, starts[firsts], sizes)
        picked[np.cumsum(sizes) - 1] = _NEWLINE
        return Cells(picked.tobytes().decode().split("\n")[:-1], ids)

    def _keys(self, starts: Ints, sizes: Ints) -> _Keys:
        """Up to eight bytes are their own key. Longer fields count as equal if their 64-bit
        hashes are, as features do."""
        words = np.ndarray(len(self.data), "<u8", self._bytes, strides=1)
        keys: _Keys = words[starts] & _MASKS.take(sizes, mode="clip")
        longer = np.flatnonzero(sizes > 8)
        for offset in range(8, _MIXED_BYTES, 8):
            if not len(longer):
                break
            left, mixed = sizes[longer] - offset, keys[longer] * _ODD
            word = words[starts[longer] + offset] & _MASKS.take(left, mode="clip")
            keys[longer] = (mixed ^ mixed >> np.uint64(32)) * _ODD + word
            longer = longer[left > 8]
        ends = zip(starts[longer].tolist(), (starts[longer] + sizes[longer]).tolist(), strict=True)
        keys[longer] = [hash(self._bytes[start:stop]) % 2**64 for start, stop in ends]
        return keys

    def splice(self, edits: Sequence[Edit], cuts: Sequence[int] = ()) -> list[str]:
        """The edited text, cut at some offsets of the original. Edits must not overlap."""
        added = "".join(e.prefix + f"\0{e.prefix}".join(e.texts) + "\0" for e in edits if e.texts)
        pool = np.frombuffer(self._bytes[:-8] + added.encode(), np.uint8)
        starts = np.concatenate([edit.starts for edit in edits])
        order = np.argsort(starts, kind="stable")
        starts, stops = starts[order], np.concatenate([edit.stops for edit in edits])[order]
        ends = np.flatnonzero(pool[len(self.data) :] == 0) + len(self.data)
        # Ranges of the pool: old text and new text in turn.
        froms, tos = np.zeros((2, 2 * len(order) + 1), np.intp)
        froms[2::2], tos[0::2] = stops, np.append(starts, len(self.data))
        froms[1::2], tos[1::2] = np.append(len(self.data), ends + 1)[order], ends[order]
        sizes = tos - froms
        text = _gather(pool, froms, sizes).tobytes()
        growth = np.append(0, np.cumsum(sizes[1::2] - (stops - starts)))
        moved = np.array(cuts, np.intp) + growth[np.searchsorted(starts, cuts)]
        return [text[a:b].decode() for a, b in pairwise([0, *moved.tolist(), len(text)])]


def _number(keys: _Keys) -> tuple[Ints, Ids]:
    """Where each distinct key first comes, and each key's place among those."""
    places, bits = np.arange(len(keys)), len(keys).bit_length()
    slots = (keys * _ODD >> np.uint64(64 - bits)).view(np.int64)
    table = np.full(1 << bits, len(keys))
    np.minimum.at(table, slots, places)
    first = table.take(slots)
    # Sorting is slower than hashing, so it is left to the few keys whose slot another took.
    lost = np.flatnonzero(keys.take(first) != keys)
    _, earliest, kinds = np.unique(keys[lost], return_index=True, return_inverse=True)
    first[lost] = lost[earliest[kinds]]
    firsts, numbers = np.flatnonzero(first == places), np.empty(len(keys), np.int32)
    numbers[firsts] = np.arange(len(firsts))
    return firsts, numbers.take(first)


def _gather(data: NDArray[np.uint8], starts: Ints, sizes: Ints) -> NDArray[np.uint8]:
    """Ranges of an array, end to end."""
    offsets = np.repeat((starts - (np.cumsum(sizes) - sizes)).astype(np.int32), sizes)
    offsets += np.arange(len(offsets), dtype=np.int32)
    return data.take(offsets)
