"""Unicode's normal forms, in linear time."""

import re
import unicodedata
from itertools import pairwise
from typing import Literal

_MOST_MARKS = 500
_MARKS = re.compile(rf"[^\w\0-\xff]{{1,{_MOST_MARKS}}}")  # all combining marks, and some symbols


def normalize(form: Literal["NFC", "NFD"], text: str) -> str:
    """Python sorts a run of marks in quadratic time, so a run that no language has goes in parts.

    >>> normalize("NFC", "e\\u0301") == "é"
    True
    """
    if len(text) <= _MOST_MARKS:
        return unicodedata.normalize(form, text)
    cuts = [run.end() for run in _MARKS.finditer(text) if len(run[0]) == _MOST_MARKS]
    return "".join(unicodedata.normalize(form, text[a:b]) for a, b in pairwise([0, *cuts, None]))
