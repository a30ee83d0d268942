import copy
import itertools
import pickle
import random

import numpy as np
import pytest

import laso
from laso.errors import DataError, ModelError, OptionError
from laso.formats import model_file
from laso.model import storage
from laso.search.decoder import Decoder
from laso.search.weights import Weights
from laso.tasks.hints import Hinter

WORDS = {
    "DET": ["the", "a"],
    "NOUN": ["cat", "dog", "bird", "walk"],
    "VERB": ["sees", "likes", "walk"],
    "ADJ": ["red", "old"],
}


def clause(rng):
    """Subject, verb and object. Some subjects have an adjective at the end, so that arcs cross."""
    tree = [("DET", 2, "det"), ("NOUN", 3, "nsubj"), ("VERB", 0, "root")]
    tree += [("DET", 5, "det"), ("NOUN", 3, "obj")] * (rng.random() < 0.6)
    tree += [("ADJ", 2, "amod:late")] * (rng.random() < 0.4)
    return [rng.choice(WORDS[tag]) for tag, _, _ in tree], tree


def treebank(size, seed=0):
    rng = random.Random(seed)
    return [list(part) for part in zip(*(clause(rng) for _ in range(size)), strict=True)]


def is_tree(heads):
    def reaches_root(word):
        for _ in heads:
            word = word and heads[word - 1]
        return word == 0

    return heads.count(0) == 1 and all(map(reaches_root, heads))


def all_trees(size):
    return [h for h in itertools.product(range(size + 1), repeat=size) if is_tree(h)]


def labelled(heads):
    return [("X", head, "dep" if head else "root") for head in heads]


@pytest.fixture(scope="module")
def parser():
    return laso.Parser(epochs=4).fit(*treebank(60))


def test_learns_tags_and_crossing_arcs(parser):
    X, y = treebank(30, seed=1)
    assert parser.predict(X) == y
    assert parser.score(X, y) == 1


def test_the_oracle_builds_every_tree():
    trees = [heads for size in range(1, 6) for heads in all_trees(size)]
    rng = random.Random(0)
    for _ in range(50):
        order = rng.sample(range(1, 16), 15)
        heads = {word: rng.choice(order[:n] or [0]) for n, word in enumerate(order)}
        trees.append([heads[word] for word in range(1, 16)])
    X, y = [["w"] * len(heads) for heads in trees], [*map(labelled, trees)]
    parser = laso.Parser(epochs=1).fit(X[:20], y[:20])
    task, corpus = parser.model_.task, parser._corpus(X, y)
    problem = task.problem(corpus, parser)
    decoder = Decoder(problem, Weights(*task.shape), {"by_level": True, "width": 1})
    decoder.search.judges = decoder.search.only_good = True
    paths = decoder.decode(problem, np.arange(len(X)))
    assert task.outputs(paths, corpus) == corpus.labels


def test_a_wide_search_finds_each_tree_once():
    parser = laso.Parser(epochs=1).fit([["a", "b"]], [labelled([2, 0])])
    [outputs] = parser.predict_nbest([["a", "b", "c"]], 200)
    assert sorted(tuple(w.head for w in output.labels) for output in outputs) == all_trees(3)
    assert sum(output.probability for output in outputs) <= 1 + 1e-6


@pytest.mark.parametrize("beam", [1, 8])
def test_any_weights_give_one_tree(parser, beam):
    rng, model = np.random.default_rng(0), copy.copy(parser.model_)
    model.rows = model.rows._replace(values=rng.normal(size=len(model.rows.values)).astype("f"))
    words = [*itertools.chain(*WORDS.values()), "", "ünseen"]
    X = [rng.choice(words, size).tolist() for size in [*range(1, 30), 600]]
    for tree in laso.estimators.estimator_of(model).predict(X, beam=beam):
        assert is_tree([word.head for word in tree])
        assert all((word.head == 0) == (word.relation == "root") for word in tree)


def test_empty_input(parser):
    assert parser.predict([]) == []
    assert parser.predict([[]]) == [[]]
    assert [*map(len, parser.predict([[], ["cat"], []]))] == [0, 1, 0]


def test_given_tags_are_kept_and_steer_the_tree(parser):
    X = [["the", "walk", "walk", "zzz"]]
    [tree] = parser.predict(X, constraints=[[None, {"NOUN", "NEW"}, "VERB", "ADJ"]])
    assert [word[:2] for word in tree] == [("DET", 2), ("NOUN", 3), ("VERB", 0), ("ADJ", 2)]
    assert parser.predict(X, constraints=[[None, None, None, "NEW"]])[0][3].tag == "NEW"


def test_training_hints_come_from_taggers_that_lack_the_sentence():
    rng = random.Random(0)
    X = [["".join(rng.choices("abcdefghij", k=8))] for _ in range(200)]
    y = [[(rng.choice("PQ"), 0, "root")] for _ in X]
    parser = laso.Parser(epochs=1).fit(X, y)
    task, corpus = parser.model_.task, parser._corpus(X, y)
    gold = task.tags.encode(corpus.labels[0], corpus.lengths)
    assert np.mean(task.problem(corpus).words["hint"] == gold) > 0.9
    assert np.mean(task.problem(task.examples(corpus), parser).words["hint"] == gold) < 0.65


