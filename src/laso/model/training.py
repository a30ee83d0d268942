"""From a corpus to a model."""

import dataclasses
import logging
from collections.abc import Callable

import numpy as np

from laso.errors import DataError
from laso.features.corpus import Corpus
from laso.formats.layout import Layout
from laso.learn.loop import Learning
from laso.learn.passes import HeldOut, Passes, Progress, choose_slice
from laso.learn.recipe import Recipe
from laso.model.calibration import Calibration, calibrate
from laso.model.explanation import feature_names
from laso.model.model import Model
from laso.options import Options
from laso.search.weights import Rows, Weights
from laso.tasks.labelling import Labelling
from laso.tasks.task import Task

log = logging.getLogger("laso")

_PILOT, _MOST_ARCS = 10, 1_000_000
_UNSAVED = ("wordlist", "template", "vectors", "n_jobs")


def train(
    kind: type[Task],
    corpus: Corpus,
    options: Options,
    *,
    dev: Corpus | None = None,
    layout: Layout | None = None,
    old: Model | None = None,
    report: Callable[[Progress], None] | None = None,
) -> Model:
    """A new model or, from an `old` one, which stays as it is, one that has learned more."""
    options.check()
    _check(kind, corpus, "training")
    if dev:
        _check(kind, dev, "dev")
    task, weights = _resumed(old, corpus) if old else _fresh(kind, corpus, options)
    log.info("task %s: %s", task.name, task.describe())
    recipe = usual = Recipe.of(options, task.beam, task.slack, task.dropout)
    if task.arow_rate and options.update == "arow" and options.rate is None:
        recipe = dataclasses.replace(usual, rate=task.arow_rate)
    random = np.random.default_rng(options.random_state)
    update = recipe.new_update(weights, 1 + (old.history["updates"] if old else 0))
    layout = layout or (old.layout if old else task.layout(corpus))
    corpus = task.examples(corpus)
    problem, sizes = task.problem(corpus, options), task.sizes(corpus)
    learning = Learning(problem, update, recipe.enqueue(), recipe.strategy, dropout=recipe.dropout)

    held = dev or corpus
    sentences = np.arange(len(dev.lengths)) if dev else choose_slice(sizes, random, task.sample)
    held_out = None
    if len(sentences):
        held_problem = task.problem(dev) if dev else problem
        held_out = HeldOut(held_problem, sentences, task.judge(held, sentences))
    passes = Passes(learning, problem, sizes, recipe.enqueue(), random, options.epochs)
    passes.least, passes.report, passes.patience = usual.least, report, task.patience
    rows, unspoilt = passes.run(held_out)
    if learning.unreachable:
        log.warning("%d examples have a gold output that no search can reach", learning.unreachable)

    history = {"passes": passes.count, "updates": update.k - 1, "score": passes.score}
    del passes, learning, update, weights  # they are most of the memory

    chosen = {f.name: getattr(options, f.name) for f in dataclasses.fields(Options)}
    chosen = {k: np.asarray(v).item() for k, v in chosen.items() if k not in _UNSAVED}
    guess = old.calibration if old else Calibration(_likely_temperature(recipe, rows))
    model = Model(task, recipe, rows, guess, layout, chosen, history, {})
    if held_out and unspoilt and isinstance(task, Labelling):
        model.calibration = _calibrate(dataclasses.replace(model, rows=unspoilt), held_out, held)
    model.names = feature_names(model, problem, corpus, old.names if old else {})
    return model


def _check(kind: type[Task], corpus: Corpus, name: str) -> None:
    if not corpus.size:
        raise DataError(f"the {name} data has no tokens")
    count = len(corpus.labels)
    if count != (kind.layer_count or max(count, 2)):
        wanted = kind.layer_count or "two or more"
        raise DataError(f"the task {kind.name} learns {wanted} layers of labels, not {count}")


def _fresh(kind: type[Task], corpus: Corpus, options: Options) -> tuple[Task, Weights]:
    task = kind.learn(corpus, options)
    return task, Weights(*task.shape)


def _resumed(old: Model, corpus: Corpus) -> tuple[Task, Weights]:
    task, columns = old.task.extended(corpus)
    vectors = np.zeros(task.shape[::-1], np.float32)
    vectors[:, columns] = old.rows.vectors
    rows = old.rows._replace(columns=columns[old.rows.columns], vectors=vectors)
    return task, Weights(*task.shape, rows)


def _likely_temperature(recipe: Recipe, rows: Rows) -> float:
    """Where calibration starts, and what a corpus too small for it gets."""
    if recipe.update in ("pa", "arow", "logistic"):
        return 1.0 if recipe.update == "logistic" else 0.3
    return 3 * float(np.sqrt(np.square(rows.values).sum() / max(len(rows.values), 1))) or 1.0


def _calibrate(model: Model, held_out: HeldOut, corpus: Corpus) -> Calibration:
    """On as many of the examples as suffice, and have lattices that fit in a little memory."""
    examples, enqueue = held_out.examples, model.recipe.lattice_enqueue()
    pilot = examples[:: len(examples) // _PILOT + 1]
    arcs = model.lattices(held_out.problem, pilot, enqueue).size * len(examples) / len(pilot)
    excess = max(corpus.lengths[examples].sum() / model.task.sample, arcs / _MOST_ARCS)
    sentences = examples[:: max(round(excess), 1)]
    beliefs = model.beliefs(held_out.problem, corpus, sentences)
    gold = model.labelling.gold_codes(corpus, sentences)
    return calibrate(beliefs, gold, model.calibration.temperature)
