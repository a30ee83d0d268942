"""Prediction on one core and on two, and its memory on a stream of new words.

python benchmarks/jobs.py prepare FOLDER      models and large inputs
python benchmarks/jobs.py speed FOLDER [ROW...]
python benchmarks/jobs.py estimator FOLDER
python benchmarks/jobs.py memory FOLDER
"""

import argparse
import filecmp
import json
from functools import partial
from itertools import count, islice
from pathlib import Path

import peer
from common import DATA, LASO, race, rows, run

WOLOF = "ud_wolof_wtb/wo_wtb-ud-{}.conllu"
MODELS = {
    "tag": "conll2000/train.txt --epochs 3",
    "chunk": "conll2000/train.txt --epochs 1 --task chunk",
    "joint": "conll2000/train.txt --epochs 1 --label-column 1 --label-column 2",
    "words": "wnut17/wnut17train.conll --epochs 3",
    "upos": WOLOF.format("train") + " --epochs 3",
    "parse": WOLOF.format("train") + " --epochs 1 --task parse",
    "transduce": "g2p/fre_train.tsv --epochs 2 --task transduce",
}
CHUNKS, TREES, PAIRS = "conll2000/test.txt", WOLOF.format("test"), "g2p/fre_test.tsv"
# The command, its input, and how many copies of that take one core about seven seconds.
ROWS = {
    "columns": ("predict tag", CHUNKS, 130),
    "confidence": ("predict tag --confidence", CHUNKS, 25),
    "nbest": ("predict tag --nbest 5", CHUNKS, 22),
    "eval": ("eval tag", CHUNKS, 130),
    "conllu": ("predict upos", TREES, 320),
    "jsonl": ("predict words", "jsonl", 180),
    "text": ("predict words --text", "text", 110),
    "chunk": ("predict chunk", CHUNKS, 75),
    "joint": ("predict joint", CHUNKS, 45),
    "parse": ("predict parse", TREES, 16),
    "transduce": ("predict transduce", PAIRS, 220),
}


def prepare(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, line in MODELS.items():
        file, *options = line.split()
        if not (folder / f"{name}.laso").exists():
            run(LASO, "train", DATA / file, "-o", folder / f"{name}.laso", *options)
    tweets = rows(peer.read("wnut17/emerging.test.annotated")[0])
    made = {
        "jsonl": "".join(json.dumps({"tokens": words}) + "\n" for words in tweets),
        "text": "".join(" ".join(words) + "\n" for words in tweets),
    }
    for name, (line, source, copies) in ROWS.items():
        text = made.get(source) or (DATA / source).read_text()
        (folder / "small").write_text(text)
        run(*command(folder, line, "small"))  # which compiles
        (folder / name).write_text(text * copies)


def command(folder: Path, line: str, file: str, jobs: int = 1) -> list[object]:
    verb, model, *options = line.split()
    return [LASO, verb, folder / f"{model}.laso", folder / file, *options, "--jobs", jobs]


def speed(folder: Path, *names: str) -> None:
    """Whole processes, from a file to a file."""
    for name in names or ROWS:
        outputs = [folder / f"output{jobs}" for jobs in (1, 2)]
        one, two = (
            run(*command(folder, ROWS[name][0], name, jobs), output=output)
            for jobs, output in enumerate(outputs, 1)
        )
        assert filecmp.cmp(*outputs, shallow=False)
        print(
            f"{name:11} {one.seconds:5.2f} s {two.seconds:5.2f} s {one.seconds / two.seconds:.2f}x"
            f"  {two.cpu / two.seconds:.2f} cores busy",
            flush=True,
        )


def estimator(folder: Path) -> None:
    import laso

    tagger, X = laso.load(folder / "tag.laso"), rows(peer.read(CHUNKS)[0])

    def call(method: str, copies: int, jobs: int, *more: int) -> None:
        getattr(tagger.set_params(n_jobs=jobs), method)(X * copies, *more)

    for method, copies, *more in ("predict", 20), ("predict_spans", 4), ("predict_nbest", 4, 5):
        one, two = race([partial(call, method, copies, jobs, *more) for jobs in (1, 2)], 3)
        print(f"{method:14} {one:5.2f} s {two:5.2f} s {one / two:.2f}x", flush=True)


def memory(folder: Path) -> None:
    """The peak of the largest process, where every word is new."""
    words, file = (f"w{n:x} O\n" + "\n" * (n % 20 == 19) for n in count()), folder / "new"
    for size in 500_000, 5_000_000:
        with file.open("w") as stream:
            stream.writelines(islice(words, size))
        lines = {
            f"{verb} --jobs {jobs}": command(folder, f"{verb} words", "new", jobs)
            for verb in ("predict", "eval")
            for jobs in (1, 2)
        }
        for name, line in (lines | {"score": [LASO, "score", file, file]}).items():
            print(f"{size:9,} words  {name:17} {run(*line).mebibytes:4.0f} MiB", flush=True)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (prepare, speed, estimator, memory)}
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("folder", type=Path)
    parser.add_argument("rows", nargs="*")
    args = parser.parse_args()
    parts[args.part](args.folder, *args.rows)
