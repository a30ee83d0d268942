"""What users hand over in Python, and data that is empty or has one label, through every door."""

import contextlib
import decimal
import fractions
import math

import numpy as np
import pytest
import toy
from fuzz import seeds
from fuzz.targets import command, own_errors
from hypothesis import given
from hypothesis import strategies as st

import laso
from laso import crfsuite

ODDITIES = [
    *(None, True, 0, -1, 2, 10**400, 1e-45, 1e7, math.nan, -math.inf, 1j, object(), range(2)),
    *("", " ", "O", "B-", "I-X", "a b", "\n", "\0", "\ud800", "e\u0301", b"\xff", np.str_("a")),
    *(fractions.Fraction(10**400), decimal.Decimal(1), np.float16("inf")),
    *(np.zeros(0), np.ones(2), np.ones((2, 2)), np.full(2, np.inf, np.float16), np.array(["a"])),
    *([], (), {}, set(), [[]], [None], ("a",), ("a", "b", "c"), {"a", "O"}, {1: 1}, {"a": None}),
]
TASKS = [name for name in seeds.MODELS if name != "own"]


def spoiled(value, random):
    """A copy with an oddity in place of some part."""
    if not isinstance(value, list | tuple | dict) or not value or random.random() < 0.12:
        return random.choice(ODDITIES)
    copy = dict(value) if isinstance(value, dict) else list(value)
    key = random.choice([*copy] if isinstance(copy, dict) else range(len(copy)))
    copy[key] = spoiled(copy[key], random)
    return tuple(copy) if isinstance(value, tuple) else copy


def odd_objects(random):
    name = random.choice(TASKS)
    make, X, y, _ = seeds.MODELS[name]
    model, odd_X, odd_y = laso.load(seeds.model(name)), spoiled(X, random), spoiled(y, random)
    uses = [
        lambda: make().set_params(epochs=1).fit(odd_X, y).save(seeds.written("new.laso", b"")),
        lambda: make().set_params(epochs=1).fit(X, odd_y).save(seeds.written("new.laso", b"")),
        lambda: make().set_params(epochs=1).fit(X, y, odd_X, odd_y),
        lambda: make().set_params(epochs=1).fit(X, y, X, odd_y),
        lambda: model.predict_nbest(odd_X, 2),
        lambda: model.explain(odd_X),
        lambda: model.predict(X, constraints=odd_y),
        lambda: model.score(X, odd_y),
        lambda: model.trace(X[0], spoiled(y[0], random)).html(),
        lambda: model.partial_fit(X, odd_y),
    ]
    for use in uses:
        with own_errors():
            use()
    uses = [
        lambda: crfsuite.CRF(epochs=1).fit(seeds.DICTS, seeds.TAGS).predict_marginals(odd_X),
        lambda: crfsuite.CRF(epochs=1).fit(spoiled(seeds.DICTS, random), seeds.TAGS),
        lambda: crfsuite.CRF(epochs=1).fit(seeds.DICTS, spoiled(seeds.CHUNKS, random)),
    ]
    for use in uses:
        with own_errors(), contextlib.suppress(TypeError):  # which python-crfsuite raises too
            use()


@given(st.randoms(use_true_random=True))
def test_odd_objects(random):
    odd_objects(random)


@pytest.mark.parametrize("value", [math.nan, math.inf, -math.inf, np.float16("inf"), 1e7])
def test_a_value_that_is_not_finite_is_refused(value):
    class Wild(seeds.Capitals):
        def features(self, x, state):
            return {"a": value}

    tagger = crfsuite.Tagger()
    tagger.open(seeds.model("listed"))
    listed, arrays = [[{"a": value}]], [[("w", np.array([value, value]))]]
    for use in [
        *(
            lambda kind=kind, X=X, y=y: kind().fit(X, [[y]])
            for kind, y in [(laso.Tagger, "N"), (laso.Chunker, "B-X"), (laso.JointTagger, "NB")]
            for X in (listed, arrays)
            for y in [tuple(y) if kind is laso.JointTagger else y]
        ),
        lambda: laso.load(seeds.model("listed")).predict(listed),
        lambda: laso.load(seeds.model("arrays")).predict(arrays),
        lambda: crfsuite.CRF().fit(listed, [["N"]]),
        lambda: tagger.tag(listed[0]),
        lambda: laso.Learner(Wild()).fit(["a"], ["A"]),
        lambda: laso.Learner.load(seeds.model("own"), Wild()).predict(["a"]),
    ]:
        with pytest.raises(laso.DataError, match="within ±1,000,000"):
            use()


