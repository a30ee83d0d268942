"""Each enqueue function, against enumeration."""

import numpy as np
import pytest
from graphs import Graphs, Path, as_weights

import laso
from laso.search.decoder import Decoder
from laso.search.queue import enqueue_function

pytestmark = pytest.mark.parametrize("merges", [True, False], ids=["merging", "tree"])
SEEDS = range(12)


def cases(merges, **settings):
    for seed in SEEDS:
        graphs = Graphs(seed, [3, 20, 70][seed % 3], merges=merges, **settings)
        yield graphs, graphs.random_weights()


def decode(graphs, w, search, beam=None, budget=10**6, **settings):
    enqueue = enqueue_function(search, beam) | settings
    decoder = Decoder(graphs.problem, as_weights(w), enqueue, budget)
    paths = decoder.decode(graphs.problem, graphs.inputs)
    return [paths.moves(x) for x in graphs.inputs], paths.paths["score"]


@pytest.mark.parametrize(
    ("search", "beam", "is_guided"),
    [
        ("exact", None, False),
        ("exact", None, True),
        ("beam", None, False),
        ("beam", 5000, False),
        ("best-first", None, True),
        ("best-first", 5000, True),
    ],
)
def test_exact_searches_find_the_best_path(merges, search, beam, is_guided):
    for graphs, w in cases(merges):
        if is_guided:
            graphs.guide(w)
        best = [max(graphs.paths(x), key=lambda path: path.score(w)) for x in graphs.inputs]
        found, scores = decode(graphs, w, search, beam)
        assert found == [path.steps for path in best]
        assert scores == pytest.approx([path.score(w) for path in best], abs=1e-4)


@pytest.mark.parametrize(("search", "width"), [("greedy", 1), ("beam", 2), ("beam", 3)])
@pytest.mark.parametrize("slack", [np.inf, 1.0])
def test_a_beam_keeps_the_best_of_each_level(merges, search, width, slack):
    for graphs, w in cases(merges, ragged=False):
        found, _ = decode(graphs, w, search, width, slack=slack)
        for x in graphs.inputs:
            beam = [Path(graphs.roots[x])]
            while beam[0].state not in graphs.goals:
                beam = graphs.step(beam, lambda path, w=w: path.score(w), width)
                beam = [path for path in beam if path.score(w) >= beam[0].score(w) - slack]
            assert found[x] == beam[0].steps


def test_breadth_first_finds_a_shallowest_goal(merges):
    for graphs, w in cases(merges):
        for x, steps in enumerate(decode(graphs, w, "breadth-first")[0]):
            depths = {str(path.steps): graphs.levels[path.state] for path in graphs.paths(x)}
            assert depths[str(steps)] == min(depths.values())


def test_depth_first_follows_the_newest_node_and_backs_out_of_dead_ends(merges):
    for graphs, w in cases(merges):
        for x, steps in enumerate(decode(graphs, w, "depth-first")[0]):
            stack, seen = [Path(graphs.roots[x])], set()
            while (path := stack.pop()).state not in graphs.goals:
                for move in graphs.moves[path.state]:
                    if not (merges and move.target in seen):
                        stack.append(path.then(move))
                    seen.add(move.target)
            assert steps == path.steps


@pytest.mark.parametrize("search", ["greedy", "beam", "exact", "best-first"])
def test_of_nodes_that_tie_the_first_wins(merges, search):
    graphs = Graphs(0, ragged=False, merges=merges)
    graphs.problem.biases = np.where(graphs.problem.biases > -np.inf, 0, -np.inf)
    found, _ = decode(graphs, graphs.random_weights(0), search, 2)
    assert found == [graphs.paths(x)[0].steps for x in graphs.inputs]


@pytest.mark.parametrize("search", ["beam", "exact", "best-first", "depth-first", "breadth-first"])
def test_a_search_without_a_goal_says_so(merges, search):
    graphs = Graphs(0, merges=merges)
    graphs.problem.states[:, 2] = 0
    with pytest.raises(laso.SearchError, match=r"input 0.*dead end"):
        decode(graphs, graphs.random_weights(), search)
    graphs.problem.targets[:] = 0  # every move leads back to the start
    with pytest.raises(laso.SearchError, match=r"input 0.*(dead end|500 expansions)"):
        decode(graphs, graphs.random_weights(), search, budget=500)


@pytest.mark.parametrize("is_guided", [False, True])
@pytest.mark.parametrize("scale", [0, 1])
def test_a_heap_gives_its_nodes_in_the_order_of_a_sorted_queue(merges, is_guided, scale):
    for graphs, w in cases(merges):
        if is_guided:
            graphs.guide(w)
        searches = []
        for watch in {}, {"custom": lambda queue, first_new: None}:  # a watched queue is sorted
            enqueue = enqueue_function("best-first") | watch
            decoder = Decoder(graphs.problem, as_weights(scale * w), enqueue)
            paths, search = decoder.decode(graphs.problem, graphs.inputs), decoder.search
            assert search.queue.is_heap == (not watch)
            searches.append((paths.args.tolist(), paths.labels.tolist(), search.expansions))
        assert searches[0] == searches[1]
