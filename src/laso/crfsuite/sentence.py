"""A tagger's current sentence, and the probabilities over its lattice."""

import math
import threading
from typing import Any

import numpy as np

from laso.crfsuite import items
from laso.features.corpus import Corpus
from laso.features.listed import ListedFeatures
from laso.model.model import Model
from laso.native.struct import Doubles
from laso.search.decoder import Decoder
from laso.search.lattice import Lattices
from laso.tasks.tagging import TagTask

_FIRST = np.zeros(1, np.int64)
_FALLEN = 1e-6  # the probability that is kept for the sequences outside the lattice


class Sentence(threading.local):
    """Each thread has its own. Making its structs anew would take longer than tagging it."""

    def __init__(self, model: Model, task: TagTask) -> None:
        self.model, self.task, [self.layer] = model, task, task.layers
        self.places = {label: place for place, label in enumerate(self.layer.classes)}
        self.listed, self.lengths = ListedFeatures(), np.zeros(1, np.int64)
        self.problem = task.problem(Corpus(self.lengths, listed=self.listed))
        self.decoder = self._decoder(model.recipe.enqueue())
        self.tokens, self.paths = self.problem.tokens, self.decoder.paths
        self.wider: Decoder | None = None
        self.has_lattice = False
        self.table: Doubles | None = None

    def _decoder(self, enqueue: dict[str, Any]) -> Decoder:
        decoder = Decoder(self.problem, self.model.weights, enqueue)
        decoder.decode(self.problem, _FIRST)
        return decoder

    def set(self, xseq: items.Items) -> None:
        listed, packed, tokens = self.listed, self.tokens, items.as_tokens(xseq)
        self.has_lattice, self.table = False, None
        listed.token_count = listed.size = listed.sentence = 0
        try:
            items.add(listed, tokens)
        finally:
            self.lengths[0] = packed.starts[1] = listed.token_count
            if packed.listed_starts is not listed.starts or packed.listed_keys is not listed.keys:
                packed.listed_starts = listed.starts
                packed.listed_keys, packed.listed_values = listed.keys, listed.values

    def tag(self) -> list[str]:
        self.decoder.repeat()
        return self.layer.decode(self.paths.labels[: self.paths.size], self.lengths)

    def _lattice(self) -> Lattices:
        """Its first arc is the root's, and each other labels the token at its level."""
        if self.wider is None:
            self.wider = self._decoder(self.model.recipe.lattice_enqueue())
        elif not self.has_lattice:
            self.wider.repeat()
        self.has_lattice = True
        return self.wider.lattices

    def marginals(self) -> Doubles:
        """By token and label."""
        if self.table is None:
            lattice, count = self._lattice(), len(self.places)
            chances = lattice.probabilities(self.model.calibration.temperature)[1:]
            arcs = lattice.arcs[1 : lattice.size]
            cells = arcs["level"] * count + self.layer.class_of[arcs["label"]]
            totals = np.bincount(cells, chances, self.lengths[0] * count)
            self.table = np.minimum(totals, 1.0).reshape(-1, count)
        return self.table

    def probability(self, labels: list[Any]) -> float:
        """What is kept back goes by smoothed marginals, so that a client may take a logarithm."""
        if (score := self._score(labels)) is not None:
            temperature = self.model.calibration.temperature
            self._lattice().probabilities(temperature)
            log = score / temperature - self._lattice().log_totals[0]
            return (1 - _FALLEN) * math.exp(min(log, 0.0))
        places = np.array([self.places[label] for label in labels])
        chances = self.marginals()[np.arange(len(labels)), places]
        return _FALLEN * float(np.prod((1 - _FALLEN) * chances + _FALLEN / len(self.places)))

    def _score(self, labels: list[Any]) -> float | None:
        """That of the lattice's path with these labels, if it has one."""
        lattice = self._lattice()
        assert self.wider
        best = self.wider.paths
        if labels == self.layer.decode(best.labels[: best.size], self.lengths):
            return float(best.paths["score"][0])
        codes = self.layer.encode(labels, self.lengths).astype(np.int64)
        if self.layer.decode(codes, self.lengths) != labels:  # ill formed
            return None
        arcs = lattice.arcs[1 : lattice.size]
        fitting = arcs[arcs["label"] == codes[arcs["level"]]]
        state, score = 0, 0.0
        for source, target, gain in fitting[["source", "target", "gain"]].tolist():
            if source == state:
                state, score = target, score + gain
        return score if lattice.arcs["is_end"][state] else None
