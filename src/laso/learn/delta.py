"""Δ: the features of weighted moves, summed."""

from typing import Annotated

from laso.native.index import Index
from laso.native.primitives import mix, reserve
from laso.native.struct import Records, Struct, record
from laso.search.menu import NONE
from laso.search.scorer import Scorer
from laso.search.weights import VECTORS

_ENTRY = record(key=int, column=int, value=float)


class Tally(Struct):
    """A sum for each pair of key and column, in `entries[:index.size]`."""

    index: Index
    entries: Annotated[Records, _ENTRY]

    def __init__(self) -> None:
        super().__init__(index=Index())

    def add(self, key: int, column: int, value: float) -> None:
        known = self.index.size
        number = self.index.number(mix(key, column))
        reserve(self, "entries", number + 1)
        entry = self.entries[number]
        if number == known:
            entry.key, entry.column, entry.value = key, column, 0.0
        entry.value += value


class Delta(Struct):
    """Sites are tallied as wholes first, so what good and bad paths share is never expanded."""

    scorer: Scorer
    sites: Tally
    features: Tally
    score: float  # w · Δ
    loss: float  # the same weighted sum of the moves' losses
    least: float = 1e-9  # a smaller weight counts as none
    offered: int  # the node whose moves are on the menu

    def __init__(self, scorer: Scorer) -> None:
        super().__init__(scorer=scorer, sites=Tally(), features=Tally())

    def clear(self) -> None:
        self.sites.index.clear()
        self.features.index.clear()
        self.score = self.loss = 0.0

    def resume(self) -> None:
        """Call before adding moves, if a search has used the menu since."""
        self.offered = NONE

    def add_move(self, n: int, weight: float) -> None:
        """Add the features of the move that made a node."""
        space = self.scorer.space
        node = space.nodes[n]
        if self.offered != node.parent:
            space.offer_moves(node.parent)
            self.offered = node.parent
        group = space.menu.group_of(node.arg, node.label, node.group)
        for t in range(group.terms, group.terms_stop):
            term = space.menu.terms[t]
            if term.site == NONE:
                self.features.add(term.key, node.label, weight * term.value)
            for site in range(term.site, term.site + term.count):
                self.sites.add(site, node.label + term.shift, weight)
        self.score += weight * node.gain
        self.loss += weight * node.cost

    def expand_sites(self) -> None:
        """Move what was tallied for sites into `features`."""
        site, features, width = NONE, self.scorer.features, self.scorer.weights.width
        for e in range(self.sites.index.size):
            entry = self.sites.entries[e]
            if abs(entry.value) <= self.least:
                continue
            if entry.key != site:
                site = entry.key
                self.scorer.fetch(site, site + 1)
            for i in range(features.size):
                self.features.add(features.keys[i], entry.column, entry.value * features.values[i])
            for dimension in range(features.dimensions):
                value = entry.value * features.vectors[dimension]
                self.features.add(VECTORS, dimension * width + entry.column, value)
        self.sites.index.clear()

    def settle(self) -> bool:
        """Make zeros of the sums that nearly cancelled, and say whether any other is left."""
        is_left = False
        for e in range(self.features.index.size):
            entry = self.features.entries[e]
            entry.value = entry.value if abs(entry.value) > self.least else 0.0
            is_left |= entry.value != 0
        return is_left
