"""Moves the nodes of a search into its lattice, a stretch of levels at a time.

Most nodes lead nowhere, and the others take less room as arcs. So the search of a long input never
holds more nodes than that of a short one.
"""

from laso.native.primitives import reserve
from laso.native.struct import Ints, Struct
from laso.search.lattice import Lattices, state_of
from laso.search.menu import NONE
from laso.search.problem import UNIQUE
from laso.search.queue import FINISHED, UNBOUNDED, Queue

_ARC = NONE - 1  # a node whose parent has become arc a has the parent `_ARC - a`
_DEAD, _ALIVE = range(-2, 0)


class Harvest(Struct):
    queue: Queue
    lattices: Lattices
    arcs: Ints  # by node: the arc that it has become; else _DEAD, or _ALIVE if it stays a node
    places: Ints  # by node that stays: where it goes

    def take_passed(self) -> None:
        """Take what lies before the level that the search has arrived at, which it then resumes."""
        queue = self.queue
        queue.current -= 1
        self._start()
        for b in range(queue.current - 1, queue.beam_count):
            beam = queue.beams[b if b >= queue.current else FINISHED]
            self._hold(beam.start, beam.start + beam.size)
        self._take(queue.space.nodes[queue.best()].level)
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
        for n in range(self.queue.last):
            self.arcs[n] = _DEAD

    def _hold(self, start: int, stop: int) -> None:
        for at in range(start, stop):
            self.arcs[self.queue.slots[at]] = _ALIVE

    def _take(self, level: int) -> None:
        """Make arcs of the nodes that lead to a held one, and that the search has passed."""
        queue, nodes, arcs, lattices = self.queue, self.queue.space.nodes, self.arcs, self.lattices
        for n in range(queue.last - 1, queue.first - 1, -1):
            state = state_of(nodes, n)
            if arcs[state] == _ALIVE:
                arcs[n] = arcs[max(nodes[n].parent, 0)] = _ALIVE
                nodes[n].merged_into = NONE if state == n else state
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
