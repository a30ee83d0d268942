"""sklearn-crfsuite's `CRF`."""

import itertools
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

from laso import estimators
from laso.atomic import write_atomically
from laso.crfsuite import items, metrics, parameters
from laso.crfsuite.tagger import Tagger
from laso.crfsuite.trainer import Trainer
from laso.errors import DataError, NotFittedError
from laso.formats import model_file
from laso.model import storage
from laso.options import Path
from laso.params import Params

Sentences = Iterable[items.Items]

_USED = ("verbose", "model_filename", *parameters.OWN)


@dataclass(eq=False, repr=False)
class CRF(Params):
    """A tagger of feature dicts. Of CRFsuite's parameters, `verbose` and `model_filename` count."""

    algorithm: str | None = None
    min_freq: float | None = None
    all_possible_states: bool | None = None
    all_possible_transitions: bool | None = None
    c1: float | None = None
    c2: float | None = None
    max_iterations: int | None = None
    num_memories: int | None = None
    epsilon: float | None = None
    period: int | None = None
    delta: float | None = None
    linesearch: str | None = None
    max_linesearch: int | None = None
    calibration_eta: float | None = None
    calibration_rate: float | None = None
    calibration_samples: int | None = None
    calibration_candidates: int | None = None
    calibration_max_trials: int | None = None
    pa_type: int | None = None
    c: float | None = None
    error_sensitive: bool | None = None
    averaging: bool | None = None
    variance: float | None = None
    gamma: float | None = None
    verbose: bool = False
    model_filename: Path | None = None
    keep_tempfiles: bool = False
    trainer_cls: type | None = None

    # As `laso.Tagger` has them; None is its default.
    update: str | None = None
    beam: int | None = None
    epochs: int | None = None
    rate: float | None = None
    dropout: float | None = None
    random_state: int | None = None
    max_features: int | None = None
    n_jobs: int | None = None

    def fit(
        self,
        X: Sentences,
        y: Sentences,
        X_dev: Sentences | None = None,
        y_dev: Sentences | None = None,
    ) -> Self:
        """Passes stop on the dev data, or else on a slice of X."""
        if (X_dev is None) != (y_dev is None):
            raise DataError("give both X_dev and y_dev, or neither")
        given = {k: v for k, v in self.get_params().items() if v is not getattr(CRF, k)}
        parameters.mention_unused(name for name in given if name not in _USED)
        own = {name: given[name] for name in parameters.OWN if name in given}
        trainer = Trainer(self.algorithm, own, self.verbose)
        _append_all(trainer, X, y, 0)
        if X_dev is not None and y_dev is not None:
            _append_all(trainer, X_dev, y_dev, 1)
        content = storage.to_bytes(trainer.learn(holdout=1))
        if self.model_filename is not None:
            write_atomically(self.model_filename, content)
        self.training_log_ = trainer.logparser
        self._open(content)
        return self

    def _open(self, content: bytes) -> None:
        tagger = Tagger()
        tagger.open_inmemory(content)
        self._tagger, self.size_ = tagger, len(content)

    @property
    def tagger_(self) -> Tagger:
        """Before any `fit`, that of the model in `model_filename`."""
        if "_tagger" not in vars(self):
            if self.model_filename is None:
                raise NotFittedError("this CRF has not been fitted yet")
            self._open(model_file.read_bytes(self.model_filename))
        return self._tagger

    def _batches(self) -> estimators.Tagger:
        estimator = estimators.Tagger(n_jobs=self.n_jobs)
        estimator.model_ = self.tagger_.model
        return estimator

    def predict(self, X: Sentences) -> list[list[str]]:
        return self._batches().predict(map(items.as_tokens, X))

    def predict_single(self, xseq: items.Items) -> list[str]:
        return self.tagger_.tag(xseq)

    def predict_marginals(self, X: Sentences) -> list[list[dict[str, float]]]:
        """For each token, the probability of every label."""
        return self._batches().predict_marginals(map(items.as_tokens, X))

    def predict_marginals_single(self, xseq: items.Items) -> list[dict[str, float]]:
        self.tagger_.set(xseq)
        return self.tagger_.marginals()

    def score(self, X: Sentences, y: Sentences) -> float:
        """The share of tokens that are right."""
        return metrics.flat_accuracy_score(y, self.predict(X))

    @property
    def classes_(self) -> list[str]:
        return self.tagger_.labels()

    @property
    def attributes_(self) -> list[str]:
        """The names of the features that have a weight."""
        return list(self.tagger_.model.names.values())

    @property
    def num_attributes_(self) -> int:
        return len(self.tagger_.model.names)

    @property
    def state_features_(self) -> dict[tuple[str, str], float]:
        """Weights by feature and label."""
        return self.tagger_.info().state_features

    @property
    def transition_features_(self) -> dict[tuple[str, str], float]:
        """Weights by previous label and label."""
        return self.tagger_.info().transitions

    def __getstate__(self) -> dict[str, Any]:
        if "_tagger" not in vars(self):
            return vars(self)
        return vars(self) | {"_tagger": storage.to_bytes(self._tagger.model)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if "_tagger" in state:
            self._open(state["_tagger"])


def _append_all(trainer: Trainer, X: Sentences, y: Sentences, group: int) -> None:
    for count, (xseq, yseq) in enumerate(itertools.zip_longest(X, y)):
        if xseq is None or yseq is None:
            short, long = "Xy" if xseq is None else "yX"
            raise DataError(f"{short} has {count} sentences, but {long} has more")
        trainer.append(xseq, yseq, group)
