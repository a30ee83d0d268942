"""One job in a process of its own: `python -m timing SYSTEM JOB CORPUS PART FOLDER`."""

import sys
import time
from pathlib import Path

from timing.corpora import Case
from timing.systems import SYSTEMS

ENOUGH_SECONDS, MOST_TURNS = 0.8, 20

name, job, corpus, part, folder = sys.argv[1:]
call = getattr(SYSTEMS[name](name, Case(corpus, Path(folder)), part), job)()
turns: list[tuple[float, float]] = []
while call and len(turns) < MOST_TURNS and sum(wall for wall, _ in turns) < ENOUGH_SECONDS:
    wall, cpu = time.perf_counter(), time.process_time()
    call()
    turns.append((time.perf_counter() - wall, time.process_time() - cpu))
if turns:
    print(*map(min, zip(*turns, strict=True)))
