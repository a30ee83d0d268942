"""Chunking as search: left to right, a whole chunk at a time."""

from collections.abc import Iterator
from typing import Any, Self

import numpy as np

from laso.errors import DataError
from laso.features.choice import choose_features
from laso.features.corpus import Corpus
from laso.features.patterns import parse
from laso.formats import schemes
from laso.formats.grid import ranges
from laso.formats.model_file import Arrays
from laso.formats.schemes import FIRST, INSIDE, LAST, ONLY
from laso.lazy import cached_property
from laso.native.entry import entry
from laso.native.primitives import compiled, mix, reserve
from laso.native.struct import FloatMatrix, Floats, Ids, IntMatrix, Ints
from laso.options import Options
from laso.search.menu import NONE, Menu
from laso.search.paths import Paths
from laso.tasks.choices import Choices, members
from laso.tasks.labelling import Emissions, Labelling, Moves
from laso.tasks.layer import OUTSIDE
from laso.tasks.shortlist import Shortlist
from laso.tasks.token_problem import TokenProblem

POSITION, PREVIOUS = range(2)  # a state; the previous label is stored plus one, 0 for none
LENGTH = 1  # the seed of a feature

MAX_CHUNK = 200  # a chunk's sites must all stay among those whose sums the scorer keeps
_LONGEST_STRING = 6  # of a chunk whose words or tags, all together, are a feature


