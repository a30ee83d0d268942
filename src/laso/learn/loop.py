"""The learning loop: search, and on an error, update and go on from where we should have gone."""

from typing import Any

import numpy as np

from laso.learn.blame import Blame
from laso.learn.update import LOGISTIC, Update
from laso.native.entry import entry
from laso.native.primitives import mix, reserve
from laso.native.struct import Ints, Struct
from laso.options import STRATEGIES
from laso.search.loop import DEAD_END, GOAL, LOST, Search, new_scorer
from laso.search.problem import CompiledProblem
from laso.search.queue import UNBOUNDED, Queue
from laso.search.space import START, Space

LASO, DELAYED, EARLY, MAX_VIOLATION = range(4)  # in the order of STRATEGIES

_NEGLIGIBLE = 1e-3  # the logistic update ignores moves less probable than this


class Learning(Struct):
    space: Space
    search: Search
    good: Search  # the same loop, over y-good nodes alone
    blame: Blame
    update: Update
    strategy: int
    over_lattice: bool
    roots: Ints
    root_count: int

    order: Ints  # the examples of the batch in hand
    mistakes: int  # examples on which the search erred
    unreachable: int  # examples on which no y-good goal was found

    def __init__(
        self,
        problem: CompiledProblem,
        update: Update,
        enqueue: dict[str, Any],
        strategy: str,
        *,
        dropout: float = 0.0,
        budget: int = UNBOUNDED,
    ) -> None:
        scorer = new_scorer(problem, update.weights)
        scorer.dropout = dropout
        space, kind, is_logistic = scorer.space, STRATEGIES.index(strategy), update.rule == LOGISTIC
        width, by_level = enqueue.get("width", UNBOUNDED), enqueue.get("by_level", False)
        is_exact = by_level and width == UNBOUNDED and not enqueue.get("by_age")
        # A probability has no worst prefix, and nor has a queue whose nodes are of many lengths.
        if kind == MAX_VIOLATION and (is_logistic or not by_level):
            kind = DELAYED
        over_lattice = by_level and (is_logistic or (is_exact and kind in (LASO, DELAYED)))
        arcs = {"keeps_arcs": over_lattice, "pools_loss": over_lattice and is_logistic}
        search = Search(scorer, Queue.of(space, enqueue | arcs), judges=True, budget=budget)
        search.stops_when_lost = kind != MAX_VIOLATION and (is_logistic or not over_lattice)
        search.margin_per_loss = float(update.weighs_loss())
        good_queue = Queue.of(space, {"by_level": True, "width": width, "keeps_arcs": is_logistic})
        good = Search(scorer, good_queue, judges=True, only_good=True, budget=budget)
        super().__init__(space=space, search=search, good=good, blame=Blame(search, good))
        self.update, self.strategy, self.over_lattice = update, kind, over_lattice
        if is_logistic:
            self.blame.delta.least = _NEGLIGIBLE

    def learn_from(self, problem: CompiledProblem, examples: Ints) -> None:
        """Learn from these inputs of a problem, in this order."""
        self.space.bind(problem)
        self.order = np.asarray(examples)
        _learn(self)

    def learn(self, x: int) -> None:
        search, delta = self.search, self.blame.delta
        search.scorer.noise = mix(self.update.ticks, self.update.k)
        search.start(x)
        self._set_root(START)
        delta.clear()
        has_erred = False
        while True:
            search.margin = self.update.margin()
            outcome = self._run(search, UNBOUNDED)
            is_right = outcome == GOAL and self.space.nodes[search.queue.best()].loss == 0
            if is_right and not (self.over_lattice and self.update.rule == LOGISTIC):
                break
            has_erred |= not is_right
            level = self._sibling_level(outcome)
            siblings = self._run(self.good, level)
            if siblings == DEAD_END:
                self.unreachable += 1
                break
            self._blame(outcome)
            if self.strategy == EARLY or (siblings == GOAL and outcome == GOAL):
                break
            if self.strategy == MAX_VIOLATION:
                break
            if self.strategy == LASO:
                self._update_midway(level)
            self._set_roots_to_siblings()
        self.update.apply(delta)
        self.update.tick()
        self.mistakes += has_erred

    def _run(self, search: Search, until: int) -> int:
        search.make_queue(self.space.nodes[self.roots[0]].level)
        for r in range(self.root_count):
            search.add_root(self.roots[r])
        return search.run(until)

    def _sibling_level(self, outcome: int) -> int:
        """Where we should have been by now."""
        search = self.search
        if not search.stops_when_lost or (outcome == GOAL and self.over_lattice):
            return UNBOUNDED
        level = max(search.horizon, search.queue.base + 1)
        if search.queue.by_level and outcome == LOST:
            return max(level, self.space.nodes[search.queue.best()].level)
        return level

    def _blame(self, outcome: int) -> None:
        if self.strategy == MAX_VIOLATION:
            self.blame.worst_prefix(outcome == GOAL)
        elif outcome == DEAD_END:
            return
        elif not self.over_lattice:
            self.blame.rivals()
        elif self.update.rule == LOGISTIC:
            self.blame.expectations(outcome == LOST)
        else:
            self.blame.lattice()

    def _update_midway(self, level: int) -> None:
        self.update.apply(self.blame.delta)
        self.blame.delta.clear()
        self.search.scorer.forget()
        if self.good.queue.stop - self.good.queue.rivals > 1:  # their order is now out of date
            self._set_roots_to_siblings()
            self._set_root(self._ancestor_of_roots())
            self._run(self.good, level)

    def _ancestor_of_roots(self) -> int:
        """The last node that all their paths go through."""
        nodes, ancestor = self.space.nodes, self.roots[0]
        for r in range(1, self.root_count):
            n = self.roots[r]
            while n != ancestor:
                n, ancestor = nodes[max(n, ancestor)].parent, min(n, ancestor)
        return int(ancestor)

    def _set_root(self, n: int) -> None:
        reserve(self, "roots", 1)
        self.roots[0], self.root_count = n, 1

    def _set_roots_to_siblings(self) -> None:
        queue = self.good.queue
        if queue.stop > queue.rivals:
            self.root_count = queue.stop - queue.rivals
            reserve(self, "roots", self.root_count)
            for r in range(self.root_count):
                self.roots[r] = queue.slots[queue.stop - 1 - r]


@entry
def _learn(learning: Learning) -> None:
    for x in learning.order:
        learning.learn(x)
