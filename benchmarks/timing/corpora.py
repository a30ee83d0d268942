"""The corpora, and the files that are made from them before anything is timed."""

import json
import os
import random
import re
import string
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from timing.files import Columns, Conllu, JsonLines, Pairs, Record, blocks

DATA = Path(os.environ.get("LASO_DATA", "data"))
TIMES = 10


def public(train: str, test: str) -> Callable[[str], list[str]]:
    """The text of each sentence of a split."""

    def texts(split: str) -> list[str]:
        path = DATA / (train if split == "train" else test)
        return ["\n".join(lines) + "\n\n" for lines in blocks(path)]

    return texts


def treebank(stem: str) -> Callable[[str], list[str]]:
    return public(f"{stem}-ud-train.conllu", f"{stem}-ud-test.conllu")


conll = public("conll2000/train.txt", "conll2000/test.txt")
wolof = treebank("ud_wolof_wtb/wo_wtb")


def multiplied(texts: list[str]) -> list[str]:
    """Ten copies of sentences in columns. Each copy but the first spells its words in a cipher."""
    letters, copies = string.ascii_lowercase, []
    for shift in range(TIMES):
        shifted = letters[shift:] + letters[:shift]
        cipher = str.maketrans(letters + letters.upper(), shifted + shifted.upper())
        for text in texts:
            rows = (line.partition(" ") for line in text.split("\n"))
            copies.append("\n".join(word.translate(cipher) + a + b for word, a, b in rows))
    return copies


def conll_times_ten(split: str) -> list[str]:
    return multiplied(conll(split)) if split == "train" else conll(split)


def litbank(split: str) -> Iterator[str]:
    """The outermost mentions, as spans."""
    for name in (DATA / f"litbank/{split}.ids").read_text().split():
        for lines in blocks(DATA / "litbank/conll" / Path(name).with_suffix(".conll")):
            depth, text = 0, ""
            for cells in (line.split("\t") for line in lines if "\t" in line):
                label = "I-M" if depth else "B-M" if "(" in cells[-1] else "O"
                depth += cells[-1].count("(") - cells[-1].count(")")
                text += f"{cells[3]} {label}\n"
            if text:
                yield text + "\n"


def json_line(tokens: Iterable[Any], labels: Iterable[str]) -> str:
    return json.dumps({"tokens": [*tokens], "labels": [*labels]}, ensure_ascii=False) + "\n"


def compression(split: str) -> Iterator[str]:
    for lines in blocks(DATA / f"compression/{split}.tsv"):
        yield json_line(*zip(*(line.split("\t") for line in lines), strict=True))


def addresses(split: str) -> list[str]:
    """One fold of five."""
    from xml.etree import ElementTree

    root = ElementTree.parse(DATA / "usaddress/labeled.xml").getroot()
    lines = sorted({json_line((t.text for t in x), (t.tag for t in x)) for x in root})
    random.Random(0).shuffle(lines)
    return [line for n, line in enumerate(lines) if (n % 5 == 0) == (split == "test")]


def dutch(split: str) -> list[str]:
    return (DATA / f"g2p/dut_{split}.tsv").read_text(encoding="utf-8").splitlines(keepends=True)


class Corpus(NamedTuple):
    texts: Callable[[str], Iterable[str]]
    format: Any = Columns()
    task: str = "tag"
    label_column: str | None = None


CORPORA = {
    "conll": Corpus(conll),
    "conll-x10": Corpus(conll_times_ten),
    "conll-joint": Corpus(conll, Columns(layers=2), "joint"),
    "spanish": Corpus(public("conll2002/esp.train", "conll2002/esp.testb")),
    "litbank": Corpus(litbank),
    "compression": Corpus(compression, JsonLines()),
    "addresses": Corpus(addresses, JsonLines()),
    "wolof": Corpus(wolof, Conllu()),
    "czech": Corpus(treebank("ud_czech_cltt/cs_cltt"), Conllu((4,)), label_column="xpos"),
    "wolof-trees": Corpus(wolof, Conllu((3, 6, 7)), "parse"),
    "dutch": Corpus(dutch, Pairs(), "transduce"),
}


class Case(NamedTuple):
    """A corpus, and the folder with its files and models."""

    name: str
    folder: Path

    @property
    def corpus(self) -> Corpus:
        return CORPORA[self.name]

    def path(self, part: str) -> Path:
        return self.folder / f"{self.name}.{part}.{self.corpus.format.suffix}"

    def read(self, part: str) -> Iterator[Record]:
        return self.corpus.format.read(self.path(part))

    def make(self, part: str, every: int) -> None:
        """Write a part, from every so many sentences of the corpus."""
        if not self.path(part).exists():
            texts = [*self.corpus.texts("train" if part == "train" else "test")][::every]
            self.path(part).write_text("".join(PARTS[part](texts)), encoding="utf-8")


def as_raw_text(texts: list[str]) -> Iterator[str]:
    for text in texts:
        line = " ".join(row.split()[0] for row in text.split("\n") if row)
        yield re.sub(r" (?=[.,;:!?])", "", line) + "\n"


def with_constraints(texts: list[str]) -> Iterator[str]:
    """A further column, which fixes the label of every fifth token."""
    for text in texts:
        rows = enumerate(text.rstrip().split("\n"))
        yield "".join(f"{row} {'_' if t % 5 else row.split()[-1]}\n" for t, row in rows) + "\n"


def repeated(texts: list[str]) -> list[str]:
    return texts * TIMES


PARTS: dict[str, Callable[[list[str]], Iterable[str]]] = {
    "train": list,
    "test": list,
    "one": lambda texts: texts[:1],
    "x10": repeated,
    "raw": lambda texts: as_raw_text(repeated(texts)),
    "fixed": lambda texts: with_constraints(repeated(texts)),
}
