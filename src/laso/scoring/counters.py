"""Counters that take labels a batch at a time, so that memory does not grow with the corpus."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Self

import numpy as np

from laso.errors import DataError
from laso.formats import cells, schemes
from laso.formats.schemes import Ints, Lengths, Mask, Scheme
from laso.scoring.scores import Counts, JointScore, Score

Tally = defaultdict[str, Counts]


def span_f1(gold: Ints, predicted: Ints) -> float:
    """Span F1 from two arrays of well-formed codes."""
    starts, stops, _ = schemes.spans(predicted)
    correct = int(_agree(gold, predicted, starts, stops).sum())
    return Counts(len(schemes.spans(gold)[0]), len(starts), correct).f1


class Scorer:
    """Scores one layer of labels. Tokens whose gold label is None are left out.

    `strict` counts only the spans that are well formed in the scheme of the gold labels.

    >>> scorer = Scorer()
    >>> _ = scorer.add(["B-NP", "I-NP", "B-VP"], ["B-NP", "I-NP", "O"], [3])
    >>> scorer.score().overall
    Counts(gold=2, predicted=1, correct=1)
    """

    def __init__(self, strict: bool = False) -> None:
        self.labels: Tally = defaultdict(Counts)
        # The scheme is certain only after the last batch, so strict scoring tries them all.
        readings = [Scheme(family) for family in schemes.LETTERS] if strict else [None]
        self._spans: dict[Scheme | None, Tally] = {key: defaultdict(Counts) for key in readings}

    def add(self, gold: Sequence[str | None], predicted: Sequence[str], lengths: Lengths) -> Mask:
        """Count a batch of sentences, and return which of its tokens are right."""
        if not len(gold) == len(predicted) == np.sum(lengths):
            raise DataError(
                f"{len(gold)} gold and {len(predicted)} predicted labels "
                f"for {int(np.sum(lengths))} tokens"
            )
        names, wanted, found = numbered(gold, predicted)
        known = wanted >= 0
        found = np.where(known, found, -1)
        right = known & (wanted == found)
        _count(self.labels, names, wanted[known], found[found >= 0], wanted[right])
        self._add_spans(names, wanted, found, lengths)
        return np.asarray(right)

    def _add_spans(self, names: list[str], wanted: Ints, found: Ints, lengths: Lengths) -> None:
        types: list[str] = []
        gold, predicted = (schemes.encode(names, ids, lengths, types) for ids in (wanted, found))
        gold_starts, _, gold_types = schemes.spans(gold)
        starts, stops, found_types = schemes.spans(predicted)
        agree = _agree(gold, predicted, starts, stops)
        for scheme, tally in self._spans.items():
            if scheme is None:
                _count(tally, types, gold_types, found_types, found_types[agree])
                continue
            in_gold, kept = (scheme.well_formed(names, ids, lengths) for ids in (wanted, found))
            correct = agree & kept & np.isin(starts, gold_starts[in_gold])
            _count(tally, types, gold_types[in_gold], found_types[kept], found_types[correct])

    def merge(self, other: Self) -> None:
        """Count what another scorer has counted."""
        tallies = [(self.labels, other.labels)]
        tallies += zip(self._spans.values(), other._spans.values(), strict=True)
        for ours, theirs in tallies:
            for name, counts in theirs.items():
                ours[name] += counts

    def score(self) -> Score:
        """The score of all that was added."""
        gold = {name for name, counts in self.labels.items() if counts.gold}
        predicted = {name for name, counts in self.labels.items() if counts.predicted}
        spans = gold == {schemes.OUTSIDE} == predicted or any(
            map(schemes.are_span_tags, (gold, predicted))
        )
        tally = self.labels
        if spans:
            tally = max(self._spans.values(), key=lambda t: sum(c.gold for c in t.values()))
        tokens = sum(self.labels.values(), Counts())
        return Score(tokens.gold, tokens.correct, spans, dict(sorted(tally.items())))


class JointScorer:
    """Scores several layers of labels over the same tokens, each alone and all together."""

    def __init__(self, names: Sequence[str], strict: bool = False) -> None:
        self.layers = {name: Scorer(strict) for name in names}
        self._tokens = self._correct = 0

    def add(
        self,
        gold: Sequence[Sequence[str | None]],
        predicted: Sequence[Sequence[str]],
        lengths: Lengths,
    ) -> None:
        """Count a batch, given as a flat list of labels for each layer."""
        layers = zip(self.layers.values(), gold, predicted, strict=True)
        right = [scorer.add(wanted, found, lengths) for scorer, wanted, found in layers]
        if len(right) > 1:
            self._tokens += int(np.all([cells.intern(x)[1] >= 0 for x in gold], axis=0).sum())
            self._correct += int(np.all(right, axis=0).sum())

    def merge(self, other: Self) -> None:
        """Count what another scorer has counted."""
        for name, scorer in self.layers.items():
            scorer.merge(other.layers[name])
        self._tokens += other._tokens
        self._correct += other._correct

    def score(self) -> Score | JointScore:
        """The score of all that was added: a plain `Score` if there is only one layer."""
        layers = {name: scorer.score() for name, scorer in self.layers.items()}
        if len(layers) == 1:
            return layers.popitem()[1]
        return JointScore(self._tokens, self._correct, layers)


def numbered(
    gold: Sequence[str | None], predicted: Sequence[str | None]
) -> tuple[list[str], Ints, Ints]:
    """The labels of both sides, and the number of each token's on each side, or -1 for None."""
    (ours, wanted), (theirs, found) = cells.intern(gold), cells.intern(predicted)
    names, numbers = cells.intern([*ours, *theirs, None])
    return names, wanted, numbers[len(ours) :].take(found)


def _agree(gold: Ints, predicted: Ints, starts: Ints, stops: Ints) -> Mask:
    """Codes mark both ends of a span, so a span is right if all its codes are."""
    errors = np.append(0, np.cumsum(gold != predicted))
    return np.asarray(errors[starts] == errors[stops])


def _count(tally: Tally, names: list[str], gold: Ints, predicted: Ints, correct: Ints) -> None:
    totals = (np.bincount(ids, minlength=len(names)).tolist() for ids in (gold, predicted, correct))
    for name, *counts in zip(names, *totals, strict=True):
        if any(counts):
            tally[name] += Counts(*counts)
