"""Transduction as search: from left to right, each character gives a phrase of symbols.

No alignment is gold. A node is y-good if its output so far begins the gold output, and the
characters that are left can give the rest.
"""

from typing import Annotated

import numpy as np

from laso.features.tokens import join
from laso.native.primitives import reserve
from laso.native.struct import Bytes, Floats, Ints, Records, record
from laso.search.menu import NONE, Menu
from laso.tasks.conjunctions import Conjunctions, Observing
from laso.tasks.letters import FACTS

# A state is its history, latest first and as in FACTS, and then how far it has come in each string.
PHRASES, SYMBOLS, NUCLEI, HISTORY = map(FACTS.index, ("phrase1", "symbol1", "nucleus1", "char-2"))
POSITION, WRITTEN = HISTORY, HISTORY + 1
STATE_SIZE = HISTORY + 2

LETTER = record(character=int, is_vowel=int, ahead=int)
RULE = record(phrase=int, prior=float)


class Rewriting(Observing):
    """A label is a phrase, and a move's arg is its character."""

    letters: Annotated[Records, LETTER]
    features: Conjunctions

    rule_starts: Ints  # by character
    rules: Annotated[Records, RULE]
    phrase_starts: Ints  # by phrase: where it is in `phrase_symbols`
    phrase_symbols: Ints
    biases: Floats  # by phrase: for the character `biased`
    biased: int = NONE

    gold_starts: Ints
    gold: Ints
    finishable: Bytes  # for the input in hand, by characters read and symbols written

    def state_size(self, x: int) -> int:
        return STATE_SIZE

    def start(self, x: int, state: Ints) -> None:
        for at in range(HISTORY):
            state[at] = NONE
        if len(self.gold_starts):
            self._find_finishable(x)

    def is_goal(self, x: int, state: Ints) -> bool:
        return bool(state[POSITION] == self.tokens.length(x))

    def signature(self, x: int, state: Ints) -> int:
        total = 0
        for value in state:
            total = join(total, value)
        return total << 1 | 1

    def moves(self, x: int, state: Ints, menu: Menu) -> None:
        character = self._character(x, state[POSITION])
        if character != self.biased:
            self.biased = character
            for phrase in range(self.labels):
                self.biases[phrase] = -np.inf
            for r in self._rules_of(character):
                self.biases[self.rules[r].phrase] = self.rules[r].prior
        self.observe(x, state)
        first, stop = self.rule_starts[character], self.rule_starts[character + 1]
        menu.offer(self.rules[first].phrase, self.rules[stop - 1].phrase + 1, character)
        menu.site(state[POSITION])
        self.features.add(self.facts, menu)
        menu.bias(self.biases)

    def observe(self, x: int, state: Ints) -> None:
        facts, position, start = self.facts, state[POSITION], self.tokens.starts[x]
        for at in range(HISTORY):
            facts[at] = state[at]
        for at in range(5):
            facts[HISTORY + at] = self._character(x, position + at - 2)
        for at in range(1, 3):
            is_inside = position + at < self.tokens.length(x)
            kind = self.letters[start + position + at].is_vowel if is_inside else NONE
            facts[HISTORY + 4 + at] = kind
        facts[HISTORY + 7] = self.letters[start + position].ahead

    def apply(self, x: int, state: Ints, arg: int, label: int) -> None:
        first, stop = self.phrase_starts[label], self.phrase_starts[label + 1]
        self._remember(state, PHRASES, SYMBOLS, label)
        for at in range(first, stop):
            self._remember(state, SYMBOLS, NUCLEI, self.phrase_symbols[at])
        if stop > first and self.letters[self.tokens.starts[x] + state[POSITION]].is_vowel:
            self._remember(state, NUCLEI, HISTORY, label)
        state[POSITION] += 1
        state[WRITTEN] += stop - first

    def _remember(self, state: Ints, first: int, stop: int, value: int) -> None:
        for at in range(stop - 1, first, -1):
            state[at] = state[at - 1]
        state[first] = value

    def _character(self, x: int, position: int) -> int:
        is_inside = 0 <= position < self.tokens.length(x)
        return int(self.letters[self.tokens.starts[x] + position].character) if is_inside else NONE

    def _rules_of(self, character: int) -> range:
        return range(self.rule_starts[character], self.rule_starts[character + 1])

    def loss(self, x: int, state: Ints, arg: int, losses: Floats) -> None:
        """A node that has written too much or too little is judged from the nearest place that can
        be finished, so that one mistake is not paid for at every character after it."""
        position, width = state[POSITION], self._width(x)
        written = NONE
        for j in range(width):
            is_nearer = written == NONE or abs(j - state[WRITTEN]) < abs(written - state[WRITTEN])
            if self.finishable[position * width + j] and is_nearer:
                written = j
        for r in self._rules_of(arg):
            if written != NONE and self._leads_on(x, position, written, self.rules[r].phrase):
                losses[self.rules[r].phrase] = 0

    def _width(self, x: int) -> int:
        return int(self.gold_starts[x + 1] - self.gold_starts[x] + 1)

    def _leads_on(self, x: int, position: int, written: int, phrase: int) -> bool:
        first, width = self.phrase_starts[phrase], self._width(x)
        size = self.phrase_starts[phrase + 1] - first
        if written + size >= width or not self.finishable[(position + 1) * width + written + size]:
            return False
        for at in range(size):
            if self.phrase_symbols[first + at] != self.gold[self.gold_starts[x] + written + at]:
                return False
        return True

    def _find_finishable(self, x: int) -> None:
        length, width = self.tokens.length(x), self._width(x)
        reserve(self, "finishable", (length + 1) * width)
        for cell in range((length + 1) * width):
            self.finishable[cell] = cell + 1 == (length + 1) * width
        for position in range(length - 1, -1, -1):
            for stop in range(width):
                if self.finishable[(position + 1) * width + stop]:
                    self._mark_ways_to(x, position, stop)

    def _mark_ways_to(self, x: int, position: int, stop: int) -> None:
        for r in self._rules_of(self._character(x, position)):
            phrase = self.rules[r].phrase
            written = stop - (self.phrase_starts[phrase + 1] - self.phrase_starts[phrase])
            if written >= 0 and self._leads_on(x, position, written, phrase):
                self.finishable[position * self._width(x) + written] = True