class Chunking(TokenProblem):
    """A move's arg is the chunk's length, and its label is OUTSIDE or the chunk's type plus one.

    A token's features have weights for each place in a chunk, in columns `place * kinds + label`.
    """

    kinds: int
    contexts: int  # after the site patterns come this many that join the previous label,
    strings: int  # and this many that are joined over the whole chunk
    fits: FloatMatrix  # by length and label: 0, or minus infinity if the type is never that long
    apart: Floats  # if like chunks cannot touch: minus infinity at `kinds`, between zeros

    # Gold labels or constraints, as `Choices`, and what a chunk needs to keep to them.
    codes: Ids
    sets: IntMatrix
    finishable: Ids  # by token: whether chunks that keep to them can cover the rest from there
    is_constrained: bool
    scores: Floats
    recall: float = 1.0
    counts_spans: bool

    # What the nodes of a beam share.
    string_keys: Ints  # by length and string
    shortlist: Shortlist
    listed: int  # which position and barred label it is for

    def state_size(self, x: int) -> int:
        return 2

    def start(self, x: int, state: Ints) -> None:
        self.keyed = self.listed = NONE

    def moves(self, x: int, state: Ints, menu: Menu) -> None:
        first, previous, shortlist = state[POSITION], state[PREVIOUS], self.shortlist
        if first != self.keyed:
            self.read_keys(x, first)
            self._read_strings(x, first)
        shortest, longest = 1, min(len(self.fits) - 1, self.tokens.length(x) - first)
        if menu.only_good and len(self.sets) == 0:
            shortest = longest = self._gold_length(self.tokens.starts[x] + first, longest)
        elif menu.slack < np.inf and not self.is_constrained:  # so scores are in units of loss
            barred = max(previous - 1, OUTSIDE) if len(self.apart) else OUTSIDE
            if self.listed != first * self.kinds + barred:
                self.listed = first * self.kinds + barred
                shortlist.make(first, longest, barred, menu)
            for length in range(1, shortlist.longest + 1):
                if shortlist.tops[length] >= shortlist.bar:
                    self._offer(first, length, previous, menu)
                    menu.bias(shortlist.biases[length * shortlist.stride :])
            return
        for length in range(shortest, longest + 1):
            self._offer(first, length, previous, menu)
            self._forbid(x, first, length, previous, menu)

    def _read_strings(self, x: int, first: int) -> None:
        tokens, strings = self.tokens, self.strings
        reserve(self, "string_keys", (_LONGEST_STRING + 1) * strings)
        for n in range(strings):
            key, pattern = n, tokens.site_patterns + self.contexts + n
            for length in range(1, _LONGEST_STRING + 1):
                key = mix(key, tokens.key(pattern, x, first + length - 1))
                self.string_keys[length * strings + n] = key

    def _gold_length(self, token: int, longest: int) -> int:
        length = 1
        while length < longest and (self.codes[token + length - 1] - 1) & 3 < LAST:
            length += 1
        return length

    def _offer(self, first: int, length: int, previous: int, menu: Menu) -> None:
        kinds = self.kinds
        menu.offer(0, kinds, length, length)
        menu.site(first, kinds * (ONLY if length == 1 else FIRST))
        if length > 1:
            menu.site(first + 1, kinds * INSIDE, length - 2)
            menu.site(first + length - 1, kinds * LAST)
        menu.feature(mix(LENGTH, length))
        for n in range(self.contexts):
            menu.feature(mix(self.other_keys[n], previous))
        for n in range(self.strings if length <= _LONGEST_STRING else 0):
            menu.feature(self.string_keys[length * self.strings + n])

    def _forbid(self, x: int, first: int, length: int, previous: int, menu: Menu) -> None:
        menu.bias(self.fits[length])
        if len(self.apart) and previous > 1 + OUTSIDE:
            menu.bias(self.apart[self.kinds + 1 - previous :])
        if self.is_constrained:
            for label in range(self.kinds):
                self.scores[label] = 0 if self.keeps_to(x, first, length, label) else -np.inf
            menu.bias(self.scores)

    def apply(self, x: int, state: Ints, arg: int, label: int) -> None:
        state[POSITION] += arg
        state[PREVIOUS] = label + 1

    def is_goal(self, x: int, state: Ints) -> bool:
        return bool(state[POSITION] == self.tokens.length(x))

    def signature(self, x: int, state: Ints) -> int:
        return int(1 + state[PREVIOUS] + (state[POSITION] << 32))

    def loss(self, x: int, state: Ints, arg: int, losses: Floats) -> None:
        first = self.tokens.starts[x] + state[POSITION]
        gold = self.codes[first]
        if gold < 0 or len(self.sets):
            for label in range(self.kinds):
                losses[label] = not self.keeps_to(x, state[POSITION], arg, label)
            return
        missed = 0.0  # gold spans that end within the chunk
        for at in range(arg):
            missed += self.codes[first + at] > 0 and (self.codes[first + at] - 1) & 3 >= LAST
        for label in range(self.kinds):
            losses[label] = 1 + self.recall * missed if self.counts_spans else arg
        losses[OUTSIDE] = 0.0 if gold == OUTSIDE else self.recall
        for at in range(arg):
            code = self.codes[first + at]
            if code > 0 and not self.counts_spans and (code - 1) & 3 == place_in(at, arg):
                losses[(code + 3) // 4] -= 1
        if self.counts_spans and gold > 0:
            label = (gold + 3) // 4
            losses[label] *= not self.keeps_to(x, state[POSITION], arg, label)

    def keeps_to(self, x: int, position: int, length: int, label: int) -> bool:
        """Whether a chunk agrees with the codes, and leaves a rest that can."""
        first = self.tokens.starts[x] + position
        for at in range(length):
            code = OUTSIDE if label == OUTSIDE else 4 * label - 3 + place_in(at, length)
            choice = self.codes[first + at]
            if not (choice == code if choice >= 0 else members(self.sets, choice, code) & 1):
                return False
        is_last = position + length == self.tokens.length(x)
        return bool(is_last or len(self.sets) == 0 or self.finishable[first + length])


@compiled
def place_in(at: int, length: int) -> int:
    return ONLY if length == 1 else FIRST if at == 0 else LAST if at == length - 1 else INSIDE


class ChunkTask(Labelling):
    """Its settings hold the longest chunk of each type, as `longest0`, `longest1`..."""

    name = "chunk"
    beam = 3
    slack = 1.5
    patience = 1

    @classmethod
    def learn(cls, corpus: Corpus, options: Options) -> Self:
        is_default = options.features == "default" and options.template is None
        strings = parse("lower[0], 1[0]")[: len(corpus.columns) * is_default]
        featurizer, features = choose_features(corpus, options, strings)
        task = cls(featurizer, cls.learn_layers(corpus), features, strings=len(strings))
        if not task.layers[0].scheme:
            raise DataError("chunking needs span labels such as B-NP; these suit --task tag")
        return task.extended(corpus)[0]

    def extended(self, corpus: Corpus) -> tuple[Self, Ints]:
        new, columns = super().extended(corpus)
        [layer] = new.layers
        longest = np.ones(len(layer.names), np.int64)
        longest[: len(self.layers[0].names)] = self._longest()
        # Where gold is partial, a span may also take in the unknown tokens beside it.
        codes = layer.encode(corpus.labels[0], corpus.lengths)
        starts, stops, kinds = schemes.spans(codes)
        np.maximum.at(longest, kinds, stops - starts + 2 * (codes < 0).any())
        if len(starts) and (stops - starts).max() > MAX_CHUNK:
            where = corpus.where(int(starts[(stops - starts).argmax()]))
            raise DataError(f"{where}: a chunk is over {MAX_CHUNK:,} tokens long; use --task tag")
        new.settings = self.settings | {f"longest{n}": int(x) for n, x in enumerate(longest)}
        vars(new).pop("_biases", None)
        return new, columns

    def _longest(self) -> list[int]:
        return [self.settings.get(f"longest{n}", 1) for n in range(len(self.layers[0].names))]

    def columns_in(self, new: Self) -> Ints:
        places, labels = np.divmod(np.arange(self.shape[0]), self.kinds)
        return np.asarray(places * new.kinds + labels)

    @classmethod
    def from_saved(cls, saved: dict[str, Any], arrays: Arrays) -> Self:
        task = super().from_saved(saved, arrays)
        fits = 0 <= task.settings["strings"] <= min(len(task.featurizer.windows.other), 2)
        fits &= all(0 < longest <= MAX_CHUNK + 2 for longest in task._longest())
        if not (fits and task.layers[0].scheme and not task.layers[0].singles):
            raise ValueError("the chunker's settings are out of range")
        return task

    @property
    def kinds(self) -> int:
        return 1 + len(self.layers[0].names)

    @property
    def shape(self) -> tuple[int, int]:
        return 4 * self.kinds, self.featurizer.dimensions

    @cached_property
    def _biases(self) -> tuple[FloatMatrix, Floats]:
        [layer] = self.layers
        assert layer.scheme is not None
        longest = np.array([layer.scheme.outside, *self._longest()])
        fits = np.where(np.arange(longest.max() + 1)[:, None] <= longest, 0, -np.inf)
        apart = np.where(np.arange(2 * self.kinds * layer.keeps_apart) == self.kinds, -np.inf, 0)
        return fits.astype(np.float32), apart.astype(np.float32)

    def problem(self, corpus: Corpus, options: Options | None = None) -> Chunking:
        [layer] = self.layers
        problem = Chunking(tokens=self.featurizer.pack(corpus), kinds=self.kinds)
        problem.labels, problem.dimensions = self.shape
        problem.strings = self.settings["strings"]
        problem.contexts = len(self.featurizer.windows.other) - problem.strings
        problem.fits, problem.apart = self._biases
        problem.shortlist = Shortlist(problem.fits)
        if options:
            self._keep_to(problem, Choices.of(layer, corpus.labels[0], corpus, True), corpus)
            problem.recall = layer.recall(problem.codes, corpus, options.recall)
            problem.counts_spans = options.loss == "span"
        elif corpus.allowed:
            self._keep_to(problem, Choices.of(layer, corpus.allowed[0], corpus, False), corpus)
            problem.is_constrained, problem.scores = True, np.zeros(self.kinds, np.float32)
        return problem

    def _keep_to(self, problem: Chunking, choices: Choices, corpus: Corpus) -> None:
        problem.codes, problem.sets = choices
        if len(choices.sets):
            problem.finishable = np.zeros(corpus.size, np.int32)
            _find_finishable(problem, len(corpus.lengths))
            for start in corpus.starts[corpus.lengths > 0].tolist():
                if not problem.finishable[start]:
                    cause = "the labels given need a longer chunk than training had"
                    raise DataError(f"{corpus.where(start)}: {cause}")

    def codes(self, paths: Paths, lengths: Ints) -> list[Ints]:
        return [_codes(paths.args, paths.labels)]

    def emissions(self, moves: Moves, layer: int) -> Emissions:
        return Emissions(
            np.repeat(np.arange(len(moves.arg)), moves.arg),
            ranges(moves.start + moves.level, moves.arg),
            _codes(moves.arg, moves.label),
        )

    def move_name(self, arg: int, label: int) -> str:
        return [schemes.OUTSIDE, *(name or "chunk" for name in self.layers[0].names)][label]

    def column_name(self, column: int) -> str:
        place, label = divmod(column, self.kinds)
        return self.layers[0].code_name(label and 4 * label - 3 + place)

    def steps(
        self, corpus: Corpus, x: int, moves: list[tuple[int, int]]
    ) -> Iterator[tuple[list[int], list[str]]]:
        other, first, previous = self.featurizer.windows.other, 0, "start"
        contexts = other[: len(other) - self.settings["strings"]]
        for length, label in moves:
            chunk = slice(corpus.starts[x] + first, corpus.starts[x] + first + length)
            names = [
                f"{n} after {previous}" for n in self.pattern_names(contexts, corpus, x, first)
            ]
            wholes = [
                f"column{c}={' '.join(cells[chunk])}" for c, cells in enumerate(corpus.columns)
            ]
            yield [*range(first, first + length)], [f"length={length}", *names, *wholes]
            first, previous = first + length, self.move_name(length, label)


def _codes(lengths: Ints, labels: Ints) -> Ints:
    """The code of each token of some chunks."""
    stops = np.cumsum(lengths)
    places = np.full(lengths.sum(), INSIDE)
    places[stops - lengths] = FIRST
    places[stops - 1] = np.where(lengths == 1, ONLY, LAST)
    labels = np.repeat(labels, lengths)
    return np.where(labels == OUTSIDE, OUTSIDE, 4 * labels - 3 + places)


@entry
def _find_finishable(problem: Chunking, sentences: int) -> None:
    for x in range(sentences):
        start, size = problem.tokens.starts[x], problem.tokens.length(x)
        for position in range(size - 1, -1, -1):
            for length in range(1, min(len(problem.fits), size - position + 1)):
                for label in range(problem.kinds):
                    if problem.fits[length, label] == 0:
                        problem.finishable[start + position] |= problem.keeps_to(
                            x, position, length, label
                        )
