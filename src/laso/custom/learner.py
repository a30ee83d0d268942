"""The estimator for a user's own problem."""

import dataclasses
import functools
import logging
import math
import os
from collections.abc import Callable, Iterable, Sized
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from laso.atomic import write_atomically
from laso.custom.adapter import Adapter
from laso.custom.batch import AnyProblem, listed, locating, outputs, prepared
from laso.custom.problem import Problem
from laso.custom.rules import OwnUpdate, reorder
from laso.errors import DataError, ModelError, NotFittedError, OptionError, SearchError
from laso.formats import model_file
from laso.lazy import cached_property
from laso.learn.blocks import Block, Blocks
from laso.learn.passes import HeldOut, Passes, Progress
from laso.learn.recipe import Recipe
from laso.learn.stored import rows_from_arrays, rows_to_arrays
from laso.learn.threads import local_team
from laso.options import (
    MAX_BEAM,
    MAX_NBEST,
    UPDATES,
    LearningOptions,
    Path,
    check_choice,
    check_count,
    check_number,
    count_jobs,
)
from laso.params import Params
from laso.search.decoder import Decoder
from laso.search.paths import Paths, best_paths
from laso.search.problem import CompiledProblem
from laso.search.queue import enqueue_function
from laso.search.weights import Rows, Weights

if TYPE_CHECKING:
    from laso.trace.picture import Trace

log = logging.getLogger("laso")

SEARCHES = ("beam", "greedy", "exact", "best-first", "depth-first", "breadth-first")
BY_LEVEL = ("beam", "greedy", "exact")
BEAM = 4

_BLIND = ("depth-first", "breadth-first")
_OWN = "own"  # what a model file has in place of a function
_PATHS_PER_OUTPUT = 4


class Solution(NamedTuple):
    output: Any
    score: float


@dataclass(eq=False)
class Learned:
    """All that `fit` finds."""

    problem: str
    shape: tuple[int, int]
    rows: Rows
    moves: list[str]  # the names of a plain problem's moves, by number

    @cached_property
    def weights(self) -> Weights:
        return Weights(*self.shape, self.rows)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "weights"}


