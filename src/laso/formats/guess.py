"""Which columns of a training file are the word, the other inputs and the labels.

A wrong guess would learn one gold layer from another and score well, so doubt is an error.
"""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from laso.errors import DataError, OptionError
from laso.formats.cells import concatenate, intern
from laso.formats.schemes import OUTSIDE, are_span_tags, is_span_tag
from laso.formats.table import Table

_SAMPLE_TOKENS = 50_000


class Sample:
    """The first tables of a corpus, and how often each value occurs in their columns."""

    def __init__(self, tables: Sequence[Table]) -> None:
        self.first = tables[0]
        before = np.cumsum([0, *(table.tokens for table in tables)])
        alike = (t for t, n in zip(tables, before, strict=False) if n < _SAMPLE_TOKENS)
        self.tables = [table for table in alike if table.names == self.first.names]
        self._counts: dict[int, Counter[str]] = {}

    def counts(self, i: int) -> Counter[str]:
        if i not in self._counts:
            parts = [table.column(i) for table in self.tables]
            names, ids = intern(concatenate(parts) if len(parts) > 1 else parts[0])
            self._counts[i] = Counter(dict(zip(names, np.bincount(ids).tolist(), strict=True)))
        return self._counts[i]

    def has_spans(self, i: int) -> bool:
        """Whether a column is span tags, but for blanks and a few slips."""
        counts = self.counts(i)
        tags, slips, most = set[str](), 0, max(1, counts.total() // 50)
        for name, count in counts.items():
            if is_span_tag(name):
                tags.add(name)
            elif name.strip("_") and (slips := slips + count) > most:
                return False
        if any(len(tag) > 1 for tag in tags):
            return True
        return not slips and (tags == {OUTSIDE} or are_span_tags(tags))


def counts_tokens(table: Table) -> bool:
    """Whether the first column numbers the tokens, in each sentence or through the file."""
    cells = table.column(0)[:200]
    if not all(cell.isdecimal() and len(cell) < 19 for cell in cells):
        return False
    numbers = np.array([int(cell) for cell in cells])
    opens = np.isin(np.arange(len(cells)), np.cumsum(table.lengths) - table.lengths)
    steps = np.diff(numbers, prepend=numbers[0] - 1)
    return bool(((steps == 1) | (opens & (numbers <= 1))).all())


def guess_columns(
    sample: Sample, word: int | None, labels: list[int], inputs: list[int] | None, layers: int
) -> tuple[list[int], list[int]]:
    """The input columns, word first, and the label columns. Arguments are what the user gave."""
    table = sample.first
    free = table.own_columns
    if table.format == "columns" and table.lengths.max() > 1 and counts_tokens(table):
        free = free[1:]
    word = table.word if word is None else word
    if word is None and table.format != "columns":
        raise _ask(table, "cannot tell which list holds the words", "--word-column", free)
    if not labels:
        labels = _guess_labels(sample, [i for i in free if i != word], word, layers, inputs)
    free = [i for i in free if i not in labels]
    if word is None:
        if not free:
            raise DataError(f"{table.where()}: no column is left for the words; give --word-column")
        word = next((i for i in free if not sample.has_spans(i)), free[0])
    if inputs is None:
        # Layers are customarily added from left to right, so a later one would give the label away.
        end = labels[0] if labels[0] > word else table.width
        simple = table.format == "columns" and len(labels) == 1
        inputs = [i for i in free if simple and i < end and not sample.has_spans(i)]
    for i in word, *inputs:
        if i in labels:
            raise OptionError(
                f"{table.file}: column {i} holds the labels, so it cannot be an input"
            )
    if len(set(labels)) < len(labels):
        raise OptionError("--label-column names the same column twice")
    return list(dict.fromkeys([word, *inputs])), labels


def _guess_labels(
    sample: Sample, free: list[int], word: int | None, layers: int, inputs: list[int] | None
) -> list[int]:
    table = sample.first
    if table.format == "CoNLL-U":
        return [table.index(name) for name in ("upos", "feats", "xpos")[:layers]]
    if len(free) < layers + (word is None):
        wanted = "labels" if layers == 1 else f"{layers} layers of labels"
        parted = ", parted by tabs or spaces" if table.format == "columns" else ""
        raise DataError(f"{table.where()}: expected columns of words and {wanted}{parted}")
    if table.format != "columns":
        if len(free) > layers:
            raise _ask(table, "there are several lists to learn", "--label-column", free)
        return free
    if layers > 1 or inputs is not None:
        return free[-layers:]
    last, spans = free[-1], [i for i in free if sample.has_spans(i)]
    refuse_slips(table, last, spans=False)  # quotes, which would lead to the wrong question below
    if len(spans) > 1:
        raise _ask(table, "several columns hold span tags", "--label-column", spans)
    if spans and spans != [last]:
        raise _ask(
            table, "the span tags are not in the last column", "--label-column", [*spans, last]
        )
    if not spans and len(free) > 1 + (word is None):
        cause = "several columns could be the labels, and one might give another away"
        raise _ask(table, cause, "--label-column", free[word is None :])
    if not spans and len(sample.counts(last)) > 20 + 2 * len(sample.counts(free[0])):
        raise _ask(table, "the last column looks like words", "--label-column", [free[0], last])
    return [last]


def refuse_header(table: Table, column: int, spans: bool, guessed: bool) -> None:
    """Stop at a first row whose label is unlike all the others."""
    labels = table.column(column)
    counts = np.bincount(intern(labels)[1])
    if labels[0] == "_" or counts[0] > 1:
        return
    if spans:
        odd = not is_span_tag(labels[0])
    else:  # a real token is this odd less than once in a hundred files
        odd = guessed and 100 * int((counts == 1).sum()) < len(labels)
    if odd:
        advice = "" if spans else f", or give --label-column {column} if it is a token"
        raise DataError(
            f"{table.where()}: this looks like a title or a header, since no other row has the "
            f"label {labels[0][:40]!r}; delete the line{advice}"
        )


def refuse_slips(table: Table, column: int, spans: bool) -> None:
    """Stop at labels that would hide the spans: a mistyped tag, or a spreadsheet's quotes."""
    labels = table.column(column)
    names = intern(labels)[0]
    odd = [name for name in names if spans and name.strip("_") and not is_span_tag(name)]
    if odd:
        token, cause = labels.index(odd[0]), f"{odd[0][:40]!r} is no span tag, unlike the rest"
    elif all(len(name) > 1 and name[0] == name[-1] == '"' for name in names):
        token, cause = 0, "every label is in quotes"
    else:
        return
    key = table.names[column] or column
    raise DataError(f"{table.where(token)}: {cause}; mend that, or insist by --label-column {key}")


def _ask(table: Table, cause: str, option: str, columns: Sequence[int]) -> DataError:
    choices = " or ".join(table.names[i] or str(i) for i in columns[:12])
    return DataError(f"{table.file}: {cause}; give {option} {choices}")
