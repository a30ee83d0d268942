"""The updates, and the averaging of the weights that they produce."""

import math
from typing import Annotated

import numpy as np

from laso.learn.delta import Delta
from laso.native.primitives import prefetch, reserve
from laso.native.struct import Array, Ints, Record, Records, Struct, interpreted
from laso.search.weights import Rows, Weights

PERCEPTRON, ALMA, PA, AROW, LOGISTIC, CUSTOM = range(6)  # in the order of options.UPDATES

CHANGE = Array(np.dtype([("key", "i8"), ("column", "i4"), ("value", "f4"), ("squares", "f4")]))

_EXPERIENCE = 1000.0
_SMALLEST_SCALE = 0.02  # below this, the 32-bit sums of the average would cancel too much
_TICK = 2.0**-12  # the unit of time, in which those sums stay within range


class Update(Struct):
    """Every rule moves the weights along Δ. They differ in the step and in the margin."""

    weights: Weights
    rule: int
    rate: float = 1.0  # C: ALMA's factor, pa's longest step, 1 / r of AROW, the others' step
    alpha: float = 0.9  # the share of the margin that ALMA aims at
    b: float  # ALMA's B
    k: int = 1  # the generation of the weights
    squared_cells: float

    places: Ints  # the cell of each entry of Δ
    is_writing: bool  # the weights are not whole

    # A learner that is mixed with others notes which weights it changes. It counts examples and
    # projects only between rounds.
    round: int
    first_k: int
    changes: Annotated[Records, CHANGE]
    change_count: int

    # The average counts the weights after example t as t ** recency. Its sum is
    # `elapsed * cells - lags`, and `counted` is the sum of the counts.
    recency: int
    ticks: int
    counted: float
    elapsed: float

    def __init__(self, weights: Weights, **settings: float) -> None:
        super().__init__(weights=weights, **settings)
        self.measure()
        weights.grow("history", len(weights.cells))
        # Weights that come from earlier training have had about as many updates as their size says.
        weights.history["squares"][: weights.used] = _EXPERIENCE * abs(
            weights.cells[: weights.used]
        )

    def measure(self) -> None:
        """Find the norm, which ALMA then keeps track of."""
        if self.rule == ALMA:
            rows = self.weights.rows(1.0)
            squares = (np.square(x, dtype=np.float64).sum() for x in (rows.values, rows.vectors))
            self.squared_cells = float(sum(squares))

    def current(self) -> Rows:
        return self.weights.rows(self.weights.scale)

    def average(self, least: float = 0.0) -> Rows:
        """The mean of the weights as they stood after each example."""
        if not self.counted:
            return self.current()
        return self.weights.rows(self.elapsed / self.counted, 1 / self.counted, least)

    def tick(self) -> None:
        if not self.round:
            self.count_example()

    def count_example(self) -> None:
        self.ticks += 1
        count = (_TICK * self.ticks) ** self.recency
        self.counted += count
        self.elapsed += count * self.weights.scale

    def weighs_loss(self) -> bool:
        """Whether a wrong node must trail the good ones by its loss."""
        return self.rule in (PA, AROW)

    def margin(self) -> float:
        """How far y-good nodes are lowered: (1 - α) B / √k."""
        return (1 - self.alpha) * self.b / math.sqrt(self.k) if self.rule == ALMA else 0.0

    def apply(self, delta: Delta) -> None:
        delta.expand_sites()
        if not delta.settle():
            return
        step = self.custom_step(delta) if self.rule == CUSTOM else self.rate
        entries, count = delta.features.entries, delta.features.index.size
        self.locate(entries, count, False)
        squared_norm = 0.0
        for e in range(count):
            if entries[e].value != 0:
                squared_norm += self._variance(self.places[e]) * entries[e].value ** 2
        shortfall = max(-delta.loss - delta.score, 0.0)  # of the lead of the good over the bad
        if self.rule == ALMA:  # C / √k times the projection of Δ
            step /= math.sqrt(self.k) * max(1.0, math.sqrt(squared_norm))
        elif self.rule == PA:
            step = min(step, shortfall / squared_norm)
        elif self.rule == AROW:
            step = shortfall / (squared_norm + 1 / self.rate)
        self._add(entries, count, step)
        self.k += 1
        if not self.round:
            self.project()

    @interpreted
    def custom_step(self, delta: Delta) -> float:
        """The step of a rule written in Python, which may also change `delta.features`."""
        return self.rate

    def _variance(self, cell: int) -> float:
        """AROW moves a weight less, the more it has been updated."""
        return (
            1 / (1 + self.weights.history[cell].squares * self.rate) if self.rule == AROW else 1.0
        )

    def locate(self, entries: Records, count: int, with_zeros: bool) -> None:
        """Fill `places`, making the weights that there are not yet."""
        weights, self.is_writing = self.weights, True
        reserve(self, "places", count)
        for e in range(count):
            prefetch(weights.slots, weights.home(entries[e].key))
        for e in range(count):
            prefetch(weights.cells, weights.slots[weights.find(entries[e].key)].start)
        moves = -1
        while moves != weights.moves:  # making one cell may move the row of another
            moves = weights.moves
            for e in range(count):
                if with_zeros or entries[e].value != 0:
                    self.places[e] = weights.cell(entries[e].key, entries[e].column)
                    prefetch(weights.history, self.places[e])
                    prefetch(weights.pending, self.places[e] * (self.round > 0))
        self.is_writing = False

    def _add(self, entries: Records, count: int, step: float) -> None:
        for e in range(count):
            value, cell = entries[e].value, self.places[e]
            if value != 0:
                change = step * self._variance(cell) * value
                self.shift(cell, change, value * value)
                if self.round:
                    self._note(entries[e], cell, change)

    def _note(self, entry: Record, cell: int, change: float) -> None:
        reserve(self, "changes", self.change_count + 1)
        noted = self.changes[self.change_count]
        noted.key, noted.column = entry.key, entry.column
        self.change_count += self.weights.pending[cell].round != self.round
        pending = self.pending(cell)
        pending.value += change
        pending.squares += entry.value * entry.value

    def pending(self, cell: int) -> Record:
        """How this round has changed a weight."""
        pending = self.weights.pending[cell]
        is_current = pending.round == self.round
        pending.value *= is_current
        pending.squares *= is_current
        pending.round = self.round
        return pending

    def shift(self, cell: int, change: float, squares: float) -> None:
        weights = self.weights
        old = np.float64(weights.cells[cell])
        weights.cells[cell] = old + change / weights.scale
        new = np.float64(weights.cells[cell])
        weights.history[cell].lag += self.elapsed * (new - old)
        weights.history[cell].squares += squares
        self.squared_cells += new * new - old * old

    def project(self) -> None:
        """ALMA's w / max(1, |w|), at no cost but to the scale."""
        if self.rule != ALMA:
            return
        weights = self.weights
        weights.scale /= max(1.0, weights.scale * math.sqrt(max(self.squared_cells, 0.0)))
        if weights.scale < _SMALLEST_SCALE:
            self._fold_scale()

    def _fold_scale(self) -> None:
        """Move the scale into the cells, before they outgrow their floats."""
        weights = self.weights
        for cell in range(weights.dimensions * weights.width):
            self._fold(cell)
        for at in range(len(weights.slots)):
            for i in range(weights.count(at)):
                self._fold(weights.cell_of(at, i))
        self.squared_cells *= weights.scale**2
        weights.scale, self.elapsed = 1.0, 0.0

    def _fold(self, cell: int) -> None:
        self.weights.history[cell].lag -= self.elapsed * self.weights.cells[cell]
        self.weights.cells[cell] *= self.weights.scale
