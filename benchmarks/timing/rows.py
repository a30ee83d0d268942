"""The rows of the tables. The first peer of a row is the tool that people use for the job today."""
# ruff: noqa: E501

from typing import NamedTuple

TRAINING = ("train", "started", "fit", "fit_items")
PROCESSES = ("train", "predict", "confidence", "nbest", "constraints", "text", "evaluate", "score")


class Row(NamedTuple):
    title: str
    job: str
    corpus: str
    peers: tuple[str, ...] = ("CRFsuite",)
    ours: str = "laso"
    part: str = "test"  # training always reads "train"
    their_job: str | None = None
    per_call: bool = False

    def sides(self) -> list[tuple[str, str]]:
        """Each system and its job, laso first."""
        return [(self.ours, self.job), *((name, self.their_job or self.job) for name in self.peers)]


CRF, VW, VW3 = "CRFsuite", "VW", "VW, 3 passes"
TAGGERS = CRF, VW
WINDOW = "CRFsuite:window", "VW:window"
PARSERS = "UDPipe", "VW:parser", "VW, 3 passes:parser"
PIPELINE, SOUNDS = ("CRFsuite:pipeline",), ("Phonetisaurus",)
LISTS = {"peers": ("CRFsuite:window", "crfs:window"), "ours": "laso:lists"}
DICTS = {"ours": "laso:dicts"}
ADDRESSES = {"peers": ("CRFsuite:address",), "ours": "laso:address"}
READY = {"their_job": "tag_items"}
EACH = {"per_call": True}

TABLES = {
    "laso train": [
        Row("CoNLL-2000", "train", "conll", (*TAGGERS, VW3)),
        Row("CoNLL-2000, `--epochs 1`", "train", "conll", TAGGERS, "laso:1"),
        Row("templates", "train", "conll", (*WINDOW, f"{VW3}:window"), "laso:window"),
        Row("templates, `--epochs 2`, start-up aside", "started", "conll", WINDOW[:1], "laso:window2"),
        Row("the same with `--beam 2 --rate 0.1`, chosen on dev data", "started", "conll", WINDOW[:1], "laso:hurried"),
        Row("templates, ten times the corpus", "train", "conll-x10", WINDOW, "laso:window"),
        Row("LitBank †", "train", "litbank", TAGGERS),
        Row("compression †, JSON Lines", "train", "compression", TAGGERS),
        Row("Wolof tags †, CoNLL-U", "train", "wolof", (*TAGGERS, VW3, "NLTK")),
        Row("304 tags, CoNLL-U", "train", "czech", TAGGERS),
        Row("`--task chunk`", "train", "conll", TAGGERS, "laso:chunk"),
        Row("`--task joint`", "train", "conll-joint", PIPELINE),
        Row("`--task parse`", "train", "wolof-trees", PARSERS),
        Row("`--task transduce`", "train", "dutch", SOUNDS),
    ],
    "laso predict, eval and score": [
        Row("one sentence", "predict", "conll", TAGGERS, part="one"),
        Row("CoNLL-2000", "predict", "conll", TAGGERS),
        Row("CoNLL-2000 ×10", "predict", "conll", TAGGERS, part="x10"),
        Row("compression † ×10, JSON Lines", "predict", "compression", TAGGERS, part="x10"),
        Row("Wolof tags † ×10, CoNLL-U", "predict", "wolof", (*TAGGERS, "NLTK"), part="x10"),
        Row("LitBank † ×10, `--text`", "text", "litbank", part="raw"),
        Row("`--confidence` ×10", "confidence", "conll", part="x10"),
        Row("`--nbest 5` ×10 ‡", "nbest", "conll", part="x10", their_job="predict"),
        Row("`--constraints` ×10 ‡", "constraints", "conll", part="fixed"),
        Row("parse", "predict", "wolof-trees", PARSERS),
        Row("transduce", "predict", "dutch", SOUNDS),
        Row("transduce, `--nbest 5`", "nbest", "dutch", SOUNDS),
        Row("`eval`", "evaluate", "conll"),
        Row("`score`", "score", "conll", ("seqeval", "conlleval")),
        Row("`score` ×10", "score", "conll", ("seqeval", "conlleval"), part="x10"),
        Row("`score` ×10, trees", "score", "wolof-trees", ("udeval",), part="x10"),
    ],
    "The estimators": [
        Row("`fit`, Spanish NER", "fit", "spanish"),
        Row("`fit`, 304 tags", "fit", "czech"),
        Row("`predict`", "batch", "conll"),
        Row("`predict`, a sentence a call", "each", "conll", **EACH),
        Row("`predict`, dicts, a sentence a call", "estimator_items", "conll", **DICTS, **READY, **EACH),
        Row("`predict`, templates §", "batch", "conll", WINDOW[:1], "laso:window2", **READY),
        Row("`predict`, 304 tags §", "batch", "czech", **READY),
        Row("`predict`, Wolof tags †", "batch", "wolof", (CRF, "NLTK")),
        Row("`predict_spans`", "spans", "conll"),
        Row("`predict_marginals`", "marginals", "conll"),
        Row("`predict_nbest`, 5 ‡", "ranked", "conll", their_job="batch"),
        Row("`predict` with constraints ‡", "constrained", "conll", their_job="batch"),
        Row("`score`", "scored", "conll"),
        Row("`Chunker.predict`", "batch", "conll", ours="laso:chunk"),
        Row("`JointTagger.predict`", "batch", "conll-joint", PIPELINE),
        Row("`Parser.predict`", "batch", "wolof-trees", PARSERS[:1]),
        Row("`Transducer.predict`", "batch", "dutch", ()),
        Row("`laso.load`", "load", "conll"),
        Row("`save`", "save", "conll", ()),
    ],
    "laso.crfsuite": [
        Row("`Trainer`, lists", "fit_items", "conll", WINDOW[:1], "laso:lists"),
        Row("`Trainer`, addresses", "fit_items", "addresses", ("CRFsuite:address", "CRFsuite lbfgs:address"), "laso:address"),
        Row("`tag`, lists", "tag_items", "conll", **LISTS, **EACH),
        Row("`tag`, dicts", "tag_items", "conll", **DICTS, **EACH),
        Row("`tag`, addresses", "tag_items", "addresses", **ADDRESSES, **EACH),
        Row("`tag` and each `marginal`, addresses", "marginal_items", "addresses", **ADDRESSES, **EACH),
        Row("`tag` and `probability`, addresses", "probability_items", "addresses", **ADDRESSES, **EACH),
        Row("`CRF.predict`, dicts", "crf_items", "conll", **DICTS),
        Row("`CRF.predict_marginals`, dicts", "crf_marginal_items", "conll", **DICTS),
        Row("`Tagger.open`", "load", "conll", **DICTS),
    ],
}  # fmt: skip
