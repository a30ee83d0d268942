"""The lattices that searches leave behind, and probabilities over their paths."""

import math
from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from laso.native.entry import entry
from laso.native.primitives import compiled, reserve
from laso.native.struct import Bytes, Doubles, Ints, Record, Records, Struct, record
from laso.search.menu import NONE
from laso.search.queue import Queue

_ARC = record(
    source=int,  # NONE for a root
    target=int,
    is_end=np.int32,
    lattice=np.int32,
    level=int,  # of the source
    reach=int,  # the level of the target
    arg=int,
    label=int,
    gain=float,
    score=float,  # of the best path that ends with this arc
)


class Lattices(Struct):
    """An arc for each node of each search. A state goes by the number of the best arc into it.

    All the arcs into a state come before any arc out of it.
    """

    arcs: Annotated[Records, _ARC]
    size: int
    starts: Ints  # of each lattice's arcs, and then their end
    count: int

    # What `weigh` finds, where a path's probability goes with exp(score / temperature).
    temperature: float = 1.0
    weighed: int  # how many arcs it has been through
    log_totals: Doubles  # by lattice
    forward: Doubles  # by state: the log of the total over the paths up to it
    masses: Doubles  # by state: its probability
    shares: Doubles  # by arc: its probability, given its target
    chances: Doubles  # by arc: its probability

    def clear(self) -> None:
        self.size = self.count = self.weighed = 0

    def add(self, queue: Queue) -> None:
        """Keep the lattice of a level-by-level search that has just ended, node for node."""
        nodes, offset = queue.space.nodes, self.size - queue.first
        self.size = queue.last + offset
        reserve(self, "arcs", self.size)
        for n in range(queue.first, queue.last):
            source = nodes[n].parent + offset if nodes[n].parent >= queue.first else NONE
            self.put(n + offset, nodes[n], source, state_of(nodes, n) + offset)
        for at in range(queue.rivals, queue.stop):
            self.arcs[queue.slots[at] + offset].is_end = True
        self.close()

    def put(self, a: int, node: Record, source: int, target: int) -> None:
        """Write an arc of the lattice that is not closed yet."""
        arc = self.arcs[a]
        arc.source, arc.target, arc.lattice, arc.is_end = source, target, self.count, False
        arc.arg, arc.score, arc.reach = node.arg, node.score, node.level
        arc.level, arc.label, arc.gain = NONE, NONE, node.score
        if source != NONE:
            arc.level, arc.label, arc.gain = self.arcs[source].reach, node.label, node.gain

    def close(self) -> None:
        self.count += 1
        reserve(self, "starts", self.count + 1)
        self.starts[self.count] = self.size

    def copy(self) -> "Lattices":
        """For Python: one that outlasts the next search, with no more room than it needs."""
        arcs = self.arcs[: self.size].view(np.uint8).copy().view(self.arcs.dtype)  # as plain bytes
        starts = self.starts[: self.count + 1].copy()
        copy = Lattices(arcs=arcs, size=self.size, starts=starts, count=self.count)
        copy.forward, copy.masses, copy.shares, copy.chances = np.empty((4, self.size))
        return copy

    def weigh(self) -> None:
        """The forward-backward algorithm, on every lattice."""
        self.weighed = self.size
        reserve(self, "log_totals", self.count)
        reserve(self, "forward", self.size)
        reserve(self, "masses", self.size)
        reserve(self, "shares", self.size)
        reserve(self, "chances", self.size)
        for lattice in range(self.count):
            first, stop = self.starts[lattice], self.starts[lattice + 1]
            self.log_totals[lattice] = self._forward(first, stop)
            self._backward(first, stop, self.log_totals[lattice])

    def _forward(self, first: int, stop: int) -> float:
        forward, total = self.forward, -np.inf
        for a in range(first, stop):
            forward[a] = -np.inf
        for a in range(first, stop):
            arc = self.arcs[a]
            before = 0.0 if arc.source == NONE else forward[arc.source]
            self.shares[a] = before + arc.gain / self.temperature
            forward[arc.target] = _log_sum(forward[arc.target], self.shares[a])
        for a in range(first, stop):
            if self.arcs[a].is_end:
                total = _log_sum(total, forward[a])
        return total

    def _backward(self, first: int, stop: int, log_total: float) -> None:
        for a in range(first, stop):
            self.masses[a] = math.exp(self.forward[a] - log_total) if self.arcs[a].is_end else 0.0
        for a in range(stop - 1, first - 1, -1):
            arc = self.arcs[a]
            behind = self.shares[a] - self.forward[arc.target]
            self.shares[a] = math.exp(behind) if behind else 1.0
            self.chances[a] = self.shares[a] * self.masses[arc.target]
            if arc.source != NONE:
                self.masses[arc.source] += self.chances[a]

    def _weigh_at(self, temperature: float) -> None:
        if (self.temperature, self.weighed) != (temperature, self.size):
            self.temperature = temperature
            _weigh(self)

    def of_paths(self, paths: Records, temperature: float) -> NDArray[np.float64]:
        """The probability of each of some paths, which have a `source` lattice and a `score`."""
        self._weigh_at(temperature)
        logs = paths["score"] / temperature - self.log_totals[paths["source"]]
        return np.asarray(np.exp(np.minimum(logs, 0)))

    def probabilities(self, temperature: float) -> NDArray[np.float64]:
        """The probability of each arc. The next weighing overwrites it."""
        self._weigh_at(temperature)
        return self.chances[: self.size]

    def runs(self, fits: NDArray[np.bool_], opens: NDArray[np.bool_]) -> NDArray[np.float64]:
        """By arc, the probability of ending with it a run of arcs that all fit.

        A run goes back to the last arc that opens one. Call `probabilities` first.
        """
        zeros = np.zeros((2, self.size))
        runs = _Runs(fits=fits, opens=opens, kept=zeros[0], probabilities=zeros[1])
        _follow(self, runs)
        return runs.probabilities


@compiled
def state_of(nodes: Records, n: int) -> int:
    while nodes[n].merged_into != NONE:
        n = nodes[n].merged_into
    return n


@compiled
def _log_sum(total: float, term: float) -> float:
    if total == -np.inf:
        return term
    return max(total, term) + math.log(1 + math.exp(-abs(total - term)))


class _Runs(Struct):
    fits: Bytes
    opens: Bytes
    kept: Doubles  # by state: the probability, given it, that the run up to it fits
    probabilities: Doubles


@entry
def _weigh(lattices: Lattices) -> None:
    lattices.weigh()


@entry
def _follow(lattices: Lattices, runs: _Runs) -> None:
    for a in range(lattices.size):
        arc = lattices.arcs[a]
        if runs.fits[a] and arc.source != NONE:
            kept = lattices.shares[a] * (1.0 if runs.opens[a] else runs.kept[arc.source])
            runs.kept[arc.target] += kept
            runs.probabilities[a] = kept * lattices.masses[arc.target]
