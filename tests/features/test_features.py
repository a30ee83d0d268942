"""Each source of features, through the estimators."""

import re
import unicodedata

import numpy as np
import pytest
import toy

import laso

X, TAGS, CHUNKS = toy.tagged(39)
PAIRS = [[*zip(*columns, strict=True)] for columns in zip(X, TAGS, strict=True)]
TEMPLATES = ["U0:%x[0,0]", "U1:%x[-2,1]/%x[1,0]", "U2:%x[3,1]", "U3:%x[-1,0]", "U3:%x[1,0]", "U4"]


def expand(template, sentence, position):
    def cell(match):
        at = position + int(match[1])
        if 0 <= at < len(sentence):
            return sentence[at][int(match[2])]
        return f"_B{at if at < 0 else at - len(sentence) + 1:+d}"

    return re.sub(r"%x\[(-?\d+),(\d+)\]", cell, template)


def reloaded(estimator, folder):
    estimator.save(folder / "model")
    return laso.load(folder / "model")


def test_a_template_equals_its_expansion_into_strings(tmp_path):
    (tmp_path / "template").write_text("\n".join([*TEMPLATES, "B"]))
    sentences = [*PAIRS[:-1], PAIRS[-1] * 9]
    y = [*CHUNKS[:-1], CHUNKS[-1] * 9]
    strings = [[[expand(t, s, n) for t in TEMPLATES] for n in range(len(s))] for s in sentences]
    ours = laso.Tagger(template=tmp_path / "template", epochs=2, recall=1).fit(sentences, y)
    naive = laso.Tagger(epochs=2, recall=1).fit(strings, y)
    explained = reloaded(ours, tmp_path).explain(sentences[-2:]), naive.explain(strings[-2:])
    for sentence in zip(*explained, strict=True):
        for first, second in zip(*sentence, strict=True):
            features = {re.sub("^B ", "label ", name): part for name, part in first.features}
            assert features == pytest.approx(dict(second.features), abs=1e-5)


def test_wapiti_macros(tmp_path):
    (tmp_path / "template").write_text('u:%T[0,0,"^\\u"]/%M[0,0,".?.$"]/%X[@-1,0] # a comment')
    model = laso.Tagger(template=tmp_path / "template").fit([["OSLO", "is", "Far"]], [[*"abc"]])
    [decisions] = reloaded(model, tmp_path).explain([["PABLO", "his", "FAR"]])
    assert [name for d in decisions for name, _ in d.features] == [
        "U:true/lo/far",
        "U:false/is/far",
        "U:true/ar/far",
    ]


@pytest.mark.parametrize(
    ("item", "features"),
    [
        ({"a": "b", "c": ""}, [("a:b", 1), ("c:", 1)]),
        ({"a": 3, "b": -0.5, "c": True, "d": False}, [("a", 3), ("b", -0.5), ("c", 1)]),
        ({"a": np.int8(2), "b": np.True_, "c": np.str_("x")}, [("a", 2), ("b", 1), ("c:x", 1)]),
        ({"a": {"b": {"c": 2.5}}, "": {"d": 1}}, [("a:b:c", 2.5), (":d", 1)]),
        ({"a": ["x", "y"], "b": {"q", "p"}}, [("a:x", 1), ("a:y", 1), ("b:p", 1), ("b:q", 1)]),
        (["x", "ü" * 999], [("x", 1), ("ü" * 999, 1)]),
    ],
)
def test_dicts_follow_the_rules_of_python_crfsuite(item, features):
    listed = toy.as_corpus([[item, {}]], names=True).listed
    assert [*zip(listed.names_of(0), listed.values.tolist(), strict=False)] == features
    flat = toy.as_corpus([[dict(features)]]).listed
    assert listed.keys[: listed.size].tolist() == flat.keys[: flat.size].tolist()


@pytest.mark.parametrize(
    "value", [None, float("nan"), float("inf"), 10**400, 1j, object(), [1], {2: 1}, "\ud800"]
)
def test_a_bad_value_is_named_by_sentence_token_and_key(value):
    with pytest.raises(laso.DataError, match=r"^sentence 2, token 1, key 'near:word': "):
        toy.as_corpus([[{}], [], [{"a": 1}, {"near": {"word": value}}]])


def test_a_dict_that_holds_itself_is_refused():
    item = {}
    item["again"] = item
    with pytest.raises(laso.DataError, match="nested more than"):
        toy.as_corpus([[item]])


def test_generators_are_consumed_once():
    lazy = laso.Tagger().fit((iter(toy.as_dicts(x)) for x in X), map(iter, TAGS))
    eager = laso.Tagger().fit([*map(toy.as_dicts, X)], TAGS)
    assert lazy.predict_proba(map(toy.as_dicts, X)) == eager.predict_proba(map(toy.as_dicts, X))


@pytest.mark.parametrize("option", ["wordlist", "vectors"])
def test_lists_and_vectors_live_in_the_model_and_reach_unseen_words(tmp_path, option):
    random = np.random.default_rng(0)
    words = ["".join(letters) for letters in random.choice([*"abcdefgh"], (440, 7))]
    lines = [f"{word} {n % 2} {1 - n % 2}" for n, word in enumerate(words)]
    path = tmp_path / "source"
    path.write_text("\n".join(lines if option == "vectors" else words[::2]))
    X, y = [[word] for word in words], [["listed"], ["other"]] * 220
    model = laso.Tagger(**{option: path}).fit(X[:400], y[:400])
    path.unlink()
    assert reloaded(model, tmp_path).score(X[400:], y[400:]) == 1


@pytest.mark.parametrize("token", [lambda v: v, lambda v: ("w", v), lambda v: {"a": 1, "v": v}])
def test_vectors_that_come_with_the_tokens(tmp_path, token):
    vectors = np.random.default_rng(0).normal(size=(200, 3, 4))
    X = [[*map(token, sentence)] for sentence in vectors]
    y = np.where(vectors[..., 0] > vectors[..., 1], "up", "down").tolist()
    model = reloaded(laso.Tagger().fit(X[:150], y[:150]), tmp_path)
    assert model.score(X[150:], y[150:]) > 0.9
    with pytest.raises(laso.DataError, match=r"sentence 0, token 0.*vector of 4"):
        model.predict([[token(np.ones(5))]])
    with pytest.raises(laso.DataError, match="sentence 0, token 1"):
        model.predict([[token(np.ones(4)), token(np.full(4, np.nan))]])


def test_composed_and_decomposed_words_are_alike():
    words = ["café", "Ñandú", "한국", "", "İ", "\0", "😀" * 5000]
    model = laso.Tagger().fit([words], [[*"abcdefg"]])
    apart = [unicodedata.normalize("NFD", word) for word in words]
    assert model.predict_proba([apart]) == model.predict_proba([words])
    assert model.predict([apart]) == [[*"abcdefg"]]
