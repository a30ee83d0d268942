"""The options of training. The command line and the estimators share their names and defaults."""

import math
import numbers
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypeGuard

from laso.atomic import Path as Path
from laso.errors import OptionError

SEARCHES = ("beam", "exact", "best-first")
UPDATES = ("perceptron", "alma", "pa", "arow", "logistic")
STRATEGIES = ("laso", "delayed", "early", "max-violation")
LOSSES = ("hamming", "span")
FEATURES = ("default", "slides")

MAX_BEAM = 10_000
MAX_NBEST = 1_000
MAX_LABELS = 20_000
MAX_EPOCHS = 10_000
MAX_JOBS = 256
UNSAVED = frozenset({"wordlist", "template", "vectors", "n_jobs"})
"""The options that belong to one machine, and that no model holds."""


@dataclass(eq=False, kw_only=True, repr=False)
class LearningOptions:
    """How any problem is learned. None leaves the choice to the task and the update."""

    search: Any = "beam"
    beam: int | None = None
    update: Any = "arow"
    strategy: str = "max-violation"
    epochs: int | None = None
    random_state: int | None = 0
    alpha: float = 0.9
    rate: float | None = None
    dropout: float | None = None
    max_features: int | None = None
    n_jobs: int | None = None

    def check(self) -> None:
        """Refuse what is out of range."""
        self._check_rules()
        check_choice("strategy", self.strategy, STRATEGIES)
        check_count("beam", self.beam, 1, MAX_BEAM)
        check_count("epochs", self.epochs, 1, MAX_EPOCHS)
        check_count("max_features", self.max_features, 100, 2**31)
        count_jobs(self.n_jobs)
        check_count("the seed", self.random_state, 0, 2**63 - 1)
        check_number("alpha", self.alpha, "above 0 and at most 1", 1e-3, 1)
        if self.dropout is not None:
            check_number("dropout", self.dropout, "from 0 to 0.9", 0, 0.9)
        if self.rate is not None:
            check_number("rate", self.rate, "from 1e-6 to 1e6", 1e-6, 1e6)
        if self.update == "logistic" and self.search not in ("beam", "exact", "greedy"):
            raise OptionError("the logistic update needs the lattice of beam or exact search")

    def _check_rules(self) -> None:
        check_choice("search", self.search, SEARCHES)
        check_choice("update", self.update, UPDATES)


@dataclass(eq=False, kw_only=True, repr=False)
class Options(LearningOptions):
    """How a built-in task is learned."""

    loss: str | None = None
    recall: float | None = None
    features: str = "default"
    wordlist: Path | Sequence[Path | Iterable[str]] = ()
    template: Path | None = None
    vectors: Path | None = None

    def check(self) -> None:
        super().check()
        if self.loss is not None:
            check_choice("loss", self.loss, LOSSES)
        check_choice("features", self.features, FEATURES)
        if self.recall is not None:
            check_number("recall", self.recall, "from 0.01 to 100", 0.01, 100)
        if self.template is not None and (self.wordlist or self.features != "default"):
            raise OptionError("a template gives all the features: drop wordlist and features")

    def of_data(self) -> "Options":
        """Only the options that shape the examples, and none of learning."""
        names = Options.__dataclass_fields__.keys() - LearningOptions.__dataclass_fields__.keys()
        return Options(**{name: getattr(self, name) for name in names})

    def wordlists(self) -> list[Any]:
        return [self.wordlist] if is_path(self.wordlist) else [*(self.wordlist or ())]  # type: ignore[misc]

    def paths(self) -> list[Path]:
        """The files that the options name."""
        return [x for x in (*self.wordlists(), self.template, self.vectors) if is_path(x)]


def is_path(value: object) -> TypeGuard[Path]:
    return isinstance(value, str | os.PathLike)


def count_jobs(n_jobs: int | None) -> int:
    """As in scikit-learn, None is one job and -1 is one for each core."""
    if n_jobs == -1:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        return min(cores or 1, MAX_JOBS)
    check_count("the number of jobs, unless -1 for all cores,", n_jobs, 1, MAX_JOBS)
    return int(n_jobs or 1)


def check_choice(name: str, value: object, choices: Sequence[str]) -> None:
    if value not in choices:
        raise OptionError(f"{name} must be one of {', '.join(choices)}, not {value!r}")


def check_count(name: str, value: Any, least: int, most: int) -> None:
    is_whole = isinstance(value, numbers.Integral) and not isinstance(value, bool)
    if value is not None and not (is_whole and least <= value <= most):
        raise OptionError(f"{name} must be a whole number from {least} to {most:,}, not {value!r}")


def check_number(name: str, value: Any, wanted: str, least: float, most: float) -> None:
    if not (isinstance(value, numbers.Real) and math.isfinite(value) and least <= value <= most):  # type: ignore[operator]
        raise OptionError(f"{name} must be {wanted}, not {value!r}")
