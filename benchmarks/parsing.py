"""Dependency parsing: accuracy on English EWT, and side by side with UDPipe 1 on Wolof.

    python benchmarks/parsing.py ewt
    python benchmarks/parsing.py wolof --cache FOLDER

LASO_DATA names the folder of corpora. Times are CPU seconds in this process, from text to text.
UDPipe trains for many minutes, so FOLDER keeps its model and the time that took.
"""

import argparse
import os
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from laso.files.corpora import corpus_of
from laso.files.prediction import predict_table
from laso.files.training import read_all, training_layout
from laso.model.model import Model
from laso.model.training import train
from laso.options import Options
from laso.scoring.structures import AttachmentScorer
from laso.tasks.parsing import ParseTask

T = TypeVar("T")

TREEBANKS = {"ewt": "ud_english_ewt", "wolof": "ud_wolof_wtb", "czech": "ud_czech_cltt"}
ROW = "{:34}{:>8}{:>8}{:>8}{:>10}{:>10}"


def timed(work: Callable[[], T]) -> tuple[T, float]:
    start = time.process_time()
    return work(), time.process_time() - start


def fit(path: Path, **options: int) -> Model:
    """As `laso train --task parse` does."""
    tables = read_all([path])
    layout = training_layout(ParseTask, tables)
    settings = Options(**ParseTask.defaults | options)
    return train(ParseTask, corpus_of(tables, layout, ()), settings, layout=layout)


def parse(model: Model, path: Path, beam: int | None = None, gold_tags: bool = False) -> str:
    tables = read_all([path])
    return "".join(predict_table(model, t, beam, gold_tags=gold_tags) for t in tables)


def show(name: str, gold: Path, work: Callable[[], str], training: float) -> None:
    """Score the text that a system writes, by the same code for every system."""
    text, seconds = timed(work)
    with tempfile.TemporaryDirectory() as folder:
        (written := Path(folder) / "parsed.conllu").write_text(text, encoding="utf-8")
        tables = [read_all([path]) for path in (gold, written)]
    layout = training_layout(ParseTask, tables[0])
    wanted, found = (corpus_of(part, layout, ()) for part in tables)
    scorer = AttachmentScorer()
    scorer.add(wanted.labels, found.labels, wanted.lengths)
    rates = (f"{100 * rate:.2f}" for rate in scorer.score().rates.values())
    print(ROW.format(name, *rates, f"{training:.1f}", f"{wanted.size / seconds:,.0f}"), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("treebank", choices=TREEBANKS)
    parser.add_argument("--cache", type=Path, help="run UDPipe too, and keep its model here")
    parser.add_argument("--split", choices=("dev", "test"), default="test")
    arguments = parser.parse_args()
    folder = Path(os.environ["LASO_DATA"]) / TREEBANKS[arguments.treebank]
    training, dev, test = (
        next(folder.glob(f"*-{x}.conllu")) for x in ("train", "dev", arguments.split)
    )

    with tempfile.TemporaryDirectory() as scratch:  # compiles, if the cache is cold
        sample = Path(scratch) / "sample.conllu"
        sample.write_text("\n\n".join(dev.read_text("utf-8").split("\n\n")[:50]) + "\n\n", "utf-8")
        parse(fit(sample, epochs=1), sample)

    print(ROW.format("", "UPOS", "UAS", "LAS", "train s", "words/s"))
    model, seconds = timed(lambda: fit(training))
    show(f"laso, beam {model.recipe.beam}", test, lambda: parse(model, test), seconds)
    show("  with gold tags", test, lambda: parse(model, test, gold_tags=True), seconds)
    show("  decoded with beam 1", test, lambda: parse(model, test, beam=1), seconds)
    greedy, seconds = timed(lambda: fit(training, beam=1))
    show("laso, trained with beam 1", test, lambda: parse(greedy, test), seconds)
    show("  with gold tags", test, lambda: parse(greedy, test, gold_tags=True), seconds)
    if arguments.cache:
        import udpipe_peer

        path, seconds = udpipe_peer.trained(training, dev, arguments.cache)
        peer, text = udpipe_peer.load(path), test.read_text(encoding="utf-8")
        show("UDPipe", test, lambda: udpipe_peer.parse(peer, text), seconds)
        show("  with gold tags", test, lambda: udpipe_peer.parse(peer, text, True), seconds)


if __name__ == "__main__":
    main()
