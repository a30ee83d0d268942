"""Probabilities, best paths and reasons, against enumeration."""

from collections import defaultdict

import numpy as np
import pytest
import toy
from graphs import Graphs, as_weights

import laso
from laso.search.decoder import Decoder
from laso.search.menu import NONE
from laso.search.paths import best_paths
from laso.search.queue import UNBOUNDED, enqueue_function
from laso.search.reasons import reasons


@pytest.fixture(params=range(10))
def case(request):
    graphs = Graphs(request.param, [3, 20][request.param % 2], merges=request.param < 8)
    w = graphs.random_weights(0.5)
    enqueue = enqueue_function("exact") | {"keeps_arcs": True}
    decoder = Decoder(graphs.problem, as_weights(w), enqueue)
    decoder.stretch = [1, 2, 256][request.param % 3]
    decoder.decode(graphs.problem, graphs.inputs)
    return graphs, w, decoder.lattices


def distribution(graphs, w, x, temperature):
    masses = np.exp([path.score(w) / temperature for path in graphs.paths(x)])
    return zip(graphs.paths(x), masses / masses.sum(), strict=True)


def by_move(lattices, probabilities):
    totals = defaultdict(float)
    for arc, probability in zip(lattices.arcs, probabilities, strict=False):
        if arc["source"] != NONE and probability:
            totals[arc["arg"], arc["label"]] += probability
    return totals


@pytest.mark.parametrize("temperature", [0.4, 3.0])
def test_marginals(case, temperature):
    graphs, w, lattices = case
    wanted = defaultdict(float)
    for x in graphs.inputs:
        for path, probability in distribution(graphs, w, x, temperature):
            for step in path.steps:
                wanted[step] += probability
    found = by_move(lattices, lattices.probabilities(temperature))
    assert found == pytest.approx(wanted, abs=1e-5)


def test_runs_of_arcs(case):
    graphs, w, lattices = case
    fits, opens = (lambda arg, label: (arg + label) % 4 > 0), (lambda arg, label: arg % 2 == 0)
    wanted = defaultdict(float)
    for x in graphs.inputs:
        for path, probability in distribution(graphs, w, x, 1.0):
            is_intact = False
            for step in path.steps:
                is_intact = fits(*step) and (opens(*step) or is_intact)
                if is_intact:
                    wanted[step] += probability
    lattices.probabilities(1.0)
    moves = [lattices.arcs[name][: lattices.size] for name in ("arg", "label")]
    found = by_move(lattices, lattices.runs(fits(*moves), opens(*moves)))
    assert found == pytest.approx(wanted, abs=1e-5)


@pytest.mark.parametrize("most", [1, 7, 1000])
def test_best_paths(case, most):
    graphs, w, lattices = case
    found = best_paths(lattices, most)
    for x in graphs.inputs:
        wanted = sorted(graphs.paths(x), key=lambda path: -path.score(w))[:most]
        mine = np.flatnonzero(found.paths["source"] == x)
        assert sorted(map(found.moves, mine)) == sorted(path.steps for path in wanted)
        assert found.paths["score"][mine] == pytest.approx([p.score(w) for p in wanted], abs=1e-4)


def test_reasons_add_up_to_the_score(case):
    graphs, w, _ = case
    for x in graphs.inputs:
        path = graphs.paths(x)[-1]
        terms = reasons(graphs.problem, as_weights(w), x, path.steps)
        assert terms["score"].sum() == pytest.approx(path.score(w), abs=1e-4)


@pytest.mark.parametrize("kind", [laso.Tagger, laso.Chunker])
@pytest.mark.parametrize(("search", "beam"), [("beam", 3), ("exact", None)])
def test_a_long_input_has_the_lattice_that_one_stretch_would_give(kind, search, beam):
    X, _, y = toy.tagged(150)
    estimator = kind(epochs=1, update="perceptron").fit(X[:9], y[:9])
    model, words = estimator.model_, [word for x in X for word in x]
    problem = model.task.problem(estimator._corpus([words]))
    enqueue = enqueue_function(search, beam) | {"keeps_arcs": True}
    decoder = Decoder(problem, model.weights, enqueue)
    path = decoder.decode(problem, np.arange(1)).moves(0)
    last_nodes, kept = decoder.search.space.size, decoder.lattices.copy()
    decoder.stretch, whole = UNBOUNDED, decoder.lattices
    assert decoder.decode(problem, np.arange(1)).moves(0) == path
    assert last_nodes < decoder.search.space.size / 2

    def by_place(lattices):
        arcs, totals = lattices.arcs[1 : lattices.size], defaultdict(float)
        moves = arcs[["level", "arg", "label"]].tolist()
        for move, probability in zip(moves, lattices.probabilities(9.0)[1:], strict=True):
            totals[move] += probability
        return {move: total for move, total in totals.items() if total}

    assert by_place(kept) == pytest.approx(by_place(whole), abs=1e-9)


@pytest.mark.parametrize("kind", [laso.Tagger, laso.Chunker])
def test_what_a_long_input_leaves_out_does_not_matter(kind, monkeypatch):
    X, _, y = toy.tagged(600)
    estimator = kind(epochs=1).fit(X[:9], y[:9])
    model, words = estimator.model_, [word for x in X for word in x]
    problem = model.task.problem(estimator._corpus([words]))
    enqueue = model.recipe.lattice_enqueue(paths=7)
    whole, few = (model.lattices(problem, np.arange(1), enqueue, most=most) for most in (0, 7))
    wanted, found = (best_paths(lattices, 7).paths["score"] for lattices in (whole, few))
    assert (found.tolist(), few.size < whole.size / 2) == (pytest.approx(wanted, abs=1e-9), True)

    [spans] = estimator.predict_spans([words])
    monkeypatch.setattr("laso.model.model._NEGLIGIBLE", 1e-300)
    monkeypatch.setattr("laso.model.beliefs._BLOCK", 1000)
    wanted = [span.confidence for span in estimator.predict_spans([words])[0]]
    assert [span.confidence for span in spans] != wanted
    assert [span.confidence for span in spans] == pytest.approx(wanted, abs=1e-3)
