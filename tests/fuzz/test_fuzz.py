import re

import pytest
from fuzz import targets
from hypothesis import given, settings
from hypothesis import strategies as st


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
