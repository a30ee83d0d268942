"""Corpora out of the tables of files."""

import bisect
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import numpy as np

from laso.errors import OptionError
from laso.features.corpus import Corpus
from laso.formats.cells import concatenate
from laso.formats.layout import Key, Layout
from laso.formats.pieces import Tables
from laso.formats.table import Table
from laso.model.model import Model
from laso.options import Path


def corpus_of(tables: Sequence[Table], layout: Layout, gold: Sequence[Key] | None = None) -> Corpus:
    """With `gold`, also the labels: from those columns or, if it is empty, from the layout's."""
    corpus = Corpus(np.concatenate([table.lengths for table in tables]), place=_Lines(tables))
    corpus.columns = joined([layout.inputs(table) for table in tables])
    corpus.file_columns = [column.index for column in layout.input_columns]
    if gold is not None:
        corpus.labels = joined([layout.gold(table, gold) for table in tables])
    return corpus


class _Lines:
    """Tells the file and line of a token. It is small, and lets the tables be freed."""

    def __init__(self, tables: Sequence[Table]) -> None:
        self.files = [table.file for table in tables]
        self.starts = [0, *accumulate(table.tokens for table in tables)]
        leads = np.concatenate([table.lines for table in tables]) - np.arange(self.starts[-1])
        self.changes = np.flatnonzero(np.diff(leads, prepend=leads[:1] - 1))
        self.leads = leads[self.changes]

    def __call__(self, token: int) -> str:
        line = token + self.leads[self.changes.searchsorted(token, "right") - 1]
        return f"{self.files[bisect.bisect_right(self.starts, token) - 1]}:{line}"


def joined(parts: list[list[list[Any]]]) -> list[list[Any]]:
    return parts[0] if len(parts) == 1 else [*map(concatenate, zip(*parts, strict=True))]


def tables_for(model: Model, path: Path, encoding: str, text: bool = False) -> Tables:
    """The tables of a file that a model is to read."""
    if not model.task.reads_files:
        raise OptionError("this model reads features given in Python, and so cannot read a file")
    return model.task.read(path, encoding, text, model.layout.tokeniser)
