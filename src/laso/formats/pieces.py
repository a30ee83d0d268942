"""A file as pieces that can be made into tables apart from one another, in any process."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial

from laso.formats.table import Table

Piece = Callable[[], Table]


@dataclass
class Reader(ABC):
    """Makes the tables of one file, and keeps what the first of them settle for the rest."""

    file: str

    @property
    @abstractmethod
    def is_settled(self) -> bool: ...

    @abstractmethod
    def table(self, text: str, line: int) -> Table:
        """Of some whole sentences, which start on this line."""

    def pieces(self, texts: Iterable[str]) -> Iterator[Piece]:
        """Call or pickle each before asking for the next."""
        line, piece = 1, None
        for text in texts:
            if piece and not self.is_settled:
                piece()  # it may have gone to another process, and only settled a copy
            piece = partial(self.table, text, line)
            yield piece
            line += text.count("\n")
        if not piece:  # an empty file still gets a table, which carries its name
            yield partial(self.table, "", line)


@dataclass
class Tables(Iterator[Table]):
    """The tables of a file. To share out the work of making them, take `pieces` instead."""

    pieces: Iterator[Piece]

    def __next__(self) -> Table:
        return next(self.pieces)()


def cut(blocks: Iterable[str], size: int) -> Iterator[str]:
    """Blocks of whole lines, cut at the first end of a line after so many characters."""
    for block in blocks:
        start = 0
        while start < len(block):
            stop = block.find("\n", start + size) + 1 or len(block)
            yield block[start:stop]
            start = stop
