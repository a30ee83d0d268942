"""What the fuzzers run. Each target takes any bytes, and lets only laso's own errors pass."""

import contextlib
import io
import logging
import math
import pickle
import warnings
from pathlib import Path

import numpy as np
from fuzz import seeds
from fuzz.seeds import written

import laso
from laso import crfsuite
from laso.cli import main
from laso.formats import model_file

NONSENSE = [
    *(None, True, False, 0, 1, -1, 2, 3, 7, 99, 20_001, 2**31, 2**63, -(10**30), 10**400),
    *(0.5, 1e-320, 1e300, -1e300, "", " ", "x", "O", "B-", "own", "a\tb", "\n", "\0", "\ud800"),
    *("%", "%m*", "stem", "length99", "IO", "IOB1", "BMES", "exact", "best-first", "logistic"),
    *("tag", "chunk", "joint", "head", "misc", "CoNLL-U", [], [0], [[]], ["x", "x"], {}, {"x": 1}),
]
TYPES = [np.bool_, np.int8, np.uint8, np.int64, np.uint64, np.float16, np.float32, np.float64]


def command(*arguments):
    """Run `laso`. An error that is not ours comes through as an exception."""
    out, errors = (io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for _ in "12")
    log = logging.getLogger("laso")
    handlers, level = log.handlers, log.level
    try:
        with contextlib.redirect_stdout(out), contextlib.redirect_stderr(errors), _strictly():
            main(arguments)
    except SystemExit as end:
        status = end.code
    finally:
        log.handlers = handlers
        log.setLevel(level)
    text, messages = (stream.buffer.getvalue().decode() for stream in (out, errors))
    assert status in (0, 1), messages
    assert "allocate" not in messages
    assert "out of memory" not in messages
    return text if status == 0 else None


@contextlib.contextmanager
def _strictly():
    with warnings.catch_warnings():
        warnings.simplefilter("error", RuntimeWarning)  # of an overflow or a NaN
        yield


@contextlib.contextmanager
def own_errors():
    with _strictly(), contextlib.suppress(laso.LasoError):
        yield


def _uses(model, file):
    return [
        ["predict", model, file],
        ["predict", model, file, "--confidence"],
        ["predict", model, file, "--nbest", "3"],
        ["predict", model, file, "--constraints", "-1"],
        ["predict", model, file, "--text", "--confidence"],
        ["eval", model, file],
        ["explain", model, file],
        ["trace", model, file],
        ["train", file, "--resume", model, "--epochs", "1", "-o", written("new.laso", b"")],
    ]


def _read(data, task, name):
    """The first byte chooses what is done with the rest."""
    choice, file = data[0] if data else 0, written("input", data[1:])
    uses = _uses(seeds.model(name), file)
    if choice % 16 < len(uses):
        command(*uses[choice % 16])
    elif choice % 16 == len(uses):
        command("score", file)
    else:
        _train(file, "--task", task)


def _train(file, *options):
    """What is trained on a file must load, and label that file."""
    model = written("new.laso", b"")
    if command("train", file, "-o", model, "--epochs", "1", *options) is not None:
        laso.load(model)
        assert command("predict", model, file, "--nbest", "2") is not None


