"""Whether time and memory stay linear: one very long sentence, and thousands of labels.

    LASO_DATA=... python benchmarks/limits.py [long] [labels] [TASK...]

Times are CPU seconds. Memory is how far a step raises the peak of a process of its own.

The long sentence repeats a passage of 1,000 tokens. Rounding would change its late copies, so
"drift" compares the last copy but one with that of a sentence of five copies: the share of tokens
whose output differs, or the largest change in a span's or token's confidence.
"""

import functools
import multiprocessing
import random
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import chain, cycle, islice
from pathlib import Path

from common import DATA

import laso

PASSAGE = 1_000
LENGTHS = (20_000, 200_000)
LABELS = (500, 5_000)
ESTIMATORS = {
    "tag": laso.Tagger,
    "spans": laso.Tagger,
    "chunk": laso.Chunker,
    "joint": laso.JointTagger,
    "parse": laso.Parser,
    "transduce": laso.Transducer,
}


def measured(job):
    """The cost of a job in a fork of this process, and its result."""
    _JOBS.append(job)
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        return pool.submit(_run_last).result()


_JOBS = []


def _run_last():
    before, start = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, time.process_time()
    try:
        result = _JOBS[-1]()
    except (laso.LasoError, MemoryError):
        return "refused", None
    seconds = time.process_time() - start
    grown = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before
    return f"{seconds:.2f} s, {grown / 1024:.0f} MB", result


def corpus(task):
    """Some sentences, or words, with their labels."""
    if task == "transduce":
        lines = (DATA / "g2p/dut_train.tsv").read_text("utf-8").splitlines()
        return zip(*(line.split("\t") for line in lines[::8]), strict=True)
    name = "ud_wolof_wtb/wo_wtb-ud-train.conllu" if task == "parse" else "conll2000/train.txt"
    blocks = (
        (DATA / name).read_text("utf-8").strip().split("\n\n")[: 300 if task == "parse" else 1000]
    )
    if task == "parse":
        cells = ([line.split("\t") for line in block.split("\n")] for block in blocks)
        rows = [[(c[1], (c[3], int(c[6]), c[7])) for c in s if c[0].isdigit()] for s in cells]
    else:
        pick = {"tag": lambda c: c[1], "joint": lambda c: (c[1], c[2])}.get(task, lambda c: c[2])
        rows = [[(c[0], pick(c)) for c in map(str.split, block.split("\n"))] for block in blocks]
    return ([[token[n] for token in row] for row in rows] for n in range(2))


def late_outputs(model, x):
    """The outputs for the last copy but one."""
    [found], count = model.predict([x]), len(x) // PASSAGE
    if isinstance(model, laso.Parser):  # an arc that leaves the passage has no like in another
        arcs = ((tag, head - at, relation) for at, (tag, head, relation) in enumerate(found))
        found = [(tag, abs(arc) < PASSAGE and arc, relation) for tag, arc, relation in arcs]
    size = len(found) // count
    return found[-2 * size : -size]


def late_confidences(model, x):
    [spans], last = model.predict_spans([x]), len(x) // PASSAGE - 2
    return [span.confidence for span in spans if span.start // PASSAGE == last]


def drift(short, long):
    if not (short and long):
        return None
    pairs = [*zip(short, long, strict=True)]
    if isinstance(short[0], float):
        return f"drift {max(abs(a - b) for a, b in pairs):.0e}"
    return f"drift {sum(a != b for a, b in pairs) / len(pairs):.1%}"


def as_one(sentences, length):
    """Sentences joined, again and again, into one of this length."""
    return [[*islice(cycle(chain(*sentences)), length)]]


def long_sentence(task):
    X, y = corpus(task)
    model = ESTIMATORS[task]().fit(X[50:], y[50:])
    model.predict_nbest(X[:1], 2)
    passage = [*chain(*X)][:PASSAGE]
    passage = "".join(passage) if task == "transduce" else passage
    steps = {
        "predict": lambda x: late_outputs(model, x),
        "confidence": lambda x: late_confidences(model, x),
        "5-best": lambda x: model.predict_nbest([x], 5) and None,
        "train a pass": lambda x: (
            ESTIMATORS[task](epochs=1).fit(as_one(X, len(x)), as_one(y, len(x))) and None
        ),
    }
    for name, step in steps.items():
        if name == "predict" or task not in ("parse", "transduce"):
            inputs = (passage * (length // PASSAGE) for length in (5 * PASSAGE, *LENGTHS))
            (_, short), *results = (measured(functools.partial(step, x)) for x in inputs)
            show(task, name, [(cost, drift(short, long)) for cost, long in results])


def invented(task, labels):
    """10,000 tokens, each a word that goes with one label. A type of span counts as four."""
    draw, kinds = random.Random(0), labels if task == "tag" else labels // 4
    numbers = [n % kinds for n in range(10_000)]
    draw.shuffle(numbers)
    rows = [numbers[start : start + 10] for start in range(0, len(numbers), 10)]
    label = {"tag": "T{}".format, "joint": lambda n: (f"T{n % 7}", f"B-T{n}")}
    y = [[*map(label.get(task, "B-T{}".format), row)] for row in rows]
    return [[f"word{n}" for n in row] for row in rows], y


def many_labels(task):
    cells = {}
    for labels in LABELS:
        X, y = invented(task, labels)
        with tempfile.TemporaryDirectory() as folder:
            for name, step in label_steps(ESTIMATORS[task], X, y, Path(folder) / "model").items():
                cells.setdefault(name, []).append(measured(step))
    for name, results in cells.items():
        show(task, name, results)


def label_steps(kind, X, y, path):
    """Each step but the first loads the model that the first has saved."""
    kind(epochs=1).fit(X[:50], y[:50]).predict_proba(X[:1], constraints=y[:1])
    return {
        "train 3 passes, save": lambda: kind(epochs=3).fit(X, y).save(path),
        "load": lambda: (
            laso.load(path).predict(X[:1]) and f"{path.stat().st_size / 1e6:.1f} MB file"
        ),
        "predict": lambda: f"score {laso.load(path).score(X, y):.3f}",
        "confidence": lambda: laso.load(path).predict_proba(X) and None,
        "constraints": lambda: f"kept {laso.load(path).predict(X, constraints=y) == y}",
    }


def show(task, name, results):
    cells = (f"{cost}; {note}" if note else cost for cost, note in results)
    print(f"| {task} | {name} | {' | '.join(cells)} |", flush=True)


def main(words):
    parts = [word for word in words if word in ("long", "labels")] or ["long", "labels"]
    tasks = [word for word in words if word in ESTIMATORS] or [*ESTIMATORS]
    if "long" in parts:
        print("| task | step | {:,} tokens | {:,} tokens |\n|---|---|---|---|".format(*LENGTHS))
        for task in tasks:
            long_sentence(task)
    if "labels" in parts:
        print("\n| task | step | {:,} labels | {:,} labels |\n|---|---|---|---|".format(*LABELS))
        for task in tasks:
            if task not in ("parse", "transduce"):
                many_labels(task)


if __name__ == "__main__":
    main(sys.argv[1:])
