import itertools
import pickle
import subprocess
import sys
import traceback

import numpy as np
import pytest

import laso
from laso.custom.learner import SEARCHES
from laso.options import STRATEGIES, UPDATES

X = ["abca", "bca", "ccab", "a", "bbac"]
y = [[letter.upper() for letter in x] for x in X]


class Upper(laso.Problem):
    """A state is the position and the last move."""

    alphabet = "ABC"

    def start(self, x):
        return 0, None

    def moves(self, x, state):
        return self.alphabet

    def apply(self, x, state, move):
        return state[0] + 1, move

    def is_goal(self, x, state):
        return state[0] == len(x)

    def features(self, x, state):
        return [f"letter={x[state[0]]}", f"after={state[1]}"]

    def loss(self, x, y, state, move):
        return move != y[state[0]]


class Prefixes(laso.Problem):
    """The same with a y-good test, a signature, and features of moves."""

    def start(self, x):
        return ()

    def moves(self, x, state):
        return [[letter] for letter in "ABC"]

    def apply(self, x, state, move):
        return (*state, *move)

    def is_goal(self, x, state):
        return len(state) == len(x)

    def features(self, x, state):
        return {"bias": 0.1}

    def move_features(self, x, state, move):
        yield f"same={move[0].lower() == x[len(state)]}"

    def is_good(self, x, y, state):
        return list(state) == y[: len(state)]

    def signature(self, x, state):
        return len(state)

    def output(self, x, state, moves):
        return list(state)


@pytest.mark.parametrize("problem", [Upper(), Prefixes()])
@pytest.mark.parametrize("strategy", STRATEGIES)
@pytest.mark.parametrize("update", UPDATES)
def test_every_update_and_strategy_learns(problem, strategy, update):
    learner = laso.Learner(problem, update=update, strategy=strategy).fit(X, y)
    assert learner.predict(["cab", ""]) == [["C", "A", "B"], []]


@pytest.mark.parametrize("search", SEARCHES[:4])
def test_every_informed_search_learns(search):
    assert laso.Learner(Upper(), search=search).fit(X, y).score(X, y) == 1


def test_blind_searches_need_no_weights():
    assert laso.Learner(Upper(), search="depth-first").expansions(["abc"]) == [3]
    assert laso.Learner(Upper(), search="breadth-first").expansions(["abc"]) == [7]
    with pytest.raises(laso.NotFittedError):
        laso.Learner(Upper()).predict(X)


def test_features_of_moves_carry_over_to_new_moves():
    class Pick(laso.Problem):
        start = lambda self, x: None  # noqa: E731
        moves = lambda self, x, state: x  # noqa: E731
        apply = lambda self, x, state, move: move  # noqa: E731
        is_goal = lambda self, x, state: state is not None  # noqa: E731
        move_features = lambda self, x, state, move: {"size": move}  # noqa: E731
        loss = lambda self, x, y, state, move: move != y  # noqa: E731

    learner = laso.Learner(Pick()).fit([[1, 3, 2], [4, 5]], [3, 5])
    assert learner.predict([[70, 90, 80]]) == [[90]]


def test_more_moves_than_columns_and_gaps_among_them():
    class Many(Upper):
        def moves(self, x, state):
            return range(x[state[0]] % 2, 150, 2)

    inputs = [[n] for n in range(150)]
    learner = laso.Learner(Many(), update="perceptron", epochs=40)
    learner.problem.features = lambda x, state: [str(x)]
    assert learner.fit(inputs, inputs).predict(inputs) == inputs


def test_levels_make_long_and_short_moves_compete_fairly():
    class Split(laso.Problem):
        def start(self, x):
            return 0

        def moves(self, x, state):
            return [x[state:stop] for stop in range(state + 1, len(x) + 1)]

        def apply(self, x, state, move):
            return state + len(move)

        def is_goal(self, x, state):
            return state == len(x)

        def level(self, x, state):
            return state

        def features(self, x, state):
            return ["word"]

        def loss(self, x, y, state, move):
            return (state, move) not in zip(laso.starts(y), y, strict=False)

    words = [["the", "cat"], ["a", "cat", "sat"], ["the", "dog", "sat"], ["a", "dog"]]
    learner = laso.Learner(Split(), beam=1).fit(map("".join, words), words)
    assert learner.predict(["thecatsat"]) == [["the", "cat", "sat"]]


def test_nbest_agrees_with_brute_force():
    learner = laso.Learner(Upper(), search="exact", epochs=1).fit(X, y)
    [found] = learner.predict_nbest(["abc"], 40)

    def forced(moves):
        learner.problem.moves = lambda x, state: [moves[state[0]]]
        return learner.predict_nbest(["abc"], 1)[0][0].score

    scores = {moves: forced(moves) for moves in itertools.product("ABC", repeat=3)}
    assert {tuple(output): score for output, score in found} == pytest.approx(scores)
    assert [score for _, score in found] == pytest.approx(sorted(scores.values(), reverse=True))


def test_own_enqueue_function_matches_the_built_in_one():
    def best_first(nodes, new):
        return sorted(nodes + new, key=lambda node: (-node.priority, node.number))

    own = laso.Learner(Upper(), search=best_first).fit(X, y)
    usual = laso.Learner(Upper(), search="best-first").fit(X, y)
    assert own.predict_nbest(X, 2) == usual.predict_nbest(X, 2)
    assert own.expansions(X) == usual.expansions(X)


