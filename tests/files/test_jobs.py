"""predict and eval on several processes."""

import contextlib
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
import toy

import laso
from laso.files.workers import mapped

X, TAGS, Y = toy.tagged(60)
COMMAND = [sys.executable, "-c", "from laso.cli import main; main()"]
FILES = {
    "f.txt": "\n" * 700 + "word label\n" + toy.as_columns(X, Y),
    "f.jsonl": "".join(
        json.dumps({"tokens": x, "tags": y}) + "\n" for x, y in zip(X, Y, strict=True)
    ),
    "f.conllu": "".join(
        "".join(f"{t}\t{w}\t_\t{label}" + "\t_" * 6 + "\n" for t, (w, label) in enumerate(row, 1))
        + "\n"
        for row in map(zip, X, Y)
    ),
    "f.raw": "".join(" ".join(x) + "\n" for x in X),
}


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("options", ["", "--confidence", "--nbest 3"])
def test_output_does_not_depend_on_jobs_or_pieces(run, folder, monkeypatch, name, options):
    (folder / name).write_text(FILES[name])
    line = f"predict m {name} {options}" + " --text" * (name == "f.raw")
    status, output, _ = found = run(line + " --jobs 3")
    assert (status, output.count("B-") > 60) == (0, True)
    assert run(line) == found
    monkeypatch.setattr("laso.formats.read._PIECE", 10**6)
    assert run(line) == found


def test_scores_do_not_depend_on_jobs(run, folder, tagger):
    wrong = [["O", *labels[1:]] if s % 3 else labels for s, labels in enumerate(Y)]
    (folder / "f").write_text(toy.as_columns(X, wrong))
    found = run("eval m f --json --jobs 2")
    assert found == run("eval m f --json")
    assert json.loads(found[1])["f1"] == tagger.score(X, wrong) < 1


def test_a_transducer_on_several_jobs(run, folder):
    words = [a + b + c for a in "tax" for b in "tax" for c in "tax"]
    laso.Transducer(epochs=2).fit(words, [*map(list, words)]).save("t")
    (folder / "f").write_text("word\tipa\n" + "".join(f"{w}\t{' '.join(w)}\n" for w in words))
    for line in "predict t f", "eval t f":
        assert run(f"{line} --jobs 2")[:2] == (0, run(line)[1])


@pytest.mark.parametrize("fault", [b"a b c\n", b"\xff O\n"])
def test_the_first_error_comes_after_the_same_output(run, folder, monkeypatch, fault):
    monkeypatch.setattr("laso.formats.source.BLOCK_BYTES", 500)
    good = toy.as_columns(X, Y).encode()
    (folder / "f").write_bytes(good + fault + good[:900] + b"\nd e f g\n\xfe")
    status, output, errors = found = run("predict m f --jobs 3")
    assert (status, len(output) > len(good)) == (1, True)
    assert errors.startswith(f"laso: f:{len(good.splitlines()) + 1}: ")
    assert run("predict m f") == found


def test_results_keep_their_order_and_the_work_is_shared():
    def slow_at_times(n):
        time.sleep(0.02 * (n % 7 == 1))
        return n, os.getpid()

    numbers, pids = zip(*mapped(slow_at_times, iter(range(40)), 3), strict=True)
    assert numbers == (*range(40),)
    assert 2 < len({*pids}) <= 4


def group_of(process):
    """The live processes in the group that a process leads."""
    members = []
    for path in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):
            state, _, group = path.read_text().rpartition(")")[2].split()[:3]
            members += [int(path.parent.name)] * (int(group) == process.pid and state != "Z")
    return members


@pytest.fixture
def serving(folder):
    """`predict --jobs 2` on a pipe that stays open. It has answered each sentence at once."""
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    line = [*COMMAND, "predict", "m", "--jobs", "2"]
    with subprocess.Popen(line, bufsize=0, process_group=0, **pipes) as process:
        try:
            for word in b"the", b"a", b"dog":
                process.stdin.write(word + b"\n\n")
                assert process.stdout.readline().startswith(word + b"\t")
                assert process.stdout.readline() == b"\n"
            yield process
        finally:
            process.kill()


@pytest.mark.skipif(sys.platform != "linux", reason="it looks for processes in /proc")
@pytest.mark.parametrize(
    ("event", "status", "message"),
    [
        (lambda p: p.stdin.close(), 0, b""),
        (lambda p: os.killpg(p.pid, signal.SIGINT), 130, b""),
        (lambda p: p.terminate(), 143, b""),
        (lambda p: p.kill(), -9, b""),
        (lambda p: (p.stdout.close(), p.stdin.write(b"a\n\n")), 141, b""),
        (lambda p: p.stdin.write(b"a\tb\n\n"), 1, b"laso: <stdin>:7: expected 1 column"),
        (lambda p: os.kill(max({*group_of(p)} - {p.pid}), 9), 1, b"laso: the worker process"),
        (lambda p: os.kill(min({*group_of(p)} - {p.pid}), 9), 1, b"laso: the worker process"),
    ],
    ids=["end", "ctrl-c", "sigterm", "sigkill", "closed", "error", "worker", "reader"],
)
def test_no_process_is_left(serving, event, status, message):
    assert len(group_of(serving)) > 2
    event(serving)
    errors = serving.stderr.read()  # which ends only once every process has
    assert (serving.wait(), errors.count(b"\n")) == (status, bool(message))
    assert errors.startswith(message)
