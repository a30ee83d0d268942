"""Models trained with several settings, and each scored with several beams."""

import contextlib
import copy
import dataclasses
import threading
import time
from collections.abc import Generator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from laso.cluster import Client, result, submit
from laso.errors import DataError
from laso.features.corpus import Corpus
from laso.features.parts import take
from laso.formats.layout import Layout
from laso.learn.passes import Progress
from laso.model.course import Course, prepare
from laso.model.training import Training
from laso.options import Options
from laso.tasks.task import Task

_SAMPLE = 50  # sentences


class Point(NamedTuple):
    """After a pass: the CPU time of training so far, and the score, 0 to 1, that stops passes."""

    seconds: float
    score: float


@dataclass
class Trial:
    """One model. `scores` are by decoding beam, where None is the search of training."""

    options: Options
    curve: list[Point]
    scores: dict[int | None, Any]

    def to_json(self) -> dict[str, Any]:
        options = self.options
        return {
            **{name: getattr(options, name) for name in ("update", "strategy", "search", "beam")},
            "seed": options.random_state,
            "seconds": self.curve[-1].seconds,
            "passes": [point._asdict() for point in self.curve],
            "decoding": [
                {"beam": beam, "score": score.value, "details": score.to_json()}
                for beam, score in self.scores.items()
            ],
        }


@dataclass
class _Stopwatch:
    """Times training, and stands still while a pass is being scored."""

    seconds: float
    stop: threading.Event | None
    curve: list[Point] = field(default_factory=list)
    last: float = field(default_factory=time.thread_time)

    def __call__(self, progress: Progress) -> None:
        if self.stop and self.stop.is_set():
            raise CancelledError
        now = time.thread_time()
        if progress.score is None:
            self.seconds += now - self.last
        else:
            self.curve.append(Point(self.seconds, progress.score))
        self.last = now


class Experiment:
    """A task, with data to learn from and data to score. Only if `epochs` is unset does the second
    have a say in training: it then stops the passes."""

    def __init__(
        self, kind: type[Task], layout: Layout, corpus: Corpus, dev: Corpus, options: Options
    ) -> None:
        """`options` give the features, which are made once for all trials."""
        self.sentences, self.dev, self._pilot = len(corpus.lengths), dev, None
        with contextlib.suppress(DataError):  # so few sentences may not suit the task
            self._pilot = prepare(kind, part(corpus, slice(_SAMPLE)), options, layout=layout)
        start = time.thread_time()
        self.course = prepare(kind, corpus, options, layout=layout)
        self._seconds = time.thread_time() - start

    def trial(
        self,
        options: Options,
        beams: Sequence[int | None],
        has_curve: bool = True,
        stop: threading.Event | None = None,
    ) -> Trial:
        """Without `has_curve`, passes are scored on one sentence, so only their times count."""
        if self._pilot:  # compiling and loading code is no part of any model's time
            Training(dataclasses.replace(options, epochs=1)).on_course(_own(self._pilot))
        dev, course, scores = self.dev, _own(self.course), {}
        each, watch = dev if has_curve else part(dev, slice(1)), _Stopwatch(self._seconds, stop)
        model = Training(options, each, report=watch).on_course(course)
        for beam in beams:
            scorer = model.task.scorer(course.layout.layer_names)
            scorer.add(dev.labels, model.predict(dev, beam), dev.lengths)
            scores[beam] = scorer.score()
        return Trial(options, watch.curve, scores)

    def trials(
        self, settings: Sequence[Options], beams: Sequence[int], jobs: int, client: Client | None
    ) -> Generator[Trial, None, None]:
        """In order, several at a time: on threads, or on a cluster."""
        if client:
            shared = submit(client, copy.copy, self)
            tasks = [submit(client, Experiment.trial, shared, x, beams) for x in settings]
            yield from (result(task, "train a model") for task in tasks)
        elif jobs == 1:
            yield from (self.trial(options, beams) for options in settings)
        else:
            stop = threading.Event()
            with ThreadPoolExecutor(jobs) as pool:
                try:
                    yield from pool.map(lambda x: self.trial(x, beams, stop=stop), settings)
                finally:
                    stop.set()


def _own(course: Course) -> Course:
    """A problem has working memory, which two searches must not share."""
    return dataclasses.replace(course, blocks=copy.deepcopy(course.blocks))


def grid(
    options: Options,
    updates: Sequence[str],
    strategies: Sequence[str],
    beams: Sequence[int],
    seeds: Sequence[int],
) -> list[Options]:
    """Every combination, checked, in the order in which `tables` wants their trials."""
    settings = [
        dataclasses.replace(options, update=update, strategy=strategy, beam=beam, random_state=seed)
        for update, strategy, beam, seed in product(updates, strategies, beams, seeds)
    ]
    for setting in settings:
        setting.check()
    return settings


def part(corpus: Corpus, sentences: slice) -> Corpus:
    return take(corpus, np.arange(len(corpus.lengths))[sentences])


def split(corpus: Corpus) -> tuple[Corpus, Corpus]:
    """The first nine tenths, and the rest."""
    cut = len(corpus.lengths) * 9 // 10
    if not cut:
        raise DataError(f"{corpus.where(0)}: one sentence cannot be split; give --dev")
    return part(corpus, slice(cut)), part(corpus, slice(cut, None))
