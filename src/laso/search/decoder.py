"""Prediction: the search loop over each input of a problem."""

from typing import Any

from laso.errors import SearchError
from laso.native.entry import entry
from laso.native.struct import Ints, Struct, interpreted
from laso.search.harvest import Harvest
from laso.search.lattice import Lattices
from laso.search.loop import ARRIVED, GOAL, Search, new_scorer
from laso.search.paths import Paths
from laso.search.problem import CompiledProblem
from laso.search.queue import UNBOUNDED, Queue
from laso.search.space import START
from laso.search.weights import Weights


class Decoder(Struct):
    """A search and its working memory, to be used again and again by one thread."""

    search: Search
    inputs: Ints
    paths: Paths
    lattices: Lattices
    harvest: Harvest
    stretch: int = 256  # levels that are searched before their nodes go into the lattice

    def __init__(
        self,
        problem: CompiledProblem,
        weights: Weights,
        enqueue: dict[str, Any],
        budget: int = UNBOUNDED,
    ) -> None:
        scorer = new_scorer(problem, weights)
        queue = Queue.of(scorer.space, enqueue)
        super().__init__(search=Search(scorer, queue, budget=budget), lattices=Lattices())
        self.harvest = Harvest(queue=queue, lattices=self.lattices)

    def decode(self, problem: CompiledProblem, inputs: Ints) -> Paths:
        """The path found for each of these inputs. With `keeps_arcs`, `lattices` is refilled."""
        self.search.space.bind(problem)
        self.inputs, self.paths = inputs, Paths.with_room(len(inputs))
        _decode(self)
        return self.paths.trim()

    def repeat(self) -> None:
        """Decode the same inputs, whose arrays may have changed, over the last results.

        Making no new structs halves the time of a short input.
        """
        _decode(self)

    @interpreted
    def fail(self, x: int) -> None:
        raise SearchError(f"input {x}: every path that the search kept came to a dead end")


@entry
def _decode(decoder: Decoder) -> None:
    search = decoder.search
    decoder.paths.count = decoder.paths.size = 0
    if search.queue.keeps_arcs:
        decoder.lattices.clear()
    for x in decoder.inputs:
        search.start(x)
        search.make_queue(0)
        search.add_root(START)
        decoder.harvest.begin()
        stretch = decoder.stretch if search.queue.keeps_arcs else UNBOUNDED
        end = search.run(stretch)
        while end == ARRIVED:
            level = search.space.nodes[search.queue.best()].level
            decoder.harvest.take_passed()
            end = search.run(level + stretch)
        if end != GOAL:
            decoder.fail(x)
        if search.queue.keeps_arcs:
            decoder.paths.add_best(decoder.lattices, decoder.harvest.take_rest())
        else:
            decoder.paths.add(search.space, search.queue.best())
