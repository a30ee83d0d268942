"""What every reader gives, and what every writer takes."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from laso.errors import DataError
from laso.formats.limits import check_lengths
from laso.formats.schemes import Ints, Mask

Floats = NDArray[np.floating[Any]]

PREDICTED = "predicted"
"""What the names of the columns that laso adds start with."""


@dataclass(frozen=True)
class Prediction:
    """One output for each sentence of a table. What is None is not written."""

    layers: Sequence[Sequence[str]]
    """For each layer, the label of each token."""
    token_confidence: Sequence[Floats] | None = None
    """For each layer, a probability for each token."""
    span_confidence: Sequence[Floats | None] | None = None
    """For each layer, a probability for each span, in order; None for a layer without spans."""
    probability: Floats | None = None
    """For each sentence."""
    present: Mask | None = None
    """In an n-best list, the sentences that have a candidate of this rank. The others still take
    up their room in the arrays, with any labels."""


class Table(ABC):
    """A batch of whole sentences from one file, as columns that run flat over the tokens.

    No sentence is empty, but a table may have no sentences, only lines to write back.
    """

    format: str
    """One of "columns", "CoNLL-U", "JSON Lines", "text" and "pairs"."""
    word: int | None = None
    """The column of words, where the format says."""
    writes_spans = False
    """Whether it has a place for the confidence of spans."""

    def __init__(self, file: str, names: Sequence[str], lengths: Ints, lines: Ints) -> None:
        self.file = file
        self.names = tuple(names)
        """The name of each column, or "" where it has none."""
        self.lengths = lengths.astype(np.int64)
        self.opens_file = False
        """In a file of rows, whether the first token here is the first of all."""
        self.lines = lines
        check_lengths(self.lengths, self.where)
        self._columns: dict[int, list[str]] = {}

    @property
    def width(self) -> int:
        return len(self.names)

    @property
    def tokens(self) -> int:
        return len(self.lines)

    @property
    def own_columns(self) -> list[int]:
        """The columns that are not named as predictions."""
        return [i for i, name in enumerate(self.names) if not name.startswith(PREDICTED)]

    def where(self, token: int = 0) -> str:
        """`file:line` of a token, to start a message with."""
        return f"{self.file}:{self.lines[token]}" if self.tokens else self.file

    def index(self, column: int | str) -> int:
        """The column that a user means by a name, or by an index from 0 (-1 is the last)."""
        key = str(column)
        for names in self.names, [name.lower() for name in self.names]:
            for name in key, key.lower():
                if name and name in names:
                    return names.index(name)
        if key in map(str, range(-self.width, self.width)):
            return int(key) % self.width
        known = ", ".join(self.names) if any(self.names) else f"0 to {self.width - 1}"
        raise DataError(f"{self.where()}: there is no column {key!r}; the columns are {known}")

    def column(self, i: int) -> list[str]:
        """A column as it is written. The list is shared: do not change it."""
        if i not in self._columns:
            self._columns[i] = self._read_column(i) if self.tokens else []
        return self._columns[i]

    def unknown(self, i: int) -> str | None:
        """What the format writes in a column for a label that is not known."""
        return None

    def holds_integers(self, i: int) -> bool:
        """Whether a column holds numbers that stand for labels."""
        return False

    @abstractmethod
    def _read_column(self, i: int) -> list[str]: ...

    @abstractmethod
    def render(
        self, predictions: Sequence[Prediction], layers: Sequence[str], ranked: bool = False
    ) -> str:
        """The text as it came, with one prediction or, if `ranked`, an n-best list of them.

        `layers` has the name of each predicted layer, or "" where it has none.
        """


def predicted_names(layers: Sequence[str]) -> list[str]:
    """The names of the columns that hold these layers' predictions."""
    if len(layers) == 1:
        return [PREDICTED]
    return [f"{PREDICTED}_{name or i}" for i, name in enumerate(layers)]
