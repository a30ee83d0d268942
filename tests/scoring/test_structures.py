import functools
import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st

from laso.scoring import JointScorer, report
from laso.scoring.structures import AttachmentScorer, EditScorer, edit_distance


def test_attachment_scores_add_up_over_batches():
    scorer = AttachmentScorer()
    gold = [["A", "B", "PUNCT"], ["2", "0", "2"], ["obl:tmod", "root", "punct"]]
    scorer.add(gold, [["A", "A", "PUNCT"], ["2", "0", "1"], ["obl:agent", "root", "punct"]], [3])
    gold = [[None, "B", "B"], ["0", "1", None], ["root", "obj", None]]
    scorer.add(gold, [["A", "B", "B"], ["0", "1", "1"], ["root", "iobj", "obj"]], [3])
    assert scorer.score().to_json() == {"words": 6, "upos": 4 / 5, "uas": 4 / 5, "las": 3 / 5}
    assert report(scorer.score()) == "processed 6 words.\nUPOS:  80.00%; UAS:  80.00%; LAS:  60.00%"


def test_error_rates():
    scorer = EditScorer()
    scorer.add([["tʃ a", "a b c", "x"]], [["t ʃ a", "a b c", ""]], [1, 1, 1])
    assert scorer.score().to_json() == {"words": 3, "symbols": 6, "wer": 2 / 3, "ser": 3 / 6}
    assert scorer.score().value == 1 / 3


@pytest.mark.parametrize(
    "new", [AttachmentScorer, EditScorer, lambda: JointScorer("abc", strict=True)]
)
def test_merging_equals_adding(new):
    first = [["B-x", "I-x"], ["2", "0"], ["a", None]], [["B-x", "O"], ["2", "1"], ["a", "b"]], [2]
    second = [["O", "B-y"], ["0", "1"], ["b", "c"]], [["O", "B-y"], ["0", "1"], ["b", "a"]], [2]
    whole, left, right = new(), new(), new()
    for part, batch in (left, first), (right, second):
        whole.add(*batch)
        part.add(*batch)
    left.merge(pickle.loads(pickle.dumps(right)))
    assert left.score() == whole.score() != right.score()


@functools.cache
def naive(a, b):
    if not (a and b):
        return len(a + b)
    return min(naive(a[1:], b) + 1, naive(a, b[1:]) + 1, naive(a[1:], b[1:]) + (a[0] != b[0]))


@given(st.text("abc", max_size=7), st.text("abc", max_size=7))
def test_edit_distance(a, b):
    assert edit_distance(a, b) == naive(a, b)
