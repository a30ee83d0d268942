"""Pairs: on each line a word, a tab, and symbols between spaces. To predict, the word will do."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from laso.errors import DataError
from laso.formats.limits import MAX_TOKENS
from laso.formats.pieces import Reader, Tables, cut
from laso.formats.source import Source, read_blocks, source_name
from laso.formats.table import Prediction, Table

COLUMNS = ("word", "symbols")

_PIECE = 1 << 14  # characters; few, since each is a step of the search
_WORDS = "(word|spelling|orthography|grapheme|source|src|input)s?"
_SYMBOLS = (
    "(symbol|phone|phoneme|pronunciation|transcription|transliteration|ipa|target|tgt|output)s?"
)
_HEADER = re.compile(rf"#? ?{_WORDS} *\t *{_SYMBOLS}", re.IGNORECASE)
_SWAPPED_HEADER = re.compile(rf"#? ?{_SYMBOLS} *\t *{_WORDS}", re.IGNORECASE)
_QUOTED = re.compile(r'"((?:[^"]|"")+)"')  # as spreadsheets write a cell


def read_pairs(path: Source, encoding: str = "utf-8") -> Tables:
    """The pairs of a file ("-" is standard input), as its lines arrive."""
    return Tables(_PairReader(source_name(path)).pieces(cut(read_blocks(path, encoding), _PIECE)))


@dataclass
class _PairReader(Reader):
    begun: bool = False

    @property
    def is_settled(self) -> bool:
        return self.begun

    def table(self, text: str, line: int) -> Table:
        at_top, self.begun = not self.begun, self.begun or bool(text.strip())
        return PairTable(text, self.file, line, at_top)


class PairTable(Table):
    """Each pair is a sentence of one token, whose label is its symbols."""

    format = "pairs"
    word = 0

    def __init__(self, text: str, file: str, first_line: int, at_top: bool) -> None:
        self._lines_read = [line.rstrip(" \t") for line in text.split("\n")[:-1]]
        self._rows = [i for i, line in enumerate(self._lines_read) if line]
        top = self._lines_read[self._rows[0]].replace('"', "") if at_top and self._rows else ""
        if _SWAPPED_HEADER.fullmatch(top):
            cause = "this header puts the symbols before the word; swap the columns"
            raise DataError(f"{file}:{first_line + self._rows[0]}: {cause}")
        if _HEADER.fullmatch(top):
            del self._rows[0]
        lines = first_line + np.array(self._rows, np.int64)
        super().__init__(file, COLUMNS, np.ones(len(lines), np.int64), lines)
        self._cells = [self._lines_read[i].split("\t") for i in self._rows]
        for t, cells in enumerate(self._cells):
            if len(cells) > len(COLUMNS):
                cause = f"expected a word and its symbols, found {len(cells)} columns"
                raise DataError(f"{self.where(t)}: {cause}")
            if not cells[0].strip(" "):
                raise DataError(f"{self.where(t)}: there is no word before the tab")
            if len(cells[0]) > MAX_TOKENS:
                cause = f"the word has more than {MAX_TOKENS:,} characters"
                raise DataError(f"{self.where(t)}: {cause}")

    def _read_column(self, i: int) -> list[str]:
        if i == self.word:
            return [_unquoted(cells[0]) for cells in self._cells]
        for t, cells in enumerate(self._cells):
            if len(cells) == 1:
                cause = f"expected a word, a tab and symbols, but found only {cells[0][:40]!r}"
                raise DataError(f"{self.where(t)}: {cause}")
        return [" ".join(filter(None, _unquoted(cells[1]).split(" "))) for cells in self._cells]

    def render(
        self, predictions: Sequence[Prediction], layers: Sequence[str], ranked: bool = False
    ) -> str:
        """The prediction takes the place of any symbols. Its probability is a third column."""
        lines = [line + "\n" for line in self._lines_read]
        for t, (row, cells) in enumerate(zip(self._rows, self._cells, strict=True)):
            lines[row] = "".join(
                f"{cells[0].strip(' ')}\t{found.layers[0][t]}"
                + ("\n" if found.probability is None else f"\t{found.probability[t]:.6f}\n")
                for found in predictions
                if found.present is None or found.present[t]
            )
        return "".join(lines)


def _unquoted(cell: str) -> str:
    """A lone quote is a symbol (stress, in SAMPA), so one beside a space does not open a cell."""
    cell = cell.strip(" ")
    match = _QUOTED.fullmatch(cell)
    return match[1].replace('""', '"') if match and match[1] == match[1].strip(" ") else cell
