"""Small seeded corpora that any working learner gets right."""

import random

from laso.features.corpus import batches

TAGS = {
    "DT": ["the", "a", "every"],
    "JJ": ["old", "green", "slow"],
    "NN": ["cat", "ferry", "road", "saw"],
    "VB": ["sees", "passes", "likes", "saw"],
    ".": [".", "!"],
}


def tagged(count, seed=0):
    """Sentences of words, with their POS tags and IOB2 chunks. Only context tells `saw` apart."""
    draw = random.Random(seed)

    def phrase():
        tags = draw.choice([["NN"], ["DT", "NN"], ["DT", "JJ", "NN"], ["DT", "JJ", "JJ", "NN"]])
        return [(tag, "I-NP" if n else "B-NP") for n, tag in enumerate(tags)]

    rows = [
        [*phrase(), ("VB", "B-VP"), *phrase(), *(phrase() * (n % 3 == 0)), (".", "O")]
        for n in range(count)
    ]
    words = [[draw.choice(TAGS[tag]) for tag, _ in row] for row in rows]
    return words, *([[cells[c] for cells in row] for row in rows] for c in range(2))


def as_corpus(sentences, names=False):
    return next(batches(sentences, None, names))


def as_dicts(words):
    padded = ["<s>", *words, "</s>"]
    return [
        {"bias": 1.0, "word": word, "near": {"left": padded[i], "right": padded[i + 2]}}
        for i, word in enumerate(words)
    ]


def as_columns(*layers):
    """The text of a column file."""
    return "".join(
        "".join(" ".join(row) + "\n" for row in zip(*sentence, strict=True)) + "\n"
        for sentence in zip(*layers, strict=True)
    )
