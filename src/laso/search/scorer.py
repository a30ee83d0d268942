"""The scores of moves: g is linear in the features."""

from typing import Annotated

import numpy as np

from laso.native.entry import entry
from laso.native.primitives import (
    LANES,
    first_lanes,
    load,
    mix,
    prefetch,
    reserve,
    select,
    splat,
    store,
)
from laso.native.struct import Floats, Record, Records, Struct, record
from laso.search.menu import KEPT_SITES, NONE, SiteFeatures, SiteSums
from laso.search.space import Space
from laso.search.weights import DENSE, EMPTY, Weights

_BLOCK = 32  # sites are summed this many at a time, so their cache misses overlap
_AHEAD = 48  # memory is asked for this many features early
_FOUND = record(feature=np.int32, start=np.int32, size=np.int32)


class Scorer(Struct):
    space: Space
    weights: Weights
    gains: Floats  # by label, for the group scored last

    dropout: float  # the share of site features that training hides, as `noise` picks them
    noise: int

    features: SiteFeatures
    site_sums: SiteSums
    dense: Annotated[Records, _FOUND]  # the rows of the features in hand, by kind
    sparse: Annotated[Records, _FOUND]

    def __init__(self, space: Space, weights: Weights) -> None:
        sums = SiteSums(width=weights.width, tags=np.zeros(KEPT_SITES), scorer_at=self.address)
        sums.fill_at = _sum_sites.address(Scorer, int)
        sums.grow("sums", KEPT_SITES * weights.width + LANES)
        super().__init__(space=space, weights=weights, site_sums=sums)
        self.features, space.menu.site_sums = SiteFeatures(dimensions=weights.dimensions), sums
        self.grow("gains", weights.width + LANES)

    def forget(self) -> None:
        """The input or the weights have changed."""
        self.site_sums.era += self.space.sites + 1

    def foresee(self) -> None:
        """Ask for the slots of all the menu's features at once, so that cache misses overlap."""
        terms, weights = self.space.menu.terms, self.weights
        for t in range(self.space.menu.term_count):
            prefetch(weights.slots, weights.home(terms[t].key))

    def score(self, group: Record) -> None:
        """Fill `gains` for a group of the menu; the lanes past its labels get minus infinity."""
        menu, weights, gains = self.space.menu, self.weights, self.gains
        terms, first, stop, scale = menu.terms, group.first, group.stop, weights.scale
        self._gain_sites(group)
        self._make_room(group.terms_stop - group.terms)
        dense, sparse, counts = self.dense, self.sparse, (0, 0)
        for t in range(group.terms, group.terms_stop):
            if terms[t].site == NONE:
                counts = self._find_row(terms[t].key, t, counts, first)
        for s in range(counts[1]):
            found = sparse[s]
            weights.add_sparse(
                found.start, found.size, scale * terms[found.feature].value, gains, 0
            )
        for label in range(first, stop, LANES):
            lanes = splat(0.0)
            for d in range(counts[0]):
                value = splat(terms[dense[d].feature].value)
                lanes += value * load(weights.cells, dense[d].start + label)
            lanes = lanes * splat(scale) + load(gains, label)
            if group.bias != NONE:
                lanes += load(menu.biases, group.bias + label - first)
            store(gains, label, select(first_lanes(stop - label), lanes, splat(-np.inf)))

    def _gain_sites(self, group: Record) -> None:
        terms, gains, sums = self.space.menu.terms, self.gains, self.site_sums.sums
        first, stop = group.first, group.stop
        for label in range(first, stop, LANES):
            store(gains, label, splat(0.0))
        for t in range(group.terms, group.terms_stop):
            for site in range(terms[t].site, terms[t].site + terms[t].count):
                start = self.site_sums.find(site) + terms[t].shift
                for label in range(first, stop, LANES):
                    store(gains, label, load(gains, label) + load(sums, start + label))

    def _make_room(self, features: int) -> None:
        reserve(self, "dense", features + _AHEAD)
        reserve(self, "sparse", features + _AHEAD)

    def _find_row(
        self, key: int, feature: int, counts: tuple[int, int], label: int
    ) -> tuple[int, int]:
        """List a row as dense or as sparse, without a branch, and return the new counts."""
        weights, dense, sparse = self.weights, self.dense[counts[0]], self.sparse[counts[1]]
        slot = weights.slots[weights.find(key)]
        start, size = slot.start, slot.size
        prefetch(weights.cells, start + label * (size == DENSE))
        dense.feature, dense.start = feature, start
        sparse.feature, sparse.start, sparse.size = feature, start, size
        return counts[0] + (size == DENSE), counts[1] + (size > EMPTY)

    def fetch(self, first: int, stop: int) -> SiteFeatures:
        """The features of a range of sites."""
        features = self.features
        features.clear(first, stop)
        self.space.site_features(features)
        if self.dropout:
            self._drop(features)
        return features

    def _drop(self, features: SiteFeatures) -> None:
        sites, keys, values = features.sites, features.keys, features.values
        bar, noise, kept = int(self.dropout * 2**32), self.noise, 0
        for i in range(features.size):
            sites[kept], keys[kept], values[kept] = sites[i], keys[i], values[i]
            kept += mix(keys[i], noise + sites[i]) & 0xFFFF_FFFF >= bar
        features.size = kept

    def sum_sites(self, features: SiteFeatures) -> None:
        weights, kept, width = self.weights, self.site_sums, self.weights.width
        for site in range(features.first, features.stop):
            kept.tags[site & (KEPT_SITES - 1)] = kept.era + site
            start = kept.start_of(site)
            for label in range(0, width, LANES):
                store(kept.sums, start + label, splat(0.0))
            for dimension in range(weights.dimensions):
                value = features.vectors[(site - features.first) * weights.dimensions + dimension]
                weights.add_dense(dimension * width, width, value * weights.scale, kept.sums, start)
        self._add_rows(features)

    def _add_rows(self, features: SiteFeatures) -> None:
        weights, kept, width = self.weights, self.site_sums, self.weights.width
        sites, keys, values, size = features.sites, features.keys, features.values, features.size
        self._make_room(size)
        dense, sparse, counts = self.dense, self.sparse, (0, 0)
        for i in range(min(_AHEAD, size)):
            prefetch(weights.slots, weights.home(keys[i]))
        for i in range(size):
            prefetch(weights.slots, weights.home(keys[min(i + _AHEAD, size - 1)]))
            counts = self._find_row(keys[i], i, counts, 0)
        sums, scale = kept.sums, np.float32(weights.scale)
        ahead = 1 + 2 * _AHEAD * LANES // max(width, 3 * LANES)
        for d in range(counts[0]):
            for label in range(LANES, width, LANES):
                prefetch(weights.cells, dense[d + ahead].start + label)
            i = dense[d].feature
            weights.add_dense(
                dense[d].start, width, scale * values[i], sums, kept.start_of(sites[i])
            )
        for s in range(counts[1]):
            found, i = sparse[s], sparse[s].feature
            start = kept.start_of(sites[i])
            weights.add_sparse(found.start, found.size, scale * values[i], sums, start)


@entry
def _sum_sites(scorer: Scorer, first: int) -> None:
    scorer.sum_sites(scorer.fetch(first, min(first + _BLOCK, scorer.space.sites)))
