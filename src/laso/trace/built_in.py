"""The trace of a model of a built-in task."""

import dataclasses
import logging
import os
from collections.abc import Sequence

from laso.errors import DataError
from laso.features.corpus import Corpus
from laso.files.corpora import corpus_of, tables_for
from laso.formats.layout import Key
from laso.formats.table import Table
from laso.model.explanation import explain_moves
from laso.model.model import Model
from laso.options import Options, Path
from laso.search.queue import UNBOUNDED
from laso.trace.picture import Move, Trace, picture
from laso.trace.record import Record

log = logging.getLogger("laso")


def trace_model(model: Model, corpus: Corpus, beam: int | None = None) -> Trace:
    """`corpus` is one sentence. If it has labels, they are the gold answer."""
    task, has_gold = model.task, bool(corpus.labels)
    if not corpus.size:
        raise DataError("there is nothing to trace: the sentence has no tokens")
    if has_gold and {*task.extended(corpus)[0].label_names()} - {*task.label_names()}:
        log.warning("%s: no path is gold: the model lacks a label of the sentence", corpus.where(0))
        corpus, has_gold = dataclasses.replace(corpus, labels=[]), False
    problem = task.problem(corpus, Options(**model.options) if has_gold else None)
    record = Record(problem, model.weights, model.recipe.enqueue(beam), UNBOUNDED, 0, has_gold)
    nodes = record.space.nodes
    words = corpus.columns[0] if corpus.columns else [f"#{t}" for t in range(corpus.size)]

    def name(n: int) -> str:
        return task.move_name(nodes["arg"][n].item(), nodes["label"][n].item())

    def explain(path: list[int]) -> list[Move]:
        moves = nodes[path][["arg", "label"]].tolist()
        return [
            Move(label, " ".join(words[t] for t in tokens), score, features)
            for label, tokens, score, features in explain_moves(model, problem, corpus, 0, moves)
        ]

    return picture(record, " ".join(words), name, explain)


def choose_sentence(
    model: Model,
    path: Path,
    encoding: str,
    text: bool,
    label_columns: Sequence[Key] | None,
    wanted: int | None,
    beam: int | None,
) -> tuple[int, Corpus]:
    """A sentence of a file, and its number from 1: by default the first with a mistake."""
    first, count = None, 0
    for table in tables_for(model, path, encoding, text):
        if not table.tokens or (wanted and wanted > count + len(table.lengths)):
            count += len(table.lengths)
            continue
        corpus = _with_any_gold(model, table, label_columns)
        if wanted:
            return wanted, _sentence(corpus, wanted - count - 1)
        if not corpus.labels:
            s = int(corpus.lengths.nonzero()[0][0])
            return count + s + 1, _sentence(corpus, s)
        first = first or (count + 1, _sentence(corpus, 0))
        found = model.predict(dataclasses.replace(corpus, labels=[]), beam)
        for t, pairs in enumerate(zip(*map(zip, corpus.labels, found), strict=True)):
            if any(gold is not None and gold != label for gold, label in pairs):
                s = int(corpus.starts.searchsorted(t, "right")) - 1
                return count + s + 1, _sentence(corpus, s)
        count += len(corpus.lengths)
    if first is None:
        raise DataError(f"{os.fspath(path)}: there are {count or 'no'} sentences")
    return first


def _with_any_gold(model: Model, table: Table, label_columns: Sequence[Key] | None) -> Corpus:
    try:
        corpus = corpus_of([table], model.layout, label_columns or ())
    except DataError:
        if label_columns:
            raise
    else:
        if any(map(any, corpus.labels)):
            return corpus
    return corpus_of([table], model.layout)


def _sentence(corpus: Corpus, s: int) -> Corpus:
    start = int(corpus.starts[s])
    part = slice(start, start + corpus.lengths[s])
    return dataclasses.replace(
        corpus,
        lengths=corpus.lengths[s : s + 1],
        columns=[column[part] for column in corpus.columns],
        labels=[layer[part] for layer in corpus.labels],
        place=lambda token: corpus.where(start + token),
    )
