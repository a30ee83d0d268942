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
    from laso.files.corpora import corpus_of, tables_for
    from laso.files.prediction import evaluate
    from laso.files.training import read_all, training_layout
    from laso.model.training import train
    from laso.options import Options
    from laso.tasks import task_named

    kind, tables = task_named("chunk"), read_all([_SAMPLE / "train.txt"])
    layout = training_layout(kind, tables)
    corpus = corpus_of(tables, layout, ())
    with showing_passes() as report:
        model = train(kind, corpus, Options(), layout=layout, report=report)
    print(f"Trained on {len(corpus.lengths)} model-labelled sentences. On new ones:\n")
    print_score(evaluate(model, tables_for(model, _SAMPLE / "test.txt", "utf-8")))

    tokens = [tuple(token.split("/")) for token in _SENTENCE.split()]
    words = [word for word, _ in tokens]
    for start, stop, label, _ in estimator_of(model).predict_spans([tokens])[0]:  # type: ignore[attr-defined]
        words[start] = f"[{label} {words[start]}"
        words[stop - 1] += "]"
    print("\n" + " ".join(words))
