"""Joint tagging and chunking from words alone on CoNLL-2000, beside two pipelines.

    LASO_DATA=... python benchmarks/joint.py [--lbfgs] [--sentences 500]

A pipeline's chunker learns from the corpus's tags, and is given the predicted ones.
"""

import argparse
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import peer

from laso import Chunker, JointTagger, Tagger
from laso.scoring import JointScorer

Layer = list[list[str]]  # a word or a label for each token of each sentence
Predictor = Callable[[Layer], tuple[Layer, Layer]]


def paired(left: Layer, right: Layer) -> list[list[tuple[str, str]]]:
    return [[*zip(*sentence, strict=True)] for sentence in zip(left, right, strict=True)]


def joint(words: Layer, tags: Layer, chunks: Layer) -> Predictor:
    model = JointTagger().fit(words, paired(tags, chunks))

    def predict(words: Layer) -> tuple[Layer, Layer]:
        found = model.predict(words)
        return [[tag for tag, _ in s] for s in found], [[chunk for _, chunk in s] for s in found]

    return predict


def own_pipeline(second: Any, words: Layer, tags: Layer, chunks: Layer) -> Predictor:
    tagger, chunker = Tagger().fit(words, tags), second().fit(paired(words, tags), chunks)

    def predict(words: Layer) -> tuple[Layer, Layer]:
        tags = tagger.predict(words)
        return tags, chunker.predict(paired(words, tags))

    return predict


def crfsuite(algorithm: str, folder: Path, words: Layer, tags: Layer, chunks: Layer) -> Predictor:
    features, paths = peer.careful_features, [folder / f"{algorithm}{n}" for n in range(2)]
    peer.train(zip(words), tags, features, algorithm, paths[0])
    peer.train(zip(words, tags, strict=True), chunks, features, algorithm, paths[1])
    tagger, chunker = map(peer.load, paths)

    def predict(words: Layer) -> tuple[Layer, Layer]:
        tags = peer.tag(zip(words), features, tagger)
        return tags, peer.tag(zip(words, tags, strict=True), features, chunker)

    return predict


def read(name: str, count: int | None) -> list[Layer]:
    sentences, chunks = peer.read(f"conll2000/{name}.txt")
    return [[[*s[column]] for s in sentences[:count]] for column in range(2)] + [chunks[:count]]


def scores(gold: list[Layer], found: tuple[Layer, Layer]) -> list[float]:
    """Joint accuracy, tag accuracy and chunk F1."""
    scorer = JointScorer(["tags", "chunks"])
    flat = ([[label for s in layer for label in s] for layer in layers] for layers in (gold, found))
    scorer.add(*flat, np.array([*map(len, gold[0])]))
    score: Any = scorer.score()
    return [100 * part.value for part in (score, *score.layers.values())]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.split("\n")[0])
    parser.add_argument("--sentences", type=int, help="use only so many of each file")
    parser.add_argument("--lbfgs", action="store_true", help="add CRFsuite's slow, best learner")
    args = parser.parse_args()
    train, (words, *gold) = read("train", args.sentences), read("test", args.sentences)
    print("| system | joint accuracy | tag accuracy | chunk F1 |")
    with tempfile.TemporaryDirectory() as folder:
        systems: dict[str, Callable[..., Predictor]] = {
            "laso, joint": joint,
            "laso, tagger + chunker": partial(own_pipeline, Chunker),
            "laso, tagger + tagger": partial(own_pipeline, Tagger),
            "crfsuite ap, pipeline": partial(crfsuite, "ap", Path(folder)),
        }
        if args.lbfgs:
            systems["crfsuite lbfgs, pipeline"] = partial(crfsuite, "lbfgs", Path(folder))
        for name, system in systems.items():
            cells = [f"{score:.2f}" for score in scores(gold, system(*train)(words))]
            print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
