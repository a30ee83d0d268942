"""The chunks from a token that are worth scoring in full, going by their sites alone."""

import numpy as np

from laso.formats.schemes import FIRST, INSIDE, LAST, ONLY
from laso.native.primitives import (
    LANES,
    above,
    first_lanes,
    highest,
    load,
    maximum,
    reserve,
    select,
    splat,
    store,
)
from laso.native.struct import FloatMatrix, Floats, Struct
from laso.search.menu import Menu

_LOWEST = -1e30


class Shortlist(Struct):
    """A chunk's lead, never positive, is the score of its sites less that of each one's best
    column. An open chunk's lead can only fall, so few lengths have to be looked at."""

    kinds: int
    stride: int  # the kinds, rounded up to whole lanes
    fits: FloatMatrix
    reach: float = 2.5  # how much a chunk's other features may make up for, in units of loss

    longest: int
    bar: float  # the least lead of a chunk on the list
    tops: Floats  # by length: the best lead
    biases: Floats  # by length and label: the lead at first, and then 0 or minus infinity
    opened: Floats  # by label: the lead of a chunk that goes on
    scores: Floats

    def __init__(self, fits: FloatMatrix) -> None:
        kinds = fits.shape[1]
        super().__init__(kinds=kinds, stride=-(-kinds // LANES) * LANES, fits=fits)

    def make(self, first: int, longest: int, barred: int, menu: Menu) -> None:
        """Of the chunks from a site. `barred`, if positive, is a label that none may have."""
        reserve(self, "tops", longest + 1)
        reserve(self, "biases", (longest + 1) * self.stride)
        reserve(self, "opened", self.stride)
        reserve(self, "scores", menu.labels)
        for label in range(0, self.kinds, LANES):
            lanes = select(first_lanes(self.kinds - label), splat(0.0), splat(-np.inf))
            store(self.opened, label, lanes)
        if barred > 0:
            self.opened[barred] = -np.inf
        self.longest, self.bar, open_top = 0, _LOWEST, 0.0
        while self.longest < longest and open_top >= self.bar:
            menu.site_scores(first + self.longest, self.scores)
            open_top = self._lengthen()
            self.bar = max(self.bar, self.tops[self.longest] - self.reach)
        for at in range(self.stride, (self.longest + 1) * self.stride, LANES):
            trailing = above(load(self.biases, at) * splat(-1.0), -self.bar)
            store(self.biases, at, select(trailing, splat(-np.inf), splat(0.0)))

    def _lengthen(self) -> float:
        """Take in the site whose `scores` are read, and return the best lead of an open chunk."""
        self.longest += 1
        kinds, scores, length = self.kinds, self.scores, self.longest
        closing, going_on = (ONLY, FIRST) if length == 1 else (LAST, INSIDE)
        top = open_top = best = splat(-np.inf)
        for column in range(0, 4 * kinds, LANES):
            best = maximum(best, load(scores, column, 4 * kinds - column))
        handicap = splat(-highest(best))
        for label in range(0, kinds, LANES):
            count = kinds - label
            opened = load(self.opened, label) + load(self.fits[length], label, count) + handicap
            closed = opened + load(scores, kinds * closing + label, count)
            opened += load(scores, kinds * going_on + label, count)
            store(self.biases, length * self.stride + label, closed)
            store(self.opened, label, opened)
            top, open_top = maximum(top, closed), maximum(open_top, opened)
        self.tops[length] = highest(top)
        return highest(open_top)
