"""Scores for predictions that are already in files."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

from laso.errors import DataError, OptionError
from laso.formats.cells import as_cells
from laso.formats.labels import composed, read_labels
from laso.formats.pairs import read_pairs
from laso.formats.read import read_tables
from laso.formats.schemes import are_span_tags, is_span_tag
from laso.formats.source import Source, source_name
from laso.formats.table import PREDICTED, Table
from laso.scoring.counters import JointScorer
from laso.scoring.pairing import Part, paired, whole
from laso.scoring.scores import Counts, JointScore, Rates, Score
from laso.scoring.structures import AttachmentScorer, EditScorer

_CONFIDENCE = re.compile(r"/[01]\.\d{6}$")
_TREE = ("head", "deprel")


def score_files(
    gold: Source,
    predicted: Source | None = None,
    *,
    task: str | None = None,
    label_columns: Sequence[int | str] = (),
    label_names: Sequence[str] = (),
    strict: bool = False,
    encoding: str = "utf-8",
) -> Score | JointScore | Rates:
    """Compare two files or, as conlleval does, the last two columns of one.

    Without a `task` or columns, trees are scored if the predicted file has trees of its own.
    """
    read = read_pairs if task == "transduce" else read_tables
    pairs: Iterator[tuple[Part, Part]]
    if predicted is not None:
        pairs = paired(read(gold, encoding), read(predicted, encoding))
    elif task in ("parse", "transduce"):
        raise OptionError(f"--task {task} compares two files: the gold and the predicted")
    else:
        pairs = ((part, part) for part in whole(read(gold, encoding)))
    if (first := next(pairs, None)) is None:
        raise DataError(f"{source_name(gold)}: no sentences")
    pairs, (ours, theirs) = chain([first], pairs), (part.table for part in first)
    if task == "transduce":
        return _score_symbols(pairs)
    if task is None and _holds_symbols(ours):
        raise DataError(f"{ours.where()}: these look like pronunciations; give --task transduce")
    are_treebanks = ours.format == theirs.format == "CoNLL-U"
    if task == "parse" and not are_treebanks:
        raise DataError(f"{source_name(gold)}: --task parse compares two CoNLL-U files")
    wants_trees = task == "parse"  # and then the first column is that of the tags
    wanted, found = _choose_columns(ours, theirs, label_columns[: 1 if wants_trees else None])
    scorer = JointScorer([ours.names[i] or f"column {i}" for i in wanted], strict)
    may_have_trees = wants_trees or (are_treebanks and not task and not label_columns)
    trees, tree_columns = AttachmentScorer(), [*map(ours.index, _TREE * may_have_trees)]
    for left, right in pairs:
        labels = [_labels(left, i, label_names) for i in wanted]
        guesses = [_labels(right, i, label_names, unknown="_") for i in found]
        scorer.add(labels, guesses, left.lengths)
        if tree_columns:
            arcs, new = ([_labels(part, i) for i in tree_columns] for part in (left, right))
            wants_trees |= any(arcs[0]) and any(new[0]) and arcs != new
            trees.add(labels + arcs, guesses + new, left.lengths)
    if wants_trees:
        return trees.score()
    _refuse_different_layers(scorer, source_name(gold))
    return scorer.score()


def _score_symbols(pairs: Iterable[tuple[Part, Part]]) -> Rates:
    scorer = EditScorer()
    for left, right in pairs:
        scorer.add([_symbols(left)], [_symbols(right)], left.lengths)
    return scorer.score()


def _symbols(part: Part) -> list[str]:
    return part.of(composed(part.table.column(1)))


def _holds_symbols(table: Table) -> bool:
    """Whether it is one long run of words, whose labels mostly have spaces."""
    if table.format != "columns" or table.width != 2 or len(table.lengths) > 1:
        return False
    labels = as_cells(table.column(1)).names
    return 2 * sum(" " in label for label in labels) > max(len(labels), table.tokens // 2)


def _labels(
    part: Part, i: int, label_names: Sequence[str] = (), unknown: str | None = None
) -> list[Any]:
    spans = are_span_tags({*as_cells(part.table.column(i)).names} - {"_"})
    labels = as_cells(read_labels(part.table, i, spans, label_names))
    if _CONFIDENCE.search(labels[0] or ""):
        labels = labels.renamed([_CONFIDENCE.sub("", name) for name in labels.names])
    if unknown and labels.ids.min() < 0:
        return [label or unknown for label in part.of(labels)]
    return part.of(labels)


def _refuse_different_layers(scorer: JointScorer, file: str) -> None:
    for name, layer in scorer.layers.items():
        if _are_different_layers(layer.labels, layer.score()):
            ours, theirs = (
                ", ".join([x[:20] for x, c in layer.labels.items() if getattr(c, side)][:3])
                for side in ("gold", "predicted")
            )
            raise DataError(
                f"{file}: {name} ({ours}, ...) and the predictions ({theirs}, ...) "
                "are different layers; give --label-column to say where the gold labels are"
            )


def _choose_columns(
    gold: Table, predicted: Table, keys: Sequence[int | str]
) -> tuple[list[int], list[int]]:
    layers, together = len(keys) or 1, gold is predicted
    if together and (gold.format == "CoNLL-U" or gold.width < 2 * layers):
        raise DataError(f"{gold.where()}: expected gold and predicted columns, or else two files")
    if keys:
        wanted = list(dict.fromkeys(map(gold.index, keys)))
    elif gold.format == "columns":
        wanted = [gold.width - 1 - together]
    elif gold.format == "CoNLL-U":
        wanted = [gold.index("upos")]
    elif len(wanted := gold.own_columns[1:]) != 1:
        lists = ", ".join(gold.names)
        raise DataError(f"{gold.where()}: give --label-column to say which of {lists} is gold")
    names = [gold.names[i] for i in wanted]
    found = [i for i in range(predicted.width) if i not in predicted.own_columns]
    if all(f"{PREDICTED}_{name}" in predicted.names for name in names):
        found = [predicted.index(f"{PREDICTED}_{name}") for name in names]
    elif found:
        found = found[-len(wanted) :]
    elif not together and all(name and name in predicted.names for name in names):
        found = [*map(predicted.index, names)]
    elif not together and predicted.names == gold.names:
        found = wanted
    elif predicted.format == "CoNLL-U":
        found = [predicted.index("upos")]
    else:
        found = [*range(predicted.width)][-len(wanted) :]
    if len(found) != len(wanted) or (together and {*found} & {*wanted}):
        raise DataError(f"{predicted.where()}: found no predictions to go with the gold labels")
    return wanted, found


def _are_different_layers(labels: dict[str, Counts], score: Score) -> bool:
    """Whether the two sides have so little in common that no tagger can be at fault."""
    tags = sum((counts for name, counts in labels.items() if is_span_tag(name)), Counts())
    fewer, more = sorted([tags.gold, tags.predicted])
    if more == score.tokens and 2 * fewer < score.tokens and (score.spans or "O" in labels):
        return True
    shared = sum((c for c in score.types.values() if c.gold and c.predicted), Counts())
    kinds = min(
        sum(bool(getattr(c, side)) for c in score.types.values()) for side in ("gold", "predicted")
    )
    total = score.overall
    enough = kinds > 1 and min(total.gold, total.predicted) >= 5
    return enough and 4 * shared.gold < total.gold and 4 * shared.predicted < total.predicted
