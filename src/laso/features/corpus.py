"""Sentences on their way to a task, whether they came from a file or from Python."""

import dataclasses
import math
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sized
from dataclasses import dataclass, field
from itertools import chain
from operator import itemgetter
from typing import Any, TypeVar, cast

import numpy as np

from laso.errors import DataError
from laso.features.listed import MAX_VALUE, ListedFeatures
from laso.formats.cells import as_cells
from laso.formats.grid import ranges
from laso.formats.labels import composed
from laso.formats.limits import MAX_TOKENS, check_lengths
from laso.formats.normal import normalize
from laso.lazy import cached_property
from laso.native.struct import FloatMatrix, Ints

Flat = TypeVar("Flat", list[Any], tuple[Any, ...])
Label = str | frozenset[str] | None
"""One label, any of several, or unknown."""


@dataclass
class Corpus:
    """Everything runs flat over the tokens, and `lengths` tells the sentences apart."""

    lengths: Ints
    columns: list[list[str]] = field(default_factory=list)
    listed: ListedFeatures | None = None
    vectors: FloatMatrix | None = None
    labels: list[list[Label]] = field(default_factory=list)
    """By layer, the gold labels."""
    allowed: list[list[Label]] = field(default_factory=list)
    """By layer, what a prediction must keep to."""
    place: Callable[[int], str] | None = None
    """For a corpus from files: the file and line of a token."""
    file_columns: list[int] = field(default_factory=list)
    """And which of their columns each of `columns` was."""
    first: int = 0
    """For a batch from Python: how many sentences came before it."""

    @property
    def size(self) -> int:
        return int(self.lengths[0] if len(self.lengths) == 1 else self.lengths.sum())

    @cached_property
    def starts(self) -> Ints:
        return np.cumsum(self.lengths) - self.lengths

    def where(self, token: int) -> str:
        """The start of a message about a token."""
        if self.place:
            return self.place(token)
        sentence = int(self.starts.searchsorted(token, "right")) - 1
        return f"sentence {self.first + sentence}, token {token - self.starts[sentence]}"

    def tokens_of(self, sentences: Ints) -> Ints:
        """The positions of the tokens of some sentences."""
        return ranges(self.starts[sentences], self.lengths[sentences])

    def cut(self, lengths: Ints) -> "Corpus":
        """The same tokens as other sentences."""
        place = self.place or Corpus(self.lengths, first=self.first).where
        return dataclasses.replace(self, lengths=lengths, place=place)

    def nest(self, flat: Flat) -> list[Flat]:
        """A value for each token, as a slice for each sentence."""
        if len(self.lengths) == 1:
            return [flat]
        stops: list[int] = np.cumsum(self.lengths).tolist()
        return list(map(flat.__getitem__, map(slice, [0, *stops], stops)))


def batches(
    sentences: Iterable[Any], listed: bool | None, names: bool = False, most: float = math.inf
) -> Iterator[Corpus]:
    """Read sentences once, as corpora. Only the last has fewer tokens and sentences than `most`.

    Tokens are words, tuples of columns, or listed features. `listed` says whether a model expects
    the last; else dicts and lists of strings mean them.
    """
    remaining, first, blanks = iter(_iterable(sentences, "X", "sentences")), 0, dict[str, Any]()
    while True:
        lengths: list[int] = []
        tokens: list[Any] = []
        features, room = None, most
        for sentence in remaining:
            if type(sentence) is not list:
                sentence = as_list(sentence, f"sentence {first + len(lengths)}", "tokens")
            if listed is None and sentence:
                listed = _is_listed(sentence[0])
            if listed:
                features = features or ListedFeatures(keeps_names=names)
                features.sentence = first + len(lengths)
                features.add_sentence(sentence)
            else:
                tokens += sentence
            lengths.append(len(sentence))
            if (room := room - len(sentence) - 1) <= 0:
                break
        corpus = Corpus(np.array(lengths, np.int64), listed=features, first=first)
        if max(lengths, default=0) > MAX_TOKENS:  # quicker than NumPy, for a single sentence
            check_lengths(corpus.lengths, corpus.where)
        if features is None:
            _read_columns(corpus, tokens)
        elif features.vectors or (blanks and corpus.size):
            _read_named_vectors(corpus, features.vectors, blanks)
        yield corpus
        if room > 0:
            return
        first += len(lengths)


def _is_listed(token: Any) -> bool:
    if isinstance(token, np.ndarray):
        return token.dtype.kind in "fiub"
    return not isinstance(token, str | tuple)


def as_list(items: Any, name: str, wanted: str) -> list[Any]:
    return list(_iterable(items, name, wanted))


