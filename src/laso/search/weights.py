"""The weights: for each feature key, a row with a column for each label."""

from typing import Annotated, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from laso.native.entry import entry
from laso.native.primitives import (
    LANES,
    cast_int,
    compiled,
    equal_words,
    load,
    lowest_bit,
    prefetch,
    reserve,
    splat,
    store,
)
from laso.native.struct import (
    Floats,
    Ids,
    Ints,
    Records,
    Struct,
    aligned_zeros,
    interpreted,
    record,
)

VECTORS = -0x5EED_0F_DE_75E
"""The key of the weights of dense vectors. Its column is `dimension * width + label`."""

EMPTY, DENSE = 0, -1
_SLOT = record(key=np.int64, start=np.int32, size=np.int32)
HISTORY = record(lag=np.float32, squares=np.float32)
PENDING = record(value=np.float32, squares=np.float32, round=np.int32)
_SLOTS_IN_LINE, _KEY_WORDS = 4, 0b01010101
_FEWEST_PAIRS = 4
_DENSE_SHARE = 6  # a row is dense if it has room for more than one label in this many
_MOST_CELLS = 2**31 - 1


class Rows(NamedTuple):
    """The nonzero weights, apart from any table: `counts[i]` columns and values for `keys[i]`."""

    keys: NDArray[np.int64]
    counts: NDArray[Any]
    columns: NDArray[Any]
    values: NDArray[np.float32]
    vectors: NDArray[np.float32]  # by dimension and label


