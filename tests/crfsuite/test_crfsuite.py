import itertools
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import toy

import laso
from laso import crfsuite
from laso.crfsuite import CRF, ItemSequence, Tagger, Trainer, metrics, parameters
from laso.features.corpus import Corpus
from laso.features.listed import ListedFeatures
from laso.search.paths import best_paths

WORDS, TAGS, CHUNKS = toy.tagged(80)
X = [*map(toy.as_dicts, WORDS)]
SPANS = [[label.replace("B-VP", "O") for label in row] for row in CHUNKS]
ITEMS = [
    {"a": "b", "empty": "", "n": 3, "x": -2.5, "yes": True, "np": np.float32(0.5)},
    {"a": {"b": {"c": 2.5}, "d": ["x", "y"]}, "s": {"q"}, "é": "ü", "no": False},
    ["one", "two"],
    ("three",),
    "ab",
    {},
]


def client(library, path, y):
    """What a client of python-crfsuite does."""
    trainer = library.Trainer("lbfgs", {"c2": 0.1}, verbose=False)
    trainer.set_params({"max_iterations": 30, "feature.possible_transitions": True})
    for xseq, yseq in zip(X[:60], y, strict=False):
        trainer.append((item for item in xseq), tuple(yseq))
    trainer.train(str(path))
    assert trainer.logparser.last_iteration["num"] == len(trainer.logparser.iterations) > 1
    tagger = library.Tagger()
    with tagger.open(str(path)):
        tagger.set(library.ItemSequence(X[0]))
        assert tagger.probability(tagger.tag()) > 0.3
        assert sum(tagger.marginal(label, 1) for label in tagger.labels()) == pytest.approx(1)
        return trainer.get_params(), sorted(tagger.labels()), [*map(tagger.tag, X[60:])]


@pytest.fixture(scope="module", params=[TAGS, SPANS], ids=["plain", "spans"])
def crf(request):
    return CRF(epochs=4).fit(X, request.param)


def test_a_client_gets_what_python_crfsuite_gives(tmp_path):
    ours = client(crfsuite, tmp_path / "ours", TAGS)
    assert metrics.flat_accuracy_score(TAGS[60:], ours[2]) > 0.98
    theirs = client(pytest.importorskip("pycrfsuite"), tmp_path / "theirs", TAGS)
    assert ours[:2] == theirs[:2]
    assert metrics.flat_accuracy_score(theirs[2], ours[2]) > 0.98


def test_items_and_parameters_are_those_of_python_crfsuite():
    peer = pytest.importorskip("pycrfsuite")
    nonzero = [{k: v for k, v in item.items() if v} for item in peer.ItemSequence(ITEMS).items()]
    assert ItemSequence(ITEMS).items() == nonzero
    for algorithm in "lbfgs", "l2sgd", "averaged-perceptron", "pa", "AROW":
        assert Trainer(algorithm).get_params() == peer.Trainer(algorithm).get_params()


def test_the_estimator_and_metrics_match_sklearn_crfsuite():
    peer = pytest.importorskip("sklearn_crfsuite")
    from sklearn_crfsuite import metrics as theirs

    assert peer.CRF().get_params().items() <= CRF().get_params().items()
    found = [row[::-1] if n % 2 else row for n, row in enumerate(TAGS)]
    for name in "flat_accuracy_score", "sequence_accuracy_score", "flat_classification_report":
        assert getattr(metrics, name)(TAGS, found) == getattr(theirs, name)(TAGS, found)
    for name in "flat_precision_score", "flat_recall_score", "flat_f1_score":
        settings = {"average": "weighted", "labels": ["NN", "VB"]}
        ours = getattr(metrics, name)(TAGS, found, **settings)
        assert ours == getattr(theirs, name)(TAGS, found, **settings)


