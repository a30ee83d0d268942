"""Iterative parameter mixing on a Dask cluster.

The client has the weights, and each worker the blocks of its shard. A task is a pure function of
the two, so Dask may run it again, anywhere, with the same result.
"""

import logging
import pickle
from collections.abc import Callable, Iterable
from itertools import pairwise

import numpy as np

from laso.cluster import Client, result, submit, workers_of
from laso.learn import mixing
from laso.learn.blocks import Blocks, Lesson
from laso.learn.loop import Learning
from laso.learn.mixing import Changes, Rounds
from laso.learn.team import NewLearning, Team, Work, learn_batch
from laso.native.struct import Ints
from laso.options import count_jobs

log = logging.getLogger("laso")

_FIRST_ROUNDS = 4  # in the first pass; each round sends the weights to every worker
# A shard has a round's blocks in memory, and may make a feature or so for each of their tokens.
_MOST_TOKENS, _FEWEST_TOKENS = 10_000_000, 10_000


def count_shards(client: Client, n_jobs: int | None) -> int:
    """One for each thread of the cluster, unless a number is asked for."""
    count = len(workers_of(client)) if n_jobs in (None, -1) else count_jobs(n_jobs)
    log.info("training on a cluster, in %d shards", count)
    return count


class Cluster(Team):
    """There is a shard for each of the sample's hands, and block b belongs to shard b % shards."""

    def __init__(
        self,
        learning: Learning,
        blocks: Blocks,
        max_features: int | None,
        new_learning: NewLearning,
        client: Client,
    ) -> None:
        super().__init__(learning, blocks, max_features)
        self._new_learning, self._client = new_learning, client
        tokens = np.clip(max_features or np.inf, _FEWEST_TOKENS, _MOST_TOKENS) * len(blocks.hands)
        self._rounds, workers = (
            Rounds(blocks.tokens // _FIRST_ROUNDS + 1, tokens),
            workers_of(client),
        )
        self._homes = [
            {"workers": [workers[shard % len(workers)]], "allow_other_workers": True}
            for shard in range(len(blocks.hands))
        ]
        self._stored = [
            submit(client, bytes, pickle.dumps(blocks[b].problem), **self._homes[self._shard_of(b)])
            for b in range(len(blocks))
        ]

    def _shard_of(self, block: int) -> int:
        return block % len(self._homes)

    def _learn(self, lessons: Iterable[Lesson], report: Callable[[Work], None]) -> None:
        shards: list[list[Lesson]] = [[] for _ in self._homes]
        for lesson in lessons:
            shards[self._shard_of(lesson.block)].append(lesson)
        for start, stop in pairwise([0, *self._rounds.ends(self.blocks.tokens), 1]):
            report(self._learn_round([_between(shard, start, stop) for shard in shards]))
            self._keep_to_cap()

    def _learn_round(self, shards: list[list[Lesson]]) -> Work:
        client, update, tasks = self._client, self.learning.update, []
        learned = submit(client, Changes, *mixing.all_changes(update))
        for own, home in zip(shards, self._homes, strict=True):
            data = [self._stored[block] for block, _ in own], [order for _, order in own]
            tasks.append(submit(client, _learn, self._new_learning, learned, *data, **home))
        works, changes = zip(*(result(task, "learn from a shard") for task in tasks), strict=True)
        work = Work.total(works)
        mixing.mix_in(update, changes, work.examples)
        return work

    def close(self) -> None:
        self._stored.clear()


def _between(lessons: list[Lesson], start: float, stop: float) -> list[Lesson]:
    """The examples between two shares of all those of some lessons, in at least one lesson."""
    firsts = np.cumsum([0, *(len(order) for _, order in lessons)])
    low, high = (np.maximum(round(share * firsts[-1]) - firsts[:-1], 0) for share in (start, stop))
    parts = [Lesson(b, order[i:j]) for (b, order), i, j in zip(lessons, low, high, strict=True)]
    return [part for part in parts if len(part.order)] or parts[:1]


def _learn(
    new_learning: NewLearning, learned: Changes, blocks: list[bytes], orders: list[Ints]
) -> tuple[Work, Changes]:
    learning = new_learning(pickle.loads(blocks[0]))
    mixing.copy_into(learning.update, learned)
    mixing.begin_round(learning.update, 0)
    lessons = zip(map(pickle.loads, blocks), orders, strict=True)
    work = Work.total(learn_batch(learning, *lesson) for lesson in lessons)
    return work, mixing.own_changes(learning.update)
