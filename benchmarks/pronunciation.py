"""Pronunciation, on the data of the SIGMORPHON 2021 shared task: the default beam, and beam 1.

    python benchmarks/pronunciation.py [fre dut hun eng_us] [--split dev]

LASO_DATA names the folder of corpora.
"""

import argparse
import os
from pathlib import Path
from statistics import mean

from laso import Transducer
from laso.scoring.structures import EditScorer

MEDIUM = ("fre", "dut", "hun")
ROW = "{:8}{:>6}{:>8}{:>8}"


def read(language: str, split: str) -> tuple[list[str], list[str]]:
    path = Path(os.environ["LASO_DATA"]) / "g2p" / f"{language}_{split}.tsv"
    pairs = [line.split("\t") for line in path.read_text(encoding="utf-8").splitlines()]
    return [word for word, _ in pairs], [symbols for _, symbols in pairs]


def run(language: str, split: str, beam: int | None) -> float:
    """Print a row, and return the word error rate."""
    training, (words, gold) = read(language, "train"), read(language, split)
    transducer = Transducer(beam=beam).fit(*training)
    found = [" ".join(symbols) for symbols in transducer.predict(words)]
    scorer = EditScorer()
    scorer.add([gold], [found], [1] * len(words))
    rates = scorer.score().rates
    figures = (f"{100 * rate:.2f}" for rate in rates.values())
    print(ROW.format(language, transducer.model_.recipe.beam, *figures), flush=True)
    return rates["wer"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("languages", nargs="*", default=[*MEDIUM, "eng_us"])
    parser.add_argument("--split", choices=("dev", "test"), default="test")
    arguments = parser.parse_args()
    print(ROW.format("", "beam", "WER", "SER"))
    for beam in None, 1:
        rates = {language: run(language, arguments.split, beam) for language in arguments.languages}
        if rates.keys() >= {*MEDIUM}:
            print(f"mean WER of {', '.join(MEDIUM)}: {100 * mean(map(rates.get, MEDIUM)):.2f}")


if __name__ == "__main__":
    main()
