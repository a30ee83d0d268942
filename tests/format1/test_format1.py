"""Every release must open these models of format 1, and get from them what the first one got.

Never train them again. They learned from a few model-written, model-labelled sentences, which are
`X` and `y` in the JSON beside each. The tolerances allow for another processor's rounding and, in
confidence, for a better lattice.
"""

import json
from pathlib import Path

import pytest

import laso
from laso import crfsuite
from laso.cli import main

HERE = Path(__file__).parent
NAMES = [
    *("tag", "entities", "characters", "template", "lists-and-vectors", "slides", "listed"),
    *("chunk", "joint", "parse", "transduce"),
]


class Capitals(laso.Problem):
    def start(self, x):
        return ""

    def moves(self, x, state):
        return ["lower", "upper"]

    def apply(self, x, state, move):
        return state + getattr(x[len(state)], move)()

    def is_goal(self, x, state):
        return len(state) == len(x)

    def features(self, x, state):
        return {"bias": 1, "before": state[-1:], "next": {"two": x[len(state) :][:2]}}

    def loss(self, x, y, state, move):
        return (move == "upper") != y[len(state)].isupper()

    def output(self, x, state, moves):
        return state


def read(name):
    return json.loads((HERE / f"{name}.json").read_text("utf-8"))


def with_tuples(sentences):
    """JSON has none."""
    return [
        x if isinstance(x, str) else [tuple(t) if isinstance(t, list) else t for t in x]
        for x in sentences
    ]


def outputs(model, X):
    """The score of each decision changes with any feature's key, even where the label does not."""
    found = {
        "predicted": model.predict(X),
        "scores": [decision.score for decisions in model.explain(X) for decision in decisions],
    }
    if hasattr(model, "predict_spans"):
        found["confidences"] = [s.confidence for spans in model.predict_spans(X) for s in spans]
    return found


@pytest.mark.parametrize("name", NAMES)
def test_it_predicts_the_same(name):
    case = read(name)
    found = outputs(laso.load(HERE / f"{name}.laso"), with_tuples(case["new"]))
    assert found["predicted"] == with_tuples(case["predicted"])
    assert found["scores"] == pytest.approx(case["scores"], abs=1e-3)
    assert found.get("confidences", []) == pytest.approx(case.get("confidences", []), abs=0.02)


@pytest.mark.parametrize("name", [name for name in NAMES if name != "listed"])
def test_it_labels_a_file_the_same(name, tmp_path, capsys):
    case, file = read(name), tmp_path / "new"
    file.write_text(case["file"], "utf-8")
    with pytest.raises(SystemExit, match="0"):
        main(["predict", str(HERE / f"{name}.laso"), str(file), *case["options"]])
    assert capsys.readouterr().out == case["output"]


@pytest.mark.parametrize("name", NAMES)
def test_it_goes_on_learning_from_what_it_knows(name, tmp_path):
    case, model = read(name), laso.load(HERE / f"{name}.laso")
    X, y = with_tuples(case["X"]), with_tuples(case["y"])
    model.partial_fit(X[:1], y[:1]).save(tmp_path / "more.laso")
    assert laso.load(tmp_path / "more.laso").predict(X) == y


def test_the_listed_one_opens_through_crfsuite():
    case, tagger = read("listed"), crfsuite.Tagger()
    tagger.open(HERE / "listed.laso")
    assert [*map(tagger.tag, case["new"])] == case["predicted"]
    assert "w:ferry" in tagger.info().attributes


def test_a_learner_predicts_the_same():
    case, learner = read("own"), laso.Learner.load(HERE / "own.laso", Capitals())
    for found, ranked in zip(learner.predict_nbest(case["new"], 2), case["ranked"], strict=True):
        assert found == [(output, pytest.approx(score, abs=1e-3)) for output, score in ranked]