@pytest.mark.parametrize(
    "labels",
    [
        ["O", "I-X", "B-X", "I-Y"],
        ["B-X", "L-X", "S-X", "O"],
        ["B-X", "I-X", "NOUN", "O"],
        ["B-X", "B-X", "O", "B-Y"],
        ["I-X", "B-X", "I-X", "O"],
        ["e\u0301", "\u00e9", "", "a b"],
    ],
    ids=["stray", "mixed schemes", "not all spans", "no inside", "IOB1", "odd strings"],
)
def test_labels_come_back_as_given(labels):
    xseq = [[f"at{n}"] for n in range(4)]
    crf = CRF().fit([xseq] * 3, [labels] * 3)
    assert crf.predict([xseq]) == [labels]
    assert sorted(crf.classes_) == sorted({*labels})
    assert [max(row, key=row.get) for row in crf.predict_marginals_single(xseq)] == labels


def test_a_type_of_single_tokens_gains_no_label():
    xseq, labels = [["a"], ["b"], ["c"], ["d"]], ["B-X", "I-X", "O", "B-Y"]
    crf = CRF().fit([xseq] * 3, [labels] * 3)
    assert crf.tagger_.model.task.layers[0].scheme
    assert sorted(crf.classes_) == sorted(labels)
    assert all(sum(row.values()) == pytest.approx(1) for row in crf.predict_marginals_single(xseq))
    assert crf.tagger_.probability(["B-X", "I-X", "O", "B-Y"]) > 0.5
    for pair in itertools.product(xseq, repeat=2):
        assert {*crf.predict_single(pair)} <= {*labels}


def test_probabilities_add_up_to_marginals(crf):
    tagger, xseq = crf.tagger_, toy.as_dicts(["saw", "saw", "new"])
    tagger.set(xseq)
    chances = {y: tagger.probability(y) for y in itertools.product(crf.classes_, repeat=3)}
    assert list(max(chances, key=chances.get)) == tagger.tag()
    assert sum(chances.values()) == pytest.approx(1 - 5e-7, abs=6e-7)
    assert min(chances.values()) > 0
    for position, label in itertools.product(range(3), crf.classes_):
        total = sum(chance for y, chance in chances.items() if y[position] == label)
        assert tagger.marginal(label, position) == pytest.approx(total, abs=1e-5)


@pytest.mark.parametrize("length", [3, 300])
def test_the_runners_up_have_the_probabilities_of_the_lattice(crf, length):
    xseq = [*itertools.chain(*X)][:length] + toy.as_dicts(["saw", "saw", "new"])
    tagger, model = crf.tagger_, crf.tagger_.model
    (listed := ListedFeatures()).add_sentence(xseq)
    corpus = Corpus(np.array([len(xseq)]), listed=listed)
    lattice = model.lattices(
        model.task.problem(corpus), np.arange(1), model.recipe.lattice_enqueue()
    )
    paths = best_paths(lattice, 4)
    wanted = lattice.of_paths(paths.paths, model.calibration.temperature)
    [layer], rows = model.task.layers, paths.labels.reshape(len(wanted), -1)
    tagger.set(xseq)
    found = [tagger.probability(layer.decode(codes, corpus.lengths)) for codes in rows]
    assert len(found) > 1
    assert found == pytest.approx(wanted, rel=1e-2)


def test_one_at_a_time_equals_a_batch_in_any_thread(crf):
    batch = [*X[:30], [], X[0] * 40, [{}]]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(crf.predict_single, batch * 5)) == crf.predict(iter(batch)) * 5
    for xseq, marginals in zip(batch, crf.predict_marginals(batch), strict=True):
        assert crf.predict_marginals_single(xseq) == [pytest.approx(row) for row in marginals]


def test_jobs_and_the_feature_cap_are_taken(crf):
    capped = CRF(epochs=2, n_jobs=2, max_features=100).fit(X, TAGS)
    assert capped.tagger_.model.options["max_features"] == 100
    assert capped.predict(X) == [*map(capped.predict_single, X)]
    assert Trainer(params={"n_jobs": 2}).get("n_jobs") == 2
    assert crf.predict([]) == []
    assert crf.predict([["ab", "c"]]) == [crf.predict_single([["a", "b"], ["c"]])]


