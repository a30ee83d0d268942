"""A tagger's opinion of each word, which lets the parser look ahead and weigh its own tags."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from laso.features.corpus import Corpus
from laso.formats.model_file import Arrays
from laso.lazy import cached_property
from laso.learn.recipe import Recipe
from laso.learn.stored import rows_from_arrays, rows_to_arrays
from laso.native.struct import IntMatrix, Ints
from laso.options import Options
from laso.search.decoder import Decoder
from laso.search.menu import NONE
from laso.search.problem import CompiledProblem
from laso.search.weights import Rows, Weights
from laso.tasks.layer import Layer
from laso.tasks.tagging import TagTask

BEST, SECOND, DOUBT = range(3)  # the rows of hints; a word that is in no doubt has no second tag

_OPTIONS = Options(dropout=0.2)
_RECIPE = Recipe.of(_OPTIONS, 4, 1.5)
_FOLDS = 5
_PASSES = 4
_TEMPERATURE = 0.3
_DOUBTS = (0.003, 0.015, 0.05, 0.12, 0.25, 0.4)  # steps in the chance that the best tag is wrong
_BATCH = 4_000  # tokens whose lattices are in memory at a time


@dataclass(eq=False)
class Hinter:
    task: TagTask
    rows: Rows
    inherited: Rows | None = None  # what it knew before its last corpus

    @classmethod
    def learn(cls, corpus: Corpus, options: Options, old: "Hinter | None" = None) -> Self:
        """From a corpus whose one layer is the tags."""
        task = old.task.extended(corpus)[0] if old else TagTask.learn(corpus, options)
        inherited = old.rows if old else None
        problem, sentences = task.problem(corpus, _OPTIONS), np.arange(len(corpus.lengths))
        return cls(task, _trained(problem, sentences, inherited), inherited)

    def widened(self, corpus: Corpus) -> Self:
        """With the tags of a corpus that it does not learn from."""
        return type(self)(self.task.extended(corpus)[0], self.rows, self.inherited)

    @property
    def layer(self) -> Layer:
        return self.task.layers[0]

    @cached_property
    def _weights(self) -> Weights:
        return Weights(*self.task.shape, self.rows)

    def hints(self, corpus: Corpus) -> IntMatrix:
        words = Corpus(corpus.lengths, corpus.columns, corpus.listed, place=corpus.where)
        return _hints(self.task.problem(words), self._weights, np.arange(len(words.lengths)), words)

    def jackknifed(self, corpus: Corpus) -> IntMatrix:
        """Hints for its own training corpus, each from a tagger that has not seen the sentence.

        So they are as often wrong as those for new text.
        """
        problem, sentences = self.task.problem(corpus, _OPTIONS), np.arange(len(corpus.lengths))
        parts = []
        for fold in np.array_split(sentences, min(_FOLDS, len(sentences))):
            rows = _trained(problem, np.delete(sentences, fold), self.inherited)
            parts.append(_hints(problem, Weights(*self.task.shape, rows), fold, corpus))
        return np.hstack(parts)

    def to_saved(self) -> tuple[dict[str, Any], Arrays]:
        saved, arrays = self.task.to_saved()
        return saved, {f"tagger.{k}": v for k, v in (arrays | rows_to_arrays(self.rows)).items()}

    @classmethod
    def from_saved(cls, saved: dict[str, Any], arrays: Arrays) -> Self:
        own = {k.removeprefix("tagger."): v for k, v in arrays.items() if k.startswith("tagger.")}
        task = TagTask.from_saved(saved, own)
        return cls(task, rows_from_arrays(own, *task.shape))


def _trained(problem: CompiledProblem, sentences: Ints, start: Rows | None) -> Rows:
    update = _RECIPE.new_update(Weights(problem.labels, problem.dimensions, start))
    learning, random = _RECIPE.new_learning(problem, update), np.random.default_rng(0)
    for _ in range(_PASSES):
        learning.learn_from(problem, random.permutation(sentences))
    return update.average(_RECIPE.least)


def _hints(
    problem: CompiledProblem, weights: Weights, sentences: Ints, corpus: Corpus
) -> IntMatrix:
    decoder, parts = Decoder(problem, weights, _RECIPE.lattice_enqueue()), []
    batches = np.cumsum(corpus.lengths[sentences]) // _BATCH
    for batch in np.split(sentences, np.flatnonzero(np.diff(batches)) + 1):
        decoder.decode(problem, batch)
        lattices, lengths = decoder.lattices, corpus.lengths[batch]
        chances, arcs = lattices.probabilities(_TEMPERATURE), lattices.arcs[: lattices.size]
        real = arcs["source"] != NONE
        tokens = (np.cumsum(lengths) - lengths)[arcs["lattice"]] + arcs["level"]
        cells, size = (tokens * problem.labels + arcs["label"])[real], lengths.sum()
        table = np.bincount(cells, chances[real], size * problem.labels).reshape(-1, problem.labels)
        best = table.argmax(axis=1)
        table[np.arange(size), best] = 0
        doubt = np.searchsorted(_DOUBTS, table.sum(axis=1))
        parts.append(np.array([best, np.where(doubt, table.argmax(axis=1), NONE), doubt]))
    return np.hstack(parts)
