"""Corpora made of some of the sentences of others."""

import bisect
import functools
from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import Any

import numpy as np

from laso.features.corpus import Corpus
from laso.features.listed import ListedFeatures
from laso.formats.cells import concatenate
from laso.formats.grid import ranges
from laso.native.struct import Ints

Place = Callable[[int], str]


def take(corpus: Corpus, sentences: Ints) -> Corpus:
    """Some sentences, in any order. Messages still name their places in the whole."""
    tokens = corpus.tokens_of(sentences)
    positions = tokens.tolist()
    parts: dict[str, Any] = {
        name: [[*map(column.__getitem__, positions)] for column in getattr(corpus, name)]
        for name in ("columns", "labels", "allowed")
    }
    return type(corpus)(
        corpus.lengths[sentences],
        listed=corpus.listed and _listed_of(corpus.listed, tokens),
        vectors=None if corpus.vectors is None else corpus.vectors[tokens],
        place=functools.partial(_among, _place_of(corpus), tokens),
        file_columns=corpus.file_columns,
        **parts,
    )


def join(corpora: Sequence[Corpus]) -> Corpus:
    """Labelled corpora of text, end to end."""
    if len(corpora) == 1:
        return corpora[0]
    parts: dict[str, Any] = {
        name: [*map(concatenate, zip(*(getattr(c, name) for c in corpora), strict=True))]
        for name in ("columns", "labels")
    }
    starts = [0, *accumulate(corpus.size for corpus in corpora)]
    return Corpus(
        np.concatenate([corpus.lengths for corpus in corpora]),
        place=functools.partial(_within, [*map(_place_of, corpora)], starts),
        file_columns=corpora[0].file_columns,
        **parts,
    )


def _listed_of(whole: ListedFeatures, tokens: Ints) -> ListedFeatures:
    part, counts = ListedFeatures(), whole.starts[tokens + 1] - whole.starts[tokens]
    kept = ranges(whole.starts[tokens], counts)
    part.starts = np.append(0, np.cumsum(counts))
    part.keys, part.values, part.name_table = whole.keys[kept], whole.values[kept], whole.name_table
    return part


def _place_of(corpus: Corpus) -> Place:
    """What names the place of a token, without keeping the tokens alive."""
    return corpus.place or Corpus(corpus.lengths).where


def _among(place: Place, tokens: Ints, token: int) -> str:
    return place(int(tokens[token]))


def _within(places: list[Place], starts: list[int], token: int) -> str:
    n = bisect.bisect_right(starts, token, hi=len(places)) - 1
    return places[n](token - starts[n])
