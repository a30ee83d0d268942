"""Scores for trees and for strings of symbols, added up batch by batch."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from laso.formats.cells import as_cells
from laso.formats.schemes import Lengths
from laso.scoring.counters import numbered
from laso.scoring.scores import Rates, ratio

_ATTACHMENT = ("upos", "uas", "las")


class _Tallies:
    def __init__(self) -> None:
        self._counts = Counter[str]()

    def merge(self, other: Self) -> None:
        """Count what another scorer has counted."""
        self._counts.update(other._counts)


class AttachmentScorer(_Tallies):
    """Scores layers of tags, heads and relations as the UD shared tasks do, given gold tokens.

    Punctuation counts, and a relation's subtype does not. What the gold data lacks is left out.

    >>> scorer = AttachmentScorer()
    >>> gold = [["PRON", "NOUN"], ["2", "0"], ["nmod:poss", "root"]]
    >>> scorer.add(gold, [["DET", "NOUN"], ["2", "0"], ["nmod", "root"]], [2])
    >>> scorer.score().rates
    {'upos': 0.5, 'uas': 1.0, 'las': 1.0}
    """

    def add(
        self, gold: Sequence[Sequence[Any]], predicted: Sequence[Sequence[Any]], lengths: Lengths
    ) -> None:
        sides = [(*side[:2], _without_subtypes(side[2])) for side in (gold, predicted)]
        pairs = [numbered(*layer)[1:] for layer in zip(*sides, strict=True)]
        known = np.array([wanted >= 0 for wanted, _ in pairs])
        right = known & [wanted == found for wanted, found in pairs]
        self._counts["words"] += len(gold[0])
        for kind, (tag, head, relation) in ("known", known), ("right", right):
            for name, tokens in ("upos", tag), ("uas", head), ("las", head & relation):
                self._counts[f"{kind} {name}"] += int(tokens.sum())

    def score(self) -> Rates:
        """Its `value` is LAS or, if the gold data has no relations, UAS."""
        counts = self._counts
        rates = {x: ratio(counts[f"right {x}"], counts[f"known {x}"]) for x in _ATTACHMENT}
        value = rates["las" if counts["known las"] else "uas"]
        return Rates({"words": counts["words"]}, rates, value)


def _without_subtypes(relations: Sequence[str | None]) -> list[Any]:
    column = as_cells(relations)
    return column.renamed([name.partition(":")[0] for name in column.names])


class EditScorer(_Tallies):
    """Scores one layer of outputs, each a string of symbols between single spaces.

    `wer` is the share of words with any error. `ser` is the edits needed, per gold symbol.

    >>> scorer = EditScorer()
    >>> scorer.add([["k a t", "o"]], [["k t", "o"]], [1, 1])
    >>> scorer.score().rates
    {'wer': 0.5, 'ser': 0.25}
    """

    def add(
        self, gold: Sequence[Sequence[Any]], predicted: Sequence[Sequence[Any]], lengths: Lengths
    ) -> None:
        counts = self._counts
        for wanted, found in zip(gold[0], predicted[0], strict=True):
            if wanted is not None:
                counts["words"] += 1
                counts["symbols"] += len(symbols_of(wanted))
                if wanted != found:
                    counts["wrong"] += 1
                    counts["edits"] += edit_distance(symbols_of(wanted), symbols_of(found))

    def score(self) -> Rates:
        """Its `value` is the share of words that are wholly right."""
        words, symbols, wrong = (self._counts[name] for name in ("words", "symbols", "wrong"))
        rates = {"wer": ratio(wrong, words), "ser": ratio(self._counts["edits"], symbols)}
        return Rates({"words": words, "symbols": symbols}, rates, ratio(words - wrong, words))


def symbols_of(output: str) -> list[str]:
    """Only U+0020 parts symbols, so another kind of space can be one."""
    return output.split(" ") if output else []


def edit_distance(left: Sequence[str], right: Sequence[str]) -> int:
    """The fewest insertions, deletions and substitutions between two sequences."""
    row = list(range(len(right) + 1))
    for i, symbol in enumerate(left, 1):
        diagonal, row[0] = row[0], i
        for j, other in enumerate(right, 1):
            diagonal, row[j] = row[j], min(row[j] + 1, row[j - 1] + 1, diagonal + (symbol != other))
    return row[-1]
