"""Ctrl-C and SIGTERM in training."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
import toy

import laso
from laso.features.corpus import read_labels
from laso.model.training import Training
from laso.options import Options
from laso.search.weights import Weights
from laso.tasks.tagging import TagTask

X, Y, _ = toy.tagged(100)

# The command, with a signal to itself in its third pass.
STOPPED = """
import os, sys
from laso.cli import main
from laso.learn.passes import Passes

number, report = int(sys.argv.pop()), Passes._report

def reporting(passes, *facts):
    if passes.count == 3:
        os.kill(os.getpid(), number)
    report(passes, *facts)

Passes._report = reporting
main()
"""


def corpus_of(X, y):
    corpus = toy.as_corpus(X)
    corpus.labels = read_labels(corpus, y, False, "y")
    return corpus


def stopped(options, **how):
    kept = []
    with pytest.raises(KeyboardInterrupt):
        Training(options, keep=kept.append, **how).on_corpus(TagTask, corpus_of(X, Y))
    return kept


@pytest.mark.parametrize(("number", "jobs"), [(signal.SIGINT, 1), (signal.SIGTERM, 2)])
def test_the_command_keeps_the_best_model_and_replaces_nothing(tmp_path, monkeypatch, number, jobs):
    monkeypatch.chdir(tmp_path)
    Path("train.txt").write_text(toy.as_columns(X, Y))
    for name in "m.laso", "m.stopped.laso":
        Path(name).write_text("old")
    line = f"train train.txt -o m.laso --epochs 10000 --jobs {jobs} {number.value}"
    done = subprocess.run([sys.executable, "-c", STOPPED, *line.split()], capture_output=True)
    assert done.returncode == 128 + number
    assert done.stderr.endswith(b"pass 3; the best model so far is in m.stopped1.laso\n")
    assert Path("m.laso").read_text() == Path("m.stopped.laso").read_text() == "old"
    assert laso.load("m.stopped1.laso").score(X, Y) > 0.98


def test_with_dev_data_it_is_the_best_pass_and_not_the_last(monkeypatch):
    scores, at_best = iter([0.1, 0.9, 0.5]), []
    monkeypatch.setattr("laso.learn.passes.Passes._usual", lambda _: 3)

    def score(passes, rows, held_out):
        if passes.count == 4:
            raise KeyboardInterrupt
        at_best.extend([rows] * (passes.count == 2))
        passes.patience = 9
        return next(scores)

    monkeypatch.setattr("laso.learn.passes.Passes._score", score)
    [model] = stopped(Options(), dev=corpus_of(X, Y))
    assert model.rows is at_best[0]
    assert model.history["score"] == 0.9


def test_a_signal_waits_while_the_table_of_weights_is_being_rebuilt(monkeypatch):
    sizes, place = [], Weights._place_old_slots

    def signalling(weights):
        if weights.size > 200 and not sizes:
            sizes.append(weights.size)
            os.kill(os.getpid(), signal.SIGINT)
        place(weights)

    monkeypatch.setattr(Weights, "_place_old_slots", signalling)
    [model] = stopped(Options())
    assert len(model.rows.keys) >= sizes[0]
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
