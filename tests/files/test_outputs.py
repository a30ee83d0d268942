"""Many files into a folder, here and on a cluster."""

import contextlib
import gzip
import os
import threading
from pathlib import Path

import pytest
import toy
from dask_cluster import cluster_client, kill_a_worker  # noqa: F401

import laso

X, TAGS, Y = toy.tagged(60)
NAMES = ["a.txt", "b.txt.gz", "empty", "c.txt"]


@pytest.fixture
def wanted(run, folder):
    """Makes some files, and gives what `predict` prints for each."""
    for n, name in enumerate(NAMES):
        content = toy.as_columns(X[n:]).encode() * (name != "empty")
        (folder / name).write_bytes(gzip.compress(content) if name.endswith("gz") else content)
    return {name: run(f"predict m {name} --confidence")[1] for name in NAMES}


def held_by(folder):
    read = {path.name: path.read_bytes() for path in Path(folder).iterdir()}
    return {k: (gzip.decompress(v) if k.endswith("gz") else v).decode() for k, v in read.items()}


@pytest.mark.parametrize("jobs", [1, 2])
def test_each_file_gets_its_output(run, wanted, tagger, jobs):
    assert run(f"predict m {' '.join(NAMES)} -o out --confidence --jobs {jobs}") == (0, "", "")
    loaded = laso.load("m").set_params(n_jobs=jobs)
    assert loaded.predict_files(NAMES, "new", confidence=True) == [f"new/{x}" for x in NAMES]
    assert held_by("out") == held_by("new") == wanted
    assert tagger.predict_files([*NAMES[:3]], "raw", text=True) == [
        "raw/a.jsonl",
        "raw/b.jsonl.gz",
        "raw/empty.jsonl",
    ]
    assert tagger.predict_files([], "none") == []


@pytest.mark.parametrize("jobs", [1, 2])
@pytest.mark.parametrize("fault", [b"\xff", b"a\n\n" * 300 + b"a\tb\n"], ids=["first", "last"])
def test_an_error_keeps_the_files_before_it_and_no_part_of_its_own(run, wanted, jobs, fault):
    Path("bad").write_bytes(fault)
    status, _, errors = run(f"predict m a.txt bad c.txt -o out --confidence --jobs {jobs}")
    assert (status, errors[:10]) == (1, "laso: bad:")
    assert held_by("out") == {"a.txt": wanted["a.txt"]}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("a.txt c.txt", "give -o FOLDER"),
        ("a.txt c.txt -o .", "./a.txt: the output would replace an input"),
        ("sub/m -o .", "./m: the output would replace an input"),
        ("a.txt c.txt -o sub", "sub/c.txt: the output would replace an input"),
        ("a.txt sub/a.txt -o out", "a.txt and sub/a.txt would both go to out/a.txt"),
        ("a.txt missing -o out", "missing: No such file"),
        ("a.txt sub -o out", "sub: this is a folder"),
        ("a.txt - -o out", "standard input has no name"),
        ("a.txt c.txt -o empty", "empty: "),
        ("a.txt --scheduler tcp://127.0.0.1:1", "--scheduler needs files"),
    ],
)
def test_refusals_come_before_any_work(run, wanted, line, message):
    os.mkdir("sub")
    for name in "sub/a.txt", "sub/m":
        Path(name).write_text("a\n")
    os.symlink("../a.txt", "sub/c.txt")
    before = {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}
    status, _, errors = run(f"predict m {line}")
    assert (status, errors.count("\n"), message in errors) == (1, 1, True)
    assert {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")} == before


def test_on_a_cluster(run, wanted, cluster_client):  # noqa: F811
    address = cluster_client.scheduler.address
    assert run(f"predict m {' '.join(NAMES)} -o out --confidence --scheduler {address}")[0] == 0
    assert held_by("out") == wanted
    Path("bad").write_text("a\n\na\tb\n")
    status, _, errors = run(f"predict m a.txt bad -o out --scheduler {address}")
    assert (status, errors) == (
        1,
        f"laso: {Path('bad').absolute()}:3: expected 1 column, found 2\n",
    )


def test_a_worker_killed_in_the_middle_of_a_file(run, folder, tagger, cluster_client):  # noqa: F811
    """The files are pipes at first, so both workers are sure to be at work when one is killed."""
    names, text = ["a", "b"], toy.as_columns(X)
    for name in names:
        os.mkfifo(name)

    def interfere():
        with open("a", "w") as a, open("b", "w") as b:
            for name in names:
                Path("whole").write_text(text)
                os.replace("whole", name)
            kill_a_worker(cluster_client)
            for pipe in a, b:
                with contextlib.suppress(BrokenPipeError):
                    os.write(pipe.fileno(), text.encode())

    thread = threading.Thread(target=interfere, daemon=True)
    thread.start()
    tagger.predict_files(names, "out", cluster_client)
    thread.join()
    assert held_by("out") == dict.fromkeys(names, run("predict m a")[1])
