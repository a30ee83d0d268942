"""Measuring, with every result kept in a folder, so that none is measured twice."""

import json
from pathlib import Path
from typing import NamedTuple

import common

from timing.corpora import Case
from timing.rows import PROCESSES, TRAINING, Row
from timing.system import System
from timing.systems import SYSTEMS

ENOUGH_SECONDS, MOST_TURNS = 1.2, 5
MODELLESS = ("score",)


class Result(NamedTuple):
    name: str
    seconds: float
    mebibytes: float
    score: float | None


class Bench:
    """`every` thins the corpora. The results of systems that start with `redo` are made anew."""

    def __init__(self, folder: Path, every: int, redo: str | None, clock: str) -> None:
        self.folder, self.every, self.redo, self.clock = folder, every, redo, clock
        self.file, self.fresh = folder / "results.json", set[str]()
        self.results = json.loads(self.file.read_text()) if self.file.exists() else {}

    def row(self, row: Row) -> list[Result]:
        """laso's result, and then those of the peers."""
        return [self.result(row, name, job) for name, job in row.sides()]

    def result(self, row: Row, name: str, job: str) -> Result:
        system = self.system(name, row.corpus, "train" if job in TRAINING else row.part)
        if job in MODELLESS:
            self.predict(self.system("laso", row.corpus, row.part))
        elif job not in TRAINING:
            self.train(system)
        times = self.kept(system, job, self.time)
        calls = len(system.gold()) if row.per_call else 1
        test = self.system(name, row.corpus, "test")
        score = None if job in MODELLESS else self.kept(test, "accuracy", self.accuracy)
        return Result(name, times[self.clock] / calls, times["mebibytes"], score)

    def system(self, name: str, corpus: str, part: str) -> System:
        case = Case(corpus, self.folder)
        for needed in "train", part:
            case.make(needed, self.every)
        return SYSTEMS[name](name, case, part)

    def kept(self, system: System, job: str, measure):
        key = f"{system.name} | {job} | {system.case.name} | {system.part}"
        is_stale = self.redo is not None and system.name.startswith(self.redo)
        if key not in self.results or (is_stale and key not in self.fresh):
            self.results[key] = measure(system, job)
            self.fresh.add(key)
            self.file.write_text(json.dumps(self.results, indent=1))
        return self.results[key]

    def run(self, system: System, job: str) -> common.Process:
        system.prepare()
        return common.run(*system.command(job), output=system.output(job))

    def train(self, system: System) -> None:
        if not Path(system.model).exists():
            self.run(self.system(system.name, system.case.name, "train"), "train")

    def predict(self, system: System) -> None:
        self.train(system)
        output = system.output("predict")
        if not output.exists() or output.stat().st_mtime < Path(system.model).stat().st_mtime:
            self.run(system, "predict")

    def time(self, system: System, job: str) -> dict[str, float]:
        """The best of a few turns, or one turn of a long job."""
        turns = [self.run(system, job)]
        if job not in PROCESSES:
            seconds, cpu = map(float, system.output(job).read_text().split())
            return turns[0]._replace(seconds=seconds, cpu=cpu)._asdict()
        while len(turns) < MOST_TURNS and sum(x.seconds for x in turns) < ENOUGH_SECONDS:
            turns.append(self.run(system, job))
        return min(turns)._asdict()

    def accuracy(self, system: System, _: str) -> float:
        """Of what the system writes for the test file, by one scorer for all systems."""
        self.predict(system)
        gold, found = system.gold(), system.found()
        if system.case.corpus.task == "parse":
            gold, found = ([[*map(arc, labels)] for labels in side] for side in (gold, found))
        return common.score(gold, found)


def arc(label: str) -> str:
    """What LAS compares: the head, and the relation without its subtype."""
    return label.partition(" ")[2].partition(":")[0]