def test_explanations_add_up_to_the_score(parser):
    X = [["the", "cat", "sees", "a", "dog", "red"]]
    [decisions], model = parser.explain(X), parser.model_
    path = model.paths(model.task.problem(parser._corpus(X)), np.arange(1))
    assert sum(d.score for d in decisions) == pytest.approx(path.paths["score"][0], abs=1e-3)
    assert "swap" in [d.label for d in decisions]
    [subject] = [d for d in decisions if d.label == "nsubj"]
    assert subject.tokens == [1, 2]
    assert "action s0.tag s1.tag=left-arc|VERB|NOUN" in dict(subject.features)
    assert any("s0.tag" in strength.feature for strength in parser.strongest(200))


def test_saving_and_resuming(parser, tmp_path):
    X, y = treebank(10, seed=2)
    parser.save(tmp_path / "model")
    loaded = laso.load(tmp_path / "model")
    assert loaded.predict(X) == pickle.loads(pickle.dumps(parser)).predict(X) == y
    words, tree = ["oh", "run"], [("INTJ", 2, "discourse"), ("VERB", 0, "root")]
    loaded.partial_fit([words] * 8, [tree] * 8)
    assert loaded.predict([words, *X]) == [tree, *y]


def test_partial_annotation(caplog):
    X, y = treebank(30)
    untagged = [[(None, head, None) for _, head, _ in tree] for tree in y]
    untagged[0][0] = (None, None, None)
    [tree] = laso.Parser(epochs=4).fit(X, untagged).predict(X[1:2])
    assert tree == [("_", head, "dep" if head else "root") for _, head, _ in y[1]]
    assert "1 sentences lack some heads" in caplog.text


@pytest.mark.parametrize(
    ("heads", "message"),
    [
        ([0, 0, 1], "token 0: a tree has one word whose head is 0, and this sentence has 2"),
        ([2, 3, 1], "this sentence has 0"),
        ([0, 3, 2], "token 1: the heads from here form a cycle"),
        ([0, 1, 3], "token 2: the heads from here form a cycle"),
        ([0, 1, 4], "token 2: a head is a number from 0 to 3"),
        ([0, -1, 1], "token 1: a head is a number"),
        ([0, None, 1], "no sentence has all its heads"),
    ],
)
def test_refuses_what_is_no_tree(heads, message):
    with pytest.raises(DataError, match=message):
        laso.Parser().fit([["a", "b", "c"]], [labelled(heads)])


def test_refuses_other_shapes(parser):
    with pytest.raises(DataError, match="a tag, a head and a relation"):
        laso.Parser().fit([["a"]], [[("0", "root")]])
    with pytest.raises(DataError, match="the model reads"):
        parser.predict([[("cat", "NOUN")]])
    with pytest.raises(OptionError, match="strategy"):
        laso.Parser(strategy="none").fit(*treebank(1))


@pytest.mark.parametrize("change", [{"version": 0}, {"roots": []}, {"inner": ["other"]}])
def test_refuses_a_damaged_model(parser, change):
    settings, arrays = model_file.from_bytes(storage.to_bytes(parser.model_), "m")
    settings["task"] |= change
    with pytest.raises(ModelError, match="damaged"):
        storage.from_bytes(model_file.to_bytes(settings, arrays), "m")


def test_a_large_treebank_brings_tags_and_relations_that_its_sample_lacks(tmp_path, monkeypatch):
    monkeypatch.setattr("laso.formats.source.BLOCK_BYTES", 2000)
    monkeypatch.setattr("laso.files.training.BLOCK", 200)
    monkeypatch.setattr("laso.files.training.IN_MEMORY", 500)
    learned, learn = [], Hinter.learn
    monkeypatch.setattr(Hinter, "learn", lambda *args: learned.append(1) or learn(*args))
    X, y = treebank(400)
    words, tree = ["oh", "walk"], [("INTJ", 2, "discourse"), ("VERB", 0, "root")]
    X[60:60], y[60:60] = [words] * 8, [tree] * 8
    X += X[:200]  # blocks that have tags and no trees
    y += [[(tag, "_", "_") for tag, _, _ in row] for row in y[:200]]
    lines = (
        "".join(f"{n}\t{w}\t_\t{t}\t_\t_\t{h}\t{r}\t_\t_\n" for n, (w, (t, h, r)) in rows) + "\n"
        for rows in (enumerate(zip(*pair, strict=True), 1) for pair in zip(X, y, strict=True))
    )
    (tmp_path / "train.conllu").write_text("".join(lines))
    parser = laso.Parser(epochs=4).fit_files([tmp_path / "train.conllu"])
    assert parser.model_.task.tags.names[-1] == "INTJ"  # those of the sample are sorted
    assert len(learned) == 1
    assert parser.predict([words, X[0]]) == [tree, y[0]]
