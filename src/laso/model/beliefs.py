"""Probabilities for tokens, spans and sentences, from the lattices of a search."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from laso.formats import schemes
from laso.lazy import cached_property
from laso.native.struct import Doubles, Ints
from laso.search.lattice import Lattices
from laso.search.menu import NONE
from laso.search.paths import Paths
from laso.tasks.labelling import Emissions, Labelling, Moves


class _Votes(NamedTuple):
    """The probability of `arcs[i]`, times `signs[i]`, goes to a class of a token."""

    arcs: Ints
    tokens: Ints
    classes: Ints
    signs: Ints


@dataclass
class Beliefs:
    """What the lattices of some sentences say about the paths that were predicted for them."""

    task: Labelling
    lattices: Lattices
    paths: Paths
    lengths: Ints

    @cached_property
    def codes(self) -> list[Ints]:
        return self.task.codes(self.paths, self.lengths)

    @cached_property
    def _emissions(self) -> list[Emissions]:
        arcs = self.lattices.arcs[: self.lattices.size]
        real = np.flatnonzero(arcs["source"] != NONE)
        sentence = arcs["lattice"][real]
        starts = np.cumsum(self.lengths) - self.lengths
        fields = (arcs[name][real] for name in ("level", "arg", "label"))
        moves = Moves(starts[sentence], self.lengths[sentence], *fields)
        found = (self.task.emissions(moves, layer) for layer in range(len(self.task.layers)))
        return [emitted._replace(moves=real[emitted.moves]) for emitted in found]

    def _votes(self, layer: int) -> _Votes:
        (moves, tokens, codes), inventory = self._emissions[layer], self.task.layers[layer]
        usual = _Votes(moves, tokens, inventory.class_of[codes], np.ones(len(moves), np.int8))
        if not (inventory.scheme and inventory.scheme.family in ("IOB1", "IOE1")):
            return usual
        # Where a span opens right after one of its type, these schemes write another label.
        before = self._codes_before(layer)
        opens = np.isin((codes - 1) & 3, (schemes.FIRST, schemes.ONLY)) & (codes > 0)
        at = np.flatnonzero(opens & ((before - 1) // 4 == (codes - 1) // 4))
        marks_end = inventory.scheme.family == "IOE1"
        code, token = (before if marks_end else codes)[at], tokens[at] - marks_end
        marked = np.array([0, *(inventory.classes.index(x[-1]) for x in inventory.spellings[1:])])
        taken = _Votes(moves[at], token, inventory.class_of[code], -usual.signs[at])
        given = _Votes(moves[at], token, marked[code], usual.signs[at])
        return _Votes(*map(np.concatenate, zip(usual, taken, given, strict=True)))

    def _codes_before(self, layer: int) -> Ints:
        """For each emission, the last code on the way to its move."""
        moves, _, codes = self._emissions[layer]
        sources = self.lattices.arcs["source"][: self.lattices.size]
        last = np.where(sources == NONE, 0, NONE)
        np.maximum.at(last, moves, codes)  # the codes of a chunk rise from place to place
        while (silent := last == NONE).any():
            last[silent] = last[sources[silent]]
        return np.asarray(last[sources[moves]])

    @cached_property
    def labels(self) -> list[list[str]]:
        pairs = zip(self.task.layers, self.codes, strict=True)
        return [layer.decode(codes, self.lengths) for layer, codes in pairs]

    @cached_property
    def _agreeing(self) -> list[_Votes]:
        """By layer, the votes for the predicted labels."""
        agreeing = []
        for n, layer in enumerate(self.task.layers):
            places = {label: place for place, label in enumerate(layer.classes)}
            votes, found = self._votes(n), np.array([*map(places.get, self.labels[n])], np.int64)
            agrees = np.flatnonzero(votes.classes == found[votes.tokens])
            agreeing.append(_Votes(*(part[agrees] for part in votes)))
        return agreeing

    def tokens(self, temperature: float) -> list[Doubles]:
        """By layer, the probability of each token's predicted label."""
        arcs, size = self.lattices.probabilities(temperature), int(self.lengths.sum())
        return [_totals(v.tokens, arcs[v.arcs] * v.signs, size) for v in self._agreeing]

    def marginals(self, temperature: float, layer: int) -> Doubles:
        """By token and class of the layer, its probability."""
        votes, arcs = self._votes(layer), self.lattices.probabilities(temperature)
        size, count = int(self.lengths.sum()), len(self.task.layers[layer].classes)
        cells = votes.tokens * count + votes.classes
        return _totals(cells, arcs[votes.arcs] * votes.signs, size * count).reshape(size, count)

    def spans(self, temperature: float, layer: int) -> Doubles:
        """The probability of each predicted span: of all its codes together."""
        codes, emitted, size = self.codes[layer], self._emissions[layer], self.lattices.size
        starts, stops, _ = schemes.spans(codes)
        opened, closed = np.zeros(len(codes), bool), np.full(len(codes), NONE)
        opened[starts], closed[stops - 1] = True, np.arange(len(stops))
        fits, opens = np.ones(size, bool), np.zeros(size, bool)
        fits[emitted.moves[emitted.codes != codes[emitted.tokens]]] = False
        opens[emitted.moves[opened[emitted.tokens]]] = True
        self.lattices.probabilities(temperature)
        runs, span = self.lattices.runs(fits, opens), closed[emitted.tokens]
        return _totals(span[span != NONE], runs[emitted.moves[span != NONE]], len(stops))

    def sentences(self, temperature: float) -> Doubles:
        """The probability of each predicted path."""
        return self.lattices.of_paths(self.paths.paths, temperature)


def _totals(bins: Ints, values: Doubles, size: int) -> Doubles:
    return np.bincount(bins, values, size).clip(0, 1).astype(np.float64)
