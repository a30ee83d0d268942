"""Outputs as sequences of moves: the path to a goal, or the best few paths through a lattice."""

from typing import Annotated

import numpy as np

from laso.native.entry import entry
from laso.native.primitives import reserve
from laso.native.struct import Ints, Records, Struct, record
from laso.search.lattice import Lattices
from laso.search.menu import NONE
from laso.search.space import Space

_PATH = record(source=int, start=int, stop=int, score=float)
_DETOUR = record(score=float, path=int, arc=int)


class Paths(Struct):
    """Paths one after another.

    A path's moves are those in `range(start, stop)`. `source` counts the searches that made them.
    """

    paths: Annotated[Records, _PATH]
    count: int
    args: Ints
    labels: Ints
    size: int

    @staticmethod
    def with_room(count: int) -> "Paths":
        """For so many usual sentences. To grow takes longer than to search one."""
        paths = Paths()
        paths.paths = np.empty(count, _PATH.dtype)
        room = 128 + 32 * count
        paths.args, paths.labels = np.empty(room, np.int64), np.empty(room, np.int64)
        return paths

    def open(self, source: int, length: int, score: float) -> None:
        """Add a path, whose moves the caller then writes."""
        reserve(self, "paths", self.count + 1)
        reserve(self, "args", self.size + length)
        reserve(self, "labels", self.size + length)
        path = self.paths[self.count]
        path.source, path.score = source, score
        path.start, path.stop = self.size, self.size + length
        self.count += 1
        self.size += length

    def add(self, space: Space, goal: int) -> None:
        nodes, length, n = space.nodes, 0, goal
        while nodes[n].parent != NONE:
            length, n = length + 1, nodes[n].parent
        self.open(self.count, length, nodes[goal].score)
        n = goal
        for at in range(self.size - 1, self.size - length - 1, -1):
            self.args[at], self.labels[at], n = nodes[n].arg, nodes[n].label, nodes[n].parent

    def add_best(self, lattices: Lattices, end: int) -> None:
        """The best path to a state of a lattice."""
        arcs, length, a = lattices.arcs, 0, end
        while arcs[a].source != NONE:
            length, a = length + 1, arcs[a].source
        self.open(self.count, length, arcs[end].score)
        a = end
        for at in range(self.size - 1, self.size - length - 1, -1):
            self.args[at], self.labels[at], a = arcs[a].arg, arcs[a].label, arcs[a].source

    def moves(self, path: int) -> list[tuple[int, int]]:
        """The arg and label of each move of one path."""
        part = slice(self.paths["start"][path], self.paths["stop"][path])
        return list(zip(self.args[part].tolist(), self.labels[part].tolist(), strict=True))

    def trim(self) -> "Paths":
        """Cut the arrays to what they hold."""
        if len(self.paths) > self.count:
            self.paths = self.paths[: self.count]
        self.args, self.labels = self.args[: self.size], self.labels[: self.size]
        return self


def best_paths(lattices: Lattices, most: int) -> Paths:
    """Up to this many paths of each lattice, best first."""
    ranker = _Ranker(lattices=lattices, out=Paths(), most=most)
    _rank(ranker)
    return ranker.out.trim()


class _Ranker(Struct):
    """Each further path is one already found with one more detour, before all its others.

    A detour enters a state by an arc other than its best, and costs the difference of their scores.
    """

    lattices: Lattices
    out: Paths
    most: int
    detours: Annotated[Records, _DETOUR]  # best first; those already taken stay
    detour_count: int
    trails: Ints  # the arcs of each path found, from last to first
    trail_starts: Ints
    open_to: Ints  # by state: the last path that may still leave the best arc there

    def rank(self, first: int, stop: int) -> None:
        arcs = self.lattices.arcs
        self.detour_count = 0
        for a in range(first, stop):
            if arcs[a].is_end:
                self._propose(arcs[a].score, NONE, a)
        found = 0
        while found < self.detour_count:
            self._follow(found)
            for a in range(first, stop):
                arc = arcs[a]
                if arc.target != a and self.open_to[arc.target] == self.out.count:
                    regret = max(arcs[arc.target].score - arc.score, 0.0)
                    self._propose(self.detours[found].score - regret, found, a)
            found += 1

    def _propose(self, score: float, path: int, arc: int) -> None:
        detours, at = self.detours, self.detour_count
        while at > 0 and detours[at - 1].score < score:
            detours[at] = detours[at - 1]
            at -= 1
        detours[at].score, detours[at].path, detours[at].arc = score, path, arc
        self.detour_count = min(self.detour_count + 1, self.most)

    def _follow(self, found: int) -> None:
        """Trace a path back: along the path that it leaves, the detour, and then best arcs."""
        arcs, detour, out = self.lattices.arcs, self.detours[found], self.out
        start = stop = self.trail_starts[found]
        if detour.path == NONE:
            self.open_to[detour.arc] = out.count + 1
        else:
            at = self.trail_starts[detour.path]
            while self.trails[at] != arcs[detour.arc].target:
                stop = self._extend(stop, self.trails[at])
                at += 1
        a = detour.arc
        while arcs[a].source != NONE:
            stop, a = self._extend(stop, a), arcs[a].source
            self.open_to[a] = out.count + 1
        self.trail_starts[found + 1] = stop
        out.open(arcs[a].lattice, stop - start, detour.score)
        for step in range(stop - start):
            arc, at = arcs[self.trails[start + step]], out.size - 1 - step
            out.args[at], out.labels[at] = arc.arg, arc.label

    def _extend(self, stop: int, arc: int) -> int:
        reserve(self, "trails", stop + 1)
        self.trails[stop] = arc
        return stop + 1


@entry
def _rank(ranker: _Ranker) -> None:
    lattices = ranker.lattices
    reserve(ranker, "detours", ranker.most + 1)
    reserve(ranker, "trail_starts", ranker.most + 1)
    reserve(ranker, "open_to", lattices.size)
    for lattice in range(lattices.count):
        ranker.rank(lattices.starts[lattice], lattices.starts[lattice + 1])
