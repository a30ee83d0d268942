"""From a corpus to a model."""

import dataclasses
import logging
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from laso.cluster import Client
from laso.features.corpus import Corpus
from laso.formats.layout import Layout
from laso.learn.passes import STOPS, HeldOut, Passes, Progress, choose_slice
from laso.learn.recipe import Recipe
from laso.learn.team import Team
from laso.learn.threads import local_team
from laso.model.calibration import Calibration, calibrate
from laso.model.course import Course, check_corpus, prepare
from laso.model.explanation import feature_names
from laso.model.model import Model
from laso.options import UNSAVED, Options
from laso.search.weights import Rows, Weights
from laso.tasks.labelling import Labelling
from laso.tasks.task import Task

log = logging.getLogger("laso")

_PILOT, _MOST_ARCS = 10, 1_000_000
_FEW_TOKENS, _WIDEST_SLACK = 8_000, 4
_LEAST_CAP = 1_000_000


@dataclass
class Training:
    """Makes a new model or, from an `old` one, which stays as it is, one that has learned more.

    If a signal or a lost cluster ends it, `keep` gets the best model so far, uncalibrated.
    """

    options: Options
    dev: Corpus | None = None
    old: Model | None = None
    report: Callable[[Progress], None] | None = None
    keep: Callable[[Model], None] | None = None
    client: Client | None = None

    def on_corpus(self, kind: type[Task], corpus: Corpus, layout: Layout | None = None) -> Model:
        return self.on_course(prepare(kind, corpus, self.options, layout=layout, old=self.old))

    def on_course(self, course: Course) -> Model:
        task = course.task
        self.options.check()
        log.info("task %s: %s", task.name, task.describe())
        random = np.random.default_rng(self.options.random_state)
        held_out = self._held_out(course, random)
        model, unspoilt = self._learn(course, held_out, random)
        try:
            if held_out and unspoilt and isinstance(task, Labelling):
                before = dataclasses.replace(model, rows=unspoilt)
                model.calibration = _calibrate(before, held_out, self.dev or course.sample)
            return self._named(model, course)
        except KeyboardInterrupt:
            if self.keep:
                self.keep(self._named(model, course))
            raise

    def _learn(
        self, course: Course, held_out: HeldOut | None, random: np.random.Generator
    ) -> tuple[Model, Rows | None]:
        task, options = course.task, self.options
        recipe = usual = Recipe.of(options, task.beam, self._slack(course), task.dropout)
        if task.arow_rate and options.update == "arow" and options.rate is None:
            recipe = dataclasses.replace(usual, rate=task.arow_rate)
        passes = Passes(
            self._team(course, recipe),
            recipe.enqueue(),
            random,
            options.epochs,
            least=usual.least,
            report=self.report,
            patience=task.patience,
            share=task.pass_share,
        )
        try:
            rows, unspoilt = passes.run(held_out)
        except STOPS:
            if self.keep and (best := passes.so_far()):
                self.keep(self._named(self._model(course, recipe, passes, best), course))
            raise
        if count := passes.work.unreachable:
            log.warning("%d examples have a gold output that no search can reach", count)
        return self._model(course, recipe, passes, rows), unspoilt

    def _slack(self, course: Course) -> float | None:
        """With few tokens to learn spans from, the best path may fall far behind on its way."""
        slack = course.task.slack
        if self.old:
            return self.old.recipe.slack or slack
        if slack and course.recall > 1:
            return slack * float(np.clip(_FEW_TOKENS / course.blocks.tokens, 1, _WIDEST_SLACK))
        return slack

    def _held_out(self, course: Course, random: np.random.Generator) -> HeldOut | None:
        task, dev, (problem, sizes) = course.task, self.dev, course.blocks.sample
        if dev:
            check_corpus(type(task), dev, "dev")
            sentences = np.arange(len(dev.lengths))
            return HeldOut(task.problem(dev), sentences, task.judge(dev, sentences))
        if not len(sentences := choose_slice(sizes, random, task.sample)):
            return None
        return HeldOut(problem, sentences, task.judge(course.sample, sentences))

    def _team(self, course: Course, recipe: Recipe) -> Team:
        options = dataclasses.replace(self.options, max_features=self._cap(course))
        generation = 1 + (self.old.history["updates"] if self.old else 0)
        update = recipe.new_update(self._first_weights(course), generation)
        learning = recipe.new_learning(course.blocks.sample.problem, update)
        if self.client is None:
            return local_team(learning, course.blocks, options, recipe.new_learning)
        from laso.learn.remote import Cluster, count_shards

        blocks = course.dealt(count_shards(self.client, options.n_jobs))
        return Cluster(learning, blocks, options.max_features, recipe.new_learning, self.client)

    def _cap(self, course: Course) -> int | None:
        if self.options.max_features or not (share := course.task.features_per_token):
            return self.options.max_features
        known = len(self.old.rows.keys) if self.old else 0
        return 2 * known + max(share * course.blocks.tokens, _LEAST_CAP)

    def _first_weights(self, course: Course) -> Weights:
        shape, columns = course.task.shape, course.columns
        if self.old is None or columns is None:
            return Weights(*shape)
        rows, vectors = self.old.rows, np.zeros(shape[::-1], np.float32)
        vectors[:, columns] = rows.vectors
        return Weights(*shape, rows._replace(columns=columns[rows.columns], vectors=vectors))

    def _model(self, course: Course, recipe: Recipe, passes: Passes, rows: Rows) -> Model:
        updates = passes.team.learning.update.k - 1
        history = {"passes": passes.count, "updates": updates, "score": passes.score}
        names = (name for name in Options.__dataclass_fields__ if name not in UNSAVED)
        chosen = {name: np.asarray(getattr(self.options, name)).item() for name in names}
        guess = self.old.calibration if self.old else Calibration(_likely_temperature(recipe, rows))
        return Model(course.task, recipe, rows, guess, course.layout, chosen, history, {})

    def _named(self, model: Model, course: Course) -> Model:
        known = self.old.names if self.old else {}
        model.names = feature_names(model, course.blocks.sample.problem, course.sample, known)
        return model


def _likely_temperature(recipe: Recipe, rows: Rows) -> float:
    """Where calibration starts, and what a corpus too small for it gets."""
    if recipe.is_scaled or recipe.update == "logistic":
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
