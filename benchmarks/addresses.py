"""A real client on both libraries: usaddress's own feature function, over five folds.

    python benchmarks/addresses.py

It reads usaddress/labeled.xml under the folder that LASO_DATA names, and prints the share of
addresses that are wholly right.
One split into folds moves that share by half a point, so it is the mean over several.
"""

import argparse
import itertools
import os
import random
import tempfile
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import pycrfsuite  # type: ignore[import-untyped]
import usaddress
from peer import PARAMETERS

import laso.crfsuite

FOLDS = 5
Address = tuple[list[Any], list[str]]  # features and labels
SYSTEMS: dict[str, tuple[Any, tuple[Any, ...]]] = {
    "laso": (laso.crfsuite, ()),
    "ap": (pycrfsuite, ("ap", PARAMETERS["ap"])),
    "lbfgs": (pycrfsuite, ("lbfgs", PARAMETERS["lbfgs"])),
}


def read(path: Path, seed: int) -> list[Address]:
    """The distinct addresses, shuffled."""
    distinct = {
        tuple(token.text for token in address): [token.tag for token in address]
        for address in ElementTree.parse(path).getroot()
    }
    addresses = [(usaddress.tokens2features([*words]), tags) for words, tags in distinct.items()]
    random.Random(seed).shuffle(addresses)
    return addresses


def count_right(system: str, train: list[Address], test: list[Address], path: str) -> int:
    """The same client code for each library."""
    library, settings = SYSTEMS[system]
    trainer = library.Trainer(*settings, verbose=False)
    for features, labels in train:
        trainer.append(features, labels)
    trainer.train(path)
    tagger = library.Tagger()
    with tagger.open(path):
        return sum(tagger.tag(features) == labels for features, labels in test)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--systems", nargs="+", choices=SYSTEMS, default=list(SYSTEMS))
    parser.add_argument("--splits", type=int, default=3, help="into folds, to take the mean of")
    args = parser.parse_args()
    corpus = Path(os.environ["LASO_DATA"], "usaddress", "labeled.xml")
    splits = [read(corpus, seed) for seed in range(args.splits)]
    with tempfile.TemporaryDirectory() as folder:
        for system in args.systems:
            path, right = os.path.join(folder, system), 0
            for addresses, fold in itertools.product(splits, range(FOLDS)):
                train = [address for n, address in enumerate(addresses) if n % FOLDS != fold]
                right += count_right(system, train, addresses[fold::FOLDS], path)
            print(f"{system:6}  {100 * right / sum(map(len, splits)):5.2f}")


if __name__ == "__main__":
    main()
