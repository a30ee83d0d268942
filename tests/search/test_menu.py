"""A user's problem that leaves out the moves that the search would drop."""

import numpy as np
import pytest

import laso
from laso.learn.loop import Learning
from laso.learn.update import Update
from laso.search.decoder import Decoder
from laso.search.weights import Weights

LABELS = 19


class Choosy(laso.CompiledProblem):
    """A group for each label, of which it offers those that may matter if it `prunes`."""

    labels: int = LABELS
    gold: laso.IntMatrix
    scores: laso.Floats
    prunes: bool
    offered: int

    def sites(self, x):
        return self.gold.shape[1]

    def site_features(self, x, features):
        for site in range(features.first, features.stop):
            features.add(site, self.gold[x, site] // 2)
            features.add(site, 100 + x + site)

    def moves(self, x, state, menu):
        menu.site_scores(state[0], self.scores)
        for label in range(self.labels):
            is_wanted = self.scores[label] >= self.scores.max() - menu.slack - 1e-4
            if menu.only_good:
                is_wanted = label == self.gold[x, state[0]]
            if is_wanted or not self.prunes:
                self.offered += 1
                menu.offer(label, label + 1, label)
                menu.site(state[0])

    def apply(self, x, state, arg, label):
        state[0] += 1

    def is_goal(self, x, state):
        return state[0] == self.gold.shape[1]

    def loss(self, x, state, arg, losses):
        losses[self.gold[x, state[0]]] = 0


@pytest.mark.parametrize("strategy", ["laso", "max-violation"])
def test_leaving_out_what_would_be_dropped_changes_nothing(strategy):
    gold, inputs = np.random.default_rng(0).integers(LABELS, size=(20, 5)), np.arange(20)
    enqueue, results, offered = {"by_level": True, "width": 3, "slack": 0.05}, [], []
    for prunes in False, True:
        problem = Choosy(gold=gold, scores=np.zeros(LABELS), prunes=prunes)
        update = Update(Weights(LABELS), rule=1, b=0.0)  # ALMA, whose weights have a scale
        Learning(problem, update, enqueue, strategy).learn_from(problem, np.tile(inputs, 3))
        paths = Decoder(problem, update.weights, enqueue).decode(problem, inputs)
        results.append((update.k, paths.labels.tolist(), paths.paths["score"].tolist()))
        offered.append(problem.offered)
    assert results[0] == results[1]
    assert results[0][0] > 20
    assert offered[1] < 0.8 * offered[0]


def test_scores_need_room():
    problem = Choosy(gold=np.zeros((1, 2)), scores=np.zeros(LABELS - 1))
    with pytest.raises(IndexError, match="a score for each label"):
        Decoder(problem, Weights(LABELS), {"by_level": True}).decode(problem, np.arange(1))
