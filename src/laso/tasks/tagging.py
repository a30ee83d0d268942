"""Tagging as search: left to right, a label at a time."""

from collections.abc import Iterator
from typing import Any, Self

import numpy as np

from laso.features.choice import choose_features
from laso.features.corpus import Corpus
from laso.formats.model_file import Arrays
from laso.formats.schemes import FIRST, INSIDE, LAST, ONLY, is_mostly_outside
from laso.native.primitives import LANES, compiled, mix, reserve, select, splat, store
from laso.native.struct import FloatMatrix, Floats, Ids, IntMatrix, Ints
from laso.options import Options
from laso.search.menu import Menu
from laso.search.paths import Paths
from laso.tasks.choices import Choices, members
from laso.tasks.labelling import Emissions, Labelling, Moves
from laso.tasks.layer import OUTSIDE, Layer
from laso.tasks.token_problem import TokenProblem

POSITION, PREVIOUS, BEFORE = range(3)  # a state; the two labels are stored plus one, 0 for none

PLAIN, SPANS, SPANS_APART = range(3)  # the forms of a layer; see `Layer.keeps_apart`

_JOINED = 1 / 3


class Tagging(TokenProblem):
    """`gold` and `allowed` are the codes of `Choices`, whose sets are `sets`."""

    order: int = 1  # how many earlier labels the features see
    contexts: int  # this many patterns after the site patterns join the previous label

    form: int
    follows: FloatMatrix  # see `Layer.follows`
    scores: Floats  # by label: a bias in the making
    sets: IntMatrix
    allowed: Ids
    gold: Ids
    recall: float = 1.0  # the loss for missing a span or a token of it, where a false one costs 1
    counts_spans: bool

    def state_size(self, x: int) -> int:
        return 3

    def moves(self, x: int, state: Ints, menu: Menu) -> None:
        tokens, position, previous = self.tokens, state[POSITION], state[PREVIOUS]
        self.offer(0, self.labels, 0, self.form, previous, position + 1 == tokens.length(x), menu)
        menu.site(position)
        self.read_keys(x, position)
        for n in range(self.contexts):
            menu.feature(mix(self.other_keys[n], previous))
        if self.order == 2:
            self._join_listed(tokens.starts[x] + position, previous, menu)
            menu.feature(mix(mix(2, state[BEFORE]), previous))
        if len(self.allowed):
            self.keep_to(self.allowed[tokens.starts[x] + position], 0, self.labels, menu)

    def offer(
        self, first: int, stop: int, arg: int, form: int, previous: int, is_last: bool, menu: Menu
    ) -> None:
        """Offer the labels of a layer that may follow the previous one, stored plus one."""
        is_in_span = form != PLAIN and previous > 1 + OUTSIDE
        span = first + 1 + ((previous - 2) & -4)  # the first label of its type
        goes_on = is_in_span and (previous - 2) & 3 < LAST
        menu.offer(span + INSIDE if goes_on else first, span + LAST + 1 if goes_on else stop, arg)
        if form != PLAIN:
            menu.bias(self.follows[2 * goes_on + is_last])
        if form == SPANS_APART and is_in_span and not goes_on:
            reserve(self, "scores", stop)
            for label in range(first, stop):
                self.scores[label] = -np.inf if span <= label < span + 4 else 0
            menu.bias(self.scores)

    def keep_to(self, choice: int, first: int, stop: int, menu: Menu) -> None:
        """Forbid the labels of a layer whose codes are not in a set."""
        reserve(self, "scores", stop + LANES)
        for code in range(0, stop - first, LANES):
            bits = members(self.sets, choice, code) & ((1 << LANES) - 1)
            store(self.scores, first + code, select(bits, splat(0.0), splat(-np.inf)))
        menu.bias(self.scores)

    def _join_listed(self, token: int, previous: int, menu: Menu) -> None:
        """Each listed feature also joins the previous label. Being rare, such pairs count less."""
        tokens = self.tokens
        if len(tokens.listed_starts):
            for i in range(tokens.listed_starts[token], tokens.listed_starts[token + 1]):
                value = _JOINED * float(tokens.listed_values[i])
                menu.feature(mix(tokens.listed_keys[i], previous), value)

    def apply(self, x: int, state: Ints, arg: int, label: int) -> None:
        state[POSITION] += 1
        state[BEFORE], state[PREVIOUS] = state[PREVIOUS], label + 1

    def is_goal(self, x: int, state: Ints) -> bool:
        return bool(state[POSITION] == self.tokens.length(x))

    def signature(self, x: int, state: Ints) -> int:
        labels = state[PREVIOUS] + (state[BEFORE] << 16 if self.order == 2 else 0)
        return int(1 + labels + (state[POSITION] << 32))

    def loss(self, x: int, state: Ints, arg: int, losses: Floats) -> None:
        token = self.tokens.starts[x] + state[POSITION]
        is_intact = state[POSITION] == 0 or state[PREVIOUS] - 1 == self.gold[token - 1]
        self.price(self.gold[token], self.form != PLAIN, is_intact, losses)

    def price(self, gold: int, has_spans: bool, is_intact: bool, losses: Floats) -> None:
        """The loss of each code of a layer. `is_intact`: the code before was right."""
        if gold < 0:
            for label in range(len(losses)):
                losses[label] = not members(self.sets, gold, label) & 1
            return
        if has_spans and self.counts_spans:
            # A span is charged once: where it opens, or where it first goes wrong.
            missed = self.recall * (gold != OUTSIDE and (is_intact or opens(gold + 0)))
            opening, going_on = missed + 1, missed + is_intact
            losses[OUTSIDE] = missed
            for code in range(1, len(losses), 4):
                losses[code + FIRST] = losses[code + ONLY] = opening
                losses[code + INSIDE] = losses[code + LAST] = going_on
        elif has_spans:
            losses[OUTSIDE] = self.recall
        losses[gold] = 0


