"""Tells a file's format from its first lines, and streams it as tables."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, islice

from laso.errors import DataError
from laso.formats import conllu
from laso.formats.columns import BOUNDARY, COMMENT, ColumnTable, Dialect
from laso.formats.jsonl import RecordReader
from laso.formats.limits import MAX_SENTENCE, MAX_TOKENS
from laso.formats.pieces import Piece, Reader, Tables, cut
from laso.formats.source import Source, read_blocks, source_name
from laso.formats.table import Table
from laso.formats.tokeniser import Tokeniser

_PIECE = 1 << 18  # characters; a table of this size stays in the processor's cache

_JSON = re.compile(r'\s*(\[\s*)?\{\s*"[^"\n]*"\s*:')
_UP_TO_LAST_BLANK = re.compile(r".*^[ \t]*\n", re.DOTALL | re.MULTILINE)
_LINE = re.compile(r"[^ \t\n][^\n]*")
_SPACES = re.compile(r"[ \t]+")


def read_tables(
    path: Source, encoding: str = "utf-8", *, text: bool = False, tokeniser: Tokeniser | None = None
) -> Tables:
    """The sentences of a file ("-" is standard input), some thousands of tokens at a time.

    From a pipe, a sentence is given as soon as it has ended. With `text`, each line is a raw
    sentence. `tokeniser` cuts those, and the texts in JSON Lines.
    """
    blocks = cut(read_blocks(path, encoding), _PIECE)
    return Tables(_pieces(blocks, source_name(path), text, tokeniser or Tokeniser()))


def _pieces(blocks: Iterator[str], file: str, text: bool, tokeniser: Tokeniser) -> Iterator[Piece]:
    head = []
    for block in blocks:
        head.append(block)
        if text or block.strip():
            break
    name, blocks = file.lower().removesuffix(".gz"), chain(head, blocks)
    if text or name.endswith((".jsonl", ".ndjson")) or _JSON.match("".join(head)):
        yield from RecordReader(file, tokeniser, raw=text).pieces(blocks)
    else:
        yield from _RowReader(file, name.endswith(".conllu")).pieces(_whole_sentences(blocks, file))


@dataclass
class _RowReader(Reader):
    is_conllu: bool
    dialect: Dialect = field(default_factory=lambda: Dialect(tabs_only=True))

    @property
    def is_settled(self) -> bool:
        return bool(self.dialect.names)

    def table(self, text: str, line: int) -> Table:
        at_top = not self.is_settled
        if at_top and (rows := _first_rows(text)):
            self.dialect.tabs_only = _tabs_only(rows)
            self.is_conllu |= 2 * sum(bool(conllu.ROW.fullmatch(row)) for row in rows) > len(rows)
        kind = conllu.ConlluTable if self.is_conllu else ColumnTable
        table = kind(text, self.file, line, self.dialect)
        table.opens_file = at_top and bool(table.tokens)
        return table


def _whole_sentences(blocks: Iterable[str], file: str) -> Iterator[str]:
    """Blocks that end with a blank line, or with the file."""
    line, size, rows, waiting = 1, 0, 0, list[str]()
    for block in blocks:
        if match := _UP_TO_LAST_BLANK.match(block):
            text, block = "".join([*waiting, match[0]]), block[match.end() :]
            yield text
            line, size, rows, waiting = line + text.count("\n"), 0, 0, []
        waiting.append(block)
        size, rows = size + len(block), rows + block.count("\n")
        if rows > 2 * MAX_TOKENS:
            raise DataError(f"{file}:{line}: no blank line in {2 * MAX_TOKENS:,} lines")
        if size > MAX_SENTENCE:
            raise DataError(f"{file}:{line}: no blank line in {MAX_SENTENCE:,} characters")
    if size:
        yield "".join(waiting)


def _first_rows(text: str) -> list[str]:
    """Some lines that are likely to be tokens."""
    lines = (match[0].rstrip(" \t") for match in _LINE.finditer(text))
    rows = [*islice((x for x in lines if not (COMMENT.match(x) or BOUNDARY.match(x))), 200)]
    return [row for row in rows if row[0] != "#"] or rows


def _tabs_only(rows: list[str]) -> bool:
    """Whether a space belongs to its token, rather than parting two columns."""
    widths = [len(_SPACES.split(row)) for row in rows]
    if len(rows) > 4 and len(set(widths)) == 1 and all(" " in row for row in rows):
        return False
    return 2 * sum("\t" in row or " " not in row for row in rows) > len(rows)
