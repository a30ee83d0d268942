"""Past a limit the refusal is clear and needs little memory. Below it, nothing is quadratic."""

import gzip
import itertools
import json
import subprocess
import sys
import unicodedata
import zlib
from pathlib import Path

import numpy as np
import pytest
import toy
from fuzz import seeds

import laso
from laso.formats import model_file
from laso.formats.normal import normalize
from laso.model import storage
from laso.search import guards

# Runs each command with 600 MB more than the process has at its start, and prints its last words.
CAPPED = """
import contextlib, io, json, os, resource, sys
import laso.estimators, laso.files.prediction
from laso.cli import main
size = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize() + 600_000_000
resource.setrlimit(resource.RLIMIT_AS, (size, size))
for arguments in json.loads(sys.argv[1]):
    said = io.StringIO()
    with contextlib.redirect_stderr(said), contextlib.redirect_stdout(open(os.devnull, "w")):
        try:
            main(arguments)
        except SystemExit as end:
            print(end.code, (said.getvalue().splitlines() or [""])[-1], file=sys.__stdout__)
"""
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")


def capped(commands):
    arguments = [sys.executable, "-c", CAPPED, json.dumps(commands)]
    return subprocess.check_output(arguments, text=True).splitlines()


def altered(name, change):
    settings, arrays = model_file.from_bytes(Path(seeds.model(name)).read_bytes(), name)
    change(settings, arrays)
    return seeds.written(f"{change.__name__}.laso", model_file.to_bytes(settings, arrays))