def _iterable(items: Any, name: str, wanted: str) -> Iterable[Any]:
    if type(items) is not list and (
        isinstance(items, str | bytes | Mapping) or not isinstance(items, Iterable)
    ):
        raise DataError(f"{name} must be a list of {wanted}, not {type(items).__name__}")
    return items


def _read_columns(corpus: Corpus, tokens: list[Any]) -> None:
    if not tokens:
        return
    if isinstance(tokens[0], str):
        corpus.columns = [tokens]
        return
    width = len(tokens[0]) if isinstance(tokens[0], Sized) else 0
    if not (width and {*map(type, tokens)} == {tuple} and {*map(len, tokens)} == {width}):
        for t, token in enumerate(tokens):
            if not isinstance(token, tuple | list | np.ndarray) or len(token) != width or not width:
                wanted = f"a tuple of {width} columns" if width else "a word or a tuple of columns"
                raise DataError(f"{corpus.where(t)}: expected {wanted}, not {token!r:.60}")
    corpus.columns = [list(map(itemgetter(column), tokens)) for column in range(width)]
    if isinstance(tokens[0][-1], np.ndarray):
        _read_vectors(corpus, corpus.columns.pop())


def _read_named_vectors(
    corpus: Corpus, found: dict[int, dict[str, Any]], blanks: dict[str, Any]
) -> None:
    """Arrays in a dict go in the order of their keys. One that a token lacks is zeros."""
    blanks |= {
        name: np.zeros_like(array) for arrays in found.values() for name, array in arrays.items()
    }
    rows = (found.get(token, {}) for token in range(corpus.size))
    names = sorted(blanks)
    _read_vectors(corpus, [np.hstack([row.get(n, blanks[n]) for n in names]) for row in rows])


def _read_vectors(corpus: Corpus, rows: list[Any]) -> None:
    for t, row in enumerate(rows):
        is_vector = isinstance(row, np.ndarray) and row.dtype.kind in "fiub" and row.ndim == 1
        if not is_vector or row.shape != rows[0].shape:
            raise DataError(f"{corpus.where(t)}: expected a vector of {rows[0].size} numbers")
    matrix = np.array(rows)
    is_fine = (np.abs(matrix) <= np.float64(MAX_VALUE)).all(axis=1)
    if not is_fine.all():
        cause = f"a vector holds what is not a number within ±{MAX_VALUE:,.0f}"
        raise DataError(f"{corpus.where(int(is_fine.argmin()))}: {cause}")
    corpus.vectors = matrix.astype(np.float32)


@dataclass
class naming_the_cell:
    """Reading a column finds out only that some cell is no string. This context says which."""

    corpus: Corpus

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: type | None, *_: object) -> None:
        for column in self.corpus.columns if kind is TypeError else ():
            for t, cell in enumerate(column):
                if not isinstance(cell, str):
                    cause = f"expected a string, not {cell!r:.60}"
                    raise DataError(f"{self.corpus.where(t)}: {cause}") from None


def read_labels(corpus: Corpus, y: list[Any], layered: bool, name: str) -> list[list[Label]]:
    """Each layer's labels, flat. With `layered`, a token has a tuple of one label for each."""
    rows = [
        row if type(row) is list else as_list(row, f"sentence {s} of {name}", "labels")
        for s, row in enumerate(y, corpus.first)
    ]
    for s, (row, length) in enumerate(zip(rows, corpus.lengths.tolist(), strict=True)):
        if len(row) != length:
            cause = f"has {length} tokens, but {len(row)} labels in {name}"
            raise DataError(f"sentence {corpus.first + s} {cause}")
    flat = list(chain.from_iterable(rows))
    if not layered:
        return [_clean(corpus, flat)]
    count = next((len(labels) for labels in flat if isinstance(labels, tuple | list)), 0)
    for t, labels in enumerate(flat):
        if labels is not None and not (isinstance(labels, tuple | list) and len(labels) == count):
            cause = f"expected a tuple with a label for each layer, not {labels!r:.60}"
            raise DataError(f"{corpus.where(t)}: {cause}")
    return [_clean(corpus, [labels and labels[n] for labels in flat]) for n in range(count)]


def _clean(corpus: Corpus, labels: list[Any]) -> list[Label]:
    if {*map(type, labels)} <= {str, type(None)}:
        return cast(list[Label], composed(as_cells(labels)))
    cleaned: list[Label] = []
    for t, label in enumerate(labels):
        is_several = isinstance(label, Collection) and not isinstance(label, str | bytes)
        members = list(label) if is_several else [label]
        if label is not None and not (members and all(isinstance(m, str) for m in members)):
            cause = f"a label is a string, a set of strings or None, not {label!r:.60}"
            raise DataError(f"{corpus.where(t)}: {cause}")
        names = frozenset(str(normalize("NFC", m)) for m in members if m is not None)
        cleaned.append(names if len(names) > 1 else next(iter(names), None))
    return cleaned
