"""Who does the learning: one learner alone, which is also the first of any larger team."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from laso.interrupts import holding, let_through
from laso.learn.blocks import Blocks, Lesson, cut
from laso.learn.cap import prune
from laso.learn.loop import Learning
from laso.native.struct import Ints
from laso.search.problem import CompiledProblem

NewLearning = Callable[[CompiledProblem], Learning]
"""Makes a learner like the first, with zero weights."""

_BATCH = 5_000  # tokens between two returns to Python, which shows progress


class Work(NamedTuple):
    examples: int = 0
    mistakes: int = 0  # examples on which the search erred
    unreachable: int = 0  # examples on which no y-good goal was found

    @staticmethod
    def total(parts: Iterable["Work"]) -> "Work":
        return Work(*map(sum, zip(*parts, strict=True)))


def learn_batch(learning: Learning, problem: CompiledProblem, examples: Ints) -> Work:
    learning.mistakes = learning.unreachable = 0
    learning.learn_from(problem, examples)
    return Work(len(examples), learning.mistakes, learning.unreachable)


class Team:
    """However large the team, `learning` has its weights."""

    def __init__(self, learning: Learning, blocks: Blocks, max_features: int | None) -> None:
        self.learning, self.blocks, self.max_features = learning, blocks, max_features

    def learn(self, lessons: Iterable[Lesson], report: Callable[[Work], None]) -> None:
        """A signal ends this only at a moment when the weights are whole."""

        def between_batches(work: Work) -> None:
            let_through()
            report(work)

        with holding(lambda: self.learning.update.is_writing):
            self._learn(lessons, between_batches)

    def _learn(self, lessons: Iterable[Lesson], report: Callable[[Work], None]) -> None:
        for block, order in lessons:
            problem, sizes = self.blocks[block]
            tokens = sizes[order].sum()
            for batch in cut(order, sizes, np.arange(_BATCH, tokens, _BATCH) / max(tokens, 1)):
                report(learn_batch(self.learning, problem, batch))
                self._keep_to_cap()

    def _keep_to_cap(self) -> None:
        if self.max_features and self.learning.update.weights.size > self.max_features:
            with holding():
                self._prune(self.max_features)

    def _prune(self, most: int) -> None:
        prune(self.learning.update, most)

    def close(self) -> None:
        """Give up what the team holds beside the weights."""
