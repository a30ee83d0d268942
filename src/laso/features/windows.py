"""Patterns laid out for compiled code, and columns of text packed to be read by them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from laso.features import spelling
from laso.features.lexicons import Lexicon, stem_keys
from laso.features.patterns import Pattern, macro_of
from laso.features.spelling import Speller, Views
from laso.features.tokens import ATOM, LINE, PATTERN, Tokens
from laso.formats.normal import normalize
from laso.lazy import cached_property

_SCRATCH = 4096  # usually enough, so that a short call need not come back for more


class Windows:
    """`site` patterns are a token's features. `other` patterns are for a task to join with more."""

    def __init__(
        self, site: Sequence[Pattern], other: Sequence[Pattern], lexicons: dict[str, Lexicon]
    ) -> None:
        self.site, self.other = list(site), list(other)
        patterns = [*site, *other]
        atoms = [atom for pattern in patterns for atom in pattern.atoms]
        self.lexicons = {atom.view: lexicons[atom.view] for atom in atoms if atom.view in lexicons}
        views: dict[int, dict[str, int]] = {}  # by column, the place of each view
        columns: dict[int, int] = {}
        lines: dict[tuple[int, int, bool, int], tuple[int, list[int]]] = {}  # number and offsets
        placed = []
        for column, view, offset, absolute in atoms:
            places = views.setdefault(column, {})
            if view in lexicons:  # a lexicon goes by lower case
                places.setdefault("lower", len(places))
            place = columns.setdefault(column, len(columns)), places.setdefault(view, len(places))
            number, offsets = lines.setdefault(
                (*place, absolute, offset * absolute), (len(lines), [])
            )
            offsets.append(0 if absolute else offset)
            placed.append((number, offsets[-1]))
        self._view_count = max(map(len, views.values()), default=0)
        self._columns = {column: self._lay_out([*names]) for column, names in views.items()}
        self._lines = np.array([(*k, min(v), max(v)) for k, (_, v) in lines.items()], LINE.dtype)
        self._atoms = np.array(placed, ATOM.dtype)
        self._reach = max((abs(offset) for _, offset in placed), default=0)

    @cached_property
    def _patterns(self) -> NDArray[Any]:
        """Made late, so that a model can be loaded and inspected without compiled code."""
        patterns = self.site + self.other
        rows = np.zeros(len(patterns), PATTERN.dtype)
        rows["seed"] = spelling.hashes(["\0".join(pattern.pieces) for pattern in patterns])
        rows["stop"] = np.cumsum([len(pattern.atoms) for pattern in patterns])
        rows["first"][1:] = rows["stop"][:-1]
        return rows

    def seed(self, pattern: int) -> int:
        """The key of a pattern that has no atoms."""
        return int(self._patterns["seed"][pattern])

    def _lay_out(self, names: list[str]) -> tuple[Views, dict[int, str]]:
        """The views of a column that compiled code finds, and by place the others."""
        kinds = np.array([*map(spelling.parse_view, names + [""] * self._view_count)])
        tables = {v: self.lexicons[x] for v, x in enumerate(names) if x in self.lexicons}
        tables = {v: table for v, table in tables.items() if names[v] != "stem"}
        views = Views(lower=names.index("lower") if "lower" in names else 0)
        if tables:
            kinds[[*tables]] = [(spelling.LOOKED_UP, n) for n in range(len(tables))]
            views.keys, views.values = map(np.concatenate, zip(*tables.values(), strict=True))
            views.starts = np.cumsum([0, *(len(table.keys) for table in tables.values())])
        views.kinds = kinds[: self._view_count]
        return views, {v: x for v, x in enumerate(names) if kinds[v, 0] == spelling.ELSEWHERE}

    def pack(self, columns: Sequence[list[str]], lengths: NDArray[np.int64]) -> Tokens:
        starts = np.zeros(len(lengths) + 1, np.int64)
        np.add.accumulate(lengths, out=starts[1:])
        tokens, size = Tokens(), int(starts[-1])
        tokens.starts, tokens.size = starts, size
        tokens.patterns = self._patterns
        if self.site:
            tokens.site_patterns, tokens.scratch = len(self.site), np.empty(_SCRATCH, np.int64)
        if self._columns and size:
            cells, tables, rows = [], [], 0
            with Speller.lent() as speller:
                for column, (views, others) in self._columns.items():
                    ids = speller.read_composed(columns[column])
                    table = speller.spell(views)
                    for v, view in others.items():
                        table[:, v] = self._find(view, speller.words(), table[:, views.lower])
                    cells.append(ids + rows if rows else ids)
                    tables.append(table)
                    rows += len(table)
            tokens.cells, tokens.views = np.concatenate(cells), np.concatenate(tables, None)
            tokens.view_count, tokens.reach = self._view_count, self._reach
            tokens.lines, tokens.atoms = self._lines, self._atoms
        return tokens

    def _find(self, view: str, words: list[str], lower: NDArray[np.int64]) -> NDArray[np.int64]:
        if macro := macro_of(view):
            return spelling.hashes([macro.apply(word) for word in words])
        return stem_keys(self.lexicons[view], words, lower)

    def spell_out(self, view: str, cell: str) -> str:
        """A view of a cell, for people to read."""
        word = normalize("NFC", cell)
        if view == "stem":
            return f"as for {word.lower()}"
        if view in self.lexicons:
            value = self.lexicons[view].look_up(spelling.hashes([word], spelling.LOWER))[0]
            return str(value) if abs(value) < 10 else f"as for {word.lower()}"  # a hash
        macro = macro_of(view)
        return macro.apply(word) if macro else spelling.spell_out(word, view)


@dataclass
class Names(Sequence[str]):
    """The features of some patterns at one position of a sentence, each named when it is read."""

    windows: Windows
    patterns: list[Pattern]
    columns: list[list[str]]
    tokens: range  # of the sentence
    position: int

    def __len__(self) -> int:
        return len(self.patterns)

    def __getitem__(self, number: Any) -> Any:
        (name, *pieces), atoms = self.patterns[number]
        length = len(self.tokens)
        for (column, view, offset, absolute), piece in zip(atoms, pieces, strict=True):
            at = offset + (self.position if not absolute else 0 if offset >= 0 else length)
            if 0 <= at < length:
                name += self.windows.spell_out(view, self.columns[column][self.tokens[at]]) + piece
            else:
                name += f"_B{at if at < 0 else at - length + 1:+d}{piece}"
        return name
