"""`laso demo`"""

from pathlib import Path

from laso.cli.output import print_score
from laso.cli.progress import showing_passes

_SAMPLE = Path(__file__).parents[1] / "sample"
_SENTENCE = (
    "The/DT old/JJ ferry/NN will/MD carry/VB two/CD hundred/CD passengers/NNS "
    "across/IN the/DT bay/NN ./."
)


def demo() -> None:
    """Train a chunker on a small bundled sample, score it, and chunk a sentence."""
    from laso.estimators import estimator_of
    from laso.files.corpora import tables_for
    from laso.files.prediction import evaluate
    from laso.files.training import LabelledFiles
    from laso.model.training import Training
    from laso.options import Options
    from laso.tasks import task_named

    files = LabelledFiles(task_named("chunk"))
    layout, corpus = files.whole([_SAMPLE / "train.txt"])
    with showing_passes() as report:
        model = Training(Options(), report=report).on_corpus(files.kind, corpus, layout)
    print(f"Trained on {len(corpus.lengths)} model-labelled sentences. On new ones:\n")
    print_score(evaluate(model, tables_for(model, _SAMPLE / "test.txt", "utf-8")))

    tokens = [tuple(token.split("/")) for token in _SENTENCE.split()]
    words = [word for word, _ in tokens]
    for start, stop, label, _ in estimator_of(model).predict_spans([tokens])[0]:  # type: ignore[attr-defined]
        words[start] = f"[{label} {words[start]}"
        words[stop - 1] += "]"
    print("\n" + " ".join(words))
