"""What the tasks that label every token have in common."""

import copy
from abc import abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from laso.errors import DataError
from laso.features.corpus import Corpus
from laso.features.featurizer import Featurizer
from laso.features.patterns import Pattern
from laso.features.windows import Names
from laso.formats.model_file import Arrays
from laso.formats.schemes import LAST
from laso.native.struct import Ints
from laso.search.paths import Paths
from laso.tasks.layer import OUTSIDE, Layer
from laso.tasks.task import Task

MAX_LAYERS = 100

_LONGEST_EXAMPLE = 250


class Moves(NamedTuple):
    """Moves of any paths or lattices. `start` is where the move's sentence starts among the
    tokens, and `level` is that of the node it leaves."""

    start: Ints
    length: Ints
    level: Ints
    arg: Ints
    label: Ints


class Emissions(NamedTuple):
    """Move `moves[i]` gives token `tokens[i]` the code `codes[i]`."""

    moves: Ints
    tokens: Ints
    codes: Ints


class Labelling(Task):
    def __init__(
        self, featurizer: Featurizer, layers: list[Layer], features: str, **settings: int
    ) -> None:
        if len(layers) > MAX_LAYERS:
            raise DataError(f"there are {len(layers):,} layers of labels, of at most {MAX_LAYERS}")
        self.featurizer, self.layers, self.features = featurizer, layers, features
        self.settings = settings

    @staticmethod
    def learn_layers(corpus: Corpus, old: list[Layer] | None = None) -> list[Layer]:
        if old and len(old) != len(corpus.labels):
            raise DataError(f"the model has {len(old)} layers of labels, not {len(corpus.labels)}")
        return [
            Layer.learn(labels, corpus.lengths, old[n] if old else None)
            for n, labels in enumerate(corpus.labels)
        ]

    def extended(self, corpus: Corpus) -> tuple[Self, Ints]:
        new = copy.copy(self)
        new.layers = self.learn_layers(corpus, self.layers)
        return new, self.columns_in(new)

    def columns_in(self, new: Self) -> Ints:
        """Where each column of weights goes in a task with more labels."""
        return np.arange(self.shape[0])

    @property
    def takes_listed(self) -> bool:
        return self.featurizer.is_listed

    @property
    def reads_files(self) -> bool:
        return not (self.featurizer.is_listed or self.featurizer.given_size)

    def label_names(self) -> list[str]:
        return [name for layer in self.layers for name in layer.classes]

    def describe(self) -> str:
        return f"{' and '.join(layer.describe() for layer in self.layers)}, {self.features}"

    def examples(self, corpus: Corpus) -> Corpus:
        """Cut very long sentences between spans. Whole, each would give one update a pass."""
        if corpus.lengths.max() <= _LONGEST_EXAMPLE:
            return corpus
        may_end = np.ones(corpus.size, bool)
        for layer, labels in zip(self.layers, corpus.labels, strict=True):
            if layer.scheme:
                codes = layer.encode(labels, corpus.lengths)
                may_end &= (codes == OUTSIDE) | ((codes > 0) & ((codes - 1) & 3 >= LAST))
                may_end &= np.roll(codes, -1) >= 0
        possible, stops = np.flatnonzero(may_end) + 1, np.cumsum(corpus.lengths)
        cuts = [corpus.starts, stops]
        for s in np.flatnonzero(corpus.lengths > _LONGEST_EXAMPLE).tolist():
            wanted = np.arange(stops[s] - corpus.lengths[s], stops[s], _LONGEST_EXAMPLE // 5)[1:]
            cuts.append(np.append(possible, stops[-1])[possible.searchsorted(wanted)])
        return corpus.cut(np.ediff1d(np.unique(np.concatenate(cuts))))

    @abstractmethod
    def emissions(self, moves: Moves, layer: int) -> Emissions:
        """The codes that moves give to tokens in one layer."""

    @abstractmethod
    def codes(self, paths: Paths, lengths: Ints) -> list[Ints]:
        """By layer, the code of each token of each path."""

    def outputs(self, paths: Paths, corpus: Corpus) -> list[list[str]]:
        lengths = corpus.lengths[paths.paths["source"]]
        layers = zip(self.layers, self.codes(paths, lengths), strict=True)
        return [layer.decode(codes, lengths) for layer, codes in layers]

    def gold_codes(self, corpus: Corpus, sentences: Ints) -> list[Ints]:
        tokens, lengths = corpus.tokens_of(sentences).tolist(), corpus.lengths[sentences]
        return [
            layer.encode([labels[t] for t in tokens], lengths).astype(np.int64)
            for layer, labels in zip(self.layers, corpus.labels, strict=True)
        ]

    def judge(self, corpus: Corpus, sentences: Ints) -> Callable[[Paths], float]:
        gold, lengths = self.gold_codes(corpus, sentences), corpus.lengths[sentences]

        def score(paths: Paths) -> float:
            found = self.codes(paths, lengths)
            return float(np.mean([*map(Layer.score, self.layers, gold, found)]))

        return score

    def to_saved(self) -> tuple[dict[str, Any], Arrays]:
        featurizer, arrays = self.featurizer.to_saved()
        layers = [layer.to_json() for layer in self.layers]
        parts = {"featurizer": featurizer, "layers": layers, "features": self.features}
        return parts | {"settings": self.settings}, arrays

    @classmethod
    def from_saved(cls, saved: dict[str, Any], arrays: Arrays) -> Self:
        layers = [*map(Layer.from_json, saved["layers"])]
        if len(layers) != (cls.layer_count or max(len(layers), 2)):
            raise ValueError("the task has another number of layers")
        featurizer = Featurizer.from_saved(saved["featurizer"], arrays)
        if featurizer.is_listed and len(featurizer.windows.other) != 1:
            raise ValueError("listed features come with one pattern, of the previous label")
        settings = {name: int(value) for name, value in saved["settings"].items()}
        return cls(featurizer, layers, str(saved["features"]), **settings)

    def site_names(self, corpus: Corpus, x: int, site: int) -> Sequence[str]:
        if corpus.listed:
            return corpus.listed.names_of(corpus.starts[x] + site)
        return self.pattern_names(self.featurizer.windows.site, corpus, x, site)

    def pattern_names(
        self, patterns: list[Pattern], corpus: Corpus, x: int, position: int
    ) -> Sequence[str]:
        tokens = range(corpus.starts[x], corpus.starts[x] + corpus.lengths[x])
        return Names(self.featurizer.windows, patterns, corpus.columns, tokens, position)
