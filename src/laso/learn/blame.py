"""Which moves an error is blamed on: Δ = the mean of good paths - the mean of bad paths."""

from typing import Annotated

import numpy as np

from laso.learn.delta import Delta
from laso.native.primitives import reserve
from laso.native.struct import Doubles, Records, Struct, record
from laso.search.lattice import Lattices
from laso.search.loop import Search
from laso.search.menu import NONE
from laso.search.queue import Queue
from laso.search.space import Space

# By lattice state: the best way on to a goal, and how many bad paths take it.
_ONWARD = record(score=float, loss=float, arc=int, paths=int)
_ROUNDING = 1e-9


class Blame(Struct):
    """Each rule adds to `delta`, from a search that erred and a search of y-good nodes alone."""

    space: Space
    delta: Delta
    search: Search
    good: Search
    flows: Doubles  # by node: the weight of the paths through it, until it is passed on
    pending: int
    lattices: Lattices
    onward: Annotated[Records, _ONWARD]

    def __init__(self, search: Search, good: Search) -> None:
        delta = Delta(search.scorer)
        super().__init__(
            space=search.space, delta=delta, search=search, good=good, lattices=Lattices()
        )

    def rivals(self) -> None:
        """The siblings, against the wrong nodes that rank at least as high as the best of them."""
        queue, nodes = self.search.queue, self.space.nodes
        bar, count = nodes[self.good.queue.best()].priority, 0
        for at in range(queue.rivals, queue.stop):
            count += self._is_bad(queue.slots[at], bar)
        if count:
            for at in range(queue.rivals, queue.stop):
                if self._is_bad(queue.slots[at], bar):
                    self._weigh(queue.slots[at], -1 / count)
            self._weigh_siblings()

    def _is_bad(self, n: int, bar: float) -> bool:
        node = self.space.nodes[n]
        return bool(node.loss > 0 and node.priority >= bar - _ROUNDING)

    def _weigh_siblings(self) -> None:
        queue = self.good.queue
        for at in range(queue.rivals, queue.stop):
            self._weigh(queue.slots[at], 1 / (queue.stop - queue.rivals))
        self._pass_back()

    def worst_prefix(self, has_goal: bool) -> None:
        """The best good node against the best node, where that leads it by most."""
        search, good, nodes = self.search, self.good, self.space.nodes
        wrong, right, most = NONE, NONE, -_ROUNDING
        levels = min(search.level_count, good.level_count)
        for level in range(levels + has_goal):
            n = search.leaders[level] if level < levels else search.queue.best()
            g = good.leaders[level] if level < levels else good.queue.best()
            if n != NONE and g != NONE and self._is_bad(n, nodes[g].priority + most):
                wrong, right, most = n, g, nodes[n].priority - nodes[g].priority
        if wrong != NONE:
            self._contrast(right, wrong)

    def _contrast(self, right: int, wrong: int) -> None:
        """One path against another, but for the moves that they make alike from like states."""
        nodes = self.space.nodes
        self.delta.resume()
        while nodes[right].parent != NONE or nodes[wrong].parent != NONE:
            good, bad = nodes[right], nodes[wrong]
            is_alike = (good.level, good.arg, good.label) == (bad.level, bad.arg, bad.label)
            if is_alike and self._have_one_state(good.parent, bad.parent):
                right, wrong = good.parent, bad.parent
            elif good.level >= bad.level:
                self.delta.add_move(right, 1.0)
                right = good.parent
            else:
                self.delta.add_move(wrong, -1.0)
                wrong = bad.parent

    def _have_one_state(self, n: int, other: int) -> bool:
        states, size, is_same = self.space.states, self.space.state_size, True
        for at in range(size):
            is_same &= states[n * size + at] == states[other * size + at]
        return is_same

    def lattice(self) -> None:
        """The good goals, against the best path through each arc, where that is wrong and wins."""
        search, first = self.search, self.search.queue.first
        self._find_onward()
        arcs, onward, count = self.lattices.arcs, self.onward, 0
        for a in range(self.lattices.size):
            count += self._is_bad_arc(a)
        self.delta.resume()
        for a in range(self.lattices.size):
            arc = arcs[a]
            if self._is_bad_arc(a):
                self._weigh(search.queue.first + a, -1 / count)
                onward[arc.target].paths += 1
            if arc.source != NONE and onward[arc.source].arc == a and onward[arc.source].paths:
                self.delta.add_move(first + a, -onward[arc.source].paths / count)
                onward[arc.target].paths += onward[arc.source].paths
        if count:
            self._weigh_siblings()

    def _find_onward(self) -> None:
        search, lattices = self.search, self.lattices
        lattices.clear()
        lattices.add(search.queue)
        reserve(self, "onward", lattices.size)
        for a in range(lattices.size):
            way = self.onward[a]
            way.score = 0.0 if lattices.arcs[a].is_end else -np.inf
            way.loss, way.arc, way.paths = 0.0, NONE, 0
        for a in range(lattices.size - 1, -1, -1):
            arc, cost = lattices.arcs[a], self.space.nodes[search.queue.first + a].cost
            rest = self.onward[arc.target]
            score = arc.gain + search.margin_per_loss * cost + rest.score
            if arc.source != NONE and score >= self.onward[arc.source].score:
                way = self.onward[arc.source]
                way.score, way.loss, way.arc = score, cost + rest.loss, a

    def _is_bad_arc(self, a: int) -> bool:
        search, arc, nodes = self.search, self.lattices.arcs[a], self.space.nodes
        node, rest = nodes[search.queue.first + a], self.onward[arc.target]
        rank = node.score + search.margin + search.margin_per_loss * node.loss + rest.score
        wins = rank >= nodes[self.good.queue.best()].score - _ROUNDING
        return bool(arc.source != NONE and node.loss + rest.loss > 0 and wins)

    def expectations(self, is_lost: bool) -> None:
        """The gradient of the log probability of the good paths, among the lattice's paths.

        If the lattice has lost the good paths, they count as added to it.
        """
        lattices = self.lattices
        lattices.clear()
        lattices.add(self.search.queue)
        lattices.add(self.good.queue)
        lattices.weigh()
        weight = 1.0
        if is_lost:
            weight = 1 / (1 + np.exp(lattices.log_totals[1] - lattices.log_totals[0]))
        self._expect(self.search.queue, lattices.starts[0], -weight)
        self._expect(self.good.queue, lattices.starts[1], weight)

    def _expect(self, queue: Queue, offset: int, weight: float) -> None:
        lattices = self.lattices
        self.delta.resume()
        for n in range(queue.first, queue.last):
            a = n - queue.first + offset
            probability = lattices.shares[a] * lattices.masses[lattices.arcs[a].target]
            if lattices.arcs[a].source != NONE and probability > self.delta.least:
                self.delta.add_move(n, weight * probability)

    def _weigh(self, n: int, weight: float) -> None:
        reserve(self, "flows", self.space.size)
        self.pending -= self.flows[n] != 0
        self.flows[n] += weight
        self.pending += self.flows[n] != 0

    def _pass_back(self) -> None:
        """Pass weights from nodes to their parents. They cancel at the common ancestor."""
        self.delta.resume()
        n = self.space.size
        while self.pending:
            n -= 1
            flow, parent = self.flows[n], self.space.nodes[n].parent
            if flow != 0:
                self._weigh(n, -flow)
                if abs(flow) > _ROUNDING and parent != NONE:
                    self.delta.add_move(n, flow)
                    self._weigh(parent, flow)
