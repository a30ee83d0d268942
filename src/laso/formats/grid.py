"""Lines and fields as byte ranges, so that reading and writing need no Python loop per token."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from laso.formats.cells import Cells, Ids
from laso.formats.schemes import Ints, Mask
from laso.formats.table import Floats

_TAB, _NEWLINE, _SPACE = b"\t\n "
_Keys = NDArray[np.uint64]
_MASKS = np.array([256**size - 1 for size in range(9)], np.uint64)
_ODD = np.uint64(0x9E3779B97F4A7C15)
_MIXED_BYTES = 128  # past this, a field at a time is faster than a word of each at a time


class Edit(NamedTuple):
    """Puts the next `sizes[i]` bytes of `data` in place of those from `starts[i]` to `stops[i]`."""

    starts: Ints
    stops: Ints
    data: NDArray[np.uint8]
    sizes: Ints

    @classmethod
    def of(cls, starts: Ints, stops: Ints, texts: Sequence[str], prefix: str = "") -> "Edit":
        """Each text comes after the prefix."""
        joined = prefix + f"\0{prefix}".join(texts) + "\0" if texts else ""
        data = np.frombuffer(joined.encode(), np.uint8)
        is_end = data == 0
        sizes = np.diff(np.flatnonzero(is_end), prepend=-1) - 1
        return cls(starts, stops, data.compress(~is_end), sizes)

    @classmethod
    def of_probabilities(cls, at: Ints, values: Floats, prefix: str) -> "Edit":
        """Inserts each after the prefix, with six decimals."""
        pattern = np.frombuffer(f"{prefix}0.000000".encode(), np.uint8)
        data, left = np.tile(pattern, (len(at), 1)), np.rint(values * 1e6).astype(np.uint32)
        for place in -1, -2, -3, -4, -5, -6, -8:
            data[:, place] += (left - 10 * (left := left // 10)).astype(np.uint8)
        return cls(at, at, data.ravel(), np.full(len(at), len(pattern)))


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
            opens, walls = np.ones(len(self.starts), np.bool_), np.flatnonzero(breaks)
            spaced = np.flatnonzero(data.take(self.stops[:-1]) == _SPACE)
            wall_after = walls[walls.searchsorted(self.stops[spaced])]
            opens[spaced + 1] = wall_after < self.starts[spaced + 1]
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
        picked = self.data.take(ranges(starts[firsts], sizes))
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
        starts, stops, sizes = (
            np.concatenate([getattr(edit, part) for edit in edits])
            for part in ("starts", "stops", "sizes")
        )
        order = np.argsort(starts, kind="stable")
        growth = np.append(0, np.cumsum((sizes - (stops - starts))[order]))
        targets = np.empty_like(starts)
        targets[order] = starts[order] + growth[:-1]
        places = ranges(targets, sizes)
        text = np.empty(len(self.data) + growth[-1], np.uint8)
        text[places] = np.concatenate([edit.data for edit in edits])
        text[_all_but(places, len(text))] = self._without(ranges(starts, stops - starts))
        moved = np.array(cuts, np.intp) + growth[np.searchsorted(starts[order], cuts)]
        return [str(text.data[a:b], "utf-8") for a, b in pairwise([0, *moved.tolist(), len(text)])]

    def _without(self, places: Ints) -> NDArray[np.uint8]:
        return self.data[_all_but(places, len(self.data))] if len(places) else self.data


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


def ranges(starts: Ints, sizes: Ints) -> NDArray[np.int64]:
    """`range(start, start + size)` for each pair, end to end."""
    offsets = np.repeat(starts - (np.cumsum(sizes) - sizes), sizes)
    offsets += np.arange(len(offsets))
    return offsets


def _all_but(places: Ints, size: int) -> Mask:
    mask = np.ones(size, np.bool_)
    mask[places] = False
    return mask