@compiled
def opens(code: int) -> bool:
    """Whether a span's code is for its first token."""
    return (code - 1) & 3 in (FIRST, ONLY)


def form_of(layer: Layer) -> int:
    return SPANS_APART if layer.keeps_apart else SPANS if layer.scheme else PLAIN


class TagTask(Labelling):
    name = "tag"
    beam = 4
    slack = 1.5

    @classmethod
    def learn(cls, corpus: Corpus, options: Options) -> Self:
        featurizer, features = choose_features(corpus, options)
        layers = cls.learn_layers(corpus)
        # The codes of spans already say more than the last label, and gain nothing from another.
        is_plain = options.features == "default" and not (options.template or layers[0].scheme)
        is_sparse = bool(layers[0].scheme) and is_mostly_outside(corpus.labels[0])
        return cls(featurizer, layers, features, order=1 + is_plain, sparse=int(is_sparse))

    @classmethod
    def from_saved(cls, saved: dict[str, Any], arrays: Arrays) -> Self:
        task = super().from_saved(saved, arrays)
        if task.settings["order"] not in (1, 2) or task.settings["sparse"] not in (0, 1):
            raise ValueError("the tagger's settings are out of range")
        return task

    @property
    def dropout(self) -> float:
        """Names are easily learned by heart, and then their contexts are not learned."""
        return 0.25 if self.settings["sparse"] else 0.0

    @property
    def sample(self) -> int:
        return 30_000 if self.settings["sparse"] else super().sample

    @property
    def shape(self) -> tuple[int, int]:
        return self.layers[0].size, self.featurizer.dimensions

    def problem(self, corpus: Corpus, options: Options | None = None) -> Tagging:
        [layer] = self.layers
        problem = Tagging(tokens=self.featurizer.pack(corpus), order=self.settings["order"])
        problem.labels, problem.dimensions = self.shape
        problem.contexts = len(self.featurizer.windows.other)
        problem.form, problem.follows = form_of(layer), layer.follows
        if options:
            problem.gold, problem.sets = Choices.of(layer, corpus.labels[0], corpus, True)
            problem.recall = layer.recall(problem.gold, corpus, options.recall)
            problem.counts_spans = options.loss != "hamming"
        elif corpus.allowed:
            problem.allowed, problem.sets = Choices.of(layer, corpus.allowed[0], corpus, False)
        return problem

    def codes(self, paths: Paths, lengths: Ints) -> list[Ints]:
        return [paths.labels]

    def emissions(self, moves: Moves, layer: int) -> Emissions:
        return Emissions(np.arange(len(moves.label)), moves.start + moves.level, moves.label)

    def move_name(self, arg: int, label: int) -> str:
        return self.column_name(label)

    def column_name(self, column: int) -> str:
        return self.layers[0].code_name(column)

    def steps(
        self, corpus: Corpus, x: int, moves: list[tuple[int, int]]
    ) -> Iterator[tuple[list[int], list[str]]]:
        before = previous = "start"
        for position, move in enumerate(moves):
            contexts = self.pattern_names(self.featurizer.windows.other, corpus, x, position)
            if corpus.listed and self.settings["order"] == 2:
                contexts = [*contexts, *self.site_names(corpus, x, position)]
            names = [f"{name} after {previous}" for name in contexts]
            yield [position], [*names, f"label after {before} {previous}"]
            before, previous = previous, self.move_name(*move)

    def transition_keys(self) -> list[tuple[str, Ints]]:
        """For each pattern of the previous label alone, its key after each code."""
        windows, after = self.featurizer.windows, np.arange(1, self.layers[0].size + 1)
        return [
            (pattern.pieces[0], mix(np.full_like(after, windows.seed(p)), after))  # type: ignore[arg-type, misc]
            for p, pattern in enumerate(windows.other, len(windows.site))
            if not pattern.atoms
        ]
