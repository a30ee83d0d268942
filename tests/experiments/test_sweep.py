import itertools
import json
import statistics

import pytest
from dask_cluster import cluster_client  # noqa: F401

from laso.experiments import sweep
from laso.learn.passes import Progress


@pytest.mark.parametrize("task", ["tag", "chunk", "joint"])
def test_a_cell_is_what_train_and_eval_give(command, sample, tmp_path, task):
    train, dev, model = sample / "train.txt", sample / "test.txt", tmp_path / "model"
    shared = (train, "--dev", dev, "--task", task, "--epochs", 2)
    found = command("sweep", *shared, "--beams", "1,3", "--decoding-beams", "2,1", "--json")
    command("train", *shared, "--beam", 3, "-o", model)
    models = json.loads(found)["models"]
    assert [(m["beam"], len(m["passes"])) for m in models] == [(1, 2), (3, 2)]
    for cell, beam in zip(models[1]["decoding"], (2, 1), strict=True):
        assert cell["details"] == json.loads(command("eval", model, dev, "--beam", beam, "--json"))


def test_each_model_is_trained_once_and_tables_average_seeds(
    command, sample, tmp_path, monkeypatch
):
    trained, train = [], sweep.Training.on_course

    def counting(training, course):
        trained.extend([len(course.sample.lengths)] * bool(training.dev))
        return train(training, course)

    monkeypatch.setattr(sweep.Training, "on_course", counting)
    grid = ("--beams", "1,2", "--updates", "perceptron,pa", "--seeds", "0,1,1")
    text = command("sweep", sample / "train.txt", *grid, "--epochs", 1, "-o", tmp_path / "out")
    sentences = (sample / "train.txt").read_text().strip().count("\n\n") + 1
    assert trained == [sentences * 9 // 10] * 8
    models = json.loads((tmp_path / "out").read_text())["models"]
    scores = [100 * model["decoding"][0]["score"] for model in models[-2:]]
    title, _, _, row = text.split("\n\n")[1].split("\n")
    assert title == "pa, max-violation"
    assert row.split()[:3] == [
        "2",
        f"{statistics.mean(scores):.2f}",
        f"±{statistics.stdev(scores):.2f}",
    ]
    assert all("██" in table for table in text.split("\n\n")[:2])


def test_jobs_and_a_cluster_change_no_score(command, sample, cluster_client):  # noqa: F811
    def scores(*options):
        grid = ("--beams", "1,2", "--seeds", "0,1", "--epochs", 2, "--json")
        models = json.loads(command("sweep", sample / "train.txt", *grid, *options))["models"]
        return [(model["beam"], model["seed"], model["decoding"]) for model in models]

    assert scores() == scores("-j", 2) == scores("--scheduler", cluster_client.scheduler.address)


def test_the_stopwatch_leaves_out_scoring(monkeypatch):
    times = iter([2.0, 10.0, 13.0, 20.0])
    monkeypatch.setattr(sweep.time, "thread_time", lambda: next(times))
    watch = sweep._Stopwatch(0.0, None, last=0.0)
    for score in (None, 0.5, None, 0.7):
        watch(Progress(1, 2, 1.0, 0.0, score))
    assert watch.curve == [(2.0, 0.5), (5.0, 0.7)]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (("--beams", "1,x"), "--beams takes whole numbers"),
        (("--beams", "0"), "beam must be a whole number"),
        (("--decoding-beams", "-1"), "a decoding beam must be"),
        (("--seeds", ""), "--seeds takes values"),
        (("--updates", "pa,sgd"), "update must be one of"),
        (("--search", "exact"), "no beam to vary"),
        (("-o", "no/folder"), "its folder does not exist"),
    ],
)
def test_bad_options_are_refused_before_any_file_is_read(command, words, cause):
    assert cause in command("sweep", "missing.txt", *words)


def test_one_sentence_needs_dev_data(command, tmp_path):
    (tmp_path / "one").write_text("a X\nb Y\n")
    assert "give --dev" in command("sweep", tmp_path / "one")


def test_transduction_is_split_and_swept(command, tmp_path):
    words = ["".join(letters) for letters in itertools.permutations("abcd")]
    (tmp_path / "pairs.tsv").write_text("".join(f"{w}\t{' '.join(w.upper())}\n" for w in words))
    found = command("sweep", tmp_path / "pairs.tsv", "--task", "transduce", "--beams", 2, "--json")
    assert json.loads(found)["models"][0]["decoding"][0]["score"] == 1


def test_parsing_is_swept_with_its_own_strategy(command, tmp_path):
    rows = [(1, "dogs", "NOUN", 2, "nsubj"), (2, "bark", "VERB", 0, "root")]
    sentence = "".join("{}\t{}\t_\t{}\t_\t_\t{}\t{}\t_\t_\n".format(*row) for row in rows)
    (tmp_path / "trees.conllu").write_text(f"{sentence}\n" * 10)
    found = command("sweep", tmp_path / "trees.conllu", "--task", "parse", "--beams", 2, "--json")
    [model] = json.loads(found)["models"]
    assert (model["strategy"], model["decoding"][0]["score"]) == ("delayed", 1)