def test_a_list_that_shrinks_while_it_is_read():
    def emptying():
        sentence.clear()
        yield "a"

    sentence = [emptying(), ["b"], ["c"]]
    with own_errors():
        laso.load(seeds.model("listed")).predict([sentence])


@pytest.mark.parametrize("name", seeds.MODELS)
def test_no_data(name):
    make, X, y, _ = seeds.MODELS[name]
    empty = X[0][:0]
    for nothing in [[]] if name == "own" else [[], [empty]]:
        with pytest.raises(laso.DataError, match=r"no tokens|no examples|from 1 to"):
            make().fit(nothing, nothing)
    path = seeds.model(name)
    model = laso.Learner.load(path, seeds.Capitals()) if name == "own" else laso.load(path)
    assert model.predict([]) == model.predict_nbest([], 2) == []
    assert model.predict([empty]) == [[]]
    assert model.predict([empty, X[0], empty]) == [[], *model.predict(X[:1]), []]
    assert [[found[0] for found in ranked] for ranked in model.predict_nbest([empty], 2)] == [[[]]]
    if name != "transduce":
        assert make().fit([empty, *X], [empty, *y]).predict(X) == make().fit(X, y).predict(X)


@pytest.mark.parametrize("name", ["tag", "chunk", "joint", "parse", "transduce"])
@pytest.mark.parametrize("text", ["", "\n\n"])
def test_an_empty_file(name, text):
    file, model = seeds.written("input", text), seeds.model(name)
    assert command("train", file, "--task", name, "-o", seeds.written("new.laso", b"")) is None
    assert command("eval", model, file) is None
    for options in [], ["--nbest", "2"]:
        assert command("predict", model, file, *options) == text


def test_no_data_for_crfsuite():
    for nothing in [], [[]]:
        with pytest.raises(laso.DataError, match="no tokens"):
            crfsuite.CRF().fit(nothing, nothing)
    crf = crfsuite.CRF().fit([[], *seeds.DICTS], [[], *seeds.TAGS])
    assert crf.predict([]) == crf.predict_single([]) == crf.predict_marginals_single([]) == []
    assert crf.predict([[]]) == crf.predict_marginals([[]]) == [[]]
    assert crf.tagger_.probability([]) == pytest.approx(1, abs=1e-5)


@pytest.mark.parametrize("count", [1, 45], ids=["uncalibrated", "calibrated"])
@pytest.mark.parametrize(
    ("kind", "label"),
    [
        *((laso.Tagger, label) for label in ("N", "O", "B-X", "S-X")),
        (laso.Chunker, "B-X"),
        (laso.JointTagger, ("N", "O")),
        (crfsuite.CRF, "N"),
        (crfsuite.CRF, "B-X"),
    ],
)
def test_one_label(kind, label, count):
    X = [*map(toy.as_dicts, toy.tagged(count)[0])]
    model = kind().fit(X, [[label] * len(x) for x in X])
    assert model.predict(X[:1]) == [[label] * len(X[0])]
    [[first, *_]] = model.predict_marginals(X[:1])
    assert first[0]["N"] > 0.5 if isinstance(label, tuple) else first[label] > 0.5


def test_one_label_for_the_other_tasks():
    assert laso.Transducer().fit(["a", "b"], ["x", "x"]).predict(["ba"]) == [["x", "x"]]
    [[first, second]] = laso.Parser().fit([["a"]], [[("N", 0, "root")]]).predict([["a", "b"]])
    assert {first[1:], second[1:]} in ({(0, "root"), (1, "dep")}, {(0, "root"), (2, "dep")})
    assert laso.Learner(seeds.Capitals()).fit(["ab"], ["AB"]).predict(["c"]) == [["upper"]]
    with pytest.raises(laso.DataError, match="needs span labels"):
        laso.Chunker().fit([["a"]], [["O"]])
    file, model = seeds.written("input", "a N\nb N\n"), seeds.written("new.laso", b"")
    command("train", file, "-o", model)
    assert command("predict", model, file) == "a N N\nb N N\n"
