"""The search loop."""

from typing import Any

import numpy as np

from laso.errors import SearchError
from laso.interrupts import let_through
from laso.native.primitives import (
    LANES,
    above,
    first_lanes,
    highest,
    load,
    lowest_bit,
    maximum,
    reserve,
    select,
    splat,
    store,
)
from laso.native.struct import Floats, Ints, Record, Struct, interpreted
from laso.search.guards import check_beam
from laso.search.menu import NONE, Menu
from laso.search.problem import CompiledProblem
from laso.search.queue import UNBOUNDED, Queue
from laso.search.scorer import Scorer
from laso.search.space import Space
from laso.search.weights import Weights

# How a search ends.
GOAL = 0
DEAD_END = 1
LOST = 2  # no node is y-good any more
ARRIVED = 3  # at the level asked for

_ATTENTION = 1 << 14  # expansions between two visits to Python


def new_scorer(problem: CompiledProblem, weights: Weights) -> Scorer:
    """A scorer with a space of its own, for searches on one thread."""
    if (problem.labels, problem.dimensions) != (weights.labels, weights.dimensions):
        raise SearchError("the weights were made for other labels or dimensions than the problem's")
    space = Space(menu=Menu())
    space.grow("losses", weights.width + LANES)
    space.bind(problem)
    return Scorer(space, weights)


