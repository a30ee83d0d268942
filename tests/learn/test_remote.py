"""Training on a real scheduler with two worker processes."""

from pathlib import Path

import numpy as np
import pytest
import toy
from dask_cluster import cluster_client, kill_a_worker  # noqa: F401
from distributed import Client, LocalCluster

import laso
from laso.cli import main
from laso.files.training import LabelledFiles
from laso.model import storage
from laso.model.training import Training
from laso.options import Options
from laso.tasks.tagging import TagTask

SAMPLE = Path(laso.__file__).parent / "sample"
FILES = LabelledFiles(TagTask)


@pytest.fixture
def client(cluster_client):  # noqa: F811
    return cluster_client


def test_a_killed_worker_changes_nothing_and_shards_stay_put(client):
    layout, corpus = FILES.whole([SAMPLE / "train.txt"])
    homes, kills = [], [kill_a_worker]

    def look(_):
        homes.append({k: v for k, v in client.who_has().items() if k.startswith("bytes")})

    def kill(now):
        if now.number == 2 and kills:
            kills.pop()(client)

    calm, troubled = (
        Training(Options(epochs=4), report=report, client=client).on_corpus(TagTask, corpus, layout)
        for report in (look, kill)
    )
    assert not kills
    assert storage.to_bytes(calm) == storage.to_bytes(troubled)
    assert all(home == homes[0] for home in homes)
    assert len({*map(tuple, homes[0].values())}) == 2 == sum(map(len, homes[0].values()))


def test_the_command_trains_from_blocks_on_disk(client, tmp_path, monkeypatch):
    monkeypatch.setattr("laso.formats.source.BLOCK_BYTES", 4000)
    monkeypatch.setattr("laso.files.training.BLOCK", 300)
    monkeypatch.setattr("laso.files.training.IN_MEMORY", 1000)
    scores, model = [], str(tmp_path / "m")
    for more in [], ["--scheduler", client.scheduler.address, "--jobs", "3"]:
        with pytest.raises(SystemExit, match=r"^0$"):
            main(
                ["train", f"{SAMPLE}/train.txt", "-o", model, "--dev", f"{SAMPLE}/test.txt", *more]
            )
        scores.append(storage.load(model).history["score"])
    assert scores[1] > scores[0] - 0.02 > 0.85


def test_a_cluster_reaches_the_accuracy_of_one_machine(client, corpora):
    layout, corpus = FILES.whole([corpora / "conll2000/train.txt"])
    test = FILES.dev(corpora / "conll2000/test.txt", layout)
    local, remote = (
        Training(Options(epochs=4), test, client=x).on_corpus(TagTask, corpus)
        for x in (None, client)
    )
    assert remote.history["score"] > local.history["score"] - 0.002


def test_a_worker_with_another_laso_is_refused(client, monkeypatch):
    monkeypatch.setattr("laso.cluster.fingerprint", lambda: "another")
    with pytest.raises(laso.WorkerError, match="another version of laso"):
        laso.Tagger().fit([["a"]], [["A"]], client=client)


@pytest.mark.parametrize(("loss", "cause"), [("close", "went away"), ("scale", "no workers")])
def test_a_lost_cluster_is_one_clear_error_and_the_model_is_kept(monkeypatch, loss, cause):
    for name in "_SECONDS_TO_CONNECT", "_SECONDS_FOR_WORKERS":
        monkeypatch.setattr(f"laso.cluster.{name}", 1)
    place = {"host": "127.0.0.1", "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    tagger = laso.Tagger(epochs=1000)

    def lose(now):
        if now.number == 2:
            cluster.close() if loss == "close" else cluster.scale(0)

    with (
        LocalCluster(1, processes=False, protocol="tcp", silence_logs=100, **place) as cluster,
        Client(cluster.scheduler_address, timeout=2, set_as_default=False) as own,
        pytest.raises(laso.WorkerError, match=cause),
    ):
        tagger.fit([["a"], ["b"]], [["A"], ["B"]], client=own, progress=lose)
    assert tagger.predict([["b"]]) == [["B"]]


def test_a_cap_bounds_the_rounds(client, monkeypatch):
    monkeypatch.setattr("laso.learn.remote._FEWEST_TOKENS", 1)
    (X, y, _), reports = toy.tagged(100), []
    laso.Tagger(epochs=2, max_features=100).fit(X, y, X, y, client=client, progress=reports.append)
    shares = [0, *(r.done for r in reports if r.number == 2)]
    assert shares[-1] == 1
    assert max(np.diff(shares)) * sum(map(len, X)) < 2.2 * 100
