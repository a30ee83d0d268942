"""Well-formed files, read and written a sentence at a time, as a peer's user would.

A sentence is a list of columns, the words first. A label of several layers is joined by spaces.
"""

import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple


class Record(NamedTuple):
    source: Any  # what `render` needs to write it back
    sentence: Sequence[Sequence[str]]
    labels: Sequence[str]


def blocks(path: Path) -> Iterator[list[str]]:
    with path.open(encoding="utf-8") as lines:
        for is_blank, block in groupby(lines, str.isspace):
            if not is_blank:
                yield "".join(block).rstrip("\n").split("\n")


class Columns(NamedTuple):
    """The labels are in the last columns, and predictions are appended."""

    layers: int = 1
    suffix: str = "txt"

    def read(self, path: Path) -> Iterator[Record]:
        for lines in blocks(path):
            columns = [*zip(*map(str.split, lines), strict=True)]
            gold = columns[-self.layers :]
            labels = gold[0] if self.layers == 1 else [*map(" ".join, zip(*gold, strict=True))]
            yield Record(lines, columns[: -self.layers], labels)

    def render(self, lines: list[str], labels: Iterable[str]) -> str:
        return "".join(map("{} {}\n".format, lines, labels)) + "\n"


class Conllu(NamedTuple):
    """The labels are in these fields, and predictions replace them."""

    fields: tuple[int, ...] = (3,)
    suffix: str = "conllu"

    def read(self, path: Path) -> Iterator[Record]:
        for lines in blocks(path):
            rows = [line.split("\t") for line in lines]
            words = [row for row in rows if row[0].isdigit()]
            columns = [*zip(*words, strict=True)]
            labels = [*map(" ".join, zip(*(columns[i] for i in self.fields), strict=True))]
            yield Record((rows, words), [columns[1]], labels)

    def render(self, source: Any, labels: Iterable[str]) -> str:
        (rows, words), [field] = source, self.fields
        for word, label in zip(words, labels, strict=True):
            word[field] = label
        return "\n".join(map("\t".join, rows)) + "\n\n"


class JsonLines(NamedTuple):
    suffix: str = "jsonl"

    def read(self, path: Path) -> Iterator[Record]:
        with path.open(encoding="utf-8") as lines:
            for line in map(json.loads, lines):
                yield Record(line, [line["tokens"]], line.get("predicted") or line["labels"])

    def render(self, line: dict[str, Any], labels: list[str]) -> str:
        return json.dumps(line | {"predicted": labels}, ensure_ascii=False) + "\n"


class Pairs(NamedTuple):
    """A word is a sentence of one token, whose label is its symbols."""

    suffix: str = "tsv"

    def read(self, path: Path) -> Iterator[Record]:
        for line in path.read_text(encoding="utf-8").splitlines():
            word, *_, symbols = line.split("\t")
            yield Record(word, [[word]], [symbols])
