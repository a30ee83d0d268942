"""A trained model, and what it predicts."""

import dataclasses
import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

import numpy as np

from laso.errors import OptionError
from laso.features.corpus import Corpus
from laso.formats.layout import Layout
from laso.formats.table import Prediction
from laso.lazy import cached_property
from laso.learn.recipe import Recipe
from laso.model.beliefs import Beliefs
from laso.model.calibration import Calibration
from laso.native.struct import Doubles, Ints
from laso.search.decoder import Decoder
from laso.search.lattice import Lattices
from laso.search.paths import Paths
from laso.search.problem import CompiledProblem
from laso.search.weights import Rows, Weights
from laso.tasks.labelling import Labelling
from laso.tasks.task import Task

_LATTICE_STATES, _EXACT_WIDTH = 32_000, 64
_NEGLIGIBLE = 1e-5  # a long sentence's lattice drops paths with these odds against the best
_MOST_KEPT = 1 << 26  # bytes of a decoder's nodes and arcs


@dataclass(eq=False)
class Model:
    """Nothing changes it once it is made, so any number of threads may share it."""

    task: Task
    recipe: Recipe
    rows: Rows
    calibration: Calibration
    layout: Layout
    options: dict[str, Any]
    """The options that it was trained with, less any paths."""
    history: dict[str, Any]
    """The passes, updates and held-out score of its training."""
    names: dict[int, str]
    """By key: of all listed features, or else of the strongest."""
    _idle: dict[Any, list[Decoder]] = field(default_factory=dict, init=False)

    @cached_property
    def weights(self) -> Weights:
        return Weights(*self.task.shape, self.rows)

    def _borrow(self, problem: CompiledProblem, enqueue: dict[str, Any]) -> Decoder:
        """A decoder that no other thread is using."""
        try:
            return self._idle[(*enqueue.items(),)].pop()
        except LookupError:
            return Decoder(problem, self.weights, enqueue)

    def _give_back(self, decoder: Decoder, enqueue: dict[str, Any]) -> None:
        self._idle.setdefault((*enqueue.items(),), []).append(decoder)

    def paths(self, problem: CompiledProblem, sentences: Ints, beam: int | None = None) -> Paths:
        enqueue = self.recipe.enqueue(beam)
        decoder = self._borrow(problem, enqueue)
        paths = decoder.decode(problem, sentences)
        if not _is_swollen(decoder):
            self._give_back(decoder, enqueue)
        return paths

    def predict(self, corpus: Corpus, beam: int | None = None) -> list[list[str]]:
        """By layer, the label of each token."""
        paths = self.paths(self.task.problem(corpus), np.arange(len(corpus.lengths)), beam)
        return self.task.outputs(paths, corpus)

    @property
    def labelling(self) -> Labelling:
        if not isinstance(self.task, Labelling):
            raise OptionError(f"a model of the task {self.task.name} gives no confidence")
        return self.task

    def lattices(
        self,
        problem: CompiledProblem,
        sentences: Ints,
        enqueue: dict[str, Any],
        tolerance: float = math.inf,
        most: int = 0,
    ) -> Lattices:
        """`Harvest` says what `tolerance` and `most` leave out of a long sentence's lattice."""
        decoder = self._borrow(problem, enqueue)
        decoder.harvest.tolerance, decoder.harvest.most = tolerance, most
        decoder.decode(problem, sentences)
        if _is_swollen(decoder):
            return decoder.lattices
        lattices = decoder.lattices.copy()
        self._give_back(decoder, enqueue)
        return lattices

    def beliefs(
        self,
        problem: CompiledProblem,
        corpus: Corpus,
        sentences: Ints,
        beam: int | None = None,
        tolerance: float = math.inf,
    ) -> Beliefs:
        lattices = self.lattices(problem, sentences, self.recipe.lattice_enqueue(beam), tolerance)
        paths = self.paths(problem, sentences, beam)
        return Beliefs(self.labelling, lattices, paths, corpus.lengths[sentences])

    def _all_beliefs(self, corpus: Corpus, beam: int | None) -> Iterator[Beliefs]:
        problem, enqueue = self.labelling.problem(corpus), self.recipe.lattice_enqueue(beam)
        odds = -math.log(_NEGLIGIBLE) if "width" in enqueue else math.inf
        for sentences in lattice_batches(corpus.lengths, enqueue):
            yield self.beliefs(
                problem, corpus, sentences, beam, odds * self.calibration.temperature
            )

    def confident(self, corpus: Corpus, beam: int | None = None, spans: bool = True) -> Prediction:
        """What `predict` gives, with the probability of each token, span and sentence."""
        temperature, span_line, sentence_line = self.calibration
        layers = self.labelling.layers
        spanned = [n for n, layer in enumerate(layers) if spans and layer.scheme]
        labels, tokens, chances, sentences = [], [], [], []
        for beliefs in self._all_beliefs(corpus, beam):
            labels.append(beliefs.labels)
            tokens.append(beliefs.tokens(temperature))
            chances.append([span_line(beliefs.spans(temperature, n)) for n in spanned])
            sentences.append(sentence_line(beliefs.sentences(temperature)))
        by_layer = dict(zip(spanned, _join(chances), strict=True))
        return Prediction(
            [[*chain(*parts)] for parts in zip(*labels, strict=True)],
            _join(tokens),
            [*map(by_layer.get, range(len(layers)))],
            np.concatenate(sentences),
        )

    def marginals(self, corpus: Corpus, beam: int | None = None) -> list[Doubles]:
        """By layer, token and class of that layer, its probability."""
        layers, temperature = range(len(self.labelling.layers)), self.calibration.temperature
        return _join(
            [[b.marginals(temperature, n) for n in layers] for b in self._all_beliefs(corpus, beam)]
        )

    def __getstate__(self) -> dict[str, Any]:
        return {f.name: getattr(self, f.name) for f in dataclasses.fields(self)} | {"_idle": {}}


def lattice_batches(sizes: Ints, enqueue: dict[str, Any]) -> list[Ints]:
    """Runs of sentences whose lattices fit in memory together."""
    groups = np.cumsum(sizes) * enqueue.get("width", _EXACT_WIDTH) // _LATTICE_STATES
    return np.split(np.arange(len(sizes)), np.flatnonzero(np.diff(groups)) + 1)


def _is_swollen(decoder: Decoder) -> bool:
    """Whether one long input has made it too large to keep."""
    return decoder.search.space.nodes.nbytes + decoder.lattices.arcs.nbytes > _MOST_KEPT


def _join(batches: list[Any]) -> list[Any]:
    """From arrays by batch and layer to one array for each layer."""
    return [np.concatenate(layer) for layer in zip(*batches, strict=True)]
