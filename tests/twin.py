"""The updates and strategies, written naively over dense weights and whole paths."""

import math

import numpy as np
from graphs import Path


class Twin:
    def __init__(self, graphs, w, rule, rate, recency=0, alpha=0.9):
        self.graphs, self.w, self.rule, self.rate = graphs, w, rule, rate
        self.recency, self.alpha = recency, alpha
        self.k, self.squares, self.history, self.mistakes = 1, 1000 * abs(w), [], 0

    def rank(self, path):
        score = path.score(self.w)
        if self.rule == "alma" and not path.loss:
            return score - (1 - self.alpha) / self.alpha / math.sqrt(self.k)
        return score + path.loss * (self.rule in ("pa", "arow"))

    def update(self, weighted):
        """Move along Δ, the weighted sum of the features of some paths."""
        delta = sum((weight * path.features for weight, path in weighted), np.zeros_like(self.w))
        if np.abs(delta).max() < 1e-9:
            return
        shortfall = max(-sum(weight * self.rank(path) for weight, path in weighted), 0)
        if self.rule == "alma":
            self.w = project(self.w + self.rate / math.sqrt(self.k) * project(delta))
        elif self.rule == "pa":
            self.w = self.w + min(self.rate, shortfall / np.vdot(delta, delta)) * delta
        elif self.rule == "arow":
            direction = delta / (1 + self.squares * self.rate)
            self.w = self.w + shortfall / (np.vdot(direction, delta) + 1 / self.rate) * direction
            self.squares += delta**2
        else:
            self.w = self.w + self.rate * delta
        self.k += 1

    def average(self):
        counts = np.arange(1, len(self.history) + 1) ** self.recency
        return np.average(self.history, axis=0, weights=counts)

    def beams(self, roots, width, only_good=False):
        beam = roots
        while beam:
            yield beam
            beam = self.graphs.step(beam, self.rank, width, only_good)

    def with_beam(self, x, width, strategy):
        """For graphs whose moves take one step, and whose goals are all on the last level."""
        roots = start = [Path(self.graphs.roots[x])]
        pending = []
        while True:
            beams = list(self.beams(roots, width))
            levels = list(zip(beams, self.beams(roots, width, True), strict=True))
            lost = [(beam, good) for beam, good in levels if all(path.loss for path in beam)]
            if not beams[-1][0].loss and (strategy == "max-violation" or not lost):
                break
            self.mistakes += roots is start
            if strategy == "max-violation":
                pairs = [(beam[0], good[0]) for beam, good in levels if beam[0].loss]
                wrong, right = max(pairs, key=lambda pair: self.rank(pair[0]) - self.rank(pair[1]))
                pending = [(1, right), (-1, wrong)]
                break
            beam, roots = (lost or levels[-1:])[0]
            bad = [path for path in beam if path.loss and self.rank(path) >= self.rank(roots[0])]
            pending += means(roots, bad) if bad else []
            if strategy == "early" or not lost:
                break
            if strategy == "laso":
                self.update(pending)
                pending = []
                if len(roots) > 1:
                    steps = list(self.beams([self.ancestor(x, roots)], width, True))
                    roots = next(b for b in steps if len(b[0].moves) == len(roots[0].moves))
        self.update(pending)
        self.history.append(self.w)

    def ancestor(self, x, paths):
        """The longest path that they all begin with."""
        shared = Path(self.graphs.roots[x])
        for moves in zip(*(path.moves for path in paths), strict=True):
            if len({*moves}) > 1:
                break
            shared = shared.then(moves[0])
        return shared

    def with_lattice(self, x):
        """The best good path to each goal, against the best through each arc, where that wins."""
        paths = sorted(self.graphs.paths(x), key=self.rank, reverse=True)
        goals, arcs = {}, {}
        for path in paths:
            if not path.loss:
                goals.setdefault(path.state, path)
            for move in path.moves:
                arcs.setdefault(move, path)
        if paths[0].loss:
            bar = max(map(self.rank, goals.values()))
            bad = [path for path in arcs.values() if path.loss and self.rank(path) >= bar]
            self.update(means(goals.values(), bad))
            self.mistakes += 1
        self.history.append(self.w)

    def gradient(self, x):
        """Of the log probability of the good paths."""

        def expected(paths):
            masses = np.exp([path.score(self.w) for path in paths])
            return np.average([path.features for path in paths], axis=0, weights=masses)

        paths = self.graphs.paths(x)
        return expected([path for path in paths if not path.loss]) - expected(paths)


def means(good, bad):
    return [(1 / len(good), path) for path in good] + [(-1 / len(bad), path) for path in bad]


def project(u):
    return u / max(1, np.linalg.norm(u))