def table(data):
    """Columns, CoNLL-U, JSON Lines or raw text: the reader tells them apart."""
    names = ["tag", "chunk", "joint", "parse"]
    task = names[data[0] // 16 % len(names) if data else 0]
    _read(data, task, task)


def pairs(data):
    _read(data, "transduce", "transduce")


def template(data):
    _train(written("sound", seeds.COLUMNS), "--template", written("input", data[1:]))


def vectors(data):
    option = "--wordlist" if data and data[0] % 4 == 3 else "--vectors"
    _train(written("sound", seeds.COLUMNS), option, written("input", data[1:]))


def _draws(data):
    """A function that picks among things, two bytes at a time."""
    numbers = iter(np.frombuffer(data[: len(data) & -2], "<u2").tolist())
    return lambda things: things[next(numbers, 0) % len(things)]


def model_bytes(data):
    """A model with some bytes changed, and its checksum made right again."""
    draw = _draws(data)
    name = draw([*seeds.MODELS])
    content = bytearray(Path(seeds.model(name)).read_bytes())
    for _ in range(draw([1, 1, 2, 4])):
        content[draw(range(len(content)))] = draw(b"0123456789-e.\x00\x7f\x80\xff")
    use_model(name, model_file.signed(bytes(content)), draw)


def model_parts(data):
    """A well-formed model file whose settings or arrays make no sense."""
    draw = _draws(data)
    name = draw([*seeds.MODELS])
    settings, arrays = model_file.from_bytes(Path(seeds.model(name)).read_bytes(), name)
    for _ in range(draw([1, 1, 1, 2])):
        if draw([0, 0, 1]):
            key = draw(sorted(arrays))
            arrays[key] = draw(altered_arrays(arrays[key], draw))
        else:
            _alter(settings, draw)
    use_model(name, model_file.to_bytes(settings, arrays), draw)


def places(value, path=()):
    """The path to each part of some JSON; of a list, to its first two members and its last."""
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else {0, 1, len(value) - 1}:
            if isinstance(value, dict) or 0 <= key < len(value):
                yield (*path, key)
                yield from places(value[key], (*path, key))


def _alter(settings, draw):
    *parents, key = draw([*places(settings)])
    part = settings
    for parent in parents:
        part = part[parent]
    how = draw(["replace"] * 6 + ["delete", "double"])
    if how == "delete":
        del part[key]
    elif how == "double" and isinstance(part[key], list | str):
        part[key] = part[key] * 2
    else:
        part[key] = pickle.loads(pickle.dumps(draw(NONSENSE)))


def altered_arrays(array, draw):
    with np.errstate(all="ignore"):
        value = np.array(draw([0, 1, -1, 99, 2**62, 1e19, 1e38, np.nan])).astype(array.dtype)
        one = array.copy()
        one.reshape(-1)[draw(range(array.size + 1)) :][:1] = value
        shapes = [array[1:], array[:0], array[None], array[::-1], array[..., :-1]]
        return [one, one, np.full_like(array, value), array.astype(draw(TYPES)), *shapes]


def use_model(name, content, draw):
    """Load a model, and if it is not refused, use it through every door."""
    path, (_, X, y, text) = written("damaged.laso", content), seeds.MODELS[name]
    try:
        with _strictly():
            model = laso.Learner.load(path, seeds.Capitals()) if name == "own" else laso.load(path)
    except laso.ModelError:
        return
    uses = ["predict", "predict_nbest", "predict_proba", "predict_spans", "predict_marginals"]
    for use in filter(None, (getattr(model, use, None) for use in [*uses, "explain"])):
        with own_errors():
            found = use(X[:2], 2) if use.__name__ == "predict_nbest" else use(X[:2])
            assert len(found) == 2
            assert all(map(math.isfinite, _numbers(found)))
    with own_errors():
        model.save(written("new.laso", b""))
    if name == "own":
        return
    with own_errors():
        model.set_params(epochs=1).partial_fit(X[:2], y[:2]).predict(X[:1])
    with own_errors():
        tagger = crfsuite.Tagger()
        tagger.open(path)
        tagger.probability(tagger.tag(seeds.DICTS[0]))
        tagger.info()
    command("inspect", path)
    command(*draw(_uses(path, written("sound", text))))


def _numbers(value):
    if isinstance(value, dict | list | tuple):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _numbers(part)
    elif isinstance(value, float):
        yield value


TEXTS = {
    table: [seeds.COLUMNS, seeds.HEADED, seeds.CONLLU, seeds.TOKENS, seeds.TEXTS, seeds.RAW],
    pairs: [seeds.PAIRS],
    template: [seeds.TEMPLATE],
    vectors: [seeds.VECTORS],
}
MODELS = [model_parts, model_bytes]
PIECES = [
    *"\t\n\r\0 #_|-.,0179\"'[]{}:\\%*?^$@\ufeff\u0301\u2028\x85²٣İ",
    *("\n\n", "-1", "99999999999999999999", "1e999", "1e-44", "3e38", "nan", "NaN", "null", "true"),
    *("O", "B-", "I-X", "E-NP", "M", "[]", '""', "\\u0000", "\\n", "\\ud800", "-DOCSTART-"),
]
