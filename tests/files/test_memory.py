"""Memory stays flat on an endless stream of new words."""

import gc
import tracemalloc
from itertools import count, islice

import pytest


def sentences():
    return ([f"w{n + t}é" for t in range(10)] for n in count(step=10))


def peak_of(function):
    gc.collect()
    tracemalloc.start()
    try:
        function()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    "line", ["predict m f -o out --confidence", "predict m f -o out -j 2", "eval m f", "score f f"]
)
def test_commands(run, folder, monkeypatch, line):
    monkeypatch.setattr("laso.formats.source.BLOCK_BYTES", 20_000)
    monkeypatch.setattr("laso.formats.read._PIECE", 20_000)
    stream, statuses, peaks = sentences(), [], []
    for size in 300, 1_200, 6_000:  # the first loads what there is to load
        rows = (" B-NP\n".join(words) + " O\n\n" for words in islice(stream, size))
        (folder / "f").write_text("".join(rows))
        peaks.append(peak_of(lambda: statuses.append(run(line)[0])))
    _, small, large = peaks
    assert statuses == [0, 0, 0]
    assert large < small + 300_000  # 48,000 more words would take ten times that


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_an_estimator_holds_little_but_its_results(tagger, monkeypatch, n_jobs):
    monkeypatch.setattr(tagger, "batch", 500)
    monkeypatch.setattr(tagger, "n_jobs", n_jobs)
    stream = sentences()
    _, small, large = (
        peak_of(lambda size=size: tagger.predict(islice(stream, size)))
        for size in (300, 1000, 5000)
    )
    assert large - small < 4000 * 250  # a list of ten labels takes 150 bytes
