import json
import os
import subprocess
import sys

import pytest

from laso.cli import main
from laso.formats import source

LASO = [sys.executable, "-c", "from laso.cli import main; main()"]
BOTH = "a B-x B-x\nb I-x I-x\nc O O\nd B-y I-y\n\n"


@pytest.fixture
def score(tmp_path, capsys):
    """Runs the command on files that hold the arguments with a newline in them."""

    def run(*arguments):
        words = ["score"]
        for i, argument in enumerate(arguments):
            if "\n" in argument:
                (tmp_path / f"f{i}").write_text(argument, encoding="utf-8")
            words.append(str(tmp_path / f"f{i}") if "\n" in argument else argument)
        with pytest.raises(SystemExit) as exit:
            main(words)
        out, err = capsys.readouterr()
        assert (bool(exit.value.code), err.count("\n")) == (not out, not out)
        return json.loads(out) if out and "--json" in words else out or err

    return run


def test_the_report_of_conlleval(score, corpora):
    folder = corpora / "conlleval"
    assert score(str(folder / "output.txt")) == (folder / "result.txt").read_text()


def test_strict_and_json(score):
    assert score(BOTH, "--json")["f1"] == 1
    assert score(BOTH, "--json", "--strict")["recall"] == 0.5


def test_boundaries_and_confidences_are_not_scored(score):
    result = score("-DOCSTART- O O\n\n# 0.900000\na B-x B-x/0.900000\n", "--json")
    assert (result["tokens"], result["f1"]) == (1, 1)


@pytest.mark.parametrize("block", [9, 1 << 20])
def test_two_files_in_different_schemes(score, monkeypatch, block):
    monkeypatch.setattr(source, "BLOCK_BYTES", block)
    result = score("a B-x\nb I-x\n\nc B-y\n\n" * 3, "a N B-x\nb N E-x\n\nc N O\n\n" * 3, "--json")
    assert (result["precision"], result["recall"]) == (1, 0.5)


def test_conllu_and_several_layers(score):
    gold = "1\ta\ta\tX\tp\t_\t0\troot\t_\t_\n2\tb\tb\tY\tq\t_\t1\tdep\t_\t_\n"
    predicted = gold.replace("q", "p")
    assert score(gold, predicted, "--json")["accuracy"] == 1
    layers = "--label-column", "upos", "--label-column", "xpos"
    assert score(gold, predicted, *layers, "--json")["joint_accuracy"] == 0.5
    assert "two files" in score(gold)


@pytest.mark.parametrize("block", [9, 1 << 20])
def test_trees_are_scored_unless_they_were_copied(score, monkeypatch, block):
    monkeypatch.setattr(source, "BLOCK_BYTES", block)
    gold = "1\ta\ta\tX\tp\t_\t0\troot\t_\t_\n2\tb\tb\tY\tq\t_\t1\tobl:x\t_\t_\n\n"
    wrong = gold.replace("obl:x", "obj"), gold.replace("\t1\tobl", "\t0\tobl").replace("X", "Z")
    predicted = gold + gold.replace("obl:x", "obl") + "".join(wrong)
    wanted = {"words": 8, "upos": 7 / 8, "uas": 7 / 8, "las": 6 / 8}
    assert score(gold * 4, predicted, "--json") == wanted
    assert score(gold * 4, predicted, "--json", "--task", "tag")["accuracy"] == 7 / 8
    assert score(gold, gold, "--json", "--task", "parse")["las"] == 1
    bare = gold.replace("0\troot", "_\t_").replace("1\tobl:x", "_\t_")
    assert score(gold, bare, "--json")["accuracy"] == score(bare, gold, "--json")["accuracy"] == 1
    assert "two CoNLL-U files" in score(BOTH, BOTH, "--task", "parse")


def test_pronunciations(score):
    gold, predicted = "cat\tk a t\né\té s\nox\to k s\n", "cat\tk t\né\te\u0301 s\nox\to k s\n"
    wanted = {"words": 3, "symbols": 8, "wer": 1 / 3, "ser": 1 / 8}
    assert score(gold, predicted, "--task", "transduce", "--json") == wanted
    assert "give --task transduce" in score(gold, predicted)
    assert "two files" in score(gold, "--task", "transduce")
    assert "f1:3: the word 'ax'" in score(gold, gold.replace("ox", "ax"), "--task", "transduce")


def test_json_lines(score):
    line = '{"tokens": ["a"], "ner": [1], "predicted": ["B-x"], "predicted_confidence": [1.0]}\n'
    assert score(line, "--label-names", "O,B-x", "--json")["f1"] == 1


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (["a DT B-NP\nb NN I-NP\n"], "different layers"),
        (["a DT DET\nb NN NOUN\n" * 3], "different layers"),
        (["a B-NP B-PER\nb B-VP B-LOC\nc O O\n" * 3], "different layers"),
        (["a O\nb O\n", "a O\nc O\n"], "f1:2: the word 'c' is 'b' at"),
        (["a O\nb O\n", "a O\n\nb O\n"], "f1:1: 1 tokens in the sentence, but 2"),
        (["a O\n\nb O\n", "a O\n"], "f0:3: the other file ends"),
        (["\n"], "no sentences"),
        (["absent\x1b[2J"], "absent\\x1b[2J: No such file"),
    ],
)
def test_errors_are_one_line(score, files, message):
    assert message in score(*files)


def test_the_gold_column_can_be_named(score):
    assert score("a DT B-NP DT\nb NN I-NP DT\n", "--label-column", "1", "--json")["accuracy"] == 0.5


def test_control_characters_are_escaped_in_reports(score):
    assert "x\\x1b[2J: precision" in score("a B-x\x1b[2J B-x\x1b[2J\n")


def test_standard_input_and_a_closed_pipe():
    done = subprocess.run([*LASO, "score"], input=BOTH, text=True, capture_output=True)
    assert done.stdout.startswith("processed 4 tokens with 2 phrases")
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run(
        [*LASO, "score"], input=BOTH.encode(), stdout=writer, stderr=subprocess.PIPE
    )
    os.close(writer)
    assert done.stderr == b""


@pytest.mark.parametrize("option", ["--help", "--version"])
def test_help_imports_nothing_heavy(option):
    command = [sys.executable, "-X", "importtime", *LASO[1:], option]
    done = subprocess.run(command, text=True, capture_output=True, check=True)
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "laso" in done.stdout
    assert not imported & {"numpy", "numba", "rich"}
