"""The cap on a model's features."""

import numpy as np

from laso.native.entry import entry
from laso.native.struct import Floats, Struct
from laso.search.weights import EMPTY, Weights

_SPARED = 0.8  # of the cap, so that there is room to learn for a while


class _Worth(Struct):
    by_slot: Floats


def prune(weights: Weights, most: int) -> None:
    """Forget the features that are worth least, until there are well under `most`."""
    worth = _Worth(by_slot=np.zeros(len(weights.slots), np.float32))
    _weigh(weights, worth)
    filled = np.flatnonzero(weights.slots["size"] != EMPTY)
    ranked = np.argsort(-worth.by_slot[filled], kind="stable")
    weights.keep(filled[ranked[: int(_SPARED * most)]])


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
