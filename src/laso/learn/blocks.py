"""Training examples in blocks, of which only one need be in memory at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from laso.native.struct import Doubles, Ints
from laso.search.problem import CompiledProblem


class Block(NamedTuple):
    """Examples as the inputs of a problem, and how much work each is, in tokens."""

    problem: CompiledProblem
    sizes: Ints


class Lesson(NamedTuple):
    """Examples of a block, in the order in which to learn from them."""

    block: int
    order: Ints


@dataclass
class Blocks:
    """The sample, which a slice may be held out of, and any further blocks.

    For a cluster the sample is also dealt out, like cards, into `hands`.
    """

    sample: Block
    further: Sequence[Block] = ()
    counts: list[int] = field(default_factory=list)  # of the examples in each further block
    further_tokens: int = 0
    hands: Sequence[Block] = ()

    def __len__(self) -> int:
        return len(self._first) + len(self.further)

    def __getitem__(self, number: int) -> Block:
        first = self._first
        return first[number] if number < len(first) else self.further[number - len(first)]

    @property
    def _first(self) -> Sequence[Block]:
        return self.hands or [self.sample]

    @property
    def tokens(self) -> int:
        return int(self.sample.sizes.sum()) + self.further_tokens

    def lessons(
        self, examples: Ints, further: bool, random: np.random.Generator
    ) -> Iterator[Lesson]:
        """Some examples of the sample and, if `further`, all others, in a random order."""
        hands = len(self._first)
        for block in random.permutation(len(self) if further else hands).tolist():
            if block < hands:
                yield Lesson(
                    block, random.permutation(examples[examples % hands == block] // hands)
                )
            else:
                yield Lesson(block, random.permutation(self.counts[block - hands]))


def cut(order: Ints, sizes: Ints, shares: Doubles) -> list[Ints]:
    """Runs of examples that end near these shares of their tokens."""
    middles = np.cumsum(sizes[order]) - sizes[order] / 2
    return np.split(order, middles.searchsorted(sizes[order].sum() * shares))
