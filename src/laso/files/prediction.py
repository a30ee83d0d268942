"""Predictions for the tables of files, and their scores."""

import contextlib
from collections.abc import Sequence
from functools import reduce
from operator import iadd
from typing import Any

import numpy as np

from laso.errors import DataError, OptionError
from laso.features.corpus import Label
from laso.files.corpora import corpus_of
from laso.files.workers import mapped
from laso.formats.cells import as_cells
from laso.formats.labels import composed, read_labels
from laso.formats.layout import Key
from laso.formats.pieces import Piece, Tables
from laso.formats.table import Prediction, Table
from laso.model.model import Model
from laso.model.nbest import Ranking, best_outputs


def predict_table(
    model: Model,
    table: Table,
    beam: int | None = None,
    confidence: bool = False,
    nbest: int | None = None,
    constraints: Key | None = None,
    gold_tags: bool = False,
) -> str:
    """The table's text with the model's predictions."""
    layout = model.layout
    if not table.tokens:
        return layout.render(table, Prediction([[] for _ in layout.label_columns]))
    corpus = corpus_of([table], layout)
    if gold_tags:
        corpus.allowed = given_tags(model, table)
    if constraints is not None:
        cells = as_cells(composed(table.column(table.index(constraints))))
        corpus.allowed = [cells.renamed([*map(_allowed, cells.names)])]
        corpus.allowed += [[None] * table.tokens] * (len(layout.label_columns) - 1)
    if nbest is not None:
        return layout.render(table, _ranks(best_outputs(model, corpus, nbest, beam)))
    if confidence:
        return layout.render(table, model.confident(corpus, beam, table.writes_spans))
    return layout.render(table, Prediction(model.predict(corpus, beam)))


def given_tags(model: Model, table: Table) -> list[list[Label]]:
    """The table's own tags, as what a prediction must keep to."""
    if not model.task.takes_gold_tags:
        raise OptionError(f"--gold-tags is for parsers, and this model's task is {model.task.name}")
    if not table.tokens:
        return []
    name = model.layout.layer_names[0]
    tags = read_labels(table, table.index(name))
    if not any(tags):
        raise DataError(f"{table.where()}: {name} is blank, so drop --gold-tags")
    return [[*tags]]


def _allowed(cell: str) -> Any:
    return None if cell in ("_", "?") else frozenset(cell.split("|"))


def _ranks(ranked: list[Ranking]) -> list[Prediction]:
    predictions = []
    for rank in range(max(map(len, ranked))):
        present = np.array([rank < len(found) for found in ranked])
        outputs, chances = zip(*[found[rank % len(found)] for found in ranked], strict=True)
        layers = [reduce(iadd, layer, list[str]()) for layer in zip(*outputs, strict=True)]
        predictions.append(Prediction(layers, probability=np.array(chances), present=present))
    return predictions


def evaluate(
    model: Model,
    tables: Tables,
    beam: int | None = None,
    label_columns: Sequence[Key] = (),
    strict: bool = False,
    gold_tags: bool = False,
    jobs: int = 1,
) -> Any:
    """The score of the model's predictions against the gold labels of some tables."""

    def score(piece: Piece) -> tuple[str, int, Any]:
        table, scorer = piece(), model.task.scorer(model.layout.layer_names, strict)
        if table.tokens:
            corpus = corpus_of([table], model.layout, label_columns)
            corpus.allowed = given_tags(model, table) if gold_tags else []
            scorer.add(corpus.labels, model.predict(corpus, beam), corpus.lengths)
        return table.file, table.tokens, scorer

    with contextlib.closing(mapped(score, tables.pieces, jobs)) as parts:
        file, tokens, whole = next(parts)
        for _, more, scorer in parts:
            tokens += more
            whole.merge(scorer)
    if not tokens:
        raise DataError(f"{file}: no sentences")
    return whole.score()
