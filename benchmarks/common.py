"""What the benchmarks share: the corpora, and timing on one core."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

DATA = Path(os.environ.get("LASO_DATA", "data"))
LASO = str(Path(sys.executable).with_name("laso"))
PEER = [sys.executable, str(Path(__file__).with_name("peer.py"))]


class Process(NamedTuple):
    seconds: float
    mebibytes: float
    cpu: float


def use_one_core() -> None:
    """For this process and those that it starts."""
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})


def run(*command: object, output: object = os.devnull) -> Process:
    """The wall time, peak memory and CPU time of a whole process.

    A small launcher starts it, because a child's peak begins at its parent's.
    """
    launcher = (
        "import os, subprocess, sys, time; start = time.perf_counter();"
        "child = subprocess.Popen(sys.argv[2:], stdout=open(sys.argv[1], 'w'));"
        "_, status, usage = os.wait4(child.pid, 0);"
        "print(time.perf_counter() - start, usage.ru_maxrss / 1024, sum(usage[:2]));"
        "sys.exit(bool(status))"
    )
    arguments = [sys.executable, "-c", launcher, *map(str, [output, *command])]
    done = subprocess.run(arguments, capture_output=True, text=True, errors="replace")
    if done.returncode:
        sys.exit(f"{' '.join(arguments[4:])}\n{done.stderr}")
    return Process(*map(float, done.stdout.split()))


def race(jobs: Sequence[Callable[[], object]], rounds: int = 5) -> list[float]:
    """The best time of each job. They take turns, so that a slow spell hits them all."""
    best = [float("inf")] * len(jobs)
    for _ in range(rounds):
        for n, job in enumerate(jobs):
            start = time.perf_counter()
            job()
            best[n] = min(best[n], time.perf_counter() - start)
    return best


def rows(sentences: Sequence[Sequence[Sequence[str]]]) -> list[list[object]]:
    """The peer's sentences, which are by column, as laso takes them."""
    return [list(s[0]) if len(s) == 1 else list(zip(*s, strict=True)) for s in sentences]


def score(gold: list[list[str]], found: list[list[str]]) -> float:
    """Span F1 or accuracy, in percent, by the one scorer for both sides."""
    from laso.scoring import Scorer

    scorer = Scorer()
    scorer.add([x for s in gold for x in s], [x for s in found for x in s], [*map(len, gold)])
    return 100 * scorer.score().value
