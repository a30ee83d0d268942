"""The experiments of Daumé III and Marcu's slides, under their strategy and features."""

import dataclasses
from collections.abc import Callable
from importlib.metadata import version
from itertools import product
from typing import Any, NamedTuple

from laso.experiments.data import Data
from laso.experiments.sweep import Experiment, Trial, part
from laso.files.training import LabelledFiles
from laso.options import Options
from laso.tasks import task_named

UPDATES = ("perceptron", "alma")
CHART_BEAMS = (1, 5, 25)
_CHARTED = (*CHART_BEAMS, None)  # None is exact search
TABLE_BEAMS = (1, 5, 10, 25, 50)
FEW_SENTENCES = 400  # on which the slides' factorial CRF took 13.6 hours

PUBLISHED = [
    [93.9, 92.8, 91.9, 91.3, 90.9],
    [90.5, 94.3, 94.4, 94.1, 94.1],
    [89.5, 94.3, 94.4, 94.2, 94.2],
    [88.7, 94.2, 94.5, 94.3, 94.3],
    [88.4, 94.2, 94.4, 94.2, 94.4],
]
"""The slides' beam table, by training and decoding beam."""

Figures = dict[str, Any]


class Scale(NamedTuple):
    """How many sentences to learn from and to score, None for all, and how many passes."""

    train: int | None
    test: int | None
    passes: int


FULL, QUICK = Scale(None, None, 4), Scale(600, 300, 3)


def run(data: Data, scale: Scale, announce: Callable[[str], None]) -> Figures:
    """Every figure of the report, as JSON. Scores are in points, and times in CPU seconds."""
    base = Options(strategy="laso", features="slides", wordlist=data.lists, epochs=scale.passes)
    chunk, joint = (_experiment(task, data, scale, base) for task in ("chunk", "joint"))
    fewer = scale._replace(train=min(scale.train or FEW_SENTENCES, FEW_SENTENCES))
    few = _experiment("joint", data, fewer, base)

    def trials(experiment: Experiment, has_table: bool, has_chart: bool) -> list[Trial]:
        settings: list[tuple[str, int | None]] = [*product(UPDATES, CHART_BEAMS)]
        settings += product(UPDATES, [None] * has_chart)
        settings += [("alma", b) for b in TABLE_BEAMS if has_table and b not in CHART_BEAMS]
        done = []
        for update, beam in sorted(settings, key=lambda s: (UPDATES.index(s[0]), s[1] or 1e9)):
            announce(
                f"{experiment.course.task.name} on {experiment.sentences:,} sentences: "
                f"{update}, {search_name(beam)}"
            )
            search = "beam" if beam else "exact"
            options = dataclasses.replace(base, update=update, search=search, beam=beam)
            is_row = has_table and update == "alma" and beam
            beams = TABLE_BEAMS if is_row else [beam]
            has_curve = has_chart and beam in _CHARTED
            done.append(experiment.trial(options, beams, has_curve))
        return done

    chunkers, taggers = trials(chunk, True, True), trials(joint, True, False)
    return {
        "version": version("laso"),
        "train_sentences": chunk.sentences,
        "test_sentences": len(chunk.dev.lengths),
        "few_sentences": few.sentences,
        "passes": scale.passes,
        "is_whole": scale.train is None,
        "chunking": [
            _summary(t) | {"curve": _curve(t)} for t in chunkers if t.options.beam in _CHARTED
        ],
        "joint": [*map(_summary, taggers)],
        "joint_few": [*map(_summary, trials(few, False, False))],
        "beams": TABLE_BEAMS,
        "tables": {
            "published": PUBLISHED,
            "chunking": _table(chunkers, "chunk_f1"),
            "joint_accuracy": _table(taggers, "joint_accuracy"),
            "joint_chunk_f1": _table(taggers, "chunk_f1"),
        },
    }


def search_name(beam: int | None) -> str:
    return f"beam {beam}" if beam else "exact"


def _experiment(task: str, data: Data, scale: Scale, options: Options) -> Experiment:
    files = LabelledFiles(task_named(task))
    layout, train = files.whole([data.train])
    test = part(files.dev(data.test, layout), slice(scale.test))
    return Experiment(files.kind, layout, part(train, slice(scale.train)), test, options)


def _points(score: Any) -> dict[str, float]:
    if not hasattr(score, "layers"):
        return {"chunk_f1": 100 * score.value}
    tags, chunks = (100 * layer.value for layer in score.layers.values())
    return {"joint_accuracy": 100 * score.value, "tag_accuracy": tags, "chunk_f1": chunks}


def _summary(trial: Trial) -> Figures:
    update, beam, seconds = trial.options.update, trial.options.beam, trial.curve[-1].seconds
    return {"update": update, "beam": beam, "seconds": seconds, **_points(trial.scores[beam])}


def _curve(trial: Trial) -> list[Figures]:
    return [{"seconds": seconds, "chunk_f1": 100 * score} for seconds, score in trial.curve]


def _table(trials: list[Trial], measure: str) -> list[list[float]]:
    rows = [trial.scores.values() for trial in trials if len(trial.scores) > 1]
    return [[_points(score)[measure] for score in row] for row in rows]
