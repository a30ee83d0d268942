"""The queue. Its settings are the enqueue function: who competes, in what order, for what room."""

from typing import Annotated, Any

import numpy as np

from laso.native.index import Index
from laso.native.primitives import mix, reserve
from laso.native.struct import Ints, Record, Records, interpreted, record
from laso.search.guards import Bounded, check_level
from laso.search.menu import NONE
from laso.search.problem import UNIQUE
from laso.search.space import Space

UNBOUNDED = 2**62
FINISHED = 0  # the beam of goals; the beams of the levels follow it

# `slots[start : start + size]` are a beam's nodes, worst first. To enter, a node must beat `floor`.
_BEAM = record(start=int, size=int, room=int, floor=float)


def enqueue_function(search: str, beam: int | None = None) -> dict[str, Any]:
    """The settings of a `Queue` that make the loop this kind of search."""
    functions: dict[str, dict[str, Any]] = {
        "depth-first": {"by_level": False, "by_age": True},
        "breadth-first": {"by_level": True, "by_age": True},
        "greedy": {"by_level": True, "width": 1},
        "beam": {"by_level": True, "width": beam or UNBOUNDED},
        "best-first": {"by_level": False, "width": beam or UNBOUNDED},
        "exact": {"by_level": True},
    }
    return functions[search]


