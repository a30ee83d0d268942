import itertools
import random
import re
import unicodedata

import numpy as np
import pytest

import laso
from laso.errors import DataError, ModelError, OptionError
from laso.formats import model_file
from laso.model import storage
from laso.search.decoder import Decoder
from laso.search.paths import best_paths
from laso.search.weights import Weights
from laso.tasks.alignment import align
from laso.tasks.letters import Alphabet


def pronounce(word):
    for spelling, sound in ("sh", "ʃ"), ("x", "ks"), ("ci", "si"), ("c", "k"), ("tt", "t"):
        word = word.replace(spelling, sound)
    return list(word.removesuffix("e"))


def lexicon(size, seed=0):
    rng, onsets = random.Random(seed), ["sh", "s", "x", "c", "t", "tt", "m"]
    syllables = [onset + vowel for onset in onsets for vowel in "aie"]
    words = ["".join(rng.choices(syllables, k=rng.randint(2, 4))) for _ in range(size)]
    return words, [*map(pronounce, words)]


@pytest.fixture(scope="module")
def transducer():
    return laso.Transducer(epochs=5).fit(*lexicon(300))


def test_learns_without_alignments(transducer):
    X, y = lexicon(100, seed=1)
    assert transducer.predict(X) == y
    assert transducer.score(X, [*map(" ".join, y)]) == 1


def test_the_aligner_finds_a_hidden_table():
    rng, table = random.Random(0), [[], [0], [1], [2, 3], [4], [5, 0]]
    words = [rng.choices(range(6), k=rng.randint(1, 9)) for _ in range(300)]
    words.append(rng.choices(range(6), k=400))
    outputs = [[symbol for c in word for symbol in table[c]] for word in words]
    arrays = (
        np.array(part)
        for strings in (words, outputs)
        for part in ([*itertools.chain(*strings)], [*map(len, strings)])
    )
    assert align(*arrays).tolist() == [len(table[c]) for word in words for c in word]


def test_the_good_paths_are_all_that_spell_the_gold_output():
    X = ["a", "a", "a", "b", "b", "b", "abab"]
    y = [[], ["p"], ["p", "q"], [], ["q"], ["p"], ["p", "q", "p"]]
    transducer = laso.Transducer(epochs=1).fit(X, y)
    task, corpus = transducer.model_.task, transducer._corpus(X, y)
    problem = task.problem(corpus, transducer)
    decoder = Decoder(problem, Weights(*task.shape), {"by_level": True, "keeps_arcs": True})
    decoder.search.judges = decoder.search.only_good = True
    decoder.decode(problem, np.array([6]))
    paths = best_paths(decoder.lattices, 100)
    rules = [[p for c, p, _ in task.rules.tolist() if c == "ab".index(x)] for x in "abab"]
    wanted = [
        path
        for path in itertools.product(*rules)
        if " ".join(task.phrases[p] for p in path).split() == y[6]
    ]
    assert len(wanted) > 3
    assert sorted(map(tuple, paths.labels.reshape(-1, 4).tolist())) == sorted(wanted)


def test_features_see_the_output_so_far():
    """The first letter settles the last vowel, from further away than any window reaches."""
    rng = random.Random(0)
    X = ["n" + "".join(rng.choices("tks", k=9)) + rng.choice("ai") for _ in range(200)]
    X = [f"tata{word[::-1]}e" for word in X]
    y = [[*word[:-1], "ɑ" if word[4] == "a" else "ɪ"] for word in X]
    transducer = laso.Transducer(epochs=5).fit(X[:150], y[:150])
    assert transducer.predict(X[150:]) == y[150:]
    names = [name for name, _ in transducer.explain(X[:1])[0][-1].features]
    assert f"nucleus1 char0={X[0][4]}|e" in names


def test_unseen_characters(transducer):
    assert transducer.predict(["MÁXI", "ma☃xi", "☃", ""]) == [[*"maksi"], [*"maksi"], [], []]
    assert transducer.predict([]) == []


