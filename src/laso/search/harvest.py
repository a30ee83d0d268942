"""Moves the nodes of a search into its lattice, a stretch of levels at a time.

Most nodes lead nowhere, and the others take less room as arcs. So the search of a long input never
holds more nodes than that of a short one. Its lattice also leaves out the arcs whose regret,
which is how far the best path through them is behind the best of all, is too large to matter.
"""

import numpy as np

from laso.native.primitives import reserve
from laso.native.struct import Doubles, Ints, Struct
from laso.search.lattice import Lattices, state_of
from laso.search.menu import NONE
from laso.search.problem import UNIQUE
from laso.search.queue import FINISHED, UNBOUNDED, Queue

_ARC = NONE - 1  # a node whose parent has become arc a has the parent `_ARC - a`
_DEAD, _ALIVE = range(-2, 0)
_LONG = 2_000  # levels; up to here a whole lattice is small enough


class Harvest(Struct):
    queue: Queue
    lattices: Lattices
    arcs: Ints  # by node: the arc that it has become; else _DEAD, or _ALIVE if it stays a node
    places: Ints  # by node that stays: where it goes

    tolerance: float = np.inf  # the largest regret to keep in a long input
    most: int  # if not 0, only so many best paths of a long input are wanted
    margin: float  # the largest regret that is kept now
    regrets: Doubles  # by state: the least that is lost from there to a held node
    held: int
    followers: Ints  # by state: how many held nodes have it on their best path
    cheapest: Doubles  # the `most` least regrets of detours from the best path, in order

    def begin(self) -> None:
        """Turn to an input."""
        self.margin = np.inf
        reserve(self, "cheapest", self.most)
        for at in range(self.most):
            self.cheapest[at] = np.inf

    def take_passed(self) -> None:
        """Take what lies before the level that the search has arrived at, which it then resumes."""
        queue = self.queue
        queue.current -= 1
        level = queue.space.nodes[queue.best()].level
        if level > _LONG:
            self.margin = min(self.margin, self.tolerance)
        self._start()
        for b in range(queue.current - 1, queue.beam_count):
            beam = queue.beams[b if b >= queue.current else FINISHED]
            self._hold(beam.start, beam.start + beam.size)
        self._take(level)
        self._close_up()
        queue.signatures.clear()
        for b in range(queue.current - 1, queue.beam_count):
            beam = queue.beams[b if b >= queue.current else FINISHED]
            for at in range(beam.start, beam.start + beam.size):
                n = queue.slots[at] = self.places[queue.slots[at]]
                if b > queue.current and queue.space.nodes[n].signature != UNIQUE:
                    queue._merge(n)  # it has no twin yet, and so becomes the holder

    def take_rest(self) -> int:
        """End the lattice of a search that has ended, and give its best end."""
        queue = self.queue
        self._start()
        self._hold(queue.rivals, queue.stop)
        self._take(UNBOUNDED)
        for at in range(queue.rivals, queue.stop):
            self.lattices.arcs[self.arcs[queue.slots[at]]].is_end = True
        self.lattices.close()
        return int(self.arcs[queue.best()])

    def _start(self) -> None:
        reserve(self, "arcs", self.queue.last)
        reserve(self, "regrets", self.queue.last)
        reserve(self, "followers", self.queue.last)
        self.held = 0
        for n in range(self.queue.last):
            self.arcs[n], self.regrets[n], self.followers[n] = _DEAD, np.inf, 0

    def _hold(self, start: int, stop: int) -> None:
        self.held += stop - start
        for at in range(start, stop):
            n = self.queue.slots[at]
            self.arcs[n], self.regrets[n], self.followers[n] = _ALIVE, 0.0, 1

    def _mark(self, level: int) -> None:
        """Find the nodes that lead to a held one within the margin."""
        nodes, arcs, regrets = self.queue.space.nodes, self.arcs, self.regrets
        for n in range(self.queue.last - 1, self.queue.first - 1, -1):
            state, parent = state_of(nodes, n), max(nodes[n].parent, 0)
            if arcs[state] == _DEAD:
                continue
            regret = regrets[state] + (nodes[state].priority - nodes[n].priority)
            if state == n:
                self.followers[parent] += self.followers[n]
            elif regret > self.margin:
                continue
            else:
                nodes[n].merged_into = state
                if self.followers[state] == self.held and nodes[n].level < level < UNBOUNDED:
                    self._note_detour(regret)
            arcs[n] = arcs[parent] = _ALIVE
            regrets[parent] = min(regrets[parent], regret)

    def _note_detour(self, regret: float) -> None:
        """It leaves what is sure to be the best path, so it makes a path with just this regret."""
        cheapest, at = self.cheapest, self.most - 1
        if at >= 0 and regret < cheapest[at]:
            while at > 0 and cheapest[at - 1] > regret:
                cheapest[at] = cheapest[at - 1]
                at -= 1
            cheapest[at] = regret
            self.margin = min(self.margin, cheapest[self.most - 1])

    def _take(self, level: int) -> None:
        """Make arcs of the nodes that lead to a held one, and that the search has passed."""
        queue, nodes, arcs, lattices = self.queue, self.queue.space.nodes, self.arcs, self.lattices
        self._mark(level)
        for n in range(queue.first, queue.last):
            if arcs[n] == _ALIVE:
                node = nodes[state_of(nodes, n)]
                if level == UNBOUNDED or (node.level < level and not node.is_goal):
                    arcs[n] = lattices.size
                    lattices.size += 1
        reserve(lattices, "arcs", lattices.size)
        for n in range(queue.first, queue.last):
            if arcs[n] >= 0:
                lattices.put(arcs[n], nodes[n], self._source(n), arcs[state_of(nodes, n)])

    def _source(self, n: int) -> int:
        parent = self.queue.space.nodes[n].parent
        return int(self.arcs[parent] if parent >= 0 else NONE if parent == NONE else _ARC - parent)

    def _close_up(self) -> None:
        """Move the nodes that stay to the start of the space."""
        queue, space = self.queue, self.queue.space
        reserve(self, "places", queue.last)
        space.size = queue.first
        for n in range(queue.first, queue.last):
            self.places[n] = space.size
            space.size += self.arcs[n] == _ALIVE
        for n in range(queue.first, queue.last):
            if self.arcs[n] == _ALIVE:
                node = space.nodes[n]
                node.parent = _ARC - self._source(n)
                if node.merged_into != NONE:
                    node.merged_into = self.places[node.merged_into]
                space.nodes[self.places[n]] = node
                space.copy_state(n, self.places[n])
