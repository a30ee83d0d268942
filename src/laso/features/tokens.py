"""Sentences packed for compiled code, which makes their feature keys as it needs them."""

from typing import Annotated

import numpy as np

from laso.native.primitives import LANES, cast_int, compiled, load, mix, reserve, splat, store
from laso.native.struct import (
    FloatMatrix,
    Floats,
    Ids,
    Ints,
    Record,
    Records,
    Struct,
    record,
)
from laso.search.menu import SiteFeatures

# A pattern's key joins its seed and its atoms. An atom is a line, read at an offset. A line is a
# view of a column along the sentence, or else always of the one cell `anchor` (-1 is the last).
LINE = record(column=int, place=int, is_anchored=int, anchor=int, lowest=int, highest=int)
ATOM = record(line=int, offset=int)
PATTERN = record(seed=int, first=int, stop=int)

VECTOR_REACH = 1
"""A token's dense features are its own vector and those of the tokens this near."""

_JOIN = 0x42B2AE3D27D4EB4F
_COUNTING = np.arange(LANES)


class Tokens(Struct):
    """A batch of sentences. A token's site features are of three sorts, and any may be absent."""

    starts: Ints  # of each sentence, and then the end

    size: int
    cells: Ids  # by column and token: a row of `views`
    views: Ints  # by distinct cell and view
    view_count: int
    lines: Annotated[Records, LINE]
    reach: int  # the greatest offset, either way
    atoms: Annotated[Records, ATOM]
    patterns: Annotated[Records, PATTERN]
    site_patterns: int  # these come first; a task uses the others as it likes, through `key`

    listed_starts: Ints  # by token: where its features are among those given one by one
    listed_keys: Ints
    listed_values: Floats

    vector_rows: Ids  # by token: a row of `vectors`
    vectors: FloatMatrix

    scratch: Ints

    def length(self, x: int) -> int:
        return int(self.starts[x + 1] - self.starts[x])

    def key(self, pattern: int, x: int, position: int) -> int:
        """The key of one pattern at one position of a sentence, or beyond its ends."""
        row, start, length = self.patterns[pattern], self.starts[x], self.length(x)
        key = int(row.seed)
        for a in range(row.first, row.stop):
            atom = self.atoms[a]
            key = join(
                key, self._read(self.lines[atom.line], start, length, position + atom.offset)
            )
        return key

    def _read(self, line: Record, start: int, length: int, at: int) -> int:
        if line.is_anchored:
            at = line.anchor + (length if line.anchor < 0 else 0)
        if 0 <= at < length:
            cell = self.cells[line.column * self.size + start + at]
            return int(self.views[cell * self.view_count + line.place])
        return mix(-1, at if at < 0 else at - length + 1)

    def add_features(self, x: int, features: SiteFeatures) -> None:
        """The sites are the tokens of the sentence."""
        if self.site_patterns:
            self._add_patterns(x, features)
        start = self.starts[x]
        for site in range(features.first, features.stop if len(self.listed_starts) else 0):
            first, stop = self.listed_starts[start + site], self.listed_starts[start + site + 1]
            at = features.extend(stop - first) - first
            for i in range(first, stop):
                features.sites[at + i] = site
                features.keys[at + i] = self.listed_keys[i]
                features.values[at + i] = self.listed_values[i]
        size = self.vectors.shape[1]
        for site in range(features.first, features.stop if size else 0):
            for near in range(max(site - VECTOR_REACH, 0), site + VECTOR_REACH + 1):
                if near < self.length(x):
                    vector = self.vectors[self.vector_rows[start + near]]
                    features.add_vector(site, vector, (near - site + VECTOR_REACH) * size)

    def _add_patterns(self, x: int, features: SiteFeatures) -> None:
        """Copy each line out once, and then join atoms for many tokens at a time."""
        first, count = features.first, features.stop - features.first
        start, length, reach = self.starts[x], self.length(x), self.reach
        stride = count + 2 * reach
        reserve(self, "scratch", len(self.lines) * stride + LANES)
        scratch = self.scratch
        for number in range(len(self.lines)):
            line, origin = self.lines[number], number * stride + reach - first
            for at in range(first + line.lowest, first + count + line.highest):
                scratch[origin + at] = self._read(line, start, length, at)
        at = features.extend(count * self.site_patterns)
        for p in range(self.site_patterns):
            pattern = self.patterns[p]
            for i in range(0, count, LANES):
                keys = splat(pattern.seed)
                for a in range(pattern.first, pattern.stop):
                    atom = self.atoms[a]
                    cells = load(scratch, atom.line * stride + reach + atom.offset + i)
                    keys = keys * splat(_JOIN) + cells
                store(features.keys, at + i, keys)
                store(features.sites, at + i, load(_COUNTING, 0) + splat(first + i))
                store(features.values, at + i, splat(1.0))
            at += count


@compiled
def join(key: int, value: int) -> int:
    """`key * _JOIN + value`, wrapping around."""
    return cast_int(np.uint64(key) * np.uint64(_JOIN) + np.uint64(value))
