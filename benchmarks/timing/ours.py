"""laso, through the command line and the estimators."""

import sys
from functools import partial
from pathlib import Path
from typing import Any

from timing.system import System

LASO = Path(sys.executable).with_name("laso")
NBEST = 5


def window_template() -> str:
    """What `peer.window_features` computes."""
    words = [f"%x[{r},0]" for r in range(-2, 3)] + [f"%x[{r},0]/%x[{r + 1},0]" for r in (-1, 0)]
    tags = [
        "/".join(f"%x[{r + i},1]" for i in range(n)) for n in (1, 2, 3) for r in range(-2, 4 - n)
    ]
    return "".join(f"U{n:02}:{x}\n" for n, x in enumerate(words + tags)) + "B\n"


class Laso(System):
    def __init__(self, *where: Any, options: str = "", template: bool = False) -> None:
        super().__init__(*where)
        self.task, self.options = self.case.corpus.task, options.split()
        self.template = self.case.folder / "window.template" if template else None

    def prepare(self) -> None:
        if self.template:
            self.template.write_text(window_template())

    def command(self, job: str) -> list[object]:
        column = self.case.corpus.label_column
        options = [*self.options, *(["--task", self.task] if self.task != "tag" else [])]
        options += ["--label-column", column] if column else []
        options += ["--template", self.template] if self.template else []
        predict = [LASO, "predict", self.model, self.input]
        both = [self.input] if self.task == "parse" else []
        commands = {
            "train": [LASO, "train", self.input, "-o", self.model, *options],
            "predict": predict,
            "confidence": [*predict, "--confidence"],
            "nbest": [*predict, "--nbest", NBEST],
            "constraints": [*predict, "--constraints", 3],
            "text": [*predict, "--text"],
            "evaluate": [LASO, "eval", self.model, self.input],
            "score": [LASO, "score", *both, self.output("predict")],
        }
        return commands.get(job) or super().command(job)

    def started(self):
        """`train`, in a process that has done it before."""
        from laso.cli import main

        def train() -> None:
            try:
                main([*map(str, self.command("train")[1:])])
            except SystemExit as end:
                if end.code:
                    raise

        train()
        return train

    def inputs(self) -> list[Any]:
        if self.task == "transduce":
            return [word for [[word]] in self.sentences()]
        return [[*s[0]] if len(s) == 1 else [*zip(*s, strict=True)] for s in self.sentences()]

    def fit(self):
        import laso

        X, y = self.inputs(), self.gold()
        tagger = laso.Tagger()
        tagger.fit(X[:50], y[:50])  # loads the compiled code
        return lambda: tagger.fit(X, y).save(self.model)

    def estimator(self) -> Any:
        import laso

        estimator = laso.load(self.model)
        estimator.predict(self.inputs()[:1])
        return estimator

    def load(self):
        import laso

        return partial(laso.load, self.model)

    def save(self):
        return partial(self.estimator().save, self.output("saved"))

    def batch(self):
        return partial(self.estimator().predict, self.inputs())

    def each(self):
        predict, X = self.estimator().predict, self.inputs()
        return lambda: [predict([x]) for x in X]

    def marginals(self):
        return partial(self.estimator().predict_marginals, self.inputs())

    def spans(self):
        return partial(self.estimator().predict_spans, self.inputs())

    def ranked(self):
        return partial(self.estimator().predict_nbest, self.inputs(), NBEST)

    def constrained(self):
        fixed = [[None if t % 5 else x for t, x in enumerate(labels)] for labels in self.gold()]
        return partial(self.estimator().predict, self.inputs(), constraints=fixed)

    def scored(self):
        return partial(self.estimator().score, self.inputs(), self.gold())
