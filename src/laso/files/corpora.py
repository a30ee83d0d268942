"""Corpora out of the tables of files."""

import bisect
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import Any

import numpy as np

from laso.errors import OptionError
from laso.features.corpus import Corpus
from laso.formats.cells import concatenate
from laso.formats.layout import Key, Layout
from laso.formats.table import Table
from laso.model.model import Model
from laso.options import Path


def corpus_of(tables: Sequence[Table], layout: Layout, gold: Sequence[Key] | None = None) -> Corpus:
    """With `gold`, also the labels: from those columns or, if it is empty, from the layout's."""
    starts = [0, *accumulate(table.tokens for table in tables)]
    sources = [(table.file, table.lines) for table in tables]  # so that the tables can be freed

    def place(token: int) -> str:
        t = bisect.bisect_right(starts, token) - 1
        file, lines = sources[t]
        return f"{file}:{lines[token - starts[t]]}"

    corpus = Corpus(np.concatenate([table.lengths for table in tables]), place=place)
    corpus.columns = joined([layout.inputs(table) for table in tables])
    corpus.file_columns = [column.index for column in layout.input_columns]
    if gold is not None:
        corpus.labels = joined([layout.gold(table, gold) for table in tables])
    return corpus


def joined(parts: list[list[list[Any]]]) -> list[list[Any]]:
    return parts[0] if len(parts) == 1 else [*map(concatenate, zip(*parts, strict=True))]


def tables_for(model: Model, path: Path, encoding: str, text: bool = False) -> Iterator[Table]:
    """The tables of a file that a model is to read."""
    if not model.task.reads_files:
        raise OptionError("this model reads features given in Python, and so cannot read a file")
    return model.task.read(path, encoding, text, model.layout.tokeniser)
