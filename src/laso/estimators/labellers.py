"""The estimators that give each token a label."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from laso.estimators.base import Estimator, Output, Sentences
from laso.features.corpus import Corpus
from laso.formats import schemes


class Span(NamedTuple):
    """The tokens in `range(start, stop)`."""

    start: int
    stop: int
    label: str
    confidence: float


class Labeller(Estimator):
    """An estimator that gives each token a label, and can say how sure it is."""

    @property
    def classes_(self) -> list[Any]:
        """The labels that it may predict; with several layers, a list of them for each."""
        classes = [list(layer.classes) for layer in self._model.labelling.layers]
        return classes if self.is_layered else classes[0]

    def predict_marginals(
        self, X: Sentences, *, beam: int | None = None, constraints: Sentences | None = None
    ) -> list[list[Any]]:
        """For each token, a dict with the probability of every label."""
        return self._each(partial(self._marginals, beam), X, constraints)

    def predict_proba(
        self, X: Sentences, *, beam: int | None = None, constraints: Sentences | None = None
    ) -> list[Output]:
        """For each sentence, what `predict` gives and the probability that all of it is right."""
        return self._each(partial(self._probable, beam), X, constraints)

    def predict_spans(
        self, X: Sentences, *, beam: int | None = None, constraints: Sentences | None = None
    ) -> list[list[Span]]:
        """The spans of each sentence, with their confidence. A plain label spans its one token."""
        return self._each(partial(self._spans, beam), X, constraints)

    def _marginals(self, beam: int | None, corpus: Corpus) -> list[list[Any]]:
        layers = zip(self._model.labelling.layers, self._model.marginals(corpus, beam), strict=True)
        return self._nest(corpus, [_as_dicts(layer.classes, table) for layer, table in layers])

    def _probable(self, beam: int | None, corpus: Corpus) -> list[Output]:
        found = self._model.confident(corpus, beam, spans=False)
        assert found.probability is not None
        labels = self._nest(corpus, [*map(list, found.layers)])
        return [*map(Output, labels, found.probability.tolist())]

    def _spans(self, beam: int | None, corpus: Corpus) -> list[list[Span]]:
        found, layers = self._model.confident(corpus, beam), self._model.labelling.layers
        assert found.span_confidence is not None
        assert found.token_confidence is not None
        spans: list[list[Span]] = [[] for _ in corpus.lengths]
        for n, layer in enumerate(layers):
            if (chances := found.span_confidence[n]) is not None:
                starts, stops, kinds = schemes.spans(
                    layer.encode([*found.layers[n]], corpus.lengths)
                )
                labels = [layer.names[kind] for kind in kinds.tolist()]
            elif any(layer.scheme for layer in layers):
                continue
            else:
                starts, labels = np.arange(corpus.size), [*found.layers[n]]
                stops, chances = starts + 1, found.token_confidence[n]
            sentences = corpus.starts.searchsorted(starts, "right") - 1
            bounds = [(at - corpus.starts[sentences]).tolist() for at in (starts, stops)]
            for s, span in zip(
                sentences.tolist(), map(Span, *bounds, labels, chances.tolist()), strict=True
            ):
                spans[s].append(span)
        return spans


def _as_dicts(classes: list[str], table: Any) -> list[dict[str, float]]:
    """Most labels are outside the lattice, so copy their zeros and set only the others."""
    zeros = dict.fromkeys(classes, 0.0)
    dicts = [zeros.copy() for _ in range(len(table))]
    tokens, columns = table.nonzero()
    for t, c, p in zip(
        tokens.tolist(), columns.tolist(), table[tokens, columns].tolist(), strict=True
    ):
        dicts[t][classes[c]] = p
    return dicts


class Tagger(Labeller):
    """Labels a token at a time, with any set of labels. Span labels come out well formed.

    >>> X = [["the", "cat", "sleeps"], ["a", "dog", "barks"]]
    >>> y = [["DET", "NOUN", "VERB"], ["DET", "NOUN", "VERB"]]
    >>> Tagger().fit(X, y).predict([["a", "cat", "barks"]])
    [['DET', 'NOUN', 'VERB']]
    """

    task = "tag"


class Chunker(Labeller):
    """Finds spans, a whole chunk at a time.

    >>> X = [[("the", "DT"), ("cat", "NN"), ("sleeps", "VBZ")]]
    >>> Chunker().fit(X, [["B-NP", "I-NP", "B-VP"]]).predict(X)
    [['B-NP', 'I-NP', 'B-VP']]
    """

    task = "chunk"


class JointTagger(Labeller):
    """Predicts several layers together in one search. A token's label is a tuple, one for each.

    >>> X = [["the", "cat", "sleeps"]]
    >>> y = [[("DT", "B-NP"), ("NN", "I-NP"), ("VBZ", "B-VP")]]
    >>> JointTagger().fit(X, y).predict(X)
    [[('DT', 'B-NP'), ('NN', 'I-NP'), ('VBZ', 'B-VP')]]
    """

    task = "joint"
    is_layered = True
