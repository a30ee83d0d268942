"""Several layers of labels in one search: left to right, a move for each token and layer."""

from collections.abc import Iterator
from typing import Annotated, Any, Self

import numpy as np

from laso.errors import DataError
from laso.features.choice import choose_features
from laso.features.corpus import Corpus, Label
from laso.formats.model_file import Arrays
from laso.lazy import cached_property
from laso.native.primitives import mix
from laso.native.struct import Floats, Ints, Records, record
from laso.options import MAX_LABELS, Options
from laso.search.menu import NONE, Menu
from laso.search.paths import Paths
from laso.tasks import links
from laso.tasks.choices import Choices
from laso.tasks.labelling import Emissions, Labelling, Moves
from laso.tasks.tagging import PLAIN, Tagging, form_of

# A state says whose turn it is, has a cell that stays 0, and then each layer's last codes, latest
# first. They are stored plus one, with 0 for beyond the sentence.
ROUND, LAYER, BLANK, HISTORIES = range(4)

_LAYER = record(
    first=int,  # its labels, which are its codes plus `first`
    stop=int,
    history=int,  # its part of a state
    history_stop=int,
    links=int,
    links_stop=int,
    form=int,
    value=int,  # of its features
    cost=int,  # of an error in it
)
_LINK = record(pattern=int, first=int, second=int, third=int)  # the labels are places in a state


class Joint(Tagging):
    """In each round every layer labels a token, `lag` tokens behind the layer below it.

    So a chunk label sees the tags of the next tokens, as it would in a pipeline, and can still
    overturn them. A move's arg is its token. `gold` and `allowed` run layer after layer.
    """

    lag: int
    layers: Annotated[Records, _LAYER]
    links: Annotated[Records, _LINK]

    def state_size(self, x: int) -> int:
        return int(self.layers[len(self.layers) - 1].history_stop)

    def position(self, state: Ints) -> int:
        return int(state[ROUND] - self.lag * state[LAYER])

    def place(self, x: int, state: Ints) -> int:
        """Where the next move's token is in `gold` and `allowed`."""
        return int(state[LAYER] * self.tokens.size + self.tokens.starts[x] + self.position(state))

    def moves(self, x: int, state: Ints, menu: Menu) -> None:
        tokens, layer, position = self.tokens, self.layers[state[LAYER]], self.position(state)
        previous, is_last = state[layer.history], position + 1 == tokens.length(x)
        self.offer(layer.first, layer.stop, position, layer.form, previous, is_last, menu)
        for _ in range(layer.value):
            menu.site(position)
        self.read_keys(x, position)
        for number in range(layer.links, layer.links_stop):
            link, seed = self.links[number], number
            if link.pattern != NONE:
                seed ^= self.other_keys[link.pattern]
            codes = state[link.first] | state[link.second] << 16 | state[link.third] << 32
            menu.feature(mix(seed, codes), float(layer.value))
        if len(self.allowed):
            self.keep_to(self.allowed[self.place(x, state)], layer.first, layer.stop, menu)

    def apply(self, x: int, state: Ints, arg: int, label: int) -> None:
        self.take_turn(state, 1 + label - self.layers[state[LAYER]].first)
        while not (0 <= self.position(state) < self.tokens.length(x) or self.is_goal(x, state)):
            self.take_turn(state, 0)

    def take_turn(self, state: Ints, stored: int) -> None:
        layer = self.layers[state[LAYER]]
        for at in range(layer.history_stop - 1, layer.history, -1):
            state[at] = state[at - 1]
        state[layer.history] = stored
        state[LAYER] += 1
        if state[LAYER] == len(self.layers):
            state[ROUND], state[LAYER] = state[ROUND] + 1, 0

    def is_goal(self, x: int, state: Ints) -> bool:
        length = self.tokens.length(x)
        return bool(length == 0 or state[ROUND] == length + self.lag * (len(self.layers) - 1))

    def signature(self, x: int, state: Ints) -> int:
        signature = state[ROUND] * len(self.layers) + state[LAYER]
        for at in range(HISTORIES, len(state)):
            signature = signature * 0x1_0000_01B3 + state[at]
        return int(signature << 1 | 1)

    def loss(self, x: int, state: Ints, arg: int, losses: Floats) -> None:
        layer, place = self.layers[state[LAYER]], self.place(x, state)
        is_intact = arg == 0 or state[layer.history] - 1 == self.gold[place - 1]
        has_spans = layer.form != PLAIN
        self.price(self.gold[place], has_spans, is_intact, losses[layer.first : layer.stop])
        for label in range(layer.first, layer.stop):
            losses[label] *= layer.cost


