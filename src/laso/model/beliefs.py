"""Probabilities for tokens, spans and sentences, from the lattices of a search."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from laso.formats import schemes
from laso.lazy import cached_property
from laso.native.struct import Doubles, Ints
from laso.search.lattice import Lattices
from laso.search.menu import NONE
from laso.search.paths import Paths
from laso.tasks.labelling import Emissions, Labelling, Moves

_BLOCK = 1 << 16  # arcs


class _Votes(NamedTuple):
    """The probability of `arcs[i]`, times `signs[i]`, goes to a class of a token."""

    arcs: Ints
    tokens: Ints
    classes: Ints
    signs: NDArray[np.int8]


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

    def _emissions(self, layer: int) -> Iterator[Emissions]:
        """Those of the arcs, a block at a time, since a long sentence has millions."""
        starts = np.cumsum(self.lengths) - self.lengths
        for first in range(0, max(self.lattices.size, 1), _BLOCK):
            arcs = self.lattices.arcs[first : min(first + _BLOCK, self.lattices.size)]
            real = np.flatnonzero(arcs["source"] != NONE)
            sentence, *fields = (arcs[name][real] for name in ("lattice", "level", "arg", "label"))
            emitted = self.task.emissions(
                Moves(starts[sentence], self.lengths[sentence], *fields), layer
            )
            yield emitted._replace(moves=first + real[emitted.moves])

    def _votes(self, layer: int) -> Iterator[_Votes]:
        inventory = self.task.layers[layer]
        family = inventory.scheme and inventory.scheme.family
        last = self._last_codes(layer) if family in ("IOB1", "IOE1") else None
        for moves, tokens, codes in self._emissions(layer):
            signs = np.ones(len(moves), np.int8)
            yield _Votes(moves, tokens, inventory.class_of[codes], signs)
            if last is None:
                continue
            # Where a span opens right after one of its type, these schemes write another label.
            before, marks_end = last[self.lattices.arcs["source"][moves]], family == "IOE1"
            opens = np.isin((codes - 1) & 3, (schemes.FIRST, schemes.ONLY)) & (codes > 0)
            at = np.flatnonzero(opens & ((before - 1) // 4 == (codes - 1) // 4))
            code, token = (before if marks_end else codes)[at], tokens[at] - marks_end
            places = self._places(layer)
            marked = np.array([0, *(places.get(x[-1], 0) for x in inventory.spellings[1:])])
            yield _Votes(moves[at], token, inventory.class_of[code], -signs[at])
            yield _Votes(moves[at], token, marked[code], signs[at])

    def _last_codes(self, layer: int) -> Ints:
        """For each arc, the last code on the way through it."""
        sources = self.lattices.arcs["source"][: self.lattices.size]
        last = np.where(sources == NONE, 0, NONE)
        for moves, _, codes in self._emissions(layer):
            np.maximum.at(last, moves, codes)  # the codes of a chunk rise from place to place
        while (silent := last == NONE).any():
            last[silent] = last[sources[silent]]
        return last

    def _places(self, layer: int) -> dict[str, int]:
        return {label: place for place, label in enumerate(self.task.layers[layer].classes)}

    @cached_property
    def labels(self) -> list[list[str]]:
        pairs = zip(self.task.layers, self.codes, strict=True)
        return [layer.decode(codes, self.lengths) for layer, codes in pairs]

    @cached_property
    def _agreeing(self) -> list[tuple[Ints, Ints, Ints]]:
        """By layer, the arcs, tokens and signs of the votes for the predicted labels."""
        agreeing: list[Any] = []
        for layer, labels in enumerate(self.labels):
            found, blocks = np.array([*map(self._places(layer).get, labels)], np.int64), []
            for arcs, tokens, classes, signs in self._votes(layer):
                agrees = np.flatnonzero(classes == found[tokens])
                blocks.append((arcs[agrees], tokens[agrees], signs[agrees]))
            agreeing.append((*map(np.concatenate, zip(*blocks, strict=True)),))
        return agreeing

    def tokens(self, temperature: float) -> list[Doubles]:
        """By layer, the probability of each token's predicted label."""
        chances, size = self.lattices.probabilities(temperature), int(self.lengths.sum())
        return [_totals(at, chances[arcs] * signs, size) for arcs, at, signs in self._agreeing]

    def marginals(self, temperature: float, layer: int) -> Doubles:
        """By token and class of the layer, its probability."""
        chances, count = self.lattices.probabilities(temperature), len(self._places(layer))
        table = np.zeros(int(self.lengths.sum()) * count)
        for arcs, tokens, classes, signs in self._votes(layer):
            np.add.at(table, tokens * count + classes, chances[arcs] * signs)
        return table.clip(0, 1, out=table).reshape(-1, count)

    def spans(self, temperature: float, layer: int) -> Doubles:
        """The probability of each predicted span: of all its codes together."""
        found, size, closing = self.codes[layer], self.lattices.size, []
        starts, stops, _ = schemes.spans(found)
        opened, closed = np.zeros(len(found), bool), np.full(len(found), NONE)
        opened[starts], closed[stops - 1] = True, np.arange(len(stops))
        fits, opens = np.ones(size, bool), np.zeros(size, bool)
        for moves, tokens, codes in self._emissions(layer):
            fits[moves[codes != found[tokens]]] = False
            opens[moves[opened[tokens]]] = True
            closes = np.flatnonzero((closed[tokens] != NONE) & fits[moves])
            closing.append((moves[closes], closed[tokens[closes]]))
        arcs, spans = map(np.concatenate, zip(*closing, strict=True))
        self.lattices.probabilities(temperature)
        return _totals(spans, self.lattices.runs(fits, opens)[arcs], len(stops))

    def sentences(self, temperature: float) -> Doubles:
        """The probability of each predicted path."""
        return self.lattices.of_paths(self.paths.paths, temperature)


def _totals(bins: Ints, values: Doubles, size: int) -> Doubles:
    return np.bincount(bins, values, size).clip(0, 1).astype(np.float64)
