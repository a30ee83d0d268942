"""A library at work on a corpus, and the process that does one of its jobs.

A job that is timed as a whole process is a method that does it, unless `command` has a program for
it. A job that is timed within Python is a method that gets ready, and returns the call to time.
"""

import sys
from collections.abc import Iterable
from pathlib import Path

from timing.corpora import Case


class System:
    def __init__(self, name: str, case: Case, part: str) -> None:
        self.name, self.case, self.part = name, case, part
        self.input, self.format = case.path(part), case.corpus.format
        self.model = str(case.folder / f"{case.name}.{name}.model")

    def prepare(self) -> None:
        """Write what the library needs in place of the input. This is not timed."""

    def command(self, job: str) -> list[object]:
        arguments = [self.name, job, self.case.name, self.part, self.case.folder]
        return [sys.executable, "-m", "timing", *arguments]

    def output(self, job: str) -> Path:
        """Where a job's standard output is kept."""
        return self.case.folder / f"{self.case.name}.{self.name}.{job}.{self.part}.out"

    def found(self) -> list[list[str]]:
        """The labels that `predict` wrote."""
        return [[*record.labels] for record in self.format.read(self.output("predict"))]

    def sentences(self) -> list:
        return [record.sentence for record in self.case.read(self.part)]

    def gold(self) -> list[list[str]]:
        return [[*record.labels] for record in self.case.read(self.part)]


def write(texts: Iterable[str]) -> None:
    sys.stdout.writelines(texts)
