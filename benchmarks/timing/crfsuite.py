"""A client of python-crfsuite. With another import, it is a client of `laso.crfsuite`."""

import json
import re
from functools import partial
from importlib import import_module
from typing import Any

import peer

from timing.system import System, write

TOKEN = re.compile(r"\w+(?:[-.]\w+)*|'\w+|\S")


def address_features(sentence: peer.Sentence) -> Any:
    import usaddress

    return usaddress.tokens2features([*sentence[0]])


FEATURES = peer.FEATURES | {"address": address_features}


class Crfsuite(System):
    def __init__(
        self,
        *where: Any,
        features: str = "careful",
        algorithm: str | None = "ap",
        library: str = "pycrfsuite",
    ) -> None:
        super().__init__(*where)
        self.features, self.library = FEATURES[features], import_module(library)
        self.settings = (algorithm, peer.PARAMETERS[algorithm]) if algorithm else ()

    def learn(self, examples: Any, path: str) -> None:
        trainer = self.library.Trainer(*self.settings, verbose=False)
        for items, labels in examples:
            trainer.append(items, labels)
        trainer.train(path)

    def tagger(self, suffix: str = "") -> Any:
        tagger = self.library.Tagger()
        tagger.open(self.model + suffix)
        return tagger

    def labeller(self) -> Any:
        """A function from a sentence to its labels."""
        tag, features = self.tagger().tag, self.features
        return lambda sentence: tag(features(sentence))

    # Whole processes

    def train(self) -> None:
        self.learn(((self.features(s), y) for _, s, y in self.case.read(self.part)), self.model)

    def predict(self) -> None:
        label = self.labeller()
        write(self.format.render(source, label(s)) for source, s, _ in self.case.read(self.part))

    def constraints(self) -> None:
        """It has none, so this is plain prediction, from the words and their POS tags."""
        label, records = self.labeller(), self.case.read(self.part)
        write(self.format.render(source, label(s[:2])) for source, s, _ in records)

    def confidence(self) -> None:
        tagger = self.tagger()
        for source, sentence, _ in self.case.read(self.part):
            labels = tagger.tag(self.features(sentence))
            cells = [f"{x}/{tagger.marginal(x, t):.6f}" for t, x in enumerate(labels)]
            write([f"# {tagger.probability(labels):.6f}\n", self.format.render(source, cells)])

    def text(self) -> None:
        label = self.labeller()
        with self.input.open(encoding="utf-8") as lines:
            for line in lines:
                found = [*TOKEN.finditer(line)]
                words, spans = [token[0] for token in found], []
                labels = label([words])
                for token, tag in zip(found, labels, strict=True):
                    if tag[0] == "I" and spans:
                        spans[-1]["end"] = token.end()
                    elif tag != "O":
                        spans.append({"start": token.start(), "end": token.end(), "label": tag[2:]})
                print(json.dumps({"text": line, "tokens": words, "labels": labels, "spans": spans}))

    def evaluate(self) -> None:
        import conlleval

        label = self.labeller()
        texts = (self.format.render(lines, label(s)) for lines, s, _ in self.case.read(self.part))
        print(conlleval.report(conlleval.evaluate(x for text in texts for x in text.splitlines())))

    # Within Python, from words

    def started(self):
        return self.train

    def fit(self):
        X, y = self.sentences(), self.gold()
        return lambda: self.learn(zip(map(self.features, X), y, strict=True), self.model)

    def load(self):
        return self.tagger

    def batch(self):
        label, X = self.labeller(), self.sentences()
        return lambda: [*map(label, X)]

    each = batch

    def marginals(self):
        table, X = self.crf().predict_marginals_single, self.sentences()
        return lambda: [table(self.features(x)) for x in X]

    def spans(self):
        """It has no span's probability, so this gives those of the predicted labels."""
        tagger, X = self.tagger(), self.sentences()
        return lambda: [with_marginals(tagger, self.features(x)) for x in X]

    def scored(self):
        from seqeval.metrics import f1_score

        predict, gold = self.batch(), self.gold()
        return lambda: f1_score(gold, predict())

    # Within Python, from features that are ready

    def items(self) -> list[Any]:
        return [*map(self.features, self.sentences())]

    def crf(self) -> Any:
        is_ours = self.library.__name__ == "laso.crfsuite"
        library = self.library if is_ours else import_module("sklearn_crfsuite")
        return library.CRF(model_filename=self.model)

    def fit_items(self):
        examples = [*zip(self.items(), self.gold(), strict=True)]
        self.learn(examples[:50], self.model)  # loads laso's compiled code
        return partial(self.learn, examples, self.model)

    def tag_items(self):
        tag, X = self.tagger().tag, self.items()
        return lambda: [*map(tag, X)]

    def marginal_items(self):
        tagger, X = self.tagger(), self.items()
        return lambda: [with_marginals(tagger, x) for x in X]

    def probability_items(self):
        tagger, X = self.tagger(), self.items()
        return lambda: [tagger.probability(tagger.tag(x)) for x in X]

    def crf_items(self):
        return partial(self.crf().predict, self.items())

    def crf_marginal_items(self):
        return partial(self.crf().predict_marginals, self.items())

    def estimator_items(self):
        import laso

        predict, X = laso.load(self.model).predict, self.items()
        return lambda: [predict([x]) for x in X]


def with_marginals(tagger: Any, items: Any) -> list[float]:
    return [tagger.marginal(label, t) for t, label in enumerate(tagger.tag(items))]


class Crfs(Crfsuite):
    """It has no trainer, and reads CRFsuite's models."""

    def tagger(self, suffix: str = "") -> Any:
        return import_module("crfs").Model.open(self.model)


class Pipeline(Crfsuite):
    """A tagger and then a chunker, which learns from the corpus's tags."""

    def train(self) -> None:
        words = [columns[0] for columns in self.sentences()]
        layers = ([*zip(*map(str.split, labels), strict=True)] for labels in self.gold())
        tags, chunks = zip(*layers, strict=True)
        tagged = map(self.features, zip(words, tags, strict=True))
        self.learn(zip(tagged, chunks, strict=True), self.model + "2")
        self.learn(zip(map(self.features, zip(words)), tags, strict=True), self.model)

    def labeller(self) -> Any:
        tag, chunk = super().labeller(), self.tagger("2").tag

        def label(sentence: peer.Sentence) -> list[str]:
            tags = tag(sentence)
            return [*map("{} {}".format, tags, chunk(self.features([sentence[0], tags])))]

        return label