class Queue(Bounded):
    """Of two nodes that tie, the one made first is ahead, whichever is y-good."""

    by_level: bool  # a beam for each level, removed whole; else one beam, removed node by node
    by_age: bool  # the newest node is first, whatever its score
    width: int = UNBOUNDED
    slack: float = np.inf  # a node this far below the best of its beam is dropped
    keeps_arcs: bool  # merged nodes stay in the space, as the arcs of a lattice
    pools_loss: bool  # a merged node is y-good if any arc into it is
    is_custom: bool  # `reorder` has the last word
    custom: Any
    is_heap: bool  # its one beam may grow long, so it is a binary heap, best first, and not sorted

    space: Space
    first: int  # the nodes of this search are those in range(first, last)
    last: int
    base: int  # the level of its roots
    beams: Annotated[Records, _BEAM]
    beam_count: int
    current: int
    slots: Ints
    used: int
    signatures: Index
    holders: Ints  # the best node of each signature

    # After `remove_front`, slots[front:stop] are the nodes removed, and slots[rivals:stop] are
    # those together with the nodes that they beat.
    rivals: int
    front: int
    stop: int

    @staticmethod
    def of(space: Space, settings: dict[str, Any]) -> "Queue":
        """The setting `custom` is a function that does the work of `reorder`."""
        fields = {name: value for name, value in settings.items() if name != "custom"}
        queue = Queue(space=space, signatures=Index(), is_custom="custom" in settings, **fields)
        queue.custom = settings.get("custom")
        is_best_first = not (queue.by_level or queue.by_age or queue.is_custom)
        queue.is_heap = is_best_first and queue.width == UNBOUNDED
        return queue

    def clear(self, level: int) -> None:
        self.first = self.last = self.space.size
        self.base = level
        self.beam_count = self.used = self.rivals = self.front = self.stop = 0
        self.current = FINISHED + 1
        self.signatures.clear()

    def beam_of(self, level: int) -> int:
        b = FINISHED + 1 + (level - self.base if self.by_level else 0)
        while self.beam_count <= b:
            reserve(self, "beams", self.beam_count + 1)
            beam = self.beams[self.beam_count]
            beam.start, beam.size, beam.room, beam.floor = 0, 0, 0, -np.inf
            self.beam_count += 1
        return b

    def enqueue(self, n: int) -> None:
        """Give the newest node of the space its place, merge it, or drop it."""
        nodes = self.space.nodes
        b = self.beam_of(nodes[n].level)
        if not nodes[n].priority > self.beams[b].floor:
            self.space.size -= 1
            return
        twin = NONE if nodes[n].signature == UNIQUE else self._merge(n)
        if twin == n:
            self.space.size -= not self.keeps_arcs
        elif self.is_heap:
            self._push(b, n, twin)
        else:
            self._insert(b, n, twin)

    def _merge(self, n: int) -> int:
        """Of the node and one with its signature, the loser; NONE if there is no such twin."""
        nodes, known = self.space.nodes, self.signatures.size
        level = nodes[n].level if self.by_level and not self.by_age else 0
        number = self.signatures.number(mix(nodes[n].signature, level))
        reserve(self, "holders", number + 1)
        if number == known:
            self.holders[number] = n
            return NONE
        winner, loser = self.holders[number], n
        if self._replaces(n, winner):
            winner, loser = loser, winner
        self.holders[number] = nodes[loser].merged_into = winner
        if self.pools_loss:
            nodes[winner].loss = min(nodes[winner].loss, nodes[loser].loss)
        return loser

    def _replaces(self, n: int, old: int) -> bool:
        nodes = self.space.nodes
        is_better = bool(nodes[n].priority > nodes[old].priority) and not self.by_age
        if self.by_level or not nodes[old].is_closed:
            return is_better
        # The twin has left the queue. A* must reopen it to stay exact, and a bounded queue may have
        # dropped all that came of it. Neither may go round a cycle.
        if not ((is_better and self.space.guided) or self.width != UNBOUNDED):
            return False
        while n > old:
            n = nodes[n].parent
        return n != old

    def _insert(self, b: int, n: int, twin: int) -> None:
        """Open a hole, where the twin, the worst node or nothing was, and slide it into place."""
        beam, nodes = self.beams[b], self.space.nodes
        hole = place = beam.size
        if not self.by_age:
            place = self._count_below(beam, nodes[n].priority)
        if twin != NONE:
            hole = 0
            while hole < beam.size and self.slots[beam.start + hole] != twin:
                hole += 1
        if hole == beam.size:
            if beam.size == self.width and b != FINISHED:
                hole = 0
                nodes[self.slots[beam.start]].is_closed = True
            else:
                if beam.size == beam.room:
                    if self.by_level and not self.by_age and b != FINISHED:
                        check_level(beam.size)
                    self._enlarge(b)
                beam.size += 1
        slots, start = self.slots, beam.start
        for at in range(start + hole, start + place - 1):
            slots[at] = slots[at + 1]
        for at in range(start + hole, start + place, -1):
            slots[at] = slots[at - 1]
        slots[start + place - (hole < place)] = n
        beam.floor = nodes[slots[start + beam.size - 1]].priority - self.slack
        if beam.size == self.width:
            beam.floor = max(beam.floor, nodes[slots[start]].priority)

    def _count_below(self, beam: Record, priority: float) -> int:
        nodes, slots, low, high = self.space.nodes, self.slots, 0, beam.size
        while low < high:
            middle = (low + high) >> 1
            is_below = nodes[slots[beam.start + middle]].priority < priority
            low, high = (middle + 1, high) if is_below else (low, middle)
        return low

    def _push(self, b: int, n: int, twin: int) -> None:
        """Raise a node in the heap, from the place of the twin that it beats, or from the end."""
        beam, nodes = self.beams[b], self.space.nodes
        at = beam.size
        if twin != NONE and not nodes[twin].is_closed:
            at = nodes[twin].slot
        else:
            if beam.size == beam.room:
                self._enlarge(b)
            beam.size += 1
        while at > 0 and self._is_ahead(n, self.slots[beam.start + (at - 1) // 2]):
            self._put(beam, at, self.slots[beam.start + (at - 1) // 2])
            at = (at - 1) // 2
        self._put(beam, at, n)
        beam.floor = nodes[self.slots[beam.start]].priority - self.slack

    def _pop(self, beam: Record) -> None:
        """Swap the heap's best node with its last, and sink that among the others."""
        slots, start, size = self.slots, beam.start, beam.size - 1
        best, n, at = slots[start], slots[start + size], 0
        while 2 * at + 1 < size:
            child = 2 * at + 1
            if child + 1 < size and self._is_ahead(slots[start + child + 1], slots[start + child]):
                child += 1
            if self._is_ahead(n, slots[start + child]):
                break
            self._put(beam, at, slots[start + child])
            at = child
        self._put(beam, at, n)
        slots[start + size] = best

    def _put(self, beam: Record, at: int, n: int) -> None:
        self.slots[beam.start + at], self.space.nodes[n].slot = n, at

    def _is_ahead(self, n: int, other: int) -> bool:
        own, rival = self.space.nodes[n].priority, self.space.nodes[other].priority
        return bool(own > rival or (own == rival and n < other))

    def _enlarge(self, b: int) -> None:
        beam = self.beams[b]
        beam.room = max(4 * beam.room, 8)
        reserve(self, "slots", self.used + beam.room)
        for at in range(beam.size):
            self.slots[self.used + at] = self.slots[beam.start + at]
        beam.start = self.used
        self.used += beam.room

    def remove_front(self) -> bool:
        """Take the best node, or all the nodes of the lowest level. False if there is none."""
        self.last = self.space.size
        while self.current < self.beam_count and self.beams[self.current].size == 0:
            self.current += 1
        if self.current >= self.beam_count:
            return False
        beam, nodes = self.beams[self.current], self.space.nodes
        self.rivals, self.stop = beam.start, beam.start + beam.size
        if self.by_level:
            bar = nodes[self.slots[self.stop - 1]].priority - self.slack
            while nodes[self.slots[self.rivals]].priority < bar:
                self.rivals += 1
            self.front = self.rivals
            self.current += 1
        else:
            if self.is_heap:
                self._pop(beam)
            self.front = self.stop - 1
            beam.size -= 1
            beam.floor = -np.inf
        return True

    def best(self) -> int:
        """The best of the nodes removed last."""
        return int(self.slots[self.stop - 1])

    def finish(self, n: int) -> None:
        """Set a goal aside, while other levels may still lead to a better one."""
        self._insert(FINISHED, n, NONE)

    def remove_finished(self) -> bool:
        beam = self.beams[FINISHED]
        self.rivals = self.front = beam.start
        self.stop = beam.start + beam.size
        return bool(beam.size > 0)

    @interpreted
    def reorder(self, first_new: int) -> None:
        """Sort and prune the one beam, whose nodes from `first_new` on have just come."""
        self.custom(self, first_new)
