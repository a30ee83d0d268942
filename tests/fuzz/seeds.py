"""Sound files of every kind, and a small model of every task, for the fuzzers to damage."""

import functools
import json
import tempfile
from pathlib import Path

import numpy as np
import toy

import laso

WORDS, TAGS, CHUNKS = toy.tagged(3)
DICTS = [*map(toy.as_dicts, WORDS)]
ARRAYS = [[(word, np.array([len(word), 1.0])) for word in words] for words in WORDS]
LAYERS = [[*zip(*pair, strict=True)] for pair in zip(TAGS, CHUNKS, strict=True)]
TREES = [[(tag, n, "dep" if n else "root") for n, tag in enumerate(tags)] for tags in TAGS]
SPELLED = {"ax": "a k s", "tax": "t a k s", "at": "a t", "tea": "t i", "eat": "i t"}

COLUMNS = "# id = 1\n-DOCSTART- -X- O\n\n" + toy.as_columns(WORDS, TAGS, CHUNKS)
HEADED = "word\tlabel\nNew York\tB-LOC\nis\tO\n\nAna\tS-PER\n#\t_\n"
CONLLU = "".join(
    "# sent_id = a\n1-2\tx\t_\t_\t_\t_\t_\t_\t_\t_\n"
    + "".join(
        f"{n}\t{word}\t_\t{tag}\t_\t_\t{head}\t{relation}\t_\t_\n"
        for n, (word, (tag, head, relation)) in enumerate(zip(words, tree, strict=True), 1)
    )
    + "\n"
    for words, tree in zip(WORDS, TREES, strict=True)
)
TOKENS = "".join(
    json.dumps({"tokens": words, "tags": labels}) + "\n"
    for words, labels in zip(WORDS, CHUNKS, strict=True)
)
TEXTS = (
    '{"text": "Ana ran", "spans": [{"start": 0, "end": 3, "label": "PER"}]}\n'
    '{"text": "to São Paulo!", "label": [[3, 12, "LOC"]]}\n'
)
RAW = "The cat's road, at 1,200 m.\n\nhttp://a.b/c 東京 é\n"
PAIRS = "".join(f"{word}\t{symbols}\n" for word, symbols in SPELLED.items())
TEMPLATE = 'U0:%x[-1,0]/%X[@1,1]  # a pair\nU1:%m[0,0,".?.$"]\n*2:%T[1,0,"^\\u\\l*"]\nB\n'
VECTORS = "3 2\nthe 1 -2.5\ncat 0 1e-2\nroad .5 3\n"

_folder = tempfile.TemporaryDirectory()


def written(name, content):
    path = Path(_folder.name) / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return str(path)


class Capitals(laso.Problem):
    def start(self, x):
        return 0

    def moves(self, x, state):
        return ["lower", "upper"]

    def apply(self, x, state, move):
        return state + 1

    def is_goal(self, x, state):
        return state == len(x)

    def features(self, x, state):
        return ["bias", f"first={state == 0}"]

    def loss(self, x, y, state, move):
        return (move == "upper") != y[state].isupper()


_PAIRED = [[*zip(*pair, strict=True)] for pair in zip(WORDS, TAGS, strict=True)]

# By name: an estimator, X and y, and a file of such data.
MODELS = {
    "tag": (laso.Tagger, WORDS, CHUNKS, toy.as_columns(WORDS, CHUNKS)),
    "template": (
        lambda: laso.Tagger(template=written("seed.template", TEMPLATE)),
        *(_PAIRED, CHUNKS, COLUMNS),
    ),
    "vectors": (
        lambda: laso.Tagger(vectors=written("seed.vec", VECTORS), wordlist=[["old cat"]]),
        *(WORDS, TAGS, CONLLU),
    ),
    "slides": (lambda: laso.Tagger(features="slides", search="exact"), WORDS, CHUNKS, TOKENS),
    "listed": (laso.Tagger, DICTS, CHUNKS, TOKENS),
    "arrays": (lambda: laso.Tagger(update="alma"), ARRAYS, TAGS, TOKENS),
    "chunk": (laso.Chunker, _PAIRED, CHUNKS, COLUMNS),
    "joint": (laso.JointTagger, WORDS, LAYERS, COLUMNS),
    "parse": (laso.Parser, WORDS, TREES, CONLLU),
    "transduce": (laso.Transducer, [*SPELLED], [*SPELLED.values()], PAIRS),
    "own": (lambda: laso.Learner(Capitals()), ["oslo", "rome"], ["Oslo", "Rome"], TOKENS),
}


@functools.cache
def model(name):
    """The path of a trained model."""
    make, X, y, _ = MODELS[name]
    path = written(f"{name}.laso", b"")
    make().set_params(epochs=2).fit(X, y).save(path)
    return path
