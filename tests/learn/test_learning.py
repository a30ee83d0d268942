"""Each update and strategy, against a naive twin and against enumeration."""

import numpy as np
import pytest
from graphs import Graphs, as_matrix, as_weights
from twin import Twin

from laso.learn.loop import Learning
from laso.learn.update import Update
from laso.options import STRATEGIES, UPDATES
from laso.search.decoder import Decoder
from laso.search.queue import enqueue_function

RATES = {"perceptron": 1.0, "alma": 2**0.5, "pa": 0.3, "arow": 0.5, "logistic": 0.5}


def learning_of(graphs, w, rule, search, beam=None, strategy="laso", **settings):
    settings = {"rate": RATES[rule], "b": 1 / 0.9} | settings
    update = Update(as_weights(w), rule=UPDATES.index(rule), **settings)
    return Learning(graphs.problem, update, enqueue_function(search, beam), strategy)


def assert_same(learning, twin):
    assert (learning.update.k, learning.mistakes) == (twin.k, twin.mistakes)
    np.testing.assert_allclose(as_matrix(learning.update.current()), twin.w, atol=2e-4)
    np.testing.assert_allclose(as_matrix(learning.update.average()), twin.average(), atol=2e-4)


@pytest.mark.parametrize("strategy", STRATEGIES)
@pytest.mark.parametrize("rule", ["perceptron", "alma", "pa", "arow"])
@pytest.mark.parametrize(
    ("labels", "width", "merges"), [(3, 1, True), (20, 2, True), (70, 3, False)]
)
def test_beam_search_learns_as_the_twin_does(rule, strategy, labels, width, merges):
    graphs = Graphs(labels, labels, ragged=False, merges=merges, inputs=12)
    w, recency = graphs.random_weights(0), labels % 4
    learning = learning_of(graphs, w, rule, "beam", width, strategy, recency=recency)
    twin, order = Twin(graphs, w, rule, RATES[rule], recency), np.tile(graphs.inputs, 2)
    learning.learn_from(graphs.problem, order)
    for x in order:
        twin.with_beam(x, width, strategy)
    assert twin.k > 8
    assert_same(learning, twin)


@pytest.mark.parametrize("labels", [3, 70])
def test_alma_goes_on_from_old_weights_and_folds_its_scale(labels):
    graphs = Graphs(1, labels, ragged=False, inputs=20)
    w = graphs.random_weights(0.3)
    learning = learning_of(graphs, w, "alma", "beam", 2, rate=30.0)
    twin, scales = Twin(graphs, w, "alma", 30.0), []
    for x in graphs.inputs:
        learning.learn_from(graphs.problem, [x])
        twin.with_beam(x, 2, "laso")
        scales.append(learning.update.weights.scale)
    assert (np.diff(scales) > 0).sum() > 2
    assert_same(learning, twin)


@pytest.mark.parametrize("rule", ["perceptron", "pa", "arow"])
@pytest.mark.parametrize("seed", range(4))
def test_exact_search_updates_over_the_lattice(rule, seed):
    graphs = Graphs(seed, [3, 20][seed % 2], inputs=12)
    w = graphs.random_weights(0.1)
    learning, twin = learning_of(graphs, w, rule, "exact"), Twin(graphs, w, rule, RATES[rule])
    learning.learn_from(graphs.problem, graphs.inputs)
    for x in graphs.inputs:
        twin.with_lattice(x)
    assert_same(learning, twin)


@pytest.mark.parametrize("strategy", STRATEGIES)
@pytest.mark.parametrize("seed", range(4))
def test_logistic_with_exact_search_is_a_crf(strategy, seed):
    graphs = Graphs(seed, [3, 20][seed % 2], merges=seed > 0)
    w = graphs.random_weights(0.2)
    for x in graphs.inputs:
        learning = learning_of(graphs, w, "logistic", "exact", strategy=strategy, rate=1.0)
        learning.blame.delta.least = 1e-9
        learning.learn_from(graphs.problem, [x])
        step = as_matrix(learning.update.current()) - w
        np.testing.assert_allclose(step, Twin(graphs, w, "logistic", 1).gradient(x), atol=1e-5)


@pytest.mark.parametrize("strategy", STRATEGIES)
@pytest.mark.parametrize(
    ("rule", "search", "beam"),
    [(rule, *search) for rule in UPDATES for search in (("beam", 2), ("exact", None))]
    + [(rule, "best-first", 3) for rule in UPDATES if rule != "logistic"],
)
def test_every_combination_learns_an_example(rule, strategy, search, beam):
    graphs, right = Graphs(5, 20, inputs=10), 0
    graphs.problem.biases *= 0.01
    for x in graphs.inputs:
        learning = learning_of(graphs, graphs.random_weights(0), rule, search, beam, strategy)
        learning.learn_from(graphs.problem, [x] * 60)
        assert learning.unreachable == 0
        weights = as_weights(as_matrix(learning.update.current()))
        found = Decoder(graphs.problem, weights, enqueue_function(search, beam))
        steps = found.decode(graphs.problem, np.array([x])).moves(0)
        right += steps in [path.steps for path in graphs.paths(x) if not path.loss]
    # Without restarts, an error that no violation explains may stay.
    assert right >= (9 if search == "exact" or strategy in ("laso", "delayed") else 6)


@pytest.mark.parametrize("strategy", STRATEGIES)
@pytest.mark.parametrize(("search", "beam"), [("beam", 2), ("exact", None), ("best-first", 3)])
def test_an_example_without_a_good_path_is_counted_and_teaches_nothing(strategy, search, beam):
    graphs = Graphs(0)
    graphs.problem.losses[:] = 1
    learning = learning_of(graphs, graphs.random_weights(0), "arow", search, beam, strategy)
    learning.learn_from(graphs.problem, graphs.inputs)
    assert (learning.unreachable, learning.update.k) == (len(graphs.inputs), 1)


@pytest.mark.parametrize("seed", range(3))
def test_a_heap_learns_as_a_sorted_queue_does(seed):
    graphs, found = Graphs(seed, 20, inputs=12), []
    w = graphs.random_weights(0.3)
    for watch in {}, {"custom": lambda queue, first_new: None}:
        update = Update(as_weights(w), rule=0)
        learning = Learning(graphs.problem, update, enqueue_function("best-first") | watch, "laso")
        learning.learn_from(graphs.problem, graphs.inputs)
        found.append(as_matrix(update.current()))
        assert update.k > 5
    np.testing.assert_allclose(*found, atol=1e-4)
