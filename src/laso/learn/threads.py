"""Learning on several cores."""

import copy
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numpy as np

from laso.learn import mixing
from laso.learn.blocks import Blocks, Lesson, cut
from laso.learn.cap import prune
from laso.learn.loop import Learning
from laso.learn.mixing import Changes, Rounds
from laso.learn.team import NewLearning, Team, Work, learn_batch
from laso.native.struct import Ints
from laso.options import LearningOptions, count_jobs
from laso.search.problem import CompiledProblem

T = TypeVar("T")

_SHORTEST_ROUND = 2_000  # tokens
_MOST_USEFUL = 8  # each thread takes in the changes of all others, which soon outweighs its share


def local_team(
    learning: Learning, blocks: Blocks, options: LearningOptions, new_learning: NewLearning
) -> Team:
    """As many learners as the options ask for."""
    jobs = count_jobs(options.n_jobs)
    if options.n_jobs == -1:
        jobs = min(jobs, _MOST_USEFUL)
    if jobs == 1:
        return Team(learning, blocks, options.max_features)
    return Threads(learning, blocks, options.max_features, new_learning, jobs)


class Threads(Team):
    """Each thread has its own copy of the weights, and its fixed share of each round.

    No thread reads what another is writing, so timing has no say in the result.
    """

    def __init__(
        self,
        learning: Learning,
        blocks: Blocks,
        max_features: int | None,
        new_learning: NewLearning,
        count: int,
    ) -> None:
        super().__init__(learning, blocks, max_features)
        self._new_learning, self._count, self._learners = new_learning, count, [learning]
        self._pool, self._rounds = ThreadPoolExecutor(count - 1), Rounds(_SHORTEST_ROUND)
        self._problems: list[CompiledProblem] = []  # a copy for each thread, for its working memory
        # Only this thread sees Ctrl-C, so it is the one to wait for any compiling.
        learn_batch(learning, blocks.sample.problem, np.zeros(0, np.int64))

    def _learn(self, lessons: Iterable[Lesson], report: Callable[[Work], None]) -> None:
        shares = np.arange(1, self._count) / self._count
        for block, order in lessons:
            problem, sizes = self.blocks[block]
            if not self._problems or problem is not self._problems[0]:
                self._problems = [problem, *(copy.deepcopy(problem) for _ in shares)]
            for batch in cut(order, sizes, self._rounds.ends(sizes[order].sum())):
                report(self._learn_round(cut(batch, sizes, shares)))
                self._keep_to_cap()

    def _learn_round(self, shares: list[Ints]) -> Work:
        learners, problems, examples = self._learners, self._problems, sum(map(len, shares))
        learned = mixing.all_changes(self.learning.update) if len(learners) == 1 else None
        learners += map(self._new_learning, problems[len(learners) :])

        def learn(n: int) -> tuple[Work, Changes]:
            if learned and n:
                mixing.copy_into(learners[n].update, learned)
            mixing.begin_round(learners[n].update, examples)
            work = learn_batch(learners[n], problems[n], shares[n])
            return work, mixing.own_changes(learners[n].update)

        def mix(n: int) -> None:
            mixing.end_round(learners[n].update, changes[:n] + changes[n + 1 :], examples)

        works, changes = zip(*self._each(learn), strict=True)
        self._each(mix)
        return Work.total(works)

    def _prune(self, most: int) -> None:
        self._each(lambda n: prune(self._learners[n].update, most))

    def _each(self, job: Callable[[int], T]) -> list[T]:
        others = [self._pool.submit(job, n) for n in range(1, self._count)]
        return [job(0), *(other.result() for other in others)]

    def close(self) -> None:
        for learning in self._learners[1:]:  # a search past its budget stops at its next step
            for search in learning.search, learning.good:
                search.budget = search.deadline = -1
        self._pool.shutdown()
        del self._learners[1:], self._problems[:]
