"""The estimators whose outputs are trees and strings."""

import numbers
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from laso.errors import DataError
from laso.estimators import Estimator, Sentences
from laso.features.corpus import Corpus, Label, as_list, batches, naming_the_cell, read_labels
from laso.formats.normal import normalize
from laso.scoring.structures import symbols_of
from laso.tasks.parsing import ParseTask


class Attachment(NamedTuple):
    """A word's place in a tree. Heads count from 1, and the root's is 0, as in CoNLL-U."""

    tag: str
    head: int
    relation: str


@dataclass(eq=False, kw_only=True, repr=False)
class Parser(Estimator):
    """Tags words and finds their dependency tree. y has a tag, head and relation for each word.

    `constraints` has a tag, a set of tags or None for each word.

    >>> X = [["cats", "sleep"]]
    >>> parser = Parser().fit(X, [[("NOUN", 2, "nsubj"), ("VERB", 0, "root")]])
    >>> parser.predict(X)[0][0]
    Attachment(tag='NOUN', head=2, relation='nsubj')
    """

    task = "parse"
    strategy: str = ParseTask.defaults["strategy"]
    batch = 4_000

    def _inputs(
        self, X: Sentences, listed: bool | None, names: bool, most: float
    ) -> Iterator[Corpus]:
        return batches(X, False, most=most)

    def _labels(self, corpus: Corpus, y: list[Any]) -> list[list[Label]]:
        trees = [[*map(_as_labels, as_list(tree, "a tree", "attachments"))] for tree in y]
        labels = read_labels(corpus, trees, True, "y")
        if corpus.size and len(labels) != len(Attachment._fields):
            raise DataError("y must have a tag, a head and a relation for each word")
        return labels or [[], [], []]

    def _output(self, layers: list[list[Any]]) -> list[Attachment]:
        tags, heads, relations = layers
        return [*map(Attachment, tags, map(int, heads), relations)]


def _as_labels(word: Any) -> Any:
    """Labels are strings, and so a head has to become one."""
    if isinstance(word, tuple | list) and len(word) == 3 and isinstance(word[1], numbers.Integral):
        return word[0], str(word[1]), word[2]
    return word


class Transducer(Estimator):
    """Turns words into strings of symbols. y has a list of symbols for each word, or one string
    with spaces between them.

    >>> transducer = Transducer().fit(["ax", "ta", "at"], [["a", "k", "s"], "t a", "a t"])
    >>> transducer.predict(["tax"])
    [['t', 'a', 'k', 's']]
    """

    task = "transduce"
    inputs = "words"
    batch = 2_000

    def _corpora(
        self,
        X: Sentences,
        y: Sentences | None = None,
        constraints: Sentences | None = None,
        *how: Any,
        **more: Any,
    ) -> Iterator[Corpus]:
        for corpus in super()._corpora(X, y, None, *how, **more):
            corpus.allowed = [] if constraints is None else [[]]  # which the task refuses
            yield corpus

    def _inputs(
        self, X: Sentences, listed: bool | None, names: bool, most: float
    ) -> Iterator[Corpus]:
        words = as_list(X, "X", "words")
        step = int(min(most / 2, len(words) + 1))  # a word counts as a sentence and as a token
        for first in range(0, len(words) + 1, step):
            some, place = words[first : first + step], partial(_word_at, first)
            corpus = Corpus(np.ones(len(some), np.int64), [some], place=place, first=first)
            with naming_the_cell(corpus):
                "".join(some)
            yield corpus

    def _labels(self, corpus: Corpus, y: list[Any]) -> list[list[Label]]:
        return [[_joined(output, x) for x, output in enumerate(y, corpus.first)]]

    def _output(self, layers: list[list[Any]]) -> list[str]:
        return symbols_of(layers[0][0])

    def _nest(self, corpus: Corpus, layers: list[list[Any]]) -> list[list[str]]:
        return [*map(symbols_of, layers[0])]


def _joined(output: Any, x: int) -> str:
    if isinstance(output, str):
        output = filter(None, output.split(" "))
    symbols = as_list(output, f"output {x}", "symbols")
    for symbol in symbols:
        if not (isinstance(symbol, str) and symbol and {*symbol}.isdisjoint(" \t\n\r")):
            raise DataError(f"word {x}: a symbol is a string without spaces, not {symbol!r:.40}")
    return normalize("NFC", " ".join(symbols))


def _word_at(first: int, x: int) -> str:
    return f"word {first + x}"