def gigabyte(name, unit):
    """A small file that unpacks to a gigabyte of one text."""
    return seeds.written(f"{name}.gz", gzip.compress(unit * (1_000_000 // len(unit))) * 1000)


@on_linux
def test_what_is_past_a_limit_is_refused_in_little_memory():
    def many_names(settings, arrays):
        packer = zlib.compressobj()
        block = packer.compress(b" " * 10**6) + packer.flush(zlib.Z_FULL_FLUSH)
        arrays["names.texts"] = np.frombuffer(block + block[2:] * 1000, np.uint8)

    file, model = seeds.written, seeds.model("tag")
    predict, train = ["predict", model], ["train", "-o", file("new.laso", "")]
    words, sound = file("words", "cat\n" * 30_000), file("sound", seeds.COLUMNS)
    labels = "".join(f"w T{n}\n\n" for n in range(20_001))
    spans = "".join(f"w B-T{n}\n\n" for n in range(5_000))
    layers = [word for n in range(1, 102) for word in ("--label-column", str(n))]
    cases = {
        "line is longer than 10,000,000": [*predict, gigabyte("line", b"a")],
        "no blank line in 100,000,000 char": [*predict, gigabyte("wide", b"a" * 999 + b"\n")],
        "no blank line in": [*predict, gigabyte("tall", b"a\n")],
        "long:3: the sentence has more than 1,000,000 tokens": [
            *predict,
            file("long", "a\n\n" + "a\n" * 1_000_001),
        ],
        "raw:1: the sentence has more": [*predict, file("raw", "." * 9_000_000), "--text"],
        "list:1: the sentence has more": [
            *predict,
            file("list", json.dumps({"tokens": ["a"] * 1_000_001})),
        ],
        "deep:1: the JSON is nested": [*predict, file("deep", '{"tokens":' + "[" * 1_000_000)],
        "word:1: the word has more than 1,000,000": [
            *("predict", seeds.model("transduce"), file("word", "a" * 9_000_000)),
        ],
        "from 1 to 10,000, not 10001": [*predict, words, "--beam", "10001"],
        "from 1 to 1,000, not 1001": [*predict, words, "--nbest", "1001"],
        "times the beam": [*predict, words, "--beam", "10000"],
        "20,000,000": [*predict, words, "--nbest", "1000"],
        "20,001 labels, and": [*train, file("labels", labels), "--word-column", "0", *layers[:2]],
        "counts as four": [*train, file("spans", spans)],
        "101 layers": [*train, file("layers", "w" + " N" * 101), *layers],
        "over 200 tokens": [*train, file("chunk", "w B-X\n" + "w I-X\n" * 200), "--task", "chunk"],
        "pattern has more than 200": [
            *(*train, sound, "--template", file("template", f'U:%t[0,0,"{".?" * 101}"]')),
        ],
        "more than 10,000 numbers": [*train, sound, "--vectors", file("v", "a" + " 1" * 10_001)],
        "line.gz:1: the line": [*train, sound, "--vectors", gigabyte("line", b"a")],
        "the model is damaged": ["inspect", altered("tag", many_names)],
    }
    for wanted, said in zip(cases, capped([*cases.values()]), strict=True):
        assert said.startswith("1 laso: ")
        assert wanted in said


@on_linux
def test_the_most_labels_need_little_memory_also_with_constraints():
    def many_types(settings, arrays):
        [layer] = settings["task"]["layers"]
        layer["names"] += [f"T{n}" for n in range(4999 - len(layer["names"]))]
        layer["scheme"] = "IO"
        arrays["weights.vectors"] = np.zeros((0, 19_997), np.float32)

    model = altered("tag", many_types)
    held = seeds.written("held", "".join(f"cat I-T{n}|O\ncat _\n\n" for n in range(1500)))
    template = seeds.written("template", 'U:%m[0,0,"a*a*a*b?.$"]')
    token = seeds.written("token", "a" * 1_000_000 + " N\n")
    commands = [
        ["predict", model, held, "--constraints", "1"],
        ["train", token, "--template", template, "-o", seeds.written("new.laso", "")],
    ]
    assert [said[0] for said in capped(commands)] == ["0", "0"]


def test_the_limits_hold_in_python():
    with pytest.raises(laso.DataError, match=r"sentence 1, .* more than 1,000,000 tokens"):
        laso.load(seeds.model("tag")).predict([["a"], ["a"] * 1_000_001])
    features = {}
    features["self"] = features
    with pytest.raises(laso.DataError, match="nested more than 32 deep"):
        laso.load(seeds.model("listed")).predict([[features]])


def test_a_search_stops_before_it_fills_the_machine(monkeypatch):
    monkeypatch.setattr(guards, "_MOST_BYTES", 1_000_000)
    with pytest.raises(laso.SearchError, match="the search of one input needs more than"):
        laso.load(seeds.model("parse")).predict([["cat"] * 1000], beam=1000)


def test_exact_search_among_too_many_states_is_refused():
    words = [[f"w{n}" for n in range(200)]]
    with pytest.raises(laso.SearchError, match="more than 32,768 states at one level"):
        laso.Tagger(search="exact").fit(words, words)


def test_names_that_shrink_very_much_are_still_saved():
    name = "a" * 100_000
    model = laso.Tagger().fit([[[name]], [["b"]]], [["A"], ["B"]]).model_
    assert name in storage.from_bytes(storage.to_bytes(model), "m").names.values()


def test_the_end_of_a_long_sentence_loses_nothing_to_rounding(monkeypatch):
    monkeypatch.setattr("laso.model.model._NEGLIGIBLE", 1e-12)  # so that only rounding is left
    X, _, y = toy.tagged(60)
    model, passage = laso.Tagger().fit(X, y), [*itertools.chain(*toy.tagged(200, 1)[0])][:1000]

    def last_but_one(copies):
        [spans] = model.predict_spans([passage * copies])
        spans = [span for span in spans if span.start // 1000 == copies - 2]
        return [(a % 1000, b - a, label) for a, b, label, _ in spans], [s[3] for s in spans]

    (spans, chances), (short_spans, short_chances) = last_but_one(200), last_but_one(3)
    assert spans == short_spans
    assert chances == pytest.approx(short_chances, abs=1e-6)
    assert min(chances) < 0.99


def test_a_huge_run_of_combining_marks_is_normalised_in_parts():
    usual, marks = "e\u0301 a\u0301\u0323 " * 500, "\u0301\u0323"
    for form in "NFC", "NFD":
        assert normalize(form, usual) == unicodedata.normalize(form, usual)
    assert normalize("NFD", marks * 500) == ("\u0323" * 250 + "\u0301" * 250) * 2
