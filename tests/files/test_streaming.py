"""Training from blocks on disk, and the cache of them."""

import os
import tempfile
from collections import Counter
from pathlib import Path

import pytest
import toy

import laso
from laso.cli import main
from laso.files.training import LabelledFiles
from laso.learn.loop import Learning

X, TAGS, Y = toy.tagged(400)
NEW, NEW_TAGS, WANTED = toy.tagged(30, seed=1)


@pytest.fixture(autouse=True)
def small_blocks(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("laso.formats.source.BLOCK_BYTES", 2000)
    monkeypatch.setattr("laso.files.training.BLOCK", 200)
    monkeypatch.setattr("laso.files.training.IN_MEMORY", 700)
    Path("train.txt").write_text(toy.as_columns(X, Y))


def train(line, status=0):
    with pytest.raises(SystemExit, match=f"^{status}$"):
        main(["train", "-o", "m", *line.split()])
    return not status and Path("m").read_bytes()


@pytest.mark.parametrize("options", ["--epochs 1", "--epochs 3", "--epochs 3 --jobs 2"])
def test_every_example_is_met_once_a_pass_and_no_block_is_large(monkeypatch, options):
    met, sizes, learn_from = Counter(), set(), Learning.learn_from

    def counting(self, problem, examples):
        starts, gold = problem.tokens.starts, problem.gold
        met.update((len(gold), gold.tobytes(), x) for x in examples.tolist())
        sizes.add(starts[-1])
        learn_from(self, problem, examples)

    monkeypatch.setattr(Learning, "learn_from", counting)
    train(f"train.txt {options}")
    assert [*met.values()] == [int(options.split()[1])] * len(X)
    assert max(sizes) < sum(map(len, X)) / 2


@pytest.mark.parametrize("task", ["tag", "chunk", "joint"])
@pytest.mark.parametrize("resume", ["", "--resume old"])
def test_labels_that_the_sample_lacks_are_learned(task, resume):
    def write(name, *layers):
        Path(name).write_text(toy.as_columns(*layers[:: 1 if task == "joint" else 2]))

    write("first.txt", X[:20], TAGS[:20], Y[:20])
    train(f"first.txt --task {task}")
    os.rename("m", "old")
    rare = ["so", "very", "very", "very", "very", "much"], ["RB"] * 6, ["B-ADV", *["I-ADV"] * 5]
    write(
        "train.txt", *(a[:50] + [b] * 5 + a[50:] for a, b in zip((X, TAGS, Y), rare, strict=True))
    )
    train(f"train.txt --task {task} {resume}")
    found = laso.load("m").predict([rare[0], *NEW])
    chunks = [[x[1] for x in labels] for labels in found] if task == "joint" else found
    assert chunks == [rare[2], *WANTED]


def test_a_transducer_learns_from_blocks():
    words = [a + b + c + d for a in "abcdefg" for b in "abcdefg" for c in "abcde" for d in "abcde"]
    words[300:300] = ["xa", "ax", "bxb"]
    Path("pairs.tsv").write_text("".join(f"{w}\t{' '.join(w.upper())}\n" for w in words))
    train("pairs.tsv --task transduce --epochs 2")
    assert laso.load("m").predict(["gaxe"]) == [[*"GAXE"]]


def test_a_slip_far_into_the_file_is_named(capsys):
    lines = Path("train.txt").read_text().split("\n")
    number = next(n for n in range(2500, 2600) if lines[n])
    lines[number] = "word NP"
    Path("train.txt").write_text("\n".join(lines))
    train("train.txt", 1)
    assert f"train.txt:{number + 1}: 'NP' is no span tag" in capsys.readouterr().err


def test_nothing_is_left_on_disk(monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    train("train.txt --epochs 1")
    assert sorted(os.listdir()) == ["m", "train.txt"]


@pytest.fixture
def reads(monkeypatch):
    """One item for each time that files are read and packed."""
    calls, course = [], LabelledFiles.course
    monkeypatch.setattr(LabelledFiles, "course", lambda *a: calls.append(1) or course(*a))
    return calls


def test_the_cache_changes_no_model_and_serves_other_ways_of_learning(reads):
    for options in "--epochs 2", "--epochs 1 --update pa --beam 2 --seed 4":
        assert train(f"train.txt {options}") == train(f"train.txt {options} --cache packed")
    assert len(reads) == 3
    [kept] = Path("packed").iterdir()
    assert kept.stat().st_mode & 0o077 == 0


def test_the_cache_is_never_stale(reads):
    Path("names").write_text("cat\n")
    line = "train.txt --wordlist names --epochs 1"
    train(f"{line} --cache packed")
    for file, old, new in ("train.txt", "ferry", "fairy"), ("names", "cat", "saw"):
        times = os.stat(file).st_atime_ns, os.stat(file).st_mtime_ns
        Path(file).write_text(Path(file).read_text().replace(old, new))
        os.utime(file, ns=times)
        assert train(f"{line} --cache packed") == train(line)
    for more in "--recall 3", "--task chunk", "--loss hamming", "--encoding latin-1":
        reads.clear()
        train(f"{line} {more} --cache packed")
        assert reads


def test_a_damaged_cache_is_made_again_and_a_shared_one_refused(capsys):
    model = train("train.txt --epochs 1 --cache packed")
    [kept] = Path("packed").iterdir()
    content = kept.read_bytes()
    for damaged in content[:-50], content[:900] + bytes(500) + content[1400:]:
        kept.write_bytes(damaged)
        assert train("train.txt --epochs 1 --cache packed") == model
    kept.chmod(0o666)
    train("train.txt --epochs 1 --cache packed", 1)
    train("- --cache packed", 1)
    errors = capsys.readouterr().err
    assert "other users could have written this" in errors
    assert "a cache needs files that can be read twice" in errors


@pytest.mark.parametrize("label", ["S-NP", "MISC"])
def test_a_kind_of_label_far_into_the_file_counts_as_it_would_in_memory(monkeypatch, label):
    Path("train.txt").write_text(toy.as_columns([*X[:50], ["it"], *X], [*Y[:50], [label], *Y]))
    found = []
    for tokens in 700, 10**6:
        monkeypatch.setattr("laso.files.training.IN_MEMORY", tokens)
        train("train.txt --label-column 1 --epochs 1")
        found.append(sorted(laso.load("m").classes_))
    assert label in found[0] == found[1]


@pytest.mark.parametrize(
    ("line", "cause"),
    [("--dev absent.txt", "absent.txt: No such file"), ("-o -", "needs the name of a file")],
)
def test_a_bad_path_is_found_before_any_reading(reads, capsys, line, cause):
    train(f"train.txt {line}", 1)
    assert cause in capsys.readouterr().err
    assert not reads


def test_a_full_temporary_disk_is_named(monkeypatch, capsys):
    monkeypatch.setattr(tempfile, "TemporaryFile", lambda: open("/dev/full", "w+b"))  # noqa: SIM115
    train("train.txt", 1)
    assert capsys.readouterr().err.endswith("(TMPDIR): No space left on device\n")
