"""Attachment scores on a treebank, with the default beam and with beam 1.

    LASO_DATA=... python benchmarks/parsing.py ewt
    LASO_DATA=... python benchmarks/parsing.py wolof --udpipe

UDPipe 1 has its defaults and the dev file, and trains for ten minutes on Wolof.
"""

import argparse
import json
import tempfile
from pathlib import Path

from common import DATA, LASO, run

TREEBANKS = {"ewt": "ud_english_ewt", "wolof": "ud_wolof_wtb", "czech": "ud_czech_cltt"}


def rates(folder: Path, *command: object) -> list[str]:
    """UPOS, UAS and LAS."""
    run(LASO, *command, "--json", output=folder / "score")
    score = json.loads((folder / "score").read_text())
    return [f"{100 * score[name]:.2f}" for name in ("upos", "uas", "las")]


def show(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def ours(folder: Path, train: Path, test: Path, *options: str) -> None:
    model = folder / "model"
    cost = run(LASO, "train", "--task", "parse", train, "-o", model, *options)
    own, given = (rates(folder, "eval", model, test, *x) for x in ([], ["--gold-tags"]))
    show(
        " ".join(["laso", *options]), *own, given[2], f"{cost.cpu:.0f} s, {cost.mebibytes:.0f} MiB"
    )


def udpipe(folder: Path, train: Path, dev: Path, test: Path) -> None:
    import udpipe_peer

    (folder / "model").write_bytes(udpipe_peer.train(train, dev))
    model, parsed, scores = udpipe_peer.load(folder / "model"), folder / "parsed.conllu", []
    for tags in True, False:
        parsed.write_text(udpipe_peer.process(model, test.read_text("utf-8"), tags), "utf-8")
        scores.append(rates(folder, "score", test, parsed))
    show("UDPipe", *scores[0], scores[1][2], "")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("treebank", choices=TREEBANKS)
    parser.add_argument("--udpipe", action="store_true")
    parser.add_argument("--split", choices=("dev", "test"), default="test")
    args = parser.parse_args()
    files = (DATA / TREEBANKS[args.treebank]).glob
    train, dev, test = (next(files(f"*-{x}.conllu")) for x in ("train", "dev", args.split))
    run(LASO, "warmup")
    show("system", "UPOS", "UAS", "LAS", "LAS, gold tags", "training")
    with tempfile.TemporaryDirectory() as folder:
        ours(Path(folder), train, test)
        ours(Path(folder), train, test, "--beam", "1")
        if args.udpipe:
            udpipe(Path(folder), train, dev, test)


if __name__ == "__main__":
    main()
