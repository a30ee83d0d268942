"""The cap on a model's features."""

import numpy as np

from laso.learn.update import Update
from laso.native.entry import entry
from laso.native.struct import Floats, Struct
from laso.search.weights import EMPTY, Weights

_SPARED = 0.75  # of the cap, so that there is room to learn for a while


class _Worth(Struct):
    by_slot: Floats


def prune(update: Update, most: int) -> None:
    """Forget the features that are worth least, until there are well under `most`."""
    weights = update.weights
    worth = _Worth(by_slot=np.zeros(len(weights.slots), np.float32))
    _weigh(weights, worth)
    spared = min(int(_SPARED * most), weights.size)
    bar = np.partition(worth.by_slot, -spared)[-spared]
    above = np.flatnonzero(worth.by_slot > bar)
    tied = np.flatnonzero((worth.by_slot == bar) & (weights.slots["size"] != EMPTY))
    tied = tied[weights.slots["key"][tied].argsort()]  # so that copies of the weights choose alike
    weights.keep(np.append(above, tied[: spared - len(above)]))
    update.measure()


@entry
def _weigh(weights: Weights, worth: _Worth) -> None:
    """A weight counts by its size, and by how often it has been needed."""
    for at in range(len(weights.slots)):
        weights.look_ahead(at)
        for i in range(weights.count(at)):
            cell = weights.cell_of(at, i)
            worth.by_slot[at] += (
                abs(weights.cells[cell]) * abs(weights.history[cell].squares) ** 0.5
            )
