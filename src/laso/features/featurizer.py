"""All that turns a corpus into packed tokens, as a model keeps it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from laso.errors import DataError
from laso.features import spelling
from laso.features.corpus import Corpus, naming_the_cell
from laso.features.embeddings import Embeddings
from laso.features.lexicons import Lexicon
from laso.features.patterns import Pattern, macro_of
from laso.features.tokens import VECTOR_REACH, Tokens
from laso.features.windows import Windows
from laso.formats.model_file import Arrays, take
from laso.lazy import cached_property
from laso.native.struct import FloatMatrix, Ids

_VECTOR_NORM = 2.0  # dense vectors are scaled to weigh as much as a few ordinary features
_LARGEST_SCALE = 1e9


@dataclass
class Featurizer:
    windows: Windows
    columns: int  # that a token has
    is_listed: bool  # whether tokens are features rather than text
    embeddings: Embeddings | None = None
    given_size: int = 0  # of the vectors that come with the tokens
    vector_scale: float = 1.0

    @classmethod
    def fit(cls, corpus: Corpus, windows: Windows, embeddings: Embeddings | None) -> "Featurizer":
        given_size = 0 if corpus.vectors is None else corpus.vectors.shape[1]
        if embeddings and (given_size or not corpus.columns):
            raise DataError("a file of vectors needs tokens that are words, without vectors")
        self = cls(windows, len(corpus.columns), corpus.listed is not None, embeddings, given_size)
        if self.dimensions:
            rows, vectors = self._vectors(corpus)
            mean_square = np.square(vectors, dtype=np.float64).sum(axis=1)[rows].mean()
            self.vector_scale = min(_VECTOR_NORM / float(np.sqrt(mean_square) or 1), _LARGEST_SCALE)
        return self

    @cached_property
    def dimensions(self) -> int:
        size = self.embeddings.vectors.shape[1] if self.embeddings else self.given_size
        return int(size) * (2 * VECTOR_REACH + 1)

    def pack(self, corpus: Corpus) -> Tokens:
        is_empty = not corpus.size
        if not is_empty:
            self._check(corpus)
        with naming_the_cell(corpus):
            tokens = self.windows.pack(corpus.columns, corpus.lengths)
        if listed := corpus.listed:
            tokens.listed_starts = listed.starts
            tokens.listed_keys, tokens.listed_values = listed.keys, listed.values
        if self.dimensions and not is_empty:
            tokens.vector_rows, vectors = self._vectors(corpus)
            tokens.vectors = vectors * np.float32(self.vector_scale)
        return tokens

    def _check(self, corpus: Corpus) -> None:
        size = 0 if corpus.vectors is None else corpus.vectors.shape[1]
        found = (corpus.listed is not None, len(corpus.columns), size)
        wanted = (self.is_listed, self.columns, self.given_size)
        if found != wanted:
            cause = f"the model reads {_describe(*wanted)}, but this is {_describe(*found)}"
            raise DataError(f"{corpus.where(0)}: {cause}")

    def _vectors(self, corpus: Corpus) -> tuple[Ids, FloatMatrix]:
        if self.embeddings:
            return self.embeddings.look_up(corpus.columns[0])
        assert corpus.vectors is not None
        return np.arange(len(corpus.vectors), dtype=np.int32), corpus.vectors

    def to_saved(self) -> tuple[dict[str, Any], Arrays]:
        tables: dict[str, Any] = {f"lexicon.{k}": v for k, v in self.windows.lexicons.items()}
        if self.embeddings:
            tables["embeddings"] = self.embeddings
        arrays = {
            f"{name}.{part}": array
            for name, table in tables.items()
            for part, array in table._asdict().items()
        }
        settings = {name: getattr(self, name) for name in _NUMBERS}
        return settings | {"site": self.windows.site, "other": self.windows.other}, arrays

    @classmethod
    def from_saved(cls, saved: dict[str, Any], arrays: Arrays) -> "Featurizer":
        site, other = ([*map(Pattern.from_json, saved[part])] for part in ("site", "other"))
        numbers = {name: kind(saved[name]) for name, kind in _NUMBERS.items()}
        has_text, scale = numbers["columns"] > 0, numbers["vector_scale"]
        if numbers["columns"] < 0 or (numbers["is_listed"] if has_text else site):
            raise ValueError("the features do not fit together")
        if not 0 < scale <= _LARGEST_SCALE:
            raise ValueError("the scale of the vectors is out of range")
        lexicons, embeddings = {}, None
        for column, view, _, _ in {atom for pattern in site + other for atom in pattern.atoms}:
            if not 0 <= column < numbers["columns"]:
                raise ValueError("a pattern reads a column that there is not")
            if spelling.parse_view(view)[0] == spelling.ELSEWHERE and not macro_of(view):
                keys, values = (take(arrays, f"lexicon.{view}.{x}", "i") for x in Lexicon._fields)
                lexicons[view] = Lexicon(keys, values.reshape(keys.shape))
        if "embeddings.keys" in arrays:
            keys = take(arrays, "embeddings.keys", "i")
            embeddings = Embeddings(keys, take(arrays, "embeddings.vectors", "f", 2))
            if not (0 < len(keys) == len(embeddings.vectors) and numbers["columns"]):
                raise ValueError("the vectors do not match their words")
        return cls(Windows(site, other, lexicons), embeddings=embeddings, **numbers)


_NUMBERS = {"columns": int, "is_listed": bool, "given_size": int, "vector_scale": float}


def _describe(is_listed: bool, columns: int, size: int) -> str:
    text = "a word" if columns == 1 else f"a tuple of {columns} columns"
    vector = f" with a vector of {size} numbers" if size else ""
    return ("a dict or list of features" if is_listed else text) + vector
