"""The python-crfsuite side of the benchmarks. It imports nothing from laso."""

import os
import re
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from pathlib import Path
from sys import intern

import pycrfsuite  # type: ignore[import-untyped]

Sentence = Sequence[Sequence[str]]  # by column: (words,) or (words, POS tags)
Items = list[dict[str, str | float]] | list[list[str]]
Features = Callable[[Sentence], Items]

CONLLU_COLUMNS = {"upos": 3, "xpos": 4, "feats": 5}
PARAMETERS: dict[str, dict[str, float]] = {
    "ap": {"max_iterations": 10},
    "lbfgs": {"max_iterations": 100, "c1": 0.05, "c2": 0.1},
}


def read(path: str | Path, label: str = "upos") -> tuple[list[Sentence], list[list[str]]]:
    """The sentences and labels of a well-formed UTF-8 corpus.

    In a column file the label comes last. In CoNLL-U `label` names it, and only the form is input.
    A corpus that is not found as given is looked for under the folder that LASO_DATA names.
    """
    path = Path(path)
    if not path.exists():
        path = os.environ.get("LASO_DATA", "") / path
    conllu, column = path.suffix == ".conllu", CONLLU_COLUMNS[label]
    sentences: list[Sentence] = []
    labels = []
    for block in re.split(r"\n(?:[ \t]*\n)+", path.read_text(encoding="utf-8")):
        separator = "\t" if "\t" in block else " "
        rows = [line.split(separator) for line in block.split("\n") if line]
        if conllu:
            rows = [[row[1], row[column]] for row in rows if row[0].isdigit()]
        if rows:
            # Interned, so that the corpus adds little to the peak memory of training.
            *inputs, gold = (list(map(intern, cells)) for cells in zip(*rows, strict=True))
            sentences.append(inputs)
            labels.append(gold)
    return sentences, labels


@lru_cache(maxsize=1 << 16)
def shape(word: str) -> str:
    """Letters and digits by class, with runs collapsed: `Mid-1990s` gives `Xx-dx`."""
    classes = (
        "X" if c.isupper() else "x" if c.isalpha() else "d" if c.isdigit() else c for c in word
    )
    return re.sub(r"(.)\1+", r"\1", "".join(classes))


def padded(values: Iterable[str]) -> list[str]:
    return ["_B-2", "_B-1", *values, "_B+1", "_B+2"]


def joined(left: list[str], right: list[str]) -> list[str]:
    return [f"{a}/{b}" for a, b in zip(left, right, strict=False)]


def careful_features(sentence: Sentence) -> list[dict[str, str | float]]:
    """A dict for each token, of the features that an experienced user would write.

    Shapes stand in for POS tags where the sentence has none.
    """
    words = sentence[0]
    lower = padded(map(str.lower, words))
    shapes = padded(map(shape, words))
    pos = padded(sentence[1]) if len(sentence) > 1 else shapes
    suffixes = [word[-3:] for word in lower]
    word_pairs, word_pos = joined(lower, lower[1:]), joined(lower, pos)
    pos_pairs = joined(pos, pos[1:])
    pos_triples = joined(pos_pairs, pos[2:])
    # fmt: off
    return [
        {
            "bias": 1.0, "word": word,
            "p1": low[:1], "p2": low[:2], "p3": low[:3], "p4": low[:4],
            "s1": low[-1:], "s2": low[-2:], "s4": low[-4:],
            "s3-1": suffixes[i - 1], "s3": suffixes[i], "s3+1": suffixes[i + 1],
            "w-2": lower[i - 2], "w-1": lower[i - 1], "w": low,
            "w+1": lower[i + 1], "w+2": lower[i + 2],
            "ww-1": word_pairs[i - 1], "ww": word_pairs[i],
            "h-1": shapes[i - 1], "h": shapes[i], "h+1": shapes[i + 1],
            "t-2": pos[i - 2], "t-1": pos[i - 1], "t": pos[i], "t+1": pos[i + 1], "t+2": pos[i + 2],
            "tt-2": pos_pairs[i - 2], "tt-1": pos_pairs[i - 1],
            "tt": pos_pairs[i], "tt+1": pos_pairs[i + 1],
            "ttt-2": pos_triples[i - 2], "ttt-1": pos_triples[i - 1], "ttt": pos_triples[i],
            "wt-1": word_pos[i - 1], "wt": word_pos[i], "wt+1": word_pos[i + 1],
        }
        for i, (word, low) in enumerate(zip(words, lower[2:], strict=False), 2)
    ]
    # fmt: on


def window_features(sentence: Sentence) -> list[list[str]]:
    """The 19 classic chunking templates, as a list of strings for each token.

    Words and POS tags at ±2, the two word pairs around the token, and POS pairs and triples.
    """
    w, t = padded(sentence[0]), padded(sentence[1])
    ww, tt = joined(w, w[1:]), joined(t, t[1:])
    ttt = joined(tt, t[2:])
    # fmt: off
    return [
        [
            "U00:" + w[i - 2], "U01:" + w[i - 1], "U02:" + w[i], "U03:" + w[i + 1],
            "U04:" + w[i + 2], "U05:" + ww[i - 1], "U06:" + ww[i],
            "U07:" + t[i - 2], "U08:" + t[i - 1], "U09:" + t[i], "U10:" + t[i + 1],
            "U11:" + t[i + 2],
            "U12:" + tt[i - 2], "U13:" + tt[i - 1], "U14:" + tt[i], "U15:" + tt[i + 1],
            "U16:" + ttt[i - 2], "U17:" + ttt[i - 1], "U18:" + ttt[i],
        ]
        for i in range(2, len(w) - 2)
    ]
    # fmt: on


FEATURES: dict[str, Features] = {"careful": careful_features, "window": window_features}


def train(
    sentences: Iterable[Sentence],
    labels: Iterable[Sequence[str]],
    features: Features,
    algorithm: str,
    path: str | Path,
) -> None:
    """Train with `ap` or `lbfgs` and save. Python holds one sentence's features at a time."""
    trainer = pycrfsuite.Trainer(algorithm, PARAMETERS[algorithm], verbose=False)
    for sentence, gold in zip(sentences, labels, strict=True):
        trainer.append(features(sentence), gold)
    trainer.train(str(path))


def load(path: str | Path) -> pycrfsuite.Tagger:
    """Open a model, apart from `tag` so that timings can leave it out."""
    tagger = pycrfsuite.Tagger()
    tagger.open(str(path))
    return tagger


def tag(
    sentences: Iterable[Sentence], features: Features, tagger: pycrfsuite.Tagger
) -> list[list[str]]:
    """From words to labels, features included."""
    return [tagger.tag(features(sentence)) for sentence in sentences]
