"""The speed benchmark's rows are well declared, and one of them runs on a toy corpus."""

import importlib
import os
from pathlib import Path

import pytest
import toy

BENCHMARKS = Path(__file__).parents[1] / "benchmarks"


@pytest.fixture
def timing(monkeypatch):
    pytest.importorskip("pycrfsuite")
    monkeypatch.syspath_prepend(BENCHMARKS)
    monkeypatch.setenv("PYTHONPATH", str(BENCHMARKS), prepend=os.pathsep)
    return importlib.import_module("timing.tables") and importlib.import_module("timing")


def test_every_row_names_a_corpus_systems_and_jobs(timing):
    for row in (row for rows in timing.rows.TABLES.values() for row in rows):
        assert row.corpus in timing.corpora.CORPORA
        assert row.part in timing.corpora.PARTS
        for name, job in row.sides():
            system = timing.systems.SYSTEMS[name]
            assert job in timing.rows.PROCESSES or hasattr(getattr(system, "func", system), job)


def test_a_row_is_measured_once(timing, tmp_path, monkeypatch):
    sentences = (zip(*columns, strict=True) for columns in zip(*toy.tagged(60), strict=True))
    texts = ["".join(" ".join(row) + "\n" for row in rows) + "\n" for rows in sentences]
    monkeypatch.setitem(timing.corpora.CORPORA, "conll", timing.corpora.Corpus(lambda _: texts))
    monkeypatch.setattr(timing.bench, "MOST_TURNS", 1)
    row = timing.rows.Row("a row", "each", "conll", per_call=True)
    ours, theirs = timing.bench.Bench(tmp_path, 1, None, "seconds").row(row)
    assert min(ours.score, theirs.score) > 95
    monkeypatch.delattr(timing.bench.common, "run")
    assert timing.bench.Bench(tmp_path, 1, None, "seconds").row(row) == [ours, theirs]


def test_a_line_shows_the_fastest_peer_and_the_fastest_that_is_as_accurate(timing):
    figures = [("laso", 2, 95), ("usual", 30, 94), ("rough", 1, 90), ("near:x", 5, 94.6)]
    results = [timing.bench.Result(name, seconds, 9, x) for name, seconds, x in figures]
    assert timing.tables.line("job", *results, timing.bench.Result("slow", 50, 9, 96)) == (
        "| job | 2.0 s · 95.0 · 9 MiB | usual: 30 s · 94.0 · 9 MiB | 15× "
        "| rough: 1.0 s · 90.0 · 9 MiB<br>near: 5.0 s · 94.6 · 9 MiB | **0.5×**<br>2.5× |"
    )
