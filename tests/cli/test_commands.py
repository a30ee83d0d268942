"""train, predict, eval, explain, inspect and demo."""

import json
import select
import subprocess
import sys

import pytest
import toy

import laso
from laso.cli import main

X, TAGS, Y = toy.tagged(60)
COMMAND = [sys.executable, "-c", "from laso.cli import main; main()"]


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs a command line in a folder with `train.txt`, `new.txt` and the model `m`."""

    def run(line, status=0):
        with pytest.raises(SystemExit) as stop:
            main(line.split())
        output, errors = capsys.readouterr()
        assert stop.value.code == status, errors
        return errors if status else output

    monkeypatch.chdir(tmp_path)
    (tmp_path / "train.txt").write_text(toy.as_columns(X, TAGS, Y))
    (tmp_path / "new.txt").write_text(toy.as_columns(X[:2], TAGS[:2]))
    run("train train.txt -o m --epochs 4")
    return run


@pytest.mark.parametrize("task", ["tag", "chunk"])
def test_train_predict_and_eval_agree_with_python(run, tmp_path, task):
    run(f"train train.txt train.txt -o m --task {task} --dev train.txt --seed 3 --update alma")
    assert run("predict m new.txt").split() == toy.as_columns(X[:2], TAGS[:2], Y[:2]).split()
    run("predict m train.txt -o out --beam 2")
    assert run("score out") == run("eval m train.txt --beam 2")
    pairs = [[*zip(*columns, strict=True)] for columns in zip(X, TAGS, strict=True)]
    assert json.loads(run("eval m train.txt --json"))["f1"] == laso.load("m").score(pairs, Y)


def test_confidence_nbest_and_constraints(run, tmp_path):
    lines = run("predict m new.txt --confidence").splitlines()
    label, chance = lines[1].split()[-1].split("/")
    assert (label, 0.5 < float(lines[0][2:]) <= 1, 0.5 < float(chance) <= 1) == ("B-NP", True, True)
    lines = run("predict m new.txt --nbest 3").splitlines()
    assert [line.split()[1] for line in lines if line.startswith("#")] == [*"012012"]
    (tmp_path / "fixed.txt").write_text("the DT O\nold JJ _\ncat NN B-VP|O\n")
    labels = run("predict m fixed.txt --constraints 2").split()[3::4]
    assert labels in [["O", free, last] for free in ("B-NP", "O") for last in ("O", "B-VP")]


def test_raw_text_gives_spans_with_offsets(run, tmp_path):
    (tmp_path / "words.txt").write_text(toy.as_columns(X, Y))
    (tmp_path / "raw.txt").write_text("the  old cat sees a road.\n")
    run("train words.txt -o words")
    spans = json.loads(run("predict words raw.txt --text"))["spans"]
    assert [(span["start"], span["end"]) for span in spans] == [(0, 12), (13, 17), (18, 24)]
    assert run("predict m raw.txt --text", 1).count("\n") == 1  # this model reads POS tags


def test_resume_takes_new_labels(run, tmp_path):
    (tmp_path / "more.txt").write_text("Ana NNP B-PER\nsees VB B-VP\n\n" * 20)
    run("train more.txt -o m --resume m")
    assert run("predict m more.txt").split()[3] == "B-PER"
    assert "B-NP" in run("predict m new.txt")
    assert "fixed by the model" in run("train more.txt -o m --resume m --task chunk", 1)


def test_explain_and_inspect(run, tmp_path):
    sentence = json.loads(run("explain m new.txt --json").splitlines()[0])
    assert sentence["words"] == X[0]
    head, *parts = run("explain m new.txt --top 2").splitlines()[:4]
    total = sum(float(part.split()[0]) for part in parts)
    assert float(head.split()[-1]) == pytest.approx(total, abs=1e-3)
    facts = json.loads(run("inspect m --json --top 3"))
    assert {"B-NP", "I-NP", "B-VP", "O"} <= {*facts["labels"]}
    assert facts["size"]["bytes"] == (tmp_path / "m").stat().st_size
    assert facts["strongest"][0]["feature"] in run("inspect m")


@pytest.mark.parametrize("command", ["predict m", "predict m --nbest 2", "explain m"])
@pytest.mark.parametrize("content", ["", "\n\n", "-DOCSTART- -X- O\n\n"])
def test_a_file_without_sentences_gives_no_labels(run, tmp_path, command, content):
    (tmp_path / "empty").write_text(content)
    assert "B-" not in run(f"{command} empty")


@pytest.mark.parametrize(
    ("line", "content", "message"),
    [
        ("train bad -o m", b"a DT B-NP\nb NN I-NP\nc B-VP\n", "bad:3"),
        ("train bad -o m", b"caf\xe9 B-NP\n", "--encoding"),
        ("train bad -o m", b"", "bad"),
        ("train missing -o m", b"", "missing: No such file"),
        ("train train.txt -o m --dev bad", b"", "no "),
        ("train train.txt -o m --dev bad", b"a B-NP\n", "bad"),
        ("train train.txt -o m --template bad", b"U:%x[0,2]\n", "bad:1"),
        ("train train.txt -o m --vectors bad", b"a 1 2\nb 1\n", "bad:2"),
        ("train train.txt -o m --beam 0", b"", "beam must be"),
        ("train train.txt -o m --task sing", b"", "task must be"),
        ("train train.txt -o train.txt", b"", "replace an input"),
        ("train train.txt -o m --resume bad", b"junk", "bad: this is not a laso model"),
        ("predict m bad", b"the\ncat\n", "bad"),
        ("predict m new.txt --nbest 0", b"", "nbest must be"),
        ("predict m new.txt --constraints 1", b"", "new.txt:1: the model has no label"),
        ("predict m new.txt -o m", b"", "replace an input"),
        ("eval m new.txt", b"", "new.txt"),
        ("eval m bad", b"", "no sentences"),
    ],
)
def test_bad_input_gets_one_line_and_leaves_the_model(run, tmp_path, line, content, message):
    (tmp_path / "bad").write_bytes(content)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert message in run(line, 1).splitlines()[-1]
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_demo(run):
    assert "[NP The old ferry]" in run("demo")


def test_predict_answers_in_a_pipe_before_the_input_ends(run):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([*COMMAND, "predict", "m"], **pipes) as process:
        process.stdin.write(b"the DT\ncat NN\n\n")
        process.stdin.flush()
        assert select.select([process.stdout], [], [], 120)[0]
        assert process.stdout.readline().split() == [b"the", b"DT", b"B-NP"]
        process.communicate()
    assert process.returncode == 0


def test_help_imports_neither_numpy_nor_numba():
    command = [sys.executable, "-X", "importtime", *COMMAND[1:], "train", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "--epochs" in done.stdout
    assert "numpy" not in done.stderr
    assert "numba" not in done.stderr


def test_help_lists_an_optional_argument_as_the_usage_line_does():
    done = subprocess.run([*COMMAND, "predict", "--help"], capture_output=True, text=True)
    assert "\n  [FILE]...  " in done.stdout
