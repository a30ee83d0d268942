"""The same sentences from two files, whose tables end in different places."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from laso.errors import DataError
from laso.formats.guess import counts_tokens
from laso.formats.labels import composed
from laso.formats.schemes import Ints, is_span_tag
from laso.formats.table import Table


class Part(NamedTuple):
    """Some sentences of a table, from its token `start`."""

    table: Table
    start: int
    lengths: Ints

    def of(self, column: list[str]) -> list[str]:
        """Its cells in a column of the table."""
        stop = self.start + int(self.lengths.sum())
        return column if stop - self.start == len(column) else column[self.start : stop]

    def where(self, token: int = 0) -> str:
        return self.table.where(self.start + token)

    def split(self, sentences: int) -> tuple["Part", "Part"]:
        head, tail = np.split(self.lengths, [sentences])
        return self._replace(lengths=head), Part(self.table, self.start + int(head.sum()), tail)


def whole(tables: Iterable[Table]) -> Iterator[Part]:
    return (Part(table, 0, table.lengths) for table in tables if table.tokens)


def paired(gold: Iterable[Table], predicted: Iterable[Table]) -> Iterator[tuple[Part, Part]]:
    """The two sides must have the same sentences and words."""
    lefts, rights = whole(gold), whole(predicted)
    left, right = next(lefts, None), next(rights, None)
    while left and right:
        count = min(len(left.lengths), len(right.lengths))
        (ours, left), (theirs, right) = left.split(count), right.split(count)
        _check_lengths(ours, theirs)
        _check_words(ours, theirs)
        yield ours, theirs
        left = left if len(left.lengths) else next(lefts, None)
        right = right if len(right.lengths) else next(rights, None)
    if longer := left or right:
        raise DataError(f"{longer.where()}: the other file ends before this sentence")


def _check_lengths(left: Part, right: Part) -> None:
    if (differs := left.lengths != right.lengths).any():
        left, right = (part.split(int(differs.argmax()))[1] for part in (left, right))
        raise DataError(
            f"{right.where()}: {right.lengths[0]} tokens in the sentence, "
            f"but {left.lengths[0]} at {left.where()}"
        )


def _check_words(left: Part, right: Part) -> None:
    if min(left.table.width, right.table.width) > 1:
        ours, theirs = _word_columns(left), _word_columns(right)
        if not any(words in theirs for words in ours):
            at = next(i for i, word in enumerate(ours[0]) if word != theirs[0][i])
            raise DataError(
                f"{right.where(at)}: the word {theirs[0][at][:40]!r} is "
                f"{ours[0][at][:40]!r} at {left.where(at)}"
            )


def _word_columns(part: Part) -> list[list[str]]:
    """The columns that may be the words, the likeliest first."""
    table = part.table
    first = table.word or int(table.width > 2 and counts_tokens(table))
    label_first = table.format == "columns" and all(map(is_span_tag, table.column(first)[:200]))
    return [part.of(composed(table.column(i))) for i in range(first, first + 1 + label_first)]
