"""python-crfsuite's `Tagger`."""

import contextlib
import os
from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np

from laso.crfsuite import items
from laso.crfsuite.sentence import Sentence
from laso.errors import DataError, ModelError, NotFittedError
from laso.formats import model_file
from laso.model import storage
from laso.model.explanation import entries
from laso.model.model import Model
from laso.options import Path
from laso.tasks.tagging import TagTask

_CRFSUITE = b"lCRF"


class Info(NamedTuple):
    """A model's labels and features, each with its number as a string, and its weights."""

    labels: dict[str, str]
    attributes: dict[str, str]
    transitions: dict[tuple[str, str], float]
    state_features: dict[tuple[str, str], float]


class Tagger:
    """Labels one sentence a call. Threads may share it: each has a current sentence of its own."""

    _sentence: Sentence | None = None
    _info: Info | None = None

    def open(self, name: Path) -> contextlib.closing[Self]:
        """Read a model. In a `with` statement, the tagger is closed at the end."""
        return self._open(model_file.read_bytes(name), os.fspath(name))

    def open_inmemory(self, value: bytes) -> contextlib.closing[Self]:
        return self._open(bytes(value), "the model in memory")

    def _open(self, content: bytes, name: str) -> contextlib.closing[Self]:
        if content.startswith(_CRFSUITE):
            raise ModelError(f"{name}: this is a model of CRFsuite; retrain with laso.crfsuite")
        model = storage.from_bytes(content, name)
        task = model.task
        if not (type(task) is TagTask and task.takes_listed and not task.featurizer.dimensions):
            raise ModelError(f"{name}: this is no tagger of listed features; use laso.load")
        self._sentence, self._info = Sentence(model, task), None
        return contextlib.closing(self)

    def close(self) -> None:
        self._sentence = self._info = None

    @property
    def _current(self) -> Sentence:
        if self._sentence is None:
            raise NotFittedError("the tagger has no model: call open first")
        return self._sentence

    @property
    def model(self) -> Model:
        return self._current.model

    def labels(self) -> list[str]:
        return list(self._current.places)

    def set(self, xseq: items.Items) -> None:
        """Make a sentence the current one."""
        self._current.set(xseq)

    def tag(self, xseq: items.Items | None = None) -> list[str]:
        """The labels of a sentence, which becomes the current one, or else of the current one."""
        sentence = self._current
        if xseq is not None:
            sentence.set(xseq)
        return sentence.tag()

    def marginal(self, y: str, pos: int) -> float:
        """The probability of a label at a position of the current sentence."""
        sentence = self._current
        table = sentence.marginals()
        if not 0 <= pos < len(table):
            raise DataError(f"the current sentence has {len(table)} tokens, so no position {pos}")
        if y not in sentence.places:
            raise DataError(f"the model has no label {y!r}")
        return table.item(pos, sentence.places[y])

    def marginals(self) -> list[dict[str, float]]:
        """For each token of the current sentence, the probability of every label."""
        labels, table = self.labels(), self._current.marginals()
        return [dict(zip(labels, row, strict=True)) for row in table.tolist()]

    def probability(self, yseq: Iterable[str]) -> float:
        """The probability of a sequence of labels for the current sentence."""
        sentence, labels = self._current, list(yseq)
        if len(labels) != sentence.lengths[0]:
            cause = f"the current sentence has {sentence.lengths[0]} tokens, not {len(labels)}"
            raise DataError(cause)
        for label in labels:
            if label not in sentence.places:
                raise DataError(f"the model has no label {label!r}")
        return sentence.probability(labels)

    def info(self) -> Info:
        """A span label has a weight for each place that it can mark; the largest is shown."""
        self._info = self._info or self._describe()
        return self._info

    def _describe(self) -> Info:
        model, task = self._current.model, self._current.task
        labels = [spellings[0] for spellings in task.layers[0].spellings]

        def weights(names: dict[int, str]) -> dict[tuple[str, str], float]:
            found = zip(*entries(model.rows, np.array([*names], np.int64)), strict=True)
            ranked = sorted(found, key=lambda entry: abs(entry[2]))
            return {(names[key], labels[column]): value for key, column, value in ranked}

        [(_, after)] = task.transition_keys()
        return Info(
            {label: str(n) for n, label in enumerate(self.labels())},
            {name: str(n) for n, name in enumerate(model.names.values())},
            weights(dict(zip(after.tolist(), labels, strict=True))),
            weights(model.names),
        )
