"""What the estimators of all built-in tasks do."""

import dataclasses
import math
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

from laso.atomic import write_atomically
from laso.cluster import Client
from laso.errors import DataError, NotFittedError
from laso.features.corpus import Corpus, Label, as_list, batches, read_labels
from laso.formats.layout import Key
from laso.learn.passes import Progress
from laso.model import storage
from laso.model.explanation import Decision, Strength, explain, strengths
from laso.model.model import Model
from laso.model.nbest import best_outputs
from laso.model.threads import threaded
from laso.model.training import Training
from laso.options import Options, Path, count_jobs
from laso.params import Params
from laso.tasks import TASKS, task_named

if TYPE_CHECKING:
    from laso.trace.picture import Trace

Sentences = Iterable[Iterable[Any]]


class Output(NamedTuple):
    """The labels of a sentence, and the probability that all are right."""

    labels: Any
    probability: float


@dataclass(eq=False, kw_only=True, repr=False)
class Estimator(Options, Params):
    """X is sentences, and y their labels."""

    task: ClassVar[str]
    is_layered: ClassVar[bool] = False  # a token's label is a tuple, with one for each layer
    inputs: ClassVar[str] = "sentences"  # what messages call the items of X
    batch: ClassVar[int] = 16_000  # the tokens and sentences that are predicted at a time

    def fit(
        self,
        X: Sentences,
        y: Sentences,
        X_dev: Sentences | None = None,
        y_dev: Sentences | None = None,
        *,
        progress: Callable[[Progress], None] | None = None,
        client: Client | None = None,
    ) -> Self:
        """Learn from scratch. Passes stop on the dev data, or else on a slice of X."""
        if (X_dev is None) != (y_dev is None):
            raise DataError("give both X_dev and y_dev, or neither")
        self.check()
        corpus = self._corpus(X, y, names=True, is_new=True)
        dev = None if X_dev is None else self._corpus(X_dev, y_dev, is_new=True)
        training = Training(self, dev, report=progress, keep=self._keep, client=client)
        self._keep(training.on_corpus(task_named(self.task), corpus))
        return self

    def fit_files(
        self,
        paths: Path | Iterable[Path],
        dev: Path | None = None,
        *,
        word_column: Key | None = None,
        label_columns: Sequence[Key] = (),
        label_names: Sequence[str] = (),
        encoding: str = "utf-8",
        cache: Path | None = None,
        progress: Callable[[Progress], None] | None = None,
        client: Client | None = None,
    ) -> Self:
        """Learn from files, as `laso train` does. They may be larger than memory."""
        from laso.files.cache import course_of
        from laso.files.training import LabelledFiles

        self.check()
        columns = word_column, label_columns, label_names
        files = LabelledFiles(task_named(self.task), *columns, self.template, encoding)
        with course_of(files, _paths(paths), self, cache) as course:
            held = files.dev(dev, course.layout) if dev else None
            training = Training(self, held, report=progress, keep=self._keep, client=client)
            self._keep(training.on_course(course))
        return self

    def partial_fit(self, X: Sentences, y: Sentences) -> Self:
        """Go on learning, for `epochs` passes or else one. New labels and features are welcome."""
        old = getattr(self, "model_", None)
        corpus = self._corpus(X, y, names=True, is_new=old is None)
        options = dataclasses.replace(self, epochs=self.epochs or 1)
        self._keep(Training(options, old=old).on_corpus(task_named(self.task), corpus))
        return self

    def predict(
        self, X: Sentences, *, beam: int | None = None, constraints: Sentences | None = None
    ) -> list[Any]:
        """The labels of each sentence.

        `constraints` is shaped like y, with a label, a set of labels or None for each token.
        """
        return self._each(lambda c: self._nest(c, self._model.predict(c, beam)), X, constraints)

    def predict_files(
        self,
        paths: Path | Iterable[Path],
        folder: Path,
        client: Client | None = None,
        **options: Any,
    ) -> list[str]:
        """Label each file into one of the same name in a folder, and give the new paths.

        `options` are those of `laso predict`. With a Dask `client`, its workers do the work.
        """
        from laso.files.outputs import Request

        model, request, sources = self._model, Request(**options), _paths(paths)
        targets = request.targets_in(folder, sources)
        if client is None:
            request.write(model, sources, targets, count_jobs(self.n_jobs))
        else:
            request.write_on(client, model, sources, targets)
        return targets

    def predict_nbest(
        self,
        X: Sentences,
        n: int,
        *,
        beam: int | None = None,
        constraints: Sentences | None = None,
    ) -> list[list[Output]]:
        """For each sentence, up to n distinct outputs. The first is what `predict` gives."""

        def rank(corpus: Corpus) -> list[list[Output]]:
            ranked = best_outputs(self._model, corpus, n, beam)
            return [
                [Output(self._output([*map(list, x)]), p) for x, p in found] for found in ranked
            ]

        return self._each(rank, X, constraints)

    def score(self, X: Sentences, y: Sentences) -> float:
        """From 0 to 1: span F1 for span labels, and otherwise the share of tokens wholly right."""
        model = self._model
        scorer, jobs = model.task.scorer(model.layout.layer_names), count_jobs(self.n_jobs)
        corpora = self._corpora(X, as_list(y, "y", "labels"), most=self.batch)
        for corpus, found in threaded(lambda c: (c, model.predict(c)), corpora, jobs):
            layers = corpus.labels or [[None] * corpus.size] * len(found)
            if len(layers) != len(found):
                raise DataError(f"the model has {len(found)} layers of labels, not {len(layers)}")
            gold = [[x if isinstance(x, str) else None for x in layer] for layer in layers]
            scorer.add(gold, found, corpus.lengths)
        return float(scorer.score().value)

    def explain(self, X: Sentences, *, beam: int | None = None) -> list[list[Decision]]:
        """For each sentence, its decisions, with the named features that add up to each score."""
        return list(explain(self._model, self._corpus(X, names=True), beam))

    def trace(self, x: Any, y: Any = None, *, beam: int | None = None) -> "Trace":
        """A picture of the search on one input. With its labels, it shows where they fell off."""
        from laso.trace.built_in import trace_model

        corpus = self._corpus([x], None if y is None else [y], names=True)
        return trace_model(self._model, corpus, beam)

    def strongest(self, n: int = 20) -> list[Strength]:
        """The features that speak most strongly for a label."""
        return strengths(self._model)[:n]

    def save(self, path: Path) -> None:
        """Write the model, which `laso.load` and the `laso` command read."""
        write_atomically(path, storage.to_bytes(self._model))

    def _keep(self, model: Model) -> None:
        """Training also calls this if it is interrupted, with the best model so far."""
        self.model_ = model

    @property
    def _model(self) -> Model:
        if not hasattr(self, "model_"):
            raise NotFittedError(f"this {type(self).__name__} has not been fitted yet")
        return self.model_

    def _each(
        self, function: Callable[[Corpus], list[Any]], X: Sentences, constraints: Sentences | None
    ) -> list[Any]:
        """What a function gives for each sentence. It gets a batch of them at a time."""
        corpora, results = self._corpora(X, None, constraints, most=self.batch), []
        for part in threaded(function, corpora, count_jobs(self.n_jobs)):
            results += part
        return results

    def _corpus(self, X: Sentences, y: Sentences | None = None, **how: Any) -> Corpus:
        return next(self._corpora(X, y, **how))

    def _corpora(
        self,
        X: Sentences,
        y: Sentences | None = None,
        constraints: Sentences | None = None,
        names: bool = False,
        is_new: bool = False,
        most: float = math.inf,
    ) -> Iterator[Corpus]:
        listed = None if is_new else self._model.task.takes_listed
        gold = None if y is None and not is_new else as_list(y, "y", "labels")
        allowed = None if constraints is None else as_list(constraints, "constraints", "labels")
        for corpus in self._inputs(X, listed, names, most):
            if gold is not None:
                corpus.labels = self._labels(corpus, self._share(gold, corpus, most, "y"))
            if allowed is not None:
                rows = self._share(allowed, corpus, most, "constraints")
                corpus.allowed = read_labels(corpus, rows, self.is_layered, "constraints")
            yield corpus

    def _inputs(
        self, X: Sentences, listed: bool | None, names: bool, most: float
    ) -> Iterator[Corpus]:
        return batches(X, listed, names, most)

    def _labels(self, corpus: Corpus, y: list[Any]) -> list[list[Label]]:
        return read_labels(corpus, y, self.is_layered, "y")

    def _share(self, rows: list[Any], batch: Corpus, most: float, name: str) -> list[Any]:
        """The rows that go with a batch of X."""
        stop, is_last = batch.first + len(batch.lengths), batch.size + len(batch.lengths) < most
        if len(rows) < stop or (is_last and len(rows) > stop):
            count = f"{'at least ' * (not is_last)}{stop} {self.inputs}"
            raise DataError(f"X has {count}, but {name} has {len(rows)}")
        return rows[batch.first : stop]

    def _output(self, layers: list[list[Any]]) -> Any:
        return list(zip(*layers, strict=True)) if self.is_layered else layers[0]

    def _nest(self, corpus: Corpus, layers: list[list[Any]]) -> list[Any]:
        return corpus.nest(self._output(layers))

    def __getstate__(self) -> dict[str, Any]:
        saved = {"model_": storage.to_bytes(self.model_)} if hasattr(self, "model_") else {}
        return vars(self) | saved

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if "model_" in state:
            self.model_ = storage.from_bytes(state["model_"], "the pickled model")


def _paths(paths: Path | Iterable[Path]) -> list[str]:
    return [os.fspath(x) for x in ([paths] if isinstance(paths, str | os.PathLike) else paths)]


def load(path: Path) -> Estimator:
    """The estimator that a model file holds."""
    return estimator_of(storage.load(path))


def estimator_of(model: Model) -> Estimator:
    import laso

    estimator: Estimator = getattr(laso, TASKS[model.task.name][2])(**model.options)
    estimator.model_ = model
    return estimator