class Search(Struct):
    """A search, which ends with its result in `queue.slots[queue.rivals : queue.stop]`."""

    space: Space
    scorer: Scorer
    queue: Queue
    budget: int = UNBOUNDED  # of expansions, for each queue
    expansions: int  # in all
    deadline: int
    ranks: Floats  # by label: what a move adds to the priority

    # Only training sets these.
    judges: bool  # nodes have a loss, so we know which are y-good
    stops_when_lost: bool
    only_good: bool
    margin: float  # a node that is not y-good is raised by this,
    margin_per_loss: float  # and by this times its loss
    horizon: int  # the furthest level that a y-good move was seen to lead to
    leaders: Ints  # by level, the best node removed
    level_count: int
    witness: int  # the slot where a y-good node was seen last

    def __init__(self, scorer: Scorer, queue: Queue, **settings: Any) -> None:
        super().__init__(space=scorer.space, scorer=scorer, queue=queue, **settings)
        self.grow("ranks", len(scorer.gains))

    def start(self, x: int) -> None:
        """Turn to an input."""
        self.scorer.forget()
        self.space.start(x)
        if self.queue.by_level and self.queue.width != UNBOUNDED:
            check_beam(self.queue.width, self.space.sites)

    def make_queue(self, level: int) -> None:
        """An empty queue, for roots of this level."""
        self.queue.clear(level)
        self.horizon, self.level_count, self.deadline = level, 0, self.expansions + self.budget

    def add_root(self, root: int) -> None:
        """Enqueue a copy of a node. So a search's nodes are consecutive, and its own."""
        n = self.space.add()
        self.space.copy_state(root, n)
        self.space.nodes[n] = self.space.nodes[root]
        self.space.nodes[n].is_closed = False
        self._prioritise(n)
        self.queue.enqueue(n)

    def run(self, until: int) -> int:
        """Search up to a goal, or a level. This is the one loop."""
        queue = self.queue
        while queue.remove_front():
            best = self.space.nodes[queue.best()]
            if self.judges:
                self._note_leader(queue.best())
            if self.stops_when_lost and self._is_lost():
                return LOST
            if best.is_goal and (queue.by_age or not queue.by_level):
                return GOAL
            if best.level >= until and not best.is_goal:
                return ARRIVED
            # A goal that leads a full beam ends the search, even in an endless space.
            is_last = best.is_goal and queue.stop - queue.front == queue.width
            for at in range(queue.stop - 1, queue.front - 1, -1):
                n = queue.slots[at]
                self.space.nodes[n].is_closed = True
                if self.space.nodes[n].is_goal:
                    self._finish(n)
                    is_last |= queue.by_age  # breadth-first search takes any goal
                elif not is_last:
                    self._expand(n)
            if is_last:
                break
        return GOAL if queue.remove_finished() else DEAD_END

    def _is_lost(self) -> bool:
        queue, nodes = self.queue, self.space.nodes
        if queue.by_level and nodes[queue.best()].level < self.horizon:
            return False
        if nodes[queue.best()].loss == 0:
            return False
        if queue.rivals <= self.witness < queue.stop and nodes[queue.slots[self.witness]].loss == 0:
            return False
        for at in range(queue.rivals, queue.stop):
            if nodes[queue.slots[at]].loss == 0:
                self.witness = at
                return False
        return True

    def _note_leader(self, n: int) -> None:
        nodes = self.space.nodes
        level = nodes[n].level
        reserve(self, "leaders", level + 1)
        for skipped in range(max(self.level_count, self.queue.base), level + 1):
            self.leaders[skipped] = NONE
        self.level_count = max(self.level_count, level + 1)
        old = self.leaders[level]
        if old == NONE or nodes[n].priority > nodes[old].priority:
            self.leaders[level] = n

    def _finish(self, n: int) -> None:
        self.queue.finish(n)
        if self.space.nodes[n].loss == 0:
            self.horizon = UNBOUNDED

    def _expand(self, n: int) -> None:
        """Enqueue(nodes, Operators(node))."""
        self.expansions += 1
        if self.expansions > self.deadline or self.expansions % _ATTENTION == 0:
            self._attend()
        space, first_new = self.space, self.space.size
        # The level at which an error is declared depends on the y-good moves, however poor.
        sees_all = self.stops_when_lost and space.nodes[n].loss == 0
        space.offer_moves(n, np.inf if sees_all else self.queue.slack, self.only_good)
        self.scorer.foresee()
        node = space.nodes[n]
        needs_all = self.margin_per_loss > 0 or self.queue.keeps_arcs
        is_judged = self.judges and (node.loss == 0 or needs_all)
        for g in range(space.menu.size):
            group = space.menu.groups[g]
            may_be_good = is_judged and self._judge(n, group)
            if self.only_good and not may_be_good:
                continue
            self.scorer.score(group)
            if may_be_good and self._has_good_move(group, self.scorer.gains):
                self.horizon = max(self.horizon, space.nodes[n].level + group.steps)
            self._enqueue_group(n, g, is_judged)
        if self.queue.is_custom:
            self.queue.reorder(first_new)

    @interpreted
    def _attend(self) -> None:
        """Python handles signals, such as Ctrl-C, as it enters this."""
        let_through()
        if self.expansions > self.deadline:
            raise SearchError(
                f"input {self.space.x}: the search found no goal in {self.budget} expansions; "
                "make the space finite, give states a signature, or raise the budget"
            )

    def _judge(self, n: int, group: Record) -> bool:
        """Fill the space's `losses`, and say whether any move may lead to a y-good node."""
        space, losses = self.space, self.space.losses
        for label in range(group.first, group.stop, LANES):
            store(losses, label, splat(1.0))
        space.judge(n, group.arg)
        return bool(space.nodes[n].loss == 0) and self._has_good_move(group, losses)

    def _has_good_move(self, group: Record, scores: Floats) -> bool:
        """Whether a move has no loss, and a score that does not forbid it."""
        good = 0
        for label in range(group.first, group.stop, LANES):
            allowed = above(load(scores, label), -np.inf) & first_lanes(group.stop - label)
            good |= allowed & ~above(load(self.space.losses, label), 0)
        return good != 0

    def _rank(self, group: Record, is_judged: bool, is_good: bool) -> float:
        """Fill `ranks`, and return the highest."""
        gains, ranks, top = self.scorer.gains, self.ranks, splat(-np.inf)
        penalty = splat(-np.inf if self.only_good else self.margin if is_good else 0.0)
        for label in range(group.first, group.stop, LANES):
            lanes = load(gains, label)
            if is_judged:
                losses = load(self.space.losses, label)
                raised = lanes + penalty + losses * splat(self.margin_per_loss)
                lanes = select(above(losses, 0), raised, lanes)
            store(ranks, label, lanes)
            top = maximum(top, lanes)
        return highest(top)

    def _enqueue_group(self, n: int, g: int, is_judged: bool) -> None:
        """Score first: build only the states whose score can get them into the queue."""
        space, queue = self.space, self.queue
        group, parent = space.menu.groups[g], space.nodes[n]
        top = self._rank(group, is_judged, parent.loss == 0)
        b, base = queue.beam_of(parent.level + group.steps), parent.priority
        is_greedy = queue.width == 1 and queue.by_level and not queue.keeps_arcs
        bar = max(queue.beams[b].floor - base, top - (0.0 if is_greedy else queue.slack))
        # Rounding must not drop a move that `enqueue` would keep.
        bar -= np.inf if space.guided else 1e-6 * (abs(top) + abs(bar)) + 1e-30
        if not top > bar:
            return
        for block in range(group.first, group.stop, LANES):
            labels = above(load(self.ranks, block), bar)
            while labels:
                label = block + lowest_bit(labels)
                labels &= labels - 1
                if space.guided or base + self.ranks[label] >= queue.beams[b].floor:
                    queue.enqueue(self._child(n, g, label, is_judged))

    def _child(self, n: int, g: int, label: int, is_judged: bool) -> int:
        space = self.space
        made = space.add()
        child, parent, group = space.nodes[made], space.nodes[n], space.menu.groups[g]
        child.parent, child.group, child.arg, child.label = n, g, group.arg, label
        child.level = parent.level + group.steps
        child.gain = self.scorer.gains[label]
        child.cost = max(space.losses[label], 0) if is_judged else 0.0
        child.score, child.loss = parent.score + child.gain, parent.loss + child.cost
        space.apply(made)
        self._prioritise(made)
        return made

    def _prioritise(self, n: int) -> None:
        node = self.space.nodes[n]
        node.priority = node.score + node.heuristic
        if node.loss > 0:
            node.priority += self.margin + self.margin_per_loss * node.loss
