"""Passes over the examples: their order, when they stop, and the slice that is held out."""

import contextlib
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from laso.errors import WorkerError
from laso.learn.team import Team, Work
from laso.native.struct import Ints
from laso.search.decoder import Decoder
from laso.search.paths import Paths
from laso.search.problem import CompiledProblem
from laso.search.weights import Rows, Weights

_FEWEST_TO_HOLD_OUT = 40
_SLICE_PARTS = 4
_PASSES_WITH_SLICE = 2
_LEAST_GAIN = 1e-3

STOPS = (KeyboardInterrupt, WorkerError, OSError)
"""What can end a run from outside, and leave `so_far` worth keeping."""


class Progress(NamedTuple):
    """`done` is the share of this pass; `score` is known once it is whole."""

    number: int
    most: int
    done: float
    loss: float  # the share of examples on which the search erred
    score: float | None


class HeldOut(NamedTuple):
    """Examples that are not learned from, and the score, 0 to 1, of the paths found for them."""

    problem: CompiledProblem
    examples: Ints
    score: Callable[[Paths], float]


def choose_slice(sizes: Ints, random: np.random.Generator, tokens: int) -> Ints:
    """Examples to hold out: a tenth of a small corpus, and about `tokens` of a large one.

    They come in a few long runs. Neighbouring sentences share names, so scattered ones would be
    easier than new text is.
    """
    if len(sizes) < _FEWEST_TO_HOLD_OUT:
        return np.zeros(0, np.int64)
    share = min(0.1, max(tokens / max(sizes.sum(), 1), 0.01))
    part = len(sizes) // _SLICE_PARTS
    run = max(1, round(part * share))
    starts = part * np.arange(_SLICE_PARTS) + random.integers(part - run + 1, size=_SLICE_PARTS)
    return (starts[:, None] + np.arange(run)).ravel()


@dataclass
class Passes:
    """Trains until the held-out score stops rising, or for exactly `epochs` passes.

    Held-out examples of the training problem itself are not wasted. The last passes take them in,
    so often that in the end every example has been met as many times as any other.
    """

    team: Team
    enqueue: dict[str, Any]
    random: np.random.Generator
    epochs: int | None = None
    least: float = 0.0  # smaller weights are dropped
    report: Callable[[Progress], None] | None = None
    patience: int = 2  # passes without a gain
    share: float = 1.0  # of the usual number of passes
    count: int = 0
    score: float | None = None
    work: Work = field(default_factory=Work)  # of the last pass
    _best: Rows | None = None  # on dev data

    def run(self, held_out: HeldOut | None) -> tuple[Rows, Rows | None]:
        """The final weights, and those that the held-out examples are new to."""
        with contextlib.closing(self.team):
            return self._run(held_out)

    def so_far(self) -> Rows | None:
        """The best weights that an interrupted run has, if it has learned anything."""
        return self._best or (self._average() if self.team.learning.update.counted else None)

    def _run(self, held_out: HeldOut | None) -> tuple[Rows, Rows | None]:
        sample = self.team.blocks.sample
        examples = np.arange(len(sample.sizes))
        if held_out is None:
            while self.count < (self.epochs or self._usual()):
                self._pass(examples)
            return self._average(), None
        if held_out.problem is not sample.problem:
            best = self._until_best(examples, held_out, self._most(), is_dev=True)
            return best, best
        rest = np.delete(examples, held_out.examples)
        # Calibration needs weights much like the final ones, so few passes spare only one.
        spared = _PASSES_WITH_SLICE if self._most() > 3 * _PASSES_WITH_SLICE else 1
        unspoilt = self._until_best(rest, held_out, max(self._most() - spared, 1), is_dev=False)
        total = min(self.count + spared, self._most())
        owed = np.tile(held_out.examples, total)
        if self.count == total:  # no pass is left, so the last one goes on
            self.count -= 1
            self._pass(owed, further=False)
        else:
            for share in np.array_split(owed, total - self.count):
                self._pass(np.concatenate([rest, share]))
        return self._average(), unspoilt

    def _usual(self) -> int:
        """A small corpus needs more passes, and can afford them. So does hiding features."""
        passes = self.share * np.clip(8 * (200_000 / max(self.team.blocks.tokens, 1)) ** 0.4, 6, 24)
        return round(float(passes) / max(1 - self.team.learning.search.scorer.dropout, 0.5) ** 2)

    def _most(self) -> int:
        return self.epochs or 2 * self._usual()

    def _until_best(self, examples: Ints, held_out: HeldOut, most: int, is_dev: bool) -> Rows:
        """The weights that score best on dev data, or else the last."""
        # Early scores are noise, above all on a small slice.
        fewest = most if self.epochs else self._usual() // 2
        mark, waited = -1.0, 0
        while True:
            self._pass(examples)
            if self.count < fewest and self.report is None:
                continue
            rows = self._average()
            score = self._score(rows, held_out)
            self._report(1.0, score)
            if self.count >= fewest:
                if not is_dev or score >= (self.score or 0):
                    self._best, self.score = rows if is_dev else None, score
                mark, waited = (score, 0) if score > mark + _LEAST_GAIN else (mark, waited + 1)
                if self.count >= most or waited >= self.patience:
                    return self._best or rows
            del rows

    def _score(self, rows: Rows, held_out: HeldOut) -> float:
        problem = held_out.problem
        weights = Weights(problem.labels, problem.dimensions, rows)
        decoder = Decoder(problem, weights, self.enqueue, self.team.learning.search.budget)
        return held_out.score(decoder.decode(problem, held_out.examples))

    def _pass(self, examples: Ints, further: bool = True) -> None:
        self.count, self.work, blocks = self.count + 1, Work(), self.team.blocks
        total = len(examples) + further * sum(blocks.counts)

        def note(work: Work) -> None:
            self.work = Work.total([self.work, work])
            self._report(self.work.examples / max(total, 1))

        self.team.learn(blocks.lessons(examples, further, self.random), note)

    def _report(self, done: float, score: float | None = None) -> None:
        if self.report:
            loss = self.work.mistakes / max(self.work.examples, 1)
            self.report(Progress(self.count, self._most(), done, loss, score))

    def _average(self) -> Rows:
        return self.team.learning.update.average(self.least)
