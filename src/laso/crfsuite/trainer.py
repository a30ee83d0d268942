"""python-crfsuite's `Trainer`."""

import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from laso.atomic import write_atomically
from laso.crfsuite import items, parameters
from laso.errors import DataError
from laso.features.corpus import Corpus, Label
from laso.features.listed import ListedFeatures
from laso.features.parts import take
from laso.formats import schemes
from laso.learn.passes import Progress
from laso.model import storage
from laso.model.model import Model
from laso.model.training import Training
from laso.options import Options, Path, check_choice
from laso.tasks.layer import Layer
from laso.tasks.tagging import TagTask


class _Verbatim(TagTask):
    """Labels are spans only if that changes none, adds none, and each has its own probability."""

    @staticmethod
    def learn_layers(corpus: Corpus, old: list[Layer] | None = None) -> list[Layer]:
        labels: list[Any] = corpus.labels[0]
        names, ids = schemes.intern(labels)
        if scheme := schemes.detect_scheme(names, ids, corpus.lengths):
            types = {schemes.split_label(name)[1] for name in names if name != schemes.OUTSIDE}
            kinds = sorted(types)
            codes = schemes.encode(names, ids, corpus.lengths, kinds).astype(np.int64)
            starts, stops, found = schemes.spans(codes)
            singles = np.setdiff1d(found, found[stops - starts > 1]).tolist()
            layer = Layer(kinds, scheme, singles)
            usual = {layer.classes[place] for place in layer.class_of.tolist()}
            is_same = layer.decode(codes, corpus.lengths) == labels
            if is_same and usual == {*layer.classes} == {*names}:
                return [layer]
        return [Layer(sorted(names))]


@dataclass
class Log:
    """A dict for each pass: its `num`, `time` and `loss`, the share of sentences with an error."""

    iterations: list[dict[str, Any]] = field(default_factory=list)

    @property
    def last_iteration(self) -> dict[str, Any] | None:
        return self.iterations[-1] if self.iterations else None


class Trainer:
    """Collects sentences, and trains a model that `Tagger`, `laso.load` and `laso inspect` read.

    `params` may hold CRFsuite's, which have no effect, and laso's, such as `epochs` and `beam`.
    """

    def __init__(
        self,
        algorithm: str | None = None,
        params: Mapping[str, Any] | None = None,
        verbose: bool = True,
    ) -> None:
        self.verbose, self.logparser = verbose, Log()
        self._params, self._given = parameters.defaults("lbfgs"), dict[str, Any]()
        if algorithm is not None:
            self.select(algorithm)
        self.set_params(params or {})
        self.clear()

    def select(self, algorithm: str, type: str = "crf1d") -> None:
        """Take the parameters of one of CRFsuite's algorithms."""
        check_choice("type", type, ["crf1d"])
        self._params = parameters.defaults(algorithm)
        self._given["algorithm"] = algorithm

    def params(self) -> list[str]:
        return list(self._params)

    def get_params(self) -> dict[str, Any]:
        return dict(self._params)

    def set_params(self, params: Mapping[str, Any]) -> None:
        for name, value in params.items():
            self.set(name, value)

    def get(self, name: str) -> Any:
        parameters.check_name(name, self._params)
        return self._params.get(name, getattr(Options, name, None))

    def set(self, name: str, value: Any) -> None:
        parameters.check_name(name, self._params)
        self._params[name] = self._given[name] = value

    def clear(self) -> None:
        """Forget all sentences."""
        self._listed = ListedFeatures(keeps_names=True)
        self._labels: list[Label] = []
        self._lengths: list[int] = []
        self._groups: list[int] = []

    def append(self, xseq: items.Items, yseq: Iterable[str], group: int = 0) -> None:
        """Add a sentence. Its features are read now, and not kept as objects."""
        tokens, labels = items.as_tokens(xseq), list(yseq)
        where = f"sentence {len(self._lengths)}"
        if len(tokens) != len(labels):
            raise DataError(f"{where} has {len(tokens)} tokens, but {len(labels)} labels")
        for t, label in enumerate(labels):
            if not isinstance(label, str):
                raise DataError(f"{where}, token {t}: a label is a string, not {label!r:.60}")
        items.add(self._listed, tokens)
        self._labels += map(str.__str__, labels)
        self._lengths.append(len(tokens))
        self._groups.append(group)

    def train(self, model: Path, holdout: int = -1) -> None:
        """Write a model. The sentences of group `holdout` only say when to stop."""
        write_atomically(model, storage.to_bytes(self.learn(holdout)))

    def learn(self, holdout: int = -1) -> Model:
        """The model that `train` writes."""
        parameters.mention_unused(name for name in self._given if name not in parameters.OWN)
        options = Options(**{k: v for k, v in self._given.items() if k in parameters.OWN})
        vars(self._listed).pop("name_table", None)  # sentences may have come since it was made
        corpus = Corpus(np.array(self._lengths, np.int64), [], self._listed, labels=[self._labels])
        dev, is_held = None, np.array(self._groups) == holdout
        if holdout >= 0 and is_held.any():
            corpus, dev = (take(corpus, np.flatnonzero(x)) for x in (~is_held, is_held))
        self.logparser, self._started = Log(), time.perf_counter()
        return Training(options, dev, report=self._report).on_corpus(_Verbatim, corpus)

    def _report(self, now: Progress) -> None:
        if now.done == 1 and now.number > len(self.logparser.iterations):
            started, self._started = self._started, time.perf_counter()
            seconds = self._started - started
            info = {"num": now.number, "loss": now.loss, "time": seconds, "scores": {}}
            self.logparser.iterations.append(info)
            self.on_iteration(f"pass {now.number:2}  loss {now.loss:.3f}\n", info)

    def on_iteration(self, log: str, info: dict[str, Any]) -> None:
        """Called after each pass. A subclass may replace it."""
        if self.verbose:
            print(log, end="")