def test_weights_have_names(crf):
    weights = {label: w for (name, label), w in crf.state_features_.items() if name == "word:the"}
    assert max(weights, key=weights.get) in ("DT", "B-NP")
    assert {*itertools.chain(*crf.transition_features_)} == {*crf.classes_}
    assert "near:left:the" in crf.attributes_


def test_scikit_learn_and_pickle(crf):
    from sklearn.model_selection import GridSearchCV

    from laso.crfsuite import scorers

    assert pickle.loads(pickle.dumps(crf)).predict(X) == crf.predict(X)
    grid = GridSearchCV(CRF(epochs=2), {"beam": [1, 2]}, cv=2, scoring=scorers.flat_accuracy)
    assert grid.fit(X, TAGS).best_score_ > 0.9


def test_the_model_file(tmp_path):
    path = tmp_path / "model"
    found = CRF(model_filename=path).fit(X[:40], TAGS[:40], X[40:], TAGS[40:]).predict(X)
    assert CRF(model_filename=path).predict(X) == laso.load(path).predict(X) == found
    tagger = Tagger()
    with tagger.open_inmemory(path.read_bytes()):
        assert tagger.tag(X[0]) == found[0]
    with pytest.raises(ValueError, match="call open first"):
        tagger.tag(X[0])
    with pytest.raises(FileNotFoundError):
        tagger.open(tmp_path / "missing")
    with pytest.raises(ValueError, match="retrain"):
        tagger.open_inmemory(b"lCRF" + bytes(99))
    laso.Tagger(epochs=1).fit(WORDS, TAGS).save(path)
    with pytest.raises(ValueError, match="no tagger of listed features"):
        tagger.open(path)


def test_a_held_out_group_is_not_learned_and_training_can_be_repeated():
    trainer = Trainer(verbose=False)
    trainer.append([["a"], ["b"]], ["A", "B"])
    trainer.append([["c"]], ["C"], group=1)
    assert trainer.learn(holdout=1).task.label_names() == ["A", "B"]
    trainer.append([["d"]], ["D"])
    assert {*trainer.learn().names.values()} >= {"b", "c", "d"}


def test_a_refused_sentence_leaves_no_trace(tmp_path):
    trainers = Trainer(verbose=False), Trainer(verbose=False)
    for xseq, yseq, message in [
        ([{"a": 1}, {"b": None}], "AB", "sentence 0, token 1, key 'b'"),
        ([{"a": np.ones(2)}], "A", "needs laso.Tagger"),
        ([{}], "AB", "1 tokens, but 2 labels"),
        ([{}], [1], "token 0: a label is a string"),
    ]:
        with pytest.raises(laso.DataError, match=message):
            trainers[0].append(xseq, yseq)
    for n, trainer in enumerate(trainers):
        trainer.append(X[0], TAGS[0])
        trainer.train(tmp_path / str(n))
    assert (tmp_path / "0").read_bytes() == (tmp_path / "1").read_bytes()


def test_misuse_is_named(crf):
    tagger = crf.tagger_
    tagger.set(X[0][:2])
    for misuse, message in [
        (lambda: tagger.marginal("nope", 0), "no label 'nope'"),
        (lambda: tagger.marginal(crf.classes_[0], 2), "no position 2"),
        (lambda: tagger.probability(crf.classes_[:1]), "2 tokens, not 1"),
        (lambda: Trainer("ap", {"c1": 1}), "no parameter 'c1'"),
        (lambda: Trainer("sgd"), "algorithm must be"),
        (lambda: CRF().fit(X, TAGS[:5]), "y has 5 sentences, but X has more"),
        (lambda: CRF().fit([], []), "no tokens"),
        (lambda: CRF().predict(X), "not been fitted"),
    ]:
        with pytest.raises(ValueError, match=message):
            misuse()


def test_a_parameter_without_effect_says_so_once(caplog, monkeypatch):
    monkeypatch.setattr(parameters, "_mentioned", set())
    for _ in range(2):
        CRF("ap", c1=0.1, epochs=1).fit(X[:3], TAGS[:3])
    [record] = [record for record in caplog.records if record.levelname == "WARNING"]
    assert "no effect here: algorithm, c1;" in record.getMessage()