@dataclass(eq=False, kw_only=True, repr=False)
class Learner(LearningOptions, Params):
    """Learns to search a `Problem` or a `CompiledProblem`.

    `search` is one of `SEARCHES` or a function `(nodes, new) -> nodes`. `update` is a rule's name
    or a function from a `Correction` to a step. `budget` limits the expansions of one search.
    """

    problem: AnyProblem = field(kw_only=False)
    strategy: Any = None  # max-violation for searches that go level by level, and else laso
    slack: float | None = None  # a node this far behind the best of its beam is dropped
    budget: int = 200_000

    def fit(
        self,
        X: Iterable[Any],
        y: Iterable[Any],
        X_dev: Iterable[Any] | None = None,
        y_dev: Iterable[Any] | None = None,
        *,
        progress: Callable[[Progress], None] | None = None,
    ) -> Self:
        """Learn from scratch. With dev data, keep the pass that `problem.score` likes best."""
        if (X_dev is None) != (y_dev is None):
            raise DataError("give both X_dev and y_dev, or neither")
        recipe, enqueue = self._recipe(), self._enqueue()
        X, y = listed(X, y)
        batch = prepared(self.problem, X, y)
        weights, is_own = Weights(batch.labels, batch.dimensions), callable(self.update)
        update = OwnUpdate(weights, self.update) if is_own else recipe.new_update(weights)
        new_learning = functools.partial(recipe.new_learning, enqueue=enqueue, budget=self.budget)
        learning = new_learning(batch, update)
        held_out = None if X_dev is None or y_dev is None else self._held_out(batch, X_dev, y_dev)
        sizes = np.array([max(len(x), 1) if isinstance(x, Sized) else 1 for x in X])
        team = local_team(learning, Blocks(Block(batch, sizes)), self, new_learning)
        random = np.random.default_rng(self.random_state)
        passes = Passes(team, enqueue, random, self.epochs, report=progress)
        try:
            with locating(learning.space):
                rows, _ = passes.run(held_out)
        except KeyboardInterrupt:
            if best := passes.so_far():
                self._keep(batch, passes, best)
            raise
        if passes.work.unreachable == len(X):
            raise SearchError("no example has a y-good path to a goal; laso.check says why")
        if count := passes.work.unreachable:
            log.warning("%d examples have an answer that no search reaches", count)
        self._keep(batch, passes, rows)
        return self

    def _keep(self, batch: CompiledProblem, passes: Passes, rows: Rows) -> None:
        moves = [*batch.planner.numbers] if isinstance(batch, Adapter) else []
        shape = batch.labels, batch.dimensions
        self.learned_ = Learned(type(self.problem).__name__, shape, rows, moves)
        self.passes_, self.mistakes_ = passes.count, passes.work.mistakes
        self.updates_ = passes.team.learning.update.k - 1

    def _held_out(self, batch: CompiledProblem, X: Iterable[Any], y: Iterable[Any]) -> HeldOut:
        X, y = listed(X, y)
        dev = prepared(self.problem, X)
        if (dev.labels, dev.dimensions) != (batch.labels, batch.dimensions):
            raise DataError("the problem has other labels or dimensions for the dev data")
        if isinstance(dev, Adapter) and isinstance(batch, Adapter):
            dev.planner = batch.planner

        def score(paths: Paths) -> float:
            return _mean_score(dev, y, outputs(dev, paths, range(len(X))))

        return HeldOut(dev, np.arange(len(X)), score)

    def predict(self, X: Iterable[Any], *, beam: int | None = None) -> list[Any]:
        """The problem's `output` for each input."""
        X = list(X)
        batch, weights = self._prepare(X)
        decoder = Decoder(batch, weights, self._enqueue(beam), self.budget)
        return outputs(batch, _decode(decoder, range(len(X))), range(len(X)))

    def predict_nbest(
        self, X: Iterable[Any], n: int, *, beam: int | None = None
    ) -> list[list[Solution]]:
        """For each input, up to n distinct outputs. The first is what `predict` gives.

        The others are the best in the lattice of a wider beam search, or of exact search.
        """
        check_count("n", n, 1, MAX_NBEST)
        X, most = list(X), n * _PATHS_PER_OUTPUT
        batch, weights = self._prepare(X)
        first = Decoder(batch, weights, self._enqueue(beam), self.budget)
        wide = Decoder(batch, weights, self._recipe().lattice_enqueue(beam, most))
        wide.search.budget = self.budget * most
        ranked = []
        for x in range(len(X)):
            found: list[Solution] = []
            best = _decode(first, [x])
            _decode(wide, [x])
            for paths in best, best_paths(wide.lattices, most):
                made = outputs(batch, paths, [x] * paths.count)
                for output, score in zip(made, paths.paths["score"].tolist(), strict=True):
                    if len(found) < n and not any(_same(output, old) for old, _ in found):
                        found.append(Solution(output, score))
            ranked.append(found)
        return ranked

    def score(self, X: Iterable[Any], y: Iterable[Any]) -> float:
        """The mean of `problem.score`, which by default is the share of outputs equal to y."""
        X, y = listed(X, y)
        return _mean_score(self.problem, y, self.predict(X))

    def expansions(self, X: Iterable[Any], *, beam: int | None = None) -> list[int]:
        """For each input, how many nodes the search expands."""
        X = list(X)
        decoder, totals = Decoder(*self._prepare(X), self._enqueue(beam), self.budget), [0]
        for x in range(len(X)):
            _decode(decoder, [x])
            totals.append(decoder.search.expansions)
        return [*map(int, np.diff(totals))]

    def trace(self, x: Any, y: Any = None, *, beam: int | None = None) -> "Trace":
        """A picture of the search on one input. With the answer, it shows where that was lost."""
        from laso.trace.own import trace_problem

        batch, weights = self._prepare([x], None if y is None else [y], explains=True)
        spare, enqueue = self._prepare([x])[0], self._enqueue(beam)
        return trace_problem(batch, spare, weights, enqueue, self.budget, x, y is not None)

    def save(self, path: Path) -> None:
        """Write the weights and the options. The file holds no code."""
        learned, options = self._learned, self.get_params()
        del options["problem"], options["n_jobs"]
        if self.search == "beam":
            options["beam"] = self.beam or BEAM
        options = {k: _OWN if callable(v) else np.asarray(v).item() for k, v in options.items()}
        settings = {"problem": learned.problem, "shape": learned.shape, "moves": learned.moves}
        content = model_file.to_bytes(settings | {"options": options}, rows_to_arrays(learned.rows))
        write_atomically(path, content)

    @classmethod
    def load(cls, path: Path, problem: AnyProblem, **options: Any) -> Self:
        """A saved learner. `options` replace saved ones; your own functions must be given again."""
        name = os.fspath(path)
        settings, arrays = model_file.from_bytes(model_file.read_bytes(path), name)
        if "task" in settings:
            raise ModelError(f"{name}: this model is of a built-in task; use laso.load")
        with model_file.refusing_damage(name):
            saved, (labels, dimensions) = dict(settings["options"]), map(int, settings["shape"])
            rows = rows_from_arrays(arrays, labels, dimensions)
            moves = [*map(str, settings["moves"])]
            learned = Learned(str(settings["problem"]), (labels, dimensions), rows, moves)
            own = [name for name in ("search", "update") if saved.get(name) == _OWN]
            cls(problem, **{k: v for k, v in saved.items() if k not in own})._recipe()
        if saved.get("search") == _OWN and "search" not in options:
            raise ModelError(f"{name}: the model had your own enqueue function; give it as search")
        if saved.get("update") == _OWN:  # prediction does not need it
            saved["update"] = "perceptron"
        if learned.problem != type(problem).__name__:
            log.warning("%s: the model was trained for a problem named %r", name, learned.problem)
        self = cls(problem, **saved).set_params(**options)
        self.learned_ = learned
        return self

    @property
    def _learned(self) -> Learned:
        if not hasattr(self, "learned_"):
            raise NotFittedError("this Learner has not been fitted yet")
        return self.learned_

    def _prepare(
        self, X: list[Any], y: list[Any] | None = None, explains: bool = False
    ) -> tuple[CompiledProblem, Weights]:
        if self.search in _BLIND and not hasattr(self, "learned_"):  # they heed no weights
            batch = prepared(self.problem, X, y, (), explains)
            return batch, Weights(batch.labels, batch.dimensions)
        learned = self._learned
        batch = prepared(self.problem, X, y, learned.moves, explains)
        if (batch.labels, batch.dimensions) != learned.shape:
            raise ModelError(
                "the weights were learned for another problem, or other labels or dimensions"
            )
        return batch, learned.weights

    def _check_rules(self) -> None:
        if not callable(self.search):
            check_choice("search", self.search, SEARCHES)
        if not callable(self.update):
            check_choice("update", self.update, UPDATES)
        check_count("budget", self.budget or 0, 1, 10**12)
        if self.slack is not None:
            check_number("slack", self.slack, "above 0", 1e-9, 1e9)
        has_own_rule = callable(self.search) or callable(self.update)
        if (has_own_rule or isinstance(self.problem, Problem)) and count_jobs(self.n_jobs) > 1:
            raise OptionError("n_jobs needs a CompiledProblem, and a built-in search and update")
        if self.dropout and isinstance(self.problem, Problem):
            raise OptionError("dropout hides features of sites, which only a CompiledProblem has")

    def _recipe(self) -> Recipe:
        usual = "max-violation" if self.search in BY_LEVEL else "laso"
        options = dataclasses.replace(
            self, strategy=usual if self.strategy is None else self.strategy
        )
        options.check()
        if callable(self.update):
            options.update = "perceptron"
        return Recipe.of(options, BEAM, None)

    def _enqueue(self, beam: int | None = None) -> dict[str, Any]:
        self._recipe()
        check_count("beam", beam, 1, MAX_BEAM)
        if callable(self.search):
            return {"custom": functools.partial(reorder, self.search)}
        search = "beam" if beam and self.search in BY_LEVEL else self.search
        width = beam or self.beam or (BEAM if search == "beam" else None)
        return enqueue_function(search, width) | {"slack": self.slack or math.inf}


def _decode(decoder: Decoder, inputs: Iterable[int]) -> Paths:
    space = decoder.search.space
    with locating(space):
        return decoder.decode(space.problem, np.fromiter(inputs, np.int64))


def _mean_score(problem: AnyProblem, y: list[Any], found: list[Any]) -> float:
    score = float(np.mean([*map(problem.score, y, found)]))
    if not 0 <= score <= 1:
        raise DataError(f"the problem's score must be from 0 to 1, not {score}")
    return score


def _same(left: Any, right: Any) -> bool:
    return bool(np.array_equal(left, right) if isinstance(left, np.ndarray) else left == right)
