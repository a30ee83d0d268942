import functools
import operator
import re
from pathlib import Path

import pytest
from fuzz import seeds, targets
from hypothesis import given, settings
from hypothesis import strategies as st

import laso
from laso.estimators import estimator_of
from laso.formats import model_file
from laso.model import storage


@st.composite
def damaged(draw, texts):
    """A sound text with a few of its words or symbols replaced, and a byte to say what to do."""
    parts = re.findall(r"\w+|\W", draw(st.sampled_from(texts)))
    random = draw(st.randoms(use_true_random=True))
    for _ in range(random.choice([0, 1, 1, 2, 2, 3, 8])):
        at = random.randrange(len(parts) + 1)
        parts[at : at + random.choice([0, 1, 1, 1, 2, 999])] = [random.choice(targets.PIECES)]
    return random.randbytes(1) + "".join(parts).encode()


@pytest.mark.parametrize("target", targets.TEXTS)
@given(st.data())
def test_damaged_text(target, data):
    target(data.draw(damaged(targets.TEXTS[target])))


@pytest.mark.parametrize("target", targets.TEXTS)
@settings(max_examples=15)
@given(st.binary())
def test_any_bytes(target, data):
    target(data)


@pytest.mark.parametrize("target", targets.MODELS)
@settings(max_examples=150)
@given(st.randoms(use_true_random=True))
def test_damaged_models(target, random):
    target(random.randbytes(40))


@pytest.mark.parametrize(
    ("name", "change"), [("tag", {"is_listed": True}), ("listed", {"other": []})]
)
def test_listed_features_come_with_no_other_patterns_than_transitions(name, change):
    """`laso.crfsuite` packs no text for them to read."""
    content = Path(seeds.model(name)).read_bytes()
    settings, arrays = model_file.from_bytes(content, "m")
    settings["task"]["featurizer"] |= change
    with pytest.raises(laso.ModelError, match="m: the model is damaged"):
        storage.from_bytes(model_file.to_bytes(settings, arrays), "m")


@pytest.mark.parametrize("name", ["tag", "chunk", "joint", "parse", "transduce"])
def test_every_setting_of_a_model_may_be_missing_or_out_of_range(name):
    content = Path(seeds.model(name)).read_bytes()
    X = seeds.MODELS[name][1]
    for *parents, key in targets.places(model_file.from_bytes(content, "m")[0]["task"]):
        for nonsense in None, -1, 10**12:
            settings, arrays = model_file.from_bytes(content, "m")
            part = functools.reduce(operator.getitem, parents, settings["task"])
            part[key] = nonsense
            if nonsense is None:
                del part[key]
            with targets.own_errors():
                model = storage.from_bytes(model_file.to_bytes(settings, arrays), "m")
                assert len(estimator_of(model).predict(X)) == len(X)


@pytest.mark.parametrize(
    ("name", "part", "key", "value"),
    [
        ("tag", "recipe", "slack", 10**400),
        ("own", "options", "strategy", []),
        ("own", "options", "unheard_of", "own"),
    ],
    ids=lambda value: str(value)[:10],
)
def test_options_that_once_got_through(name, part, key, value):
    settings, arrays = model_file.from_bytes(Path(seeds.model(name)).read_bytes(), "m")
    settings[part][key] = value
    path = seeds.written("damaged.laso", model_file.to_bytes(settings, arrays))
    with pytest.raises(laso.ModelError, match="the model is damaged"):
        laso.Learner.load(path, seeds.Capitals()) if name == "own" else laso.load(path)
