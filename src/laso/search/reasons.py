"""The terms of a move's score, one for each feature, and where in a corpus a key first occurs."""

from typing import Annotated

import numpy as np

from laso.native.entry import entry
from laso.native.index import Index
from laso.native.primitives import mix, reserve
from laso.native.struct import Ints, Record, Records, Struct, record
from laso.search.loop import new_scorer
from laso.search.menu import NONE
from laso.search.problem import CompiledProblem
from laso.search.scorer import Scorer
from laso.search.space import START
from laso.search.weights import VECTORS, Weights

DENSE_PART, FIXED_PART = -1, -2  # in place of a feature's number: a site's vector, a move's bias

# `number` counts the features of a site, or with no site those of the move, in the problem's order.
_REASON = record(step=int, site=int, number=int, key=int, score=float)
_SIGHTING = record(x=int, site=int, number=int)
_BLOCK = 64


def reasons(
    problem: CompiledProblem, weights: Weights, x: int, moves: list[tuple[int, int]]
) -> Records:
    """What each feature adds to the score of each move of a path, given as args and labels."""
    steps = np.array(moves, np.int64).reshape(-1, 2)
    replay = _Replay(scorer=new_scorer(problem, weights), args=steps[:, 0], labels=steps[:, 1])
    _replay(replay, x)
    return replay.reasons[: replay.size]


class _Replay(Struct):
    scorer: Scorer
    args: Ints
    labels: Ints
    reasons: Annotated[Records, _REASON]
    size: int

    def note(self, step: int, site: int, number: int, key: int, score: float) -> None:
        reserve(self, "reasons", self.size + 1)
        reason = self.reasons[self.size]
        reason.step, reason.site, reason.number = step, site, number
        reason.key, reason.score = key, score
        self.size += score != 0

    def explain(self, step: int, group: Record) -> None:
        menu, weights, label = self.scorer.space.menu, self.scorer.weights, self.labels[step]
        number = 0
        for t in range(group.terms, group.terms_stop):
            term = menu.terms[t]
            if term.site == NONE:
                self.note(step, NONE, number, term.key, term.value * weights.get(term.key, label))
                number += 1
            for site in range(term.site, term.site + term.count):
                self._explain_site(step, site, label + term.shift)
        if group.bias != NONE:
            self.note(
                step, NONE, FIXED_PART, 0, 0.0 + menu.biases[group.bias + label - group.first]
            )

    def _explain_site(self, step: int, site: int, column: int) -> None:
        features, weights, dense = self.scorer.fetch(site, site + 1), self.scorer.weights, 0.0
        for i in range(features.size):
            key = features.keys[i]
            self.note(step, site, i, key, features.values[i] * weights.get(key, column))
        for d in range(features.dimensions):
            dense += features.vectors[d] * weights.get(VECTORS, d * weights.width + column)
        self.note(step, site, DENSE_PART, 0, dense)


@entry
def _replay(replay: _Replay, x: int) -> None:
    space, n = replay.scorer.space, START
    space.start(x)
    for step in range(len(replay.labels)):
        space.offer_moves(n)
        arg, label = replay.args[step], replay.labels[step]
        replay.explain(step, space.menu.group_of(arg, label))
        parent, n = n, space.add()
        space.nodes[n].parent, space.nodes[n].arg, space.nodes[n].label = parent, arg, label
        space.apply(n)


def sightings(problem: CompiledProblem, weights: Weights, inputs: int, keys: Ints) -> Records:
    """For each distinct key, a site that has it and its number there; x is NONE if none has."""
    found = np.full(len(keys), NONE, _SIGHTING.dtype)
    _seek(
        _Seeker(scorer=new_scorer(problem, weights), index=Index(), keys=keys, found=found), inputs
    )
    return found


class _Seeker(Struct):
    scorer: Scorer
    index: Index
    keys: Ints
    found: Annotated[Records, _SIGHTING]


@entry
def _seek(seeker: _Seeker, inputs: int) -> None:
    scorer, index, missing = seeker.scorer, seeker.index, len(seeker.keys)
    for key in seeker.keys:
        index.number(mix(key, 0))
    for x in range(inputs):
        scorer.space.start(x)
        for first in range(0, scorer.space.sites if missing else 0, _BLOCK):
            features = scorer.fetch(first, min(first + _BLOCK, scorer.space.sites))
            for i in range(features.size):
                k = index.get(mix(features.keys[i], 0))
                if k != NONE and seeker.found[k].x == NONE:
                    sighting, missing = seeker.found[k], missing - 1
                    sighting.x, sighting.site, sighting.number = x, features.sites[i], 0
                    for earlier in range(i):
                        sighting.number += features.sites[earlier] == sighting.site
