"""Learners that start a round from the same weights, and then take in each other's changes.

A plain mean of their changes would shrink what only one has met, and a plain sum would overshoot
where each has made the same correction. So a weight gets the sum if it has had few updates in the
round, and the mean if it has had many:

    Σ Δᵢ (c + sᵢ) / (c + Σ sᵢ)

where learner i has changed it by Δᵢ, and the squares of its feature's values add up to sᵢ.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np

from laso.learn.update import CHANGE, Update
from laso.native.entry import entry
from laso.native.primitives import reserve
from laso.native.struct import Doubles, Records, Struct
from laso.search.weights import VECTORS

_SETTLED = 8.0  # c
_GROWTH = 0.4  # a round has at most this share of the tokens met before it
_AT_ONCE = 256  # weights are located this many at a time, so that their cache misses overlap


class Changes(NamedTuple):
    """To weights, and how many updates made them."""

    weights: Records
    updates: int


@dataclass
class Rounds:
    """When learners are mixed. Weights move fastest early, so rounds start short, and grow."""

    shortest: int  # in tokens
    longest: float = np.inf
    met: int = 0

    def ends(self, tokens: int) -> Doubles:
        """Where rounds end within the next tokens, as shares of them, but for the last."""
        ends, done = [], 0.0
        while done < tokens:
            done += min(max(self.shortest, _GROWTH * (self.met + done)), self.longest)
            ends.append(done)
        self.met += tokens
        return np.divide(ends[:-1], done)


def begin_round(update: Update, examples: int) -> None:
    """The average counts all changes of the round as made when half its examples have been met."""
    if not update.round:
        update.weights.grow("pending", len(update.weights.cells))
    update.round, update.first_k, update.change_count = update.round + 1, update.k, 0
    _count(update, examples // 2)


def own_changes(update: Update) -> Changes:
    """What a learner has done in this round."""
    parcel = _Parcel(changes=update.changes[: update.change_count].copy())
    _read_pending(update, parcel)
    return Changes(parcel.changes, update.k - update.first_k)


def end_round(update: Update, others: Iterable[Changes], examples: int) -> None:
    for weights, updates in others:
        _mix_in(update, _Parcel(changes=weights))
        update.k += updates
    _count(update, examples - examples // 2)


def mix_in(update: Update, others: Iterable[Changes], examples: int) -> None:
    """A whole round in which this learner does nothing of its own."""
    begin_round(update, examples)
    end_round(update, others, examples)


def copy_into(update: Update, learned: Changes) -> None:
    """Give a new learner `all_changes` of another."""
    # The keys come in the order of their slots, and would pile up in a table that is too small.
    keys = learned.weights["key"]
    update.weights.make_room(1 + int((keys[1:] != keys[:-1]).sum()))
    mix_in(update, [learned], 0)


def all_changes(update: Update) -> Changes:
    """From zero weights to a learner's own."""
    parcel = _Parcel()
    _read_all(update, parcel)
    return Changes(parcel.changes[: parcel.size], update.k - 1)


class _Parcel(Struct):
    changes: Annotated[Records, CHANGE]
    size: int

    def put(self, update: Update, key: int, column: int, cell: int) -> None:
        weights, change = update.weights, self.changes[self.size]
        change.key, change.column = key, column
        change.value = weights.scale * weights.cells[cell]
        change.squares = weights.history[cell].squares
        self.size += change.squares > 0


@entry
def _count(update: Update, examples: int) -> None:
    update.project()
    for _ in range(examples):
        update.count_example()


@entry
def _read_pending(update: Update, parcel: _Parcel) -> None:
    for first in range(0, len(parcel.changes), _AT_ONCE):
        changes = parcel.changes[first : first + _AT_ONCE]
        update.locate(changes, len(changes), True)
        for e in range(len(changes)):
            pending = update.weights.pending[update.places[e]]
            changes[e].value, changes[e].squares = pending.value, pending.squares


@entry
def _mix_in(update: Update, parcel: _Parcel) -> None:
    """The formula, for one more learner: `pending` has its value for those mixed so far."""
    for first in range(0, len(parcel.changes), _AT_ONCE):
        changes = parcel.changes[first : first + _AT_ONCE]
        update.locate(changes, len(changes), True)
        for e in range(len(changes)):
            cell, value, squares = update.places[e], changes[e].value, changes[e].squares
            old = update.pending(cell)
            step = value * (_SETTLED + squares) - old.value * squares
            step /= _SETTLED + old.squares + squares
            old.value += step
            old.squares += squares
            update.shift(cell, step, squares)


@entry
def _read_all(update: Update, parcel: _Parcel) -> None:
    weights = update.weights
    reserve(parcel, "changes", weights.dimensions * weights.width)
    for cell in range(weights.dimensions * weights.width):
        parcel.put(update, VECTORS, cell, cell)
    for at in range(len(weights.slots)):
        weights.look_ahead(at)
        reserve(parcel, "changes", parcel.size + weights.count(at))
        for i in range(weights.count(at)):
            key = weights.slots[at].key
            parcel.put(update, key, weights.column_of(at, i), weights.cell_of(at, i))
