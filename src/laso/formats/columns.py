"""Column files: a token to a line, and a blank line after each sentence."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress, repeat

import numpy as np

from laso.errors import DataError
from laso.formats.grid import Edit, Grid
from laso.formats.schemes import Mask
from laso.formats.table import PREDICTED, Prediction, Table, predicted_names

BOUNDARY = re.compile(r"-(DOCSTART|X)-([ \t]|$)")
# `# key = value`, or the line of probability that stands above a prediction.
COMMENT = re.compile(r"# +[^\s=][^\t=]* =( |$)|# ?[\w.-]+=\S+$|# (\d+ )?[01]\.\d{6}$")
_HEADING = re.compile(
    r"#?(id|index|word|token|form|text|lemma|[ux]?pos|feats|chunk|ner?|entity|bio|iob|tag|label"
    rf"|gold|pred|prediction)s?([_ -]?(tag|label|id)s?)?|{PREDICTED}\w*",
    re.IGNORECASE,
)


@dataclass
class Dialect:
    """What the first rows of a file settle for the rest of it."""

    tabs_only: bool
    names: Sequence[str] = ()
    """Empty until a token has been read."""


class ColumnTable(Table):
    format = "columns"

    def __init__(self, text: str, file: str, first_line: int, dialect: Dialect) -> None:
        self._grid = grid = Grid(text, dialect.tabs_only)
        self._file, self._first_line, self._dialect = file, first_line, dialect
        self._header: list[int] = []
        in_sentence = grid.counts > 0
        for i in grid.lines_starting("-").tolist():
            in_sentence[i] = not BOUNDARY.match(grid.line(i))
        rows = np.flatnonzero(self._find_tokens(in_sentence))
        self._fields = grid.firsts[rows]
        # A sentence's lines, comments included, are a run of `in_sentence` that holds a token.
        runs = np.flatnonzero(np.diff(in_sentence, prepend=False, append=False)).reshape(-1, 2)
        lengths = np.diff(np.searchsorted(rows, runs)).ravel()
        self._extents = grid.line_starts[runs[lengths > 0]].ravel()
        super().__init__(file, dialect.names, lengths[lengths > 0], first_line + rows)

    def _find_tokens(self, in_sentence: Mask) -> Mask:
        """Which lines are tokens. A header is taken out of `in_sentence`."""
        grid, dialect = self._grid, self._dialect
        is_token, marked = in_sentence.copy(), grid.lines_starting("#")
        plain = in_sentence.copy()
        plain[marked] = False
        width = len(dialect.names) or _commonest(grid.counts[plain][:1000].tolist())
        at_top = not dialect.names
        title_end = int(plain.argmax()) if at_top and plain.any() else 0
        for i in marked.tolist():
            if i == 0 or not is_token[i - 1]:
                line, misfit = grid.line(i), width and grid.counts[i] != width
                title = i < title_end
                prose = dialect.tabs_only and line.startswith("# ") and "\t" not in line
                is_token[i] = not (COMMENT.match(line) or prose or (title and misfit))
        if at_top and is_token.any():
            top = int(is_token.argmax())
            dialect.names = [""] * (width or grid.counts[top])
            cells = grid.read(grid.firsts[top] + np.arange(grid.counts[top]))
            distinct = len({cell.lower() for cell in cells})
            if 1 < distinct == len(dialect.names) and all(map(_HEADING.fullmatch, cells)):
                dialect.names = [cell.removeprefix("#") for cell in cells]
                self._header, is_token[top], in_sentence[top] = [top], False, False
        self._check_width(is_token)
        return is_token

    def _check_width(self, rows: Mask) -> None:
        width, counts = len(self._dialect.names), self._grid.counts
        misfits = np.flatnonzero(rows & (counts != width))
        if len(misfits):
            prose = len(set(counts[misfits].tolist())) > 2 and 2 * len(misfits) > rows.sum()
            hint = "; to predict from raw text, give --text" if prose else ""
            expected = f"{width} column{'s' * (width > 1)}"
            raise self._error(misfits[0], f"expected {expected}, found {counts[misfits[0]]}{hint}")

    def _error(self, line: int, cause: str) -> DataError:
        return DataError(f"{self._file}:{self._first_line + line}: {cause}")

    def _read_column(self, i: int) -> list[str]:
        return self._grid.read(self._fields + range(self.width)[i])

    def render(
        self, predictions: Sequence[Prediction], layers: Sequence[str], ranked: bool = False
    ) -> str:
        for labels in (labels for prediction in predictions for labels in prediction.layers):
            self._check_labels(labels)
        if not (ranked or predictions[0].probability is not None):
            return self._grid.splice(self._edits(predictions[0], layers))[0]
        candidates: list[list[str]] = [[] for _ in self.lengths]
        for rank, prediction in enumerate(predictions):
            # The text between sentences, and a sentence, in turn.
            pieces = self._grid.splice(self._edits(prediction, layers), self._extents.tolist())
            chances = (
                repeat(None) if prediction.probability is None else prediction.probability.tolist()
            )
            ranks = repeat(rank if ranked else None)
            present = repeat(True) if prediction.present is None else prediction.present.tolist()
            texts = map(self._annotate, pieces[1::2], ranks, chances)
            for found, text in compress(zip(candidates, texts, strict=True), present):
                found.append(text)
        pieces[1::2] = map("\n".join, candidates)
        return "".join(pieces)

    def _check_labels(self, labels: Sequence[str]) -> None:
        """JSON Lines and Python allow labels that would not be read back as one cell."""
        breaks = {*"\0\t\n\r"} if self._dialect.tabs_only else {*"\0\t\n\r "}
        if unfit := [x for x in {*labels} if not (x and breaks.isdisjoint(x))]:
            token = min(map(labels.index, unfit))
            cause = f"the label {labels[token][:40]!r} does not fit in a column of this file"
            raise DataError(f"{self.where(token)}: {cause}; predict from JSON Lines")

    def _edits(self, prediction: Prediction, layers: Sequence[str]) -> list[Edit]:
        grid, gap = self._grid, "\t" if self._dialect.tabs_only else " "
        ends = grid.stops[self._fields + self.width - 1]
        header = grid.stops[grid.firsts[self._header] + self.width - 1]
        edits = [Edit.of(header, header, [gap.join(predicted_names(layers))] * len(header), gap)]
        for i, labels in enumerate(prediction.layers):
            edits.append(Edit.of(ends, ends, labels, gap))
            if prediction.token_confidence is not None:
                edits.append(Edit.of_probabilities(ends, prediction.token_confidence[i], "/"))
        return edits

    def _annotate(self, sentence: str, rank: int | None, probability: float | None) -> str:
        """A sentence under the line that crf_test gives it."""
        opening = "#" if rank is None else f"# {rank}"
        ending = "" if probability is None else f" {probability:.6f}"
        return f"{opening}{ending}\n{sentence}"


def _commonest(counts: list[int]) -> int:
    """The usual width, so that a title takes the blame and not the rows below it."""
    return max(dict.fromkeys(counts), key=counts.count, default=0)
