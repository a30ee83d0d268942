"""JSON Lines and raw text: a sentence to a line. Both are written back as JSON Lines."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import Any

import numpy as np

from laso.errors import DataError
from laso.formats import schemes
from laso.formats.pieces import Reader
from laso.formats.records import WORD_KEYS, Record, column_keys, cut_text, parse_object
from laso.formats.table import PREDICTED, Floats, Prediction, Table, predicted_names
from laso.formats.tokeniser import Tokeniser

_dump = json.JSONEncoder(ensure_ascii=False).encode
_BESIDE_LABELS = ("_tokens", "_spans", "_confidence", "_probability", "_nbest")


@dataclass
class RecordReader(Reader):
    """The first object with tokens settles the columns."""

    tokeniser: Tokeniser
    raw: bool

    def __post_init__(self) -> None:
        self.names, self.has_text = ["text"] * self.raw, self.raw

    @property
    def is_settled(self) -> bool:
        return bool(self.names)

    def table(self, text: str, line: int) -> Table:
        records = []
        for number, content in enumerate(text.split("\n")[:-1], line):
            if self.raw or content.strip():
                try:
                    records.append(self._record(content, number))
                except DataError as error:
                    raise DataError(f"{self.file}:{number}: {error}") from None
        return RecordTable(self.file, self.names, records, "text" if self.raw else "JSON Lines")

    def _record(self, line: str, number: int) -> Record:
        fields = {"text": line} if self.raw else parse_object(line)
        if not self.names:
            keys = column_keys(fields)
            self.has_text = keys is None
            predicted = [key for key in fields if key.startswith(PREDICTED)]
            names = ["text", "spans", *predicted] if keys is None else keys
            self.names = [key for key in names if key not in predicted or _holds_labels(key)]
        record = Record(number, "" if self.raw else line, fields, fields)
        if self.has_text:
            cut_text(record, self.tokeniser)
        elif self.names:
            record.length = len(_list(record, self.names[0]))
        return record


class RecordTable(Table):
    writes_spans = True

    def __init__(self, file: str, names: list[str], records: list[Record], format: str) -> None:
        lengths = np.array([record.length for record in records], np.int64)
        lines = np.repeat(np.array([record.number for record in records], np.int64), lengths)
        super().__init__(file, names, lengths[lengths > 0], lines)
        self.format, self._records = format, records
        self.word = 0 if names and names[0] in WORD_KEYS else None

    def _read_column(self, i: int) -> list[str]:
        key, lists = self.names[i], []
        for record in self._records:
            if record.length:
                try:
                    lists.append(_list(record, key, record.length))
                except DataError as error:
                    raise DataError(f"{self.file}:{record.number}: {error}") from None
        values = list(chain.from_iterable(lists))
        if set(map(type, values)) == {str}:
            return values
        for token, value in enumerate(values):
            if isinstance(value, list | dict) or (value is None and i == self.word):
                raise DataError(
                    f"{self.where(token)}: {key!r} holds {_dump(value)[:40]}, no string"
                )
        # Hugging Face marks a token without a label by -100.
        return ["" if value is None or value == -100 else str(value) for value in values]

    def unknown(self, i: int) -> str | None:
        return ""

    def holds_integers(self, i: int) -> bool:
        first = next((record for record in self._records if record.length), None)
        values = first.lists.get(self.names[i]) if first else None
        return isinstance(values, list) and int in map(type, values)

    def render(
        self, predictions: Sequence[Prediction], layers: Sequence[str], ranked: bool = False
    ) -> str:
        candidates = [self._outputs(prediction, layers) for prediction in predictions]
        lines = []
        for record, *outputs in zip(self._records, *candidates, strict=True):
            added = dict(outputs[0] or {})
            if record.offsets is not None:
                added = {self._key("tokens"): record.lists["text"], **added}
            if ranked:
                added[self._key("nbest")] = [output for output in outputs if output]
            if not record.line or added.keys() & record.fields.keys() or not added:
                lines.append(f"{_dump(record.fields | added)}\n")
            else:  # the line keeps its own spacing, escapes and digits
                lines.append(f"{record.line.rstrip()[:-1]}, {_dump(added)[1:]}\n")
        return "".join(lines)

    def _key(self, name: str) -> str:
        """Raw text has no keys of its own to keep apart from the predicted ones."""
        return name if self.format == "text" else f"{PREDICTED}_{name}"

    def _outputs(
        self, prediction: Prediction, layers: Sequence[str]
    ) -> list[dict[str, Any] | None]:
        """For each record, the keys that one prediction adds."""
        edges = np.cumsum([0, *(record.length for record in self._records)]).tolist()
        outputs: list[dict[str, Any]] = [{} for _ in self._records]
        for i, key in enumerate(predicted_names(layers)):
            labels = prediction.layers[i]
            name = key.removeprefix(PREDICTED)[1:]
            stem = f"{name}_" if name else ""
            flat: dict[str, Sequence[Any]] = {
                f"{stem}labels" if self.format == "text" else key: labels
            }
            if prediction.token_confidence is not None:
                flat[self._key(f"{stem}confidence")] = _rounded(prediction.token_confidence[i])
            for output, (a, b) in zip(outputs, pairwise(edges), strict=True):
                output.update({key: values[a:b] for key, values in flat.items()})
            confidence = prediction.span_confidence[i] if prediction.span_confidence else None
            if confidence is not None or any(r.offsets is not None for r in self._records):
                for output, spans in zip(
                    outputs, self._spans(labels, confidence, edges), strict=True
                ):
                    output[self._key(f"{stem}spans")] = spans
        filled = [r for r, record in enumerate(self._records) if record.length]
        if prediction.probability is not None:
            for r, probability in zip(filled, _rounded(prediction.probability), strict=True):
                outputs[r][self._key("probability")] = probability
        if prediction.present is None:
            return [*outputs]
        present = {r for r, there in zip(filled, prediction.present, strict=True) if there}
        return [output if r in present else None for r, output in enumerate(outputs)]

    def _spans(
        self, labels: Sequence[str], confidence: Floats | None, edges: list[int]
    ) -> list[list[dict[str, Any]]]:
        """Each record's spans: by character in a text, or else by token."""
        names, ids = schemes.intern(labels)
        if all(map(schemes.is_span_tag, names)):
            types: list[str] = []
            starts, stops, kinds = schemes.spans(schemes.encode(names, ids, self.lengths, types))
        else:  # each token is a span, so that its offsets are given
            types, starts, kinds = names, np.arange(len(ids)), ids
            stops = starts + 1
        found: list[list[dict[str, Any]]] = [[] for _ in self._records]
        owners = np.searchsorted(edges, starts, side="right") - 1
        scores = None if confidence is None else _rounded(confidence)
        for n, (r, a, b, kind) in enumerate(np.transpose([owners, starts, stops, kinds]).tolist()):
            record = self._records[r]
            span = {"start": a - edges[r], "end": b - edges[r], "label": types[kind]}
            if record.offsets is not None:
                start, end = record.offsets[a - edges[r]][0], record.offsets[b - edges[r] - 1][1]
                span.update(start=start, end=end, text=record.fields["text"][start:end])
            if scores is not None:
                span["confidence"] = scores[n]
            found[r].append(span)
        return found


def _holds_labels(predicted_key: str) -> bool:
    return not predicted_key.endswith(_BESIDE_LABELS)


def _list(record: Record, key: str, length: int | None = None) -> list[Any]:
    values = record.lists.get(key)
    if not isinstance(values, list):
        raise DataError(f"expected a list under {key!r}, as on the lines above")
    if length not in (None, len(values)):
        raise DataError(f"{length} tokens, but {len(values)} values under {key!r}")
    return values


def _rounded(probabilities: Floats) -> list[float]:
    return np.round(probabilities.astype(np.float64), 6).tolist()  # type: ignore[no-any-return]