class Weights(Struct):
    """A hash table of rows, made as features are first updated. The weights are `scale * cells`.

    Most features are seen with a label or two, so a row starts as a list of `size` pairs of column
    and weight, and turns DENSE when it fills up. That keeps thousands of labels affordable.
    """

    labels: int
    width: int  # of a dense row: the labels, rounded up to whole lanes
    dimensions: int  # this many dense rows come first in `cells`, for dense vectors
    scale: float = 1.0
    slots: Annotated[Records, _SLOT]
    old_slots: Annotated[Records, _SLOT]
    shift: int
    size: int
    cells: Floats
    used: int
    moves: int  # how often a row with weights in it has moved
    history: Annotated[Records, HISTORY]  # by cell; only training has it
    pending: Annotated[Records, PENDING]  # by cell, for mixing: how a round has changed it

    def __init__(self, labels: int, dimensions: int = 0, rows: Rows | None = None) -> None:
        super().__init__(labels=labels, width=-(-labels // LANES) * LANES, dimensions=dimensions)
        self.used = dimensions * self.width
        enough = 0 if rows is None else _most_cells(rows.counts, self.width)
        self.grow("cells", self.used + enough + LANES)
        self.make_room(0 if rows is None else len(rows.keys))
        if rows is not None:
            known = rows.vectors.shape[1]
            self._vectors()[:, :known] = rows.vectors
            _fill(self, _RowBuffers.of(rows))

    def rows(self, factor: float, lag_factor: float = 0.0, least: float = 0.0) -> Rows:
        """The weights `factor * cells - lag_factor * lags`, if further from 0 than `least`."""
        out = _RowBuffers(factor=factor, lag_factor=lag_factor, least=least)
        _extract(self, out)
        vectors = factor * self._vectors().astype(np.float64)
        if lag_factor:
            vectors -= lag_factor * self.history["lag"][: vectors.size].reshape(vectors.shape)
        return Rows(
            out.keys[: out.size].copy(),
            out.counts[: out.size].copy(),
            out.columns[: out.entries].copy(),
            out.values[: out.entries].copy(),
            vectors[:, : self.labels].astype(np.float32),
        )

    def keep(self, slots: Ints) -> None:
        """Forget all rows but those of some slots, and close the gaps that they leave."""
        kept, used = self.slots[slots], self.used
        self.old_slots, self.size = kept[kept["start"].argsort()], len(kept)
        self.slots[:] = 0
        _compact(self)
        self._place_old_slots()
        self.cells[self.used : used] = self.history[self.used : used] = 0

    def _vectors(self) -> NDArray[np.float32]:
        return self.cells[: self.dimensions * self.width].reshape(self.dimensions, self.width)

    def home(self, key: int) -> int:
        """The first slot of the cache line where the search for a key starts."""
        bits = np.uint64(key) * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(self.shift)
        return cast_int(bits) & -_SLOTS_IN_LINE

    def find(self, key: int) -> int:
        """The slot that has this key, or else the EMPTY one where it would go."""
        slots, at = self.slots, self.home(key)
        while True:  # a line at a time, because a branch for each slot is hard to foresee
            hits = (
                equal_words(slots, at, key) & _KEY_WORDS | equal_words(slots, at, 0) & ~_KEY_WORDS
            )
            if hits:
                return at + (lowest_bit(hits) >> 1)
            at = (at + _SLOTS_IN_LINE) & (len(slots) - 1)

    def get(self, key: int, column: int) -> float:
        """One weight, less the scale."""
        if key == VECTORS:
            return float(self.cells[column])
        at = self.find(key)
        for i in range(self.count(at)):
            if self.column_of(at, i) == column:
                return float(self.cells[self.cell_of(at, i)])
        return 0.0

    def look_ahead(self, at: int) -> None:
        """In a walk through all the slots, start fetching a row that is soon to come."""
        start = self.slots[min(at + 24, len(self.slots) - 1)].start
        prefetch(self.cells, start)
        prefetch(self.history, start)

    def count(self, at: int) -> int:
        """How many weights the row of a slot has."""
        return self.labels if self.slots[at].size == DENSE else int(self.slots[at].size)

    def cell_of(self, at: int, i: int) -> int:
        """Where the i-th of them is. In a pair, the column comes just before."""
        return int(self.slots[at].start + (i if self.slots[at].size == DENSE else 2 * i + 1))

    def column_of(self, at: int, i: int) -> int:
        return i if self.slots[at].size == DENSE else int(self.cells[self.cell_of(at, i) - 1])

    def add_sparse(self, start: int, size: int, value: float, sums: Floats, at: int) -> None:
        """`sums[at + column] += value * weight` for the pairs of a row."""
        cells, stop = self.cells, start + 2 * size
        for block in range(start, stop, 2 * _FEWEST_PAIRS):
            # Unused pairs add zero, which beats a branch: each elsewhere, so that none has to wait.
            for pair in range(_FEWEST_PAIRS):
                cell = block + 2 * pair
                column = np.int64(cells[cell]) + (cell >= stop) * (LANES - pair)
                sums[at + column] += np.float32(value) * cells[cell + 1]

    def add_dense(self, start: int, count: int, value: float, sums: Floats, at: int) -> None:
        """`sums[at:][:count] += value * cells[start:][:count]`, rounded up to whole lanes."""
        cells, factor = self.cells, splat(value)
        for lane in range(0, count, LANES):
            store(sums, at + lane, load(sums, at + lane) + factor * load(cells, start + lane))

    def cell(self, key: int, column: int) -> int:
        """Where a weight is in `cells`. It is made if need be, which may move its row."""
        if key == VECTORS:
            return column
        if 2 * self.size >= len(self.slots):
            self.make_room(self.size)
        at = self.find(key)
        slot = self.slots[at]
        for pair in range(slot.size):
            if self.cells[slot.start + 2 * pair] == column:
                return int(slot.start + 2 * pair + 1)
        if slot.size == EMPTY:
            slot.key = key
            self.size += 1
            self.move(at, 1)
        elif slot.size >= _FEWEST_PAIRS and slot.size & (slot.size - 1) == 0:
            self.move(at, slot.size + 1)
        if slot.size == DENSE:
            return int(slot.start + column)
        self.cells[slot.start + 2 * slot.size] = column
        slot.size += 1
        return int(slot.start + 2 * slot.size - 1)

    def move(self, at: int, pairs: int) -> None:
        """Give a slot's row a new place, with room for this many pairs."""
        slot, room = self.slots[at], _room_for(pairs)
        is_dense = room * _DENSE_SHARE > self.width or self.width == LANES
        start = self.allocate(self.width if is_dense else 2 * room)
        for pair in range(slot.size):
            source, target = slot.start + 2 * pair + 1, start + 2 * pair + 1
            if is_dense:
                target = start + int(self.cells[source - 1])
            else:
                self.cells[target - 1] = self.cells[source - 1]
            self.cells[target] = self.cells[source]
            if len(self.history):
                self.history[target] = self.history[source]
            if len(self.pending):
                self.pending[target] = self.pending[source]
        slot.start = start
        self.moves += slot.size != EMPTY
        if is_dense:
            slot.size = DENSE

    def allocate(self, count: int) -> int:
        alignment = min(count, LANES)
        start = (self.used + alignment - 1) & -alignment
        self.used = start + count
        if self.used > _MOST_CELLS:
            raise MemoryError("the model has outgrown the limit of 2**31 weights")
        reserve(self, "cells", self.used + LANES)
        if len(self.history):
            reserve(self, "history", self.used)
        if len(self.pending):
            reserve(self, "pending", self.used)
        return start

    @interpreted
    def make_room(self, rows: int) -> None:
        """A new table, for this many rows or more."""
        bits = (2 * rows + 64).bit_length()
        self.old_slots, self.slots = self.slots, aligned_zeros(1 << bits, _SLOT.dtype)
        self.shift = 64 - bits
        self._place_old_slots()

    def _place_old_slots(self) -> None:
        _place(self)
        self.old_slots = self.old_slots[:0].copy()


def _most_cells(counts: NDArray[Any], width: int) -> int:
    """Room for rows of these sizes, and their alignment. What stays untouched costs nothing."""
    is_short = counts <= _FEWEST_PAIRS
    short = np.count_nonzero(is_short) * LANES
    long = np.minimum(_DENSE_SHARE * 2 * counts[~is_short].astype(np.int64), width) + LANES
    return int(min(short + long.sum(), _MOST_CELLS))


@compiled
def _room_for(pairs: int) -> int:
    room = _FEWEST_PAIRS
    while room < pairs:
        room *= 2
    return room


@entry
def _place(weights: Weights) -> None:
    for old in range(len(weights.old_slots)):
        source = weights.old_slots[old]
        if source.size != EMPTY:
            target = weights.slots[weights.find(source.key)]
            target.key, target.start, target.size = source.key, source.start, source.size


@entry
def _compact(weights: Weights) -> None:
    """Slide the rows of `old_slots`, which are in the order of their cells, to the front."""
    cells, history = weights.cells, weights.history
    weights.used = weights.dimensions * weights.width
    for old in range(len(weights.old_slots)):
        slot = weights.old_slots[old]
        count = weights.width if slot.size == DENSE else 2 * _room_for(slot.size + 0)
        start = weights.allocate(count)
        for i in range(count):
            cells[start + i], history[start + i] = cells[slot.start + i], history[slot.start + i]
        slot.start = start


class _RowBuffers(Struct):
    keys: Ints
    counts: Ids
    columns: Ids
    values: Floats
    size: int
    entries: int
    factor: float
    lag_factor: float
    least: float

    @classmethod
    def of(cls, rows: Rows) -> "_RowBuffers":
        return cls(keys=rows.keys, counts=rows.counts, columns=rows.columns, values=rows.values)


@entry
def _fill(weights: Weights, rows: _RowBuffers) -> None:
    """Give each row its final place at once. Of two rows with one key, the first counts."""
    stop = 0
    for row in range(len(rows.keys)):
        prefetch(weights.slots, weights.home(rows.keys[min(row + 16, len(rows.keys) - 1)]))
        first, stop = stop, stop + rows.counts[row]
        at = weights.find(rows.keys[row])
        slot = weights.slots[at]
        if slot.size == EMPTY and first < stop:
            weights.move(at, stop - first)
            slot.key, cells, start = rows.keys[row], weights.cells, slot.start
            weights.size += 1
            if slot.size == DENSE:
                for i in range(first, stop):
                    cells[start + rows.columns[i]] = rows.values[i]
            else:
                slot.size = stop - first
                for i in range(first, stop):
                    pair = start + 2 * (i - first)
                    cells[pair], cells[pair + 1] = rows.columns[i], rows.values[i]


@entry
def _extract(weights: Weights, out: _RowBuffers) -> None:
    reserve(out, "keys", weights.size)
    reserve(out, "counts", weights.size)
    for at in range(len(weights.slots)):
        weights.look_ahead(at)
        slot, before = weights.slots[at], out.entries
        count = weights.count(at)
        reserve(out, "columns", before + count)
        reserve(out, "values", before + count)
        for i in range(count):
            cell = weights.cell_of(at, i)
            value = out.factor * weights.cells[cell]
            if out.lag_factor:
                value -= out.lag_factor * weights.history[cell].lag
            out.columns[out.entries] = weights.column_of(at, i)
            out.values[out.entries] = value
            out.entries += abs(value) > out.least
        if out.entries > before:
            out.keys[out.size], out.counts[out.size] = slot.key, out.entries - before
            out.size += 1
