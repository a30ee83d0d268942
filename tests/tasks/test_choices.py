import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import laso
from laso.features.corpus import Corpus
from laso.formats import schemes
from laso.tasks.choices import Choices, members
from laso.tasks.layer import Layer


def well_formed(layer, length):
    """Every sequence of codes that is read back as it was written."""
    lengths = np.array([length])
    for codes in itertools.product(range(not layer.scheme.outside, layer.size), repeat=length):
        if layer.encode(layer.decode(np.array(codes), lengths), lengths).tolist() == [*codes]:
            yield codes


LAYERS = [
    Layer(["X", "Y"], schemes.Scheme(family, outside))
    for family, outside in [("IOB2", True), ("IO", True), ("IO", False), ("BMES", False)]
]
OUTPUTS = {layer: [*well_formed(layer, 3)] for layer in LAYERS}


@settings(max_examples=300)
@given(st.sampled_from(LAYERS), st.data())
def test_from_left_to_right_the_sets_allow_just_what_can_be_finished(layer, data):
    label = st.none() | st.frozensets(st.sampled_from(layer.classes), min_size=1, max_size=3)
    labels = data.draw(st.lists(label, min_size=3, max_size=3))
    fitting = {
        codes
        for codes in OUTPUTS[layer]
        if all(x is None or x & {*layer.spellings[c]} for x, c in zip(labels, codes, strict=True))
    }
    corpus = Corpus(np.array([0, 3, 0, 3]))
    if not fitting:
        with pytest.raises(laso.DataError, match=r"sentence 1, .*no well-formed"):
            Choices.of(layer, labels * 2, corpus, is_gold=False)
        return
    choices, sets = Choices.of(layer, labels * 2, corpus, is_gold=False)
    assert choices[:3].tolist() == choices[3:].tolist()
    for length in 1, 2, 3:
        starts = {codes[:length] for codes in OUTPUTS[layer]}
        kept = {s for s in starts if all(members(sets, choices[t], c) & 1 for t, c in enumerate(s))}
        assert kept == {codes[:length] for codes in fitting}


def test_a_gold_label_that_the_layer_lacks_never_becomes_a_code():
    for layer in Layer(["B-X"]), LAYERS[0]:
        with pytest.raises(laso.DataError, match="token 1: the model has no label 'B-Z'"):
            Choices.of(layer, ["B-X", "B-Z"], Corpus(np.array([2])), is_gold=True)
