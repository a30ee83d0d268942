"""Training on two cores, on 20 million tokens, and on a Dask cluster.

    LASO_DATA=... python benchmarks/scaling.py [jobs] [large] [cluster]

`large` takes about ten minutes, and 1 GB of temporary disk.
"""

import random
import sys
import tempfile
import time
from collections import Counter, defaultdict
from pathlib import Path
from string import ascii_lowercase as LETTERS

from common import DATA, LASO, run

import laso

CONLL = DATA / "conll2000/train.txt", DATA / "conll2000/test.txt"
JOBS = {
    "CoNLL-2000 chunks": (*CONLL, []),
    "Spanish NER": (DATA / "conll2002/esp.train", DATA / "conll2002/esp.testb", []),
    "EWT tags": (*(DATA / f"ud_english_ewt/en_ewt-ud-{x}.conllu" for x in ("train", "test")), []),
    "Wolof trees": (
        *(DATA / f"ud_wolof_wtb/wo_wtb-ud-{x}.conllu" for x in ("train", "test")),
        ["--task", "parse"],
    ),
}
SEEDS = 3
PASSES = 3
CAP = 2_000_000


def score(model: Path, test: Path) -> float:
    """The headline of `laso eval`, in points."""
    from laso.files.training import LabelledFiles

    model = laso.load(model).model_
    corpus = LabelledFiles(type(model.task), old=model).dev(test, model.layout)
    scorer = model.task.scorer(model.layout.layer_names)
    scorer.add(corpus.labels, model.predict(corpus), corpus.lengths)
    return 100 * scorer.score().value


def jobs(folder: Path) -> None:
    """Whole processes, one and two jobs in turn. Times and scores are means over the seeds."""
    print("| corpus | one job | two jobs | ratio | score | peak MiB |\n|---|--:|--:|--:|--:|--:|")
    for name, (train, test, options) in JOBS.items():
        totals = {1: Counter(), 2: Counter()}
        for seed in range(SEEDS):
            for count, total in totals.items():
                model = folder / "model"
                done = run(LASO, "train", train, "-o", model, *options, "--seed", seed, "-j", count)
                total.update(time=done.seconds, peak=done.mebibytes, score=score(model, test))
        one, two = ({k: v / SEEDS for k, v in total.items()} for total in totals.values())
        print(
            f"| {name} | {one['time']:.2f} s | {two['time']:.2f} s "
            f"| {one['time'] / two['time']:.2f}× | {one['score']:.2f} / {two['score']:.2f} "
            f"| {one['peak']:.0f} / {two['peak']:.0f} |",
            flush=True,
        )


def write_growing(path: Path, copies: int) -> tuple[int, int]:
    """CoNLL-2000 again and again, and its counts of tokens and distinct words.

    So that the learner cannot get it by heart, and the model keeps growing, each copy differs:
    every word that the corpus has at most twice is a new one, one word in three is swapped for
    another of its tag, and one tag in twenty is drawn at random.
    """
    rows = [line.split() for line in CONLL[0].read_text().split("\n")]
    tokens, draw, by_tag = [row for row in rows if row], random.Random(0), defaultdict(list)
    for word, tag, _ in tokens:
        by_tag[tag].append(word)
    rare = [word for word, n in Counter(row[0] for row in tokens).items() if n <= 2]
    met = set()

    def line(word: str, tag: str, label: str) -> str:
        word = draw.choice(by_tag[tag]) if draw.random() < 1 / 3 else word
        met.add(word := new.get(word, word))
        return f"{word} {draw.choice(tokens)[1] if draw.random() < 1 / 20 else tag} {label}\n"

    with path.open("w") as out:
        for _ in range(copies):
            new = {w: w[0] + "".join(draw.choices(LETTERS, k=4)) + w[1:] for w in rare}
            out.writelines(line(*row) if row else "\n" for row in rows)
    return copies * len(tokens), len(met)


def large(folder: Path) -> None:
    print("| tokens | distinct words | cap | time | a token | peak MiB | features | F1 |")
    print("|--:|--:|---|--:|--:|--:|--:|--:|")
    corpus, model = folder / "corpus.txt", folder / "model"
    for copies, caps in (1, [None]), (95, [None, CAP]):
        tokens, words = write_growing(corpus, copies)
        for cap in caps:
            options = ["--epochs", PASSES, *(["--max-features", cap] if cap else [])]
            command = [LASO, "train", corpus, "-o", model, *options]
            done = min(run(*command) for _ in range(3 if copies == 1 else 1))
            features = len(laso.load(model).model_.rows.keys)
            print(
                f"| {tokens:,} | {words:,} | {cap or 'none'} | {done.seconds:.3g} s "
                f"| {1e6 * done.seconds / tokens:.2f} µs | {done.mebibytes:,.0f} "
                f"| {features:,} | {score(model, CONLL[1]):.2f} |",
                flush=True,
            )


def cluster(folder: Path) -> None:
    """Two worker processes on loopback. Bytes are all that the loopback device has carried."""
    from distributed import Client, LocalCluster

    from laso.learn import mixing

    def carried() -> int:
        return int(Path("/sys/class/net/lo/statistics/tx_bytes").read_text())

    mix_in, rounds, marks = mixing.mix_in, [], {}

    def noting(update, others, examples):
        sizes = [mixing.all_changes(update), *others]
        rounds.append([changes.weights.nbytes / 1e6 for changes in sizes])
        mix_in(update, others, examples)

    def mark(now) -> None:
        if now.score is None:
            marks[now.number] = time.perf_counter(), carried(), len(rounds)

    place = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 40}
    with LocalCluster(2, threads_per_worker=1, **place) as machines, Client(machines) as client:
        for name, shards in ("one machine", None), ("2 shards", 2), ("8 shards", 8):
            scores, start = [], time.perf_counter()
            for seed in range(SEEDS):
                tagger = laso.Tagger(random_state=seed, n_jobs=shards)
                tagger.fit_files(CONLL[0], client=shards and client).save(folder / "model")
                scores.append(score(folder / "model", CONLL[1]))
            seconds = (time.perf_counter() - start) / SEEDS
            print(f"{name}: F1 {sum(scores) / SEEDS:.2f}, {seconds:.1f} s", flush=True)
        mixing.mix_in, marks[0] = noting, (time.perf_counter(), carried(), 0)
        laso.Tagger().fit_files(CONLL[0], client=client, progress=mark)
    print("| pass | rounds | weights, MB | a shard's changes, MB | on the wire, MB | time |")
    for number in range(1, len(marks)):
        (then, before, first), (now, after, stop) = marks[number - 1], marks[number]
        weights, changes, _ = map(sum, zip(*rounds[first:stop], strict=True))
        sizes = f"{weights:.1f} | {changes:.1f} | {(after - before) / 1e6:.0f}"
        print(f"| {number} | {stop - first} | {sizes} | {now - then:.2f} s |")


if __name__ == "__main__":
    run(LASO, "warmup")
    parts = {part.__name__: part for part in (jobs, large, cluster)}
    for part in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as folder:
            parts[part](Path(folder))
