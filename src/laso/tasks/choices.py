"""Which codes each token may have: gold labels that are partly unknown, or constraints."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from laso.errors import DataError
from laso.features.corpus import Corpus, Label
from laso.formats import schemes
from laso.formats.schemes import FIRST, INSIDE, LAST, Mask
from laso.native.primitives import compiled
from laso.native.struct import Ids, IntMatrix, Ints
from laso.tasks.layer import UNKNOWN, Layer


class Choices(NamedTuple):
    """For each token a code, or `~row` for a row of `sets`, which has a bit for each code in the
    set. Each choice can be finished to a well-formed output."""

    codes: Ids
    sets: IntMatrix

    @classmethod
    def of(cls, layer: Layer, labels: list[Label], corpus: Corpus, is_gold: bool) -> "Choices":
        """Gold labels, whose lone `I-X` is forgiven, or constraints, which are all made sets."""
        unknown = np.full(len(labels), UNKNOWN, np.int32)
        codes = layer.encode(labels, corpus.lengths) if is_gold else unknown
        is_open = (codes == UNKNOWN) | (codes >= layer.size)
        if not is_open.any():
            return cls(codes, np.zeros((0, 0), np.int64))
        if layer.scheme:  # a tag beside an unknown one does not say where its span ends
            is_open |= np.append(is_open[1:], False) | np.append(False, is_open[:-1])
        sets = _Sets(layer, corpus)
        rows = sets.of_labels(labels)
        if layer.scheme:
            rows[~is_open] = sets.numbered(codes[~is_open], lambda code: 1 << code)
            sets.keep_finishable(rows, is_open)
        return cls(np.where(is_open, ~rows, codes).astype(np.int32), sets.as_matrix())

    @classmethod
    def joined(cls, parts: list["Choices"]) -> "Choices":
        """Those of several layers, one after another."""
        width, rows = max(sets.shape[1] for _, sets in parts), 0
        all_codes, all_sets = [], []
        for codes, sets in parts:
            all_codes.append(codes - (codes < 0) * np.int32(rows))
            all_sets.append(np.pad(sets, ((0, 0), (0, width - sets.shape[1]))))
            rows += len(sets)
        return cls(np.concatenate(all_codes), np.concatenate(all_sets))


@compiled
def members(sets: IntMatrix, choice: int, code: int) -> int:
    """The bits of a set, from that of a code to the end of its 64-bit word."""
    return int(sets[~choice, code >> 6] >> (code & 63))


class _Sets:
    """Distinct sets of codes, by number. A set is an integer with a bit for each code."""

    def __init__(self, layer: Layer, corpus: Corpus) -> None:
        self.layer, self.corpus = layer, corpus
        self.sets: list[int] = []
        self.numbers: dict[int, int] = {}

    def _number(self, bits: int) -> int:
        number = self.numbers.setdefault(bits, len(self.sets))
        if number == len(self.sets):
            self.sets.append(bits)
        return number

    def numbered(self, keys: Ids | Ints, make: Callable[[int], int]) -> Ints:
        """The number of the set that each key makes."""
        distinct, places = np.unique(keys, return_inverse=True)
        return np.array([self._number(make(key)) for key in distinct.tolist()], np.int64)[places]

    def of_labels(self, labels: list[Label]) -> Ints:
        found, ids = schemes.intern(labels)  # type: ignore[arg-type]
        numbers = []
        for n, label in enumerate(found):
            names = [label] if isinstance(label, str) else sorted(label)
            for name in names:
                if name not in self.layer.codes_of:
                    where = self.corpus.where(int((ids == n).argmax()))
                    raise DataError(f"{where}: the model has no label {name!r}")
            codes = {code for name in names for code in self.layer.codes_of[name]}
            numbers.append(self._number(sum(1 << code for code in codes)))
        return np.array([*numbers, self._number((1 << self.layer.size) - 1)], np.int64)[ids]

    def keep_finishable(self, rows: Ints, is_open: Mask) -> None:
        """Drop the codes that nothing allowed can follow, until there are no more to drop."""
        layer, sets = self.layer, self.sets
        places = (np.arange(layer.size) - 1) % 4
        opens, closes, firsts = map(_bits, (layer.follows[0] == 0, places >= LAST, places == FIRST))
        ends = np.zeros(len(rows) + 1, bool)
        ends[np.cumsum(self.corpus.lengths)] = ends[0] = True
        end = self._number(1 << layer.size)  # what follows a sentence's last token

        def narrowed(pair: int) -> int:
            own, after = sets[pair >> 32], sets[pair & 0xFFFF_FFFF]
            going_on = (after >> INSIDE | after >> LAST) & firsts
            kept, openers = going_on << FIRST | going_on << INSIDE, after & opens
            if openers or after == sets[end]:
                kept |= closes
            if layer.keeps_apart and openers > 1:
                one_type = 0b1111 << (1 + (openers.bit_length() - 2) // 4 * 4)
                if not openers & ~one_type:
                    kept &= ~(closes & one_type)
            return own & kept

        tokens = np.flatnonzero(is_open & ends[:-1])
        rows[tokens] = self.numbered(rows[tokens], lambda row: sets[row] & opens)
        tokens = np.flatnonzero(is_open | np.roll(is_open, -1))
        while len(tokens):
            old = rows[tokens]
            afters = np.where(ends[tokens + 1], end, rows.take(tokens + 1, mode="clip"))
            rows[tokens] = new = self.numbered(old << 32 | afters, narrowed)
            for t in tokens[new == self.numbers.get(0, -1)][:1].tolist():
                cause = "no well-formed sequence of spans fits the labels given here"
                raise DataError(f"{self.corpus.where(t)}: {cause}")
            tokens = tokens[(new != old) & ~ends[tokens]] - 1

    def as_matrix(self) -> IntMatrix:
        size = 8 * (self.layer.size // 64 + 1)
        packed = bytearray().join(bits.to_bytes(size, "little") for bits in self.sets)
        return np.frombuffer(packed, "<i8").reshape(len(self.sets), -1)


def _bits(mask: Mask) -> int:
    return int.from_bytes(np.packbits(mask, bitorder="little").tobytes(), "little")
