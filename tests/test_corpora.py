"""Whole runs with the defaults. On real corpora, dev scores must stay above a floor."""

import json

import pytest

import laso
from laso.cli import main


def run(capsys, *arguments):
    with pytest.raises(SystemExit) as stop:
        main([*map(str, arguments)])
    assert stop.value.code == 0
    return capsys.readouterr().out


@pytest.mark.parametrize(
    ("train", "dev", "measure", "floor"),
    [
        ("ncbi_disease/train.tsv", "ncbi_disease/devel.tsv", "f1", 0.815),
        ("wnut17/wnut17train.conll", "wnut17/emerging.dev.conll", "f1", 0.32),
        (*(f"ud_wolof_wtb/wo_wtb-ud-{x}.conllu" for x in ("train", "dev")), "accuracy", 0.93),
    ],
)
def test_defaults(corpora, tmp_path, capsys, train, dev, measure, floor):
    model, output = tmp_path / "model", tmp_path / "output.txt"
    run(capsys, "train", corpora / train, "-o", model)
    score = json.loads(run(capsys, "eval", model, corpora / dev, "--json"))
    assert score[measure] > floor
    run(capsys, "predict", model, corpora / dev, "-o", output)
    assert json.loads(run(capsys, "score", corpora / dev, output, "--json")) == score


def test_json_lines_with_character_spans(tmp_path, capsys):
    lines = [
        {"text": f"{who} flew to {city}.", "label": [[len(who) + 9, len(who + city) + 9, "LOC"]]}
        for who in ("She", "They", "Zoë")
        for city in ("Oslo", "New York", "São Paulo")
    ]
    (tmp_path / "train.jsonl").write_text("".join(f"{json.dumps(line)}\n" for line in lines))
    (tmp_path / "raw.txt").write_text("Zoë flew to New York.\n", "utf-8")
    run(capsys, "train", tmp_path / "train.jsonl", "-o", tmp_path / "model")
    found = json.loads(run(capsys, "predict", tmp_path / "model", tmp_path / "raw.txt", "--text"))
    assert found["spans"] == [{"start": 12, "end": 20, "label": "LOC", "text": "New York"}]


def test_a_tiny_corpus_gives_no_span_that_its_own_model_rules_out(corpora):
    def sentences(name):
        blocks = (corpora / "wnut17" / name).read_text("utf-8").replace("\t\n", "\n").split("\n\n")
        rows = ([line.split("\t") for line in block.split("\n")] for block in blocks[:600])
        return zip(*(map(list, zip(*row, strict=True)) for row in rows), strict=True)

    (X, y), (dev, _) = sentences("wnut17train.conll"), sentences("emerging.dev.conll")
    for start in 0, 300:
        tagger = laso.Tagger().fit(X[start : start + 15], y[start : start + 15])
        assert min(s.confidence for spans in tagger.predict_spans(dev) for s in spans) > 0.002