def test_own_enqueue_function_decides_order_and_drops():
    learner = laso.Learner(Upper()).fit(X, y)
    learner.search = lambda nodes, new: [node for node in new if node.state[1] == "B"]
    assert learner.predict(["ac"]) == [["B", "B"]]
    for wrong in (lambda nodes, new: new + new), (lambda nodes, new: [3]):
        with pytest.raises(laso.OptionError, match="each once"):
            learner.set_params(search=wrong).predict(X)


def test_own_update_matches_the_perceptron():
    def halves(delta):
        assert delta.score <= 0 < delta.loss
        delta.values[:] *= 2
        return 0.5

    own = laso.Learner(Upper(), update=halves).fit(X, y)
    usual = laso.Learner(Upper(), update="perceptron").fit(X, y)
    assert own.predict_nbest(X, 3) == usual.predict_nbest(X, 3)
    with pytest.raises(laso.OptionError, match="finite step"):
        laso.Learner(Upper(), update=lambda delta: np.nan).fit(X, y)


def test_dev_data_stops_training():
    learner = laso.Learner(Upper()).fit(X, y, ["cb"], [["C", "B"]])
    assert learner.passes_ < laso.Learner(Upper()).fit(X, y).passes_
    assert learner.score(X, y) == 1


def test_a_model_loads_in_another_process_whatever_the_order_of_moves(tmp_path):
    learner = laso.Learner(Upper(), beam=2).fit(X, y)
    learner.save(tmp_path / "model")
    code = (
        f"exec(open({__file__!r}).read().split('@pytest')[0].replace('import pytest', ''));"
        "Upper.alphabet = 'DCBA';"
        f"learner = laso.Learner.load({str(tmp_path / 'model')!r}, Upper());"
        "print(learner.beam, *learner.predict(['bac'])[0])"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.stdout == "2 B A C\n", done.stderr
    with pytest.raises(laso.ModelError, match="another problem"):
        laso.Learner.load(tmp_path / "model", Prefixes()).predict(X)
    with pytest.raises(laso.ModelError, match=r"Learner\.load"):
        laso.load(tmp_path / "model")


def test_own_functions_are_not_saved(tmp_path):
    def greedy(nodes, new):
        return [max(new, key=lambda node: node.priority)]

    laso.Learner(Upper(), search=greedy, update=lambda delta: 1).fit(X, y).save(tmp_path / "m")
    with pytest.raises(laso.ModelError, match="give it as search"):
        laso.Learner.load(tmp_path / "m", Upper())
    assert laso.Learner.load(tmp_path / "m", Upper(), search=greedy).predict(X) == y


def test_pickle_and_clone():
    clone = pytest.importorskip("sklearn.base").clone
    learner = pickle.loads(pickle.dumps(laso.Learner(laso.Problem(), beam=3)))
    assert clone(learner).beam == 3


@pytest.mark.parametrize(
    "method", ["start", "moves", "apply", "is_goal", "features", "loss", "heuristic", "signature"]
)
def test_an_exception_keeps_its_traceback(method):
    def broken(*args):
        raise KeyError("mine")

    with pytest.raises(KeyError, match="mine") as caught:
        laso.Learner(type("Broken", (Upper,), {method: broken})()).fit(X, y)
    assert traceback.extract_tb(caught.tb)[-1].name == "broken"


@pytest.mark.parametrize(
    ("method", "result", "message"),
    [
        ("apply", [1], "hashable"),
        ("features", "word", "list of strings"),
        ("features", [3], "only strings"),
        ("features", {"a": np.nan}, "not a number"),
        ("features", {"a": np.ones(2)}, "not in an array"),
        ("loss", np.nan, "a loss must be"),
        ("loss", None, "a loss must be"),
        ("loss", -1, "a loss must be"),
        ("loss", 1, "no example has a y-good path"),
        ("heuristic", np.nan, "a heuristic must be"),
        ("level", 0, "raise the level"),
        ("moves", [object()], "move_name"),
        ("moves", [], "no example has a y-good path"),
    ],
)
def test_a_wrong_result_gets_a_clear_error(method, result, message):
    with pytest.raises(laso.LasoError, match=message):
        laso.Learner(type("Wrong", (Upper,), {method: lambda *args: result})()).fit(X, y)


def test_states_that_grow_for_ever_do_not_fill_memory(monkeypatch):
    monkeypatch.setattr("laso.custom.adapter._MOST_BYTES", 1 << 20)

    class Growing(Prefixes):
        def is_goal(self, x, state):
            return False

        def move_features(self, x, state, move):
            return []

    with pytest.raises(laso.SearchError, match="1 MB of states"):
        laso.Learner(Growing(), search="depth-first").predict(X)


@pytest.mark.parametrize("search", SEARCHES)
def test_the_budget_ends_an_endless_search(search):
    class Endless(Upper):
        def is_goal(self, x, state):
            return False

        def features(self, x, state):
            return []

        def loss(self, x, y, state, move):
            return 0

    with pytest.raises(laso.SearchError, match="no goal in 500 expansions"):
        laso.Learner(Endless(), search=search, budget=500).fit(X, y)
