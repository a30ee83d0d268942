"""Columns that know their distinct cells, so that work is done once for each and not per token."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Ids = NDArray[np.int32]


class Cells(list[Any]):
    """A list that must not be changed, with what `intern` gives for it.

    >>> cells = Cells(*intern(["a", "b", None, "a"]))
    >>> cells.names, cells.renamed(["x", "x"])
    (['a', 'b'], ['x', 'x', None, 'x'])
    """

    def __init__(self, names: list[str], ids: Ids) -> None:
        super().__init__(np.fromiter([*names, None], object, len(names) + 1).take(ids).tolist())
        self.names, self.ids = names, ids

    def renamed(self, names: Sequence[str | None]) -> "Cells":
        """The column with these in place of its distinct cells."""
        if names == self.names:
            return self
        new, numbers = intern([*names, None])
        return Cells(new, numbers.take(self.ids))

    def __reduce__(self) -> tuple[Any, ...]:
        return Cells, (self.names, self.ids)


def intern(cells: Sequence[str | None]) -> tuple[list[str], Ids]:
    """The distinct cells in order of appearance, and each cell's index (-1 for None)."""
    if isinstance(cells, Cells):
        return cells.names, cells.ids
    names = [name for name in dict.fromkeys(cells) if name is not None]
    index: dict[str | None, int] = dict(zip(names, range(len(names)), strict=True))
    index[None] = -1
    return names, np.fromiter(map(index.__getitem__, cells), np.int32, len(cells))


def as_cells(cells: Sequence[str | None]) -> Cells:
    return cells if isinstance(cells, Cells) else Cells(*intern(cells))


def concatenate(columns: Iterable[Sequence[Any]]) -> Cells:
    """Columns end to end."""
    parts = [*map(intern, columns)]
    names, numbers = intern([name for own, _ in parts for name in (*own, None)])
    tables = np.split(numbers, np.cumsum([len(own) + 1 for own, _ in parts])[:-1])
    pairs = zip(tables, parts, strict=True)
    return Cells(names, np.concatenate([table.take(ids) for table, (_, ids) in pairs]))
