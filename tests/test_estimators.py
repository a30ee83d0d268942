import io
import pickle
from concurrent.futures import ThreadPoolExecutor

import joblib
import numpy as np
import pytest
import toy
from dask_cluster import cluster_client  # noqa: F401
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV

import laso

X, TAGS, Y = toy.tagged(60)


@pytest.fixture(scope="module", params=[laso.Tagger, laso.Chunker])
def model(request):
    return request.param(beam=np.int64(3), epochs=3).fit(X, Y)


def test_clone_and_grid_search(model):
    fresh = clone(model)
    assert fresh.get_params() == model.get_params()
    with pytest.raises(laso.NotFittedError):
        fresh.predict(X)
    grid = GridSearchCV(fresh, {"update": ["arow", "alma"]}, cv=2, error_score="raise").fit(X, Y)
    assert grid.best_score_ > 0.8
    assert grid.predict(X) == grid.best_estimator_.predict(X)


def test_copies_predict_alike(model, tmp_path):
    stream = io.BytesIO()
    joblib.dump(model, stream)
    stream.seek(0)
    model.save(tmp_path / "m")
    for other in pickle.loads(pickle.dumps(model)), joblib.load(stream), laso.load(tmp_path / "m"):
        assert (type(other), other.get_params()) == (type(model), model.get_params())
        assert other.predict_spans(X) == model.predict_spans(X)


def test_one_model_serves_many_threads(model):
    def work(n):
        return model.predict(X[n:]), model.predict_spans(X[n:]), model.predict_nbest([X[n]], 2)

    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(work, range(40))) == [*map(work, range(40))]


def test_tuples_and_arrays_serve_as_lists(model):
    assert (
        model.predict(tuple(map(tuple, X))) == model.predict(map(np.array, X)) == model.predict(X)
    )
    assert clone(model).fit(map(np.array, X), map(np.array, Y)).classes_ == model.classes_


def test_a_label_that_training_never_saw_is_just_wrong(model):
    assert model.score([["the", "cat"]], [["B-NEW", "I-NEW"]]) == 0
    assert clone(model).fit(X, Y, [["the"]], [["B-NEW"]]).model_.history["score"] == 0


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        ([], [], "no tokens"),
        ([[]], [[]], "no tokens"),
        ([["a"]], [], "X has 1 sentences, but y has 0"),
        ([["a"], ["b"]], [["O"], ["O", "O"]], "sentence 1 has 1 tokens, but 2 labels"),
        (["a cat"], [["O"]], "sentence 0 must be a list of tokens"),
        ([["a"]], ["O"], "sentence 0 of y must be a list"),
        ([["a"]], None, "y must be a list"),
        ([["a"], ["b", 3]], [["O"], ["O", "B-X"]], "sentence 1, token 1: expected a string"),
        ([["a", ["b"]]], [["O", "B-X"]], "sentence 0, token 1: expected a string"),
        ([[("a", "b"), ("c",)]], [["O", "B-X"]], "sentence 0, token 1: expected a tuple of 2"),
        ([[("a", "b"), ("c", None)]], [["O", "B-X"]], "sentence 0, token 1: expected a string"),
        ([[{"a": 1}, "b"]], [["O", "B-X"]], "sentence 0, token 1: expected a dict"),
        ([["a", "b"]], [["O", 1]], "sentence 0, token 1: a label is a string"),
        ([["a"]], [[set()]], "sentence 0, token 0: a label is a string"),
        ([["a"]], [[None]], "0 labels"),
    ],
)
def test_bad_data_is_named(model, X, y, message):
    before = model.model_
    with pytest.raises(laso.DataError, match=message):
        model.fit(X, y)
    assert model.model_ is before


@pytest.mark.parametrize("token", [("a", "DT"), {"word": "a"}, 3, None, b"a"])
def test_tokens_of_another_shape_are_refused(model, token):
    with pytest.raises(laso.DataError, match="sentence 0, token 0"):
        model.predict([[token]])


@pytest.mark.parametrize(
    "options",
    [{"beam": 0}, {"beam": 2.5}, {"epochs": True}, {"update": "sgd"}, {"alpha": float("nan")}],
    ids=str,
)
def test_bad_options_are_named_when_fitting(options):
    with pytest.raises(laso.OptionError, match=next(iter(options))):
        laso.Tagger(**options).fit(X, Y)


@pytest.mark.parametrize("n_jobs", [None, 3])
def test_results_depend_on_neither_batches_nor_jobs(model, monkeypatch, n_jobs):
    some = [*X[:20], [], *X[20:]]
    gold = [*Y[:20], [], *Y[20:]]
    allowed = [[None if t % 3 else label for t, label in enumerate(y)] for y in gold]

    def results():
        return (
            model.predict(iter(some), constraints=allowed),
            *(getattr(model, f"predict_{x}")(some) for x in ("spans", "proba", "marginals")),
            model.predict_nbest(some, 2),
            model.score(some, [["O"] * len(y) if s % 4 else y for s, y in enumerate(gold)]),
        )

    whole = results()
    monkeypatch.setattr(model, "batch", 25)
    monkeypatch.setattr(model, "n_jobs", n_jobs)
    assert results() == whole
    with pytest.raises(laso.DataError, match="sentence 60, token 1: expected a string"):
        model.predict([*X, ["a", 3], *X[:9], "no list"])
    with pytest.raises(laso.DataError, match="sentence 60 has 1 tokens, but 2 labels"):
        model.score([*X, ["a"]], [*Y, ["O", "O"]])
    with pytest.raises(laso.DataError, match="X has 60 sentences, but y has 61"):
        model.score(X, [*Y, []])
    with pytest.raises(laso.DataError, match=r"X has at least \d+ sentences, but y has 9"):
        model.score(X, Y[:9])


def test_files_teach_what_the_same_sentences_do(tmp_path):
    (tmp_path / "f").write_text(toy.as_columns(X, Y))
    from_files = laso.Tagger(epochs=2).fit_files(tmp_path / "f", dev=tmp_path / "f")
    assert from_files.predict_spans(X) == laso.Tagger(epochs=2).fit(X, Y, X, Y).predict_spans(X)


def test_an_interrupted_fit_keeps_the_best_model_so_far():
    def interrupt(progress):
        raise KeyboardInterrupt

    tagger = laso.Tagger(epochs=50)
    with pytest.raises(KeyboardInterrupt):
        tagger.fit(X, Y, progress=interrupt)
    assert tagger.model_.history["passes"] < 50
    assert tagger.score(X, Y) > 0.8


def test_fit_and_grid_search_on_a_cluster(cluster_client):  # noqa: F811
    assert laso.Tagger(epochs=3).fit(X, Y, client=cluster_client).score(X, Y) > 0.95
    grid = GridSearchCV(laso.Tagger(epochs=2), {"beam": [1, 3]}, cv=2, error_score="raise")
    here = clone(grid).fit(X, Y).cv_results_["mean_test_score"]
    with cluster_client.as_current(), joblib.parallel_config("dask", client=cluster_client):
        there = grid.set_params(n_jobs=2).fit(X, Y).cv_results_["mean_test_score"]
    assert there.tolist() == here.tolist()