def test_hangul_is_read_by_its_letters():
    rng = random.Random(0)
    parts = itertools.product(range(6), range(5), (0, 4))
    syllables = [chr(0xAC00 + 588 * a + 28 * b + c) for a, b, c in parts]
    X = ["".join(rng.choices(syllables[1:], k=3)) for _ in range(200)] + [syllables[0] * 2]
    y = [[f"{ord(c):x}" for c in unicodedata.normalize("NFD", word)] for word in X]
    assert laso.Transducer(epochs=3).fit(X[:-1], y[:-1]).predict(X[-1:]) == y[-1:]


def test_a_character_may_give_many_symbols():
    X, y = ["中", "国", "中国", "w"], ["zh o ng 1", "g u o 2", "zh o ng 1 g u o 2", "d a b e l j u"]
    assert laso.Transducer().fit(X, y).predict(["国中w"]) == [f"{y[1]} {y[0]} {y[3]}".split()]


def test_vowels_are_found():
    assert Alphabet.learn(["Éclair", "мир"]).vowels == "aiÉи"
    rng = random.Random(0)
    syllables = [consonant + vowel for consonant in "ბგდვზთკლმ" for vowel in "აეი"]
    assert Alphabet.learn(["".join(rng.choices(syllables, k=3)) for _ in range(99)]).vowels == "აეი"


def test_nbest_is_distinct_and_ordered(transducer):
    [outputs] = transducer.predict_nbest(["cittecashe"], 5)
    assert outputs[0].labels == pronounce("cittecashe")
    assert len({tuple(output.labels) for output in outputs}) == 5
    chances = [output.probability for output in outputs]
    assert chances == sorted(chances, reverse=True)


def test_saving_and_resuming(transducer, tmp_path):
    X, y = lexicon(20, seed=2)
    transducer.save(tmp_path / "model")
    loaded = laso.load(tmp_path / "model")
    assert loaded.predict(X) == y
    loaded.partial_fit(["maz", "zi", "za"], ["m a t z", "t z i", "t z a"])
    assert loaded.predict(["mizi", *X]) == [[*"mitzi"], *y]


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        ("cat", ["k"], "X must be a list"),
        ([["c"]], ["k"], "word 0: expected a string"),
        (["a", "b"], ["a"], "X has 2 words, but y has 1"),
        (["a"], [["a b"]], "word 0: a symbol is a string without spaces"),
        (["a", ""], ["a", "b"], "word 1: a training pair has from 1 to 500"),
        (["a" * 501], ["a"], "word 0: a training pair"),
        ([*"abcdefg"], [c * 3 for c in "abcdefg"], "put spaces"),
    ],
)
def test_refuses_bad_pairs(X, y, message):
    with pytest.raises(DataError, match=message):
        laso.Transducer().fit(X, y)


def test_refuses_what_is_for_taggers(transducer):
    with pytest.raises(OptionError, match="no template"):
        laso.Transducer(features="slides").fit(["a"], ["a"])
    with pytest.raises(OptionError, match="no constraints"):
        transducer.predict(["a"], constraints=[["a"]])


@pytest.mark.parametrize(("column", "value"), [(0, -1), (0, 99), (1, -1), (1, 99), (2, 0)])
def test_refuses_a_damaged_model(transducer, column, value):
    settings, arrays = model_file.from_bytes(storage.to_bytes(transducer.model_), "m")
    arrays["rules"] = arrays["rules"].copy()
    arrays["rules"][0, column] = value
    with pytest.raises(ModelError, match="damaged"):
        storage.from_bytes(model_file.to_bytes(settings, arrays), "m")


def test_columns_equal_those_made_letter_by_letter():
    draw, alphabet = random.Random(0), Alphabet("abeit", "aei", "NFC")
    words = ["".join(draw.choices("abeit?", k=draw.randrange(16))) for _ in range(80)]
    wanted = []
    for word in words:
        runs = [*re.finditer("[aei]+", word)]
        for t, character in enumerate(word):
            ahead = [run[0] for run in runs if run.start() > t]
            behind = [run[0] for run in runs if run.end() <= t]
            counts = (str(min(len(part), 4)) for part in (ahead, behind))
            near = [*ahead, ""][0], ["", *behind][-1]
            wanted.append(
                (character, "CV"[character in "aei"], *counts, *near, word[-3:], word[:3])
            )
    assert [*zip(*alphabet.columns(words).columns, strict=True)] == wanted
    assert alphabet.columns([]).size == alphabet.columns([""]).size == 0