class JointTask(Labelling):
    """The layers' labels stand side by side in the columns of the weights."""

    name = "joint"
    layer_count = None
    patience = 1  # a mean over layers is steadier than one score
    beam = 3
    slack = 1.5

    @classmethod
    def learn(cls, corpus: Corpus, options: Options) -> Self:
        style = links.DEFAULT if corpus.columns and not options.template else links.WITHOUT_TEXT
        style = links.SLIDES if options.features == "slides" else style
        featurizer, features = choose_features(corpus, options, links.STYLES[style].patterns)
        return cls(featurizer, cls.learn_layers(corpus), features, style=style)

    def extended(self, corpus: Corpus) -> tuple[Self, Ints]:
        layers = self.learn_layers(corpus, self.layers)
        new = type(self)(self.featurizer, layers, self.features, **self.settings)
        return new, self.columns_in(new)

    def columns_in(self, new: Self) -> Ints:
        shifts = np.subtract(new.firsts, self.firsts)[:-1]
        return np.asarray(np.arange(self.shape[0]) + np.repeat(shifts, np.diff(self.firsts)))

    @classmethod
    def from_saved(cls, saved: dict[str, Any], arrays: Arrays) -> Self:
        task = super().from_saved(saved, arrays)
        if not (0 <= task.settings["style"] < len(links.STYLES) and task._contexts >= 0):
            raise ValueError("the joint tagger's settings are out of range")
        return task

    @cached_property
    def firsts(self) -> list[int]:
        """The first column of each layer, and then the end."""
        firsts: list[int] = np.cumsum([0, *(layer.size for layer in self.layers)]).tolist()
        if firsts[-1] > MAX_LABELS:
            raise DataError(f"the layers have {firsts[-1]:,} labels, of at most {MAX_LABELS:,}")
        return firsts

    @property
    def shape(self) -> tuple[int, int]:
        return self.firsts[-1], self.featurizer.dimensions

    @property
    def _style(self) -> links.Style:
        return links.STYLES[self.settings["style"]]

    @property
    def _contexts(self) -> int:
        return len(self.featurizer.windows.other) - len(self._style.patterns)

    @cached_property
    def _links(self) -> list[list[links.Link]]:
        has_spans = [layer.scheme is not None for layer in self.layers]
        return [self._style.links(n, has_spans, self._contexts) for n in range(len(has_spans))]

    @cached_property
    def _tables(self) -> dict[str, Any]:
        """The fields of a problem that no corpus changes."""
        layers = np.zeros(len(self.layers), _LAYER.dtype)
        layers["first"], layers["stop"] = self.firsts[:-1], self.firsts[1:]
        layers["value"] = layers["cost"] = 1
        layers["value"][0], layers["cost"][0] = self._style.emphasis
        every_link = [link for some in self._links for link in some]
        depths = np.ones(len(layers), np.int64)
        for cell in (cell for link in every_link for cell in link.cells):
            depths[cell.layer] = max(depths[cell.layer], cell.age + 1)
        layers["history_stop"] = HISTORIES + depths.cumsum()
        layers["history"] = layers["history_stop"] - depths
        layers["links_stop"] = np.cumsum([*map(len, self._links)])
        layers["links"][1:] = layers["links_stop"][:-1]
        rows = [
            (pattern, *(layers["history"][c.layer] + c.age for c in cells), BLANK, BLANK)[:4]
            for pattern, cells in every_link
        ]
        layers["form"] = [*map(form_of, self.layers)]
        return {
            "lag": self._style.lag,
            "layers": layers,
            "links": np.array(rows, _LINK.dtype),
            "follows": np.hstack([layer.follows for layer in self.layers]),
        }

    def problem(self, corpus: Corpus, options: Options | None = None) -> Joint:
        problem = Joint(tokens=self.featurizer.pack(corpus), **self._tables)
        problem.labels, problem.dimensions = self.shape
        if options:
            problem.gold, problem.sets = self._choices(corpus.labels, corpus, is_gold=True)
            problem.counts_spans = options.loss == "span"
            golds = zip(self.layers, np.split(problem.gold, len(self.layers)), strict=True)
            recalls = (x.recall(gold, corpus, options.recall) for x, gold in golds if x.scheme)
            problem.recall = max(recalls, default=1.0)
        elif corpus.allowed:
            problem.allowed, problem.sets = self._choices(corpus.allowed, corpus, is_gold=False)
        return problem

    def _choices(self, labels: list[list[Label]], corpus: Corpus, is_gold: bool) -> Choices:
        if len(labels) != len(self.layers):
            raise DataError(f"the model has {len(self.layers)} layers of labels, not {len(labels)}")
        pairs = zip(self.layers, labels, strict=True)
        return Choices.joined([Choices.of(*pair, corpus, is_gold) for pair in pairs])

    def _of_layer(self, labels: Ints, layer: int) -> Ints:
        return np.flatnonzero((self.firsts[layer] <= labels) & (labels < self.firsts[layer + 1]))

    def codes(self, paths: Paths, lengths: Ints) -> list[Ints]:
        return [
            paths.labels[self._of_layer(paths.labels, n)] - first
            for n, first in enumerate(self.firsts[:-1])
        ]

    def emissions(self, moves: Moves, layer: int) -> Emissions:
        own = self._of_layer(moves.label, layer)
        return Emissions(own, (moves.start + moves.arg)[own], moves.label[own] - self.firsts[layer])

    def _layer_of(self, column: int) -> int:
        return int(np.searchsorted(self.firsts, column, "right")) - 1

    def move_name(self, arg: int, label: int) -> str:
        return self.column_name(label)

    def column_name(self, column: int) -> str:
        n = self._layer_of(column)
        return self.layers[n].code_name(column - self.firsts[n])

    def steps(
        self, corpus: Corpus, x: int, moves: list[tuple[int, int]]
    ) -> Iterator[tuple[list[int], list[str]]]:
        chosen = {(self._layer_of(label), at): self.column_name(label) for at, label in moves}
        for position, label in moves:
            texts = self.pattern_names(self.featurizer.windows.other, corpus, x, position)
            names = []
            for pattern, cells in self._links[self._layer_of(label)]:
                labels = [
                    f"layer{n}[{offset}]={chosen.get((n, position + offset), 'none')}"
                    for n, offset, _ in cells
                ]
                names.append(" ".join(labels if pattern == NONE else [texts[pattern], *labels]))
            yield [position], names
