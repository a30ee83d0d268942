"""CoNLL-U: ten named columns, with comments, ranges and empty nodes among the tokens."""

import re
from collections.abc import Sequence

import numpy as np

from laso.formats.cells import as_cells
from laso.formats.columns import ColumnTable
from laso.formats.grid import Edit
from laso.formats.schemes import Mask
from laso.formats.table import Prediction

FIELDS = ("id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc")
ROW = re.compile(
    r"\d+([-.]\d+)?"
    r"((\t[^\t]+){5}\t(\d+|_)(\t[^\t]+){3}|( +[^ ]+){5} +(\d+|_)( +[^ ]+){3})"
)
_NO_WORD = re.compile(r"\d+[-.]\d+")
_COMMENTS = re.compile(r"\A((?:#.*\n)*+)")
_SENT_ID = re.compile(r"^# *sent_id *= *\S+", re.MULTILINE)
_DOCUMENT = re.compile(r"^# *new(doc|par)\b.*\n", re.MULTILINE)


class ConlluTable(ColumnTable):
    """A layer named after a column is filled in place. All else that is predicted goes to MISC."""

    format = "CoNLL-U"
    word = FIELDS.index("form")

    def _find_tokens(self, in_sentence: Mask) -> Mask:
        is_token = in_sentence.copy()
        is_token[self._grid.lines_starting("#")] = False
        if is_token.any():
            self._dialect.names = FIELDS
        self._check_width(is_token)
        rows = np.flatnonzero(is_token)
        ids = self._grid.read(self._grid.firsts[rows])
        is_token[rows] = np.array([*map(str.isdigit, ids.names)], np.bool_)[ids.ids]
        for i in np.flatnonzero(~is_token[rows]).tolist():
            if not _NO_WORD.fullmatch(ids[i]):
                raise self._error(rows[i], f"the ID {ids[i][:40]!r} is not like 1, 2-3 or 5.1")
        return is_token

    def unknown(self, i: int) -> str | None:
        return None if FIELDS[i] in ("feats", "misc") else "_"

    def _edits(self, prediction: Prediction, layers: Sequence[str]) -> list[Edit]:
        filled: dict[str, Sequence[str]] = {}
        notes: list[Edit] = []  # each goes at the end of MISC
        keys, grid, misc = list[str](), self._grid, FIELDS.index("misc")
        ends = grid.stops[self._fields + misc]

        def prefix(key: str) -> str:
            keys.append(f"{key}=")
            return f"|{key}=" if notes else f"{key}="

        for i, (name, labels) in enumerate(zip(layers, prediction.layers, strict=True)):
            key = name.capitalize() if name in FIELDS else f"Label{i + 1 if i else ''}"
            if name in FIELDS:
                filled[name] = labels
            else:
                notes.append(Edit.of(ends, ends, labels, prefix(key)))
            if prediction.token_confidence is not None:
                confidence = prediction.token_confidence[i]
                notes.append(Edit.of_probabilities(ends, confidence, prefix(f"{key}Confidence")))
        if "head" in filled:  # the enhanced graph would contradict the new tree
            filled["deps"] = ["_"] * self.tokens
        if notes:
            old = as_cells(filled.get("misc") or self.column(misc))
            filled["misc"] = old.renamed([_others(cell, (*keys,)) for cell in old.names])
        fields = [self._fields + FIELDS.index(name) for name in filled]
        return [
            Edit.of(grid.starts[at], grid.stops[at], texts)
            for at, texts in zip(fields, filled.values(), strict=True)
        ] + notes

    def _annotate(self, sentence: str, rank: int | None, probability: float | None) -> str:
        if rank:  # an ID must be unique, and a document begins only once
            _, comments, rows = _COMMENTS.split(sentence, maxsplit=1)
            comments = _SENT_ID.sub(lambda match: f"{match[0]}-rank{rank}", comments)
            sentence = _DOCUMENT.sub("", comments) + rows
        notes = "" if rank is None else f"# rank = {rank}\n"
        if probability is not None:
            notes += f"# probability = {probability:.6f}\n"
        return notes + sentence


def _others(misc: str, keys: tuple[str, ...]) -> str:
    """The items that have none of these keys, each with a bar after it."""
    return "".join(f"{x}|" for x in misc.split("|") if x != "_" and not x.startswith(keys))
