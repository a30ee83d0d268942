"""Mixing against its formula, the cap against a dict, and training on threads."""

import numpy as np
import pytest
import toy
from graphs import Graphs, as_matrix

import laso
from laso.learn import mixing
from laso.learn.cap import prune
from laso.learn.recipe import Recipe
from laso.learn.team import learn_batch
from laso.learn.update import CHANGE
from laso.model import storage
from laso.options import UPDATES, Options
from laso.search.weights import Weights

RECIPE = Recipe.of(Options(), 2, None)


def random_changes(random, labels, count=3000):
    """A few rows fill up, and so move, and most stay short."""
    places = {*zip(random.zipf(1.3, count) << 20, random.integers(labels, size=count), strict=True)}
    rows = [(*place, random.normal(), random.integers(1, 30)) for place in sorted(places)]
    return mixing.Changes(np.array(rows, CHANGE.dtype), 1)


def as_dict(update):
    return {(k, c): (v, s) for k, c, v, s in mixing.all_changes(update).weights.tolist()}


@pytest.mark.parametrize("labels", [3, 40, 300])
def test_rounds_follow_the_formula(labels):
    random, twin = np.random.default_rng(labels), {}
    update = RECIPE.new_update(Weights(labels))
    for _ in range(3):
        shards, by_place = [random_changes(random, labels) for _ in range(4)], {}
        mixing.mix_in(update, shards, 10)
        for key, column, *change in np.concatenate([x.weights for x in shards]).tolist():
            by_place.setdefault((key, column), []).append(change)
        for place, changes in by_place.items():
            values, squares = np.transpose(changes)
            mixed = values @ (8 + squares) / (8 + squares.sum())
            twin[place] = twin.get(place, 0) + np.array([mixed, squares.sum()])
    found = as_dict(update)
    assert found.keys() == twin.keys()
    np.testing.assert_allclose([found[place] for place in twin], [*twin.values()], atol=1e-4)
    assert (update.k, update.ticks) == (13, 30)


@pytest.mark.parametrize("rule", UPDATES)
def test_learners_agree_after_a_round_and_so_does_one_that_only_listens(rule):
    problem, recipe = Graphs(1).problem, Recipe.of(Options(update=rule), 2, None)
    *learners, listener = (recipe.new_learning(problem) for _ in range(3))
    for _ in range(3):
        changes = []
        for n, learner in enumerate(learners):
            mixing.begin_round(learner.update, 8)
            learn_batch(learner, problem, np.arange(n, 8, 2))
            changes.append(mixing.own_changes(learner.update))
        for learner, other in zip(learners, changes[::-1], strict=True):
            mixing.end_round(learner.update, [other], 8)
        mixing.mix_in(listener.update, changes, 8)
    wanted = as_matrix(listener.update.average())
    assert np.abs(wanted).max() > 0.01
    for learner in learners:
        np.testing.assert_allclose(as_matrix(learner.update.average()), wanted, atol=1e-4)
        assert learner.update.k == listener.update.k


@pytest.mark.parametrize("labels", [3, 40, 300])
def test_pruning_keeps_the_best_rows_whole_and_frees_the_rest(labels):
    random, update = np.random.default_rng(labels), RECIPE.new_update(Weights(labels))
    for _ in range(3):  # the later times, in cells that were freed
        before, new = as_dict(update), random_changes(random, labels)
        mixing.mix_in(update, [new], 1)
        for key, column, *change in new.weights.tolist():
            before[key, column] = before.get((key, column), 0) + np.array(change)
        worth, used = {}, update.weights.used
        for (key, _), (value, squares) in before.items():
            worth[key] = worth.get(key, 0) + abs(value) * squares**0.5
        prune(update, 100)
        best, after = sorted(worth, key=worth.get)[-75:], as_dict(update)
        assert after.keys() == {place for place in before if place[0] in best}
        np.testing.assert_allclose([*after.values()], [before[x] for x in after], atol=1e-4)
        assert update.weights.used < used


@pytest.mark.parametrize("jobs", [1, 3])
def test_a_capped_model_is_small_and_still_right(jobs):
    X, y, _ = toy.tagged(200)
    assert len(laso.Tagger().fit(X, y).model_.rows.keys) > 300
    tagger = laso.Tagger(max_features=150, n_jobs=jobs).fit(X, y)
    assert len(tagger.model_.rows.keys) <= 150
    assert tagger.score(*toy.tagged(50, seed=1)[:2]) > 0.95


@pytest.mark.parametrize(
    "options",
    [{"n_jobs": 2, "update": rule} for rule in UPDATES] + [{"n_jobs": 7, "dropout": 0.2}],
    ids=str,
)
def test_a_seed_and_a_job_count_give_one_model(options):
    (X, _, y), (new, _, wanted) = toy.tagged(120), toy.tagged(40, seed=1)
    first, second = (laso.Tagger(epochs=5, **options).fit(X, y) for _ in range(2))
    assert storage.to_bytes(first.model_) == storage.to_bytes(second.model_)
    assert first.score(new, wanted) > 0.97


def test_jobs_learn_dense_vectors_and_go_on_from_a_model():
    X, y, _ = toy.tagged(80)
    X = [[np.eye(5)[[*toy.TAGS].index(tag)] for tag in tags] for tags in y]
    tagger = laso.Tagger(n_jobs=2).fit(X, y)
    assert tagger.score(X, y) == tagger.partial_fit(X[:1], y[:1]).score(X, y) == 1


def test_copies_of_the_weights_forget_the_same_features():
    changes = random_changes(np.random.default_rng(0), 3).weights
    changes["value"] = changes["squares"] = 1  # so that most tie
    kept = []
    for order in changes, changes[::-1]:
        update = RECIPE.new_update(Weights(3))
        mixing.mix_in(update, [mixing.Changes(order, 1)], 1)
        prune(update, 400)
        kept.append(as_dict(update))
    assert kept[0] == kept[1]


def test_more_jobs_than_examples():
    assert laso.Tagger(n_jobs=4).fit([["a", "b"]], [["A", "B"]]).predict([["a", "b"]]) == [[*"AB"]]


def test_threads_reach_the_accuracy_of_one_core(corpora):
    from laso.files.training import LabelledFiles
    from laso.model.training import Training
    from laso.tasks.tagging import TagTask

    files = LabelledFiles(TagTask)
    layout, corpus = files.whole([corpora / "ud_wolof_wtb/wo_wtb-ud-train.conllu"])
    dev = files.dev(corpora / "ud_wolof_wtb/wo_wtb-ud-dev.conllu", layout)
    one, two = (Training(Options(n_jobs=n), dev).on_corpus(TagTask, corpus) for n in (1, 2))
    assert two.history["score"] > one.history["score"] - 0.004
