"""The columns that a model reads and predicts, and how to find them again in another file."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field, replace
from itertools import chain, islice
from typing import Any

from laso.errors import DataError, ModelError, OptionError
from laso.formats.guess import Sample, counts_tokens, guess_columns, refuse_header, refuse_slips
from laso.formats.labels import composed, read_labels
from laso.formats.summary import Column
from laso.formats.table import Prediction, Table
from laso.formats.tokeniser import Tokeniser

Key = int | str
_TOKENISER_WORDS = 30_000


@dataclass(frozen=True)
class Layout:
    """The input columns, of which the first is the word, and the label columns."""

    input_columns: tuple[Column, ...]
    label_columns: tuple[Column, ...]
    format: str = "columns"
    width: int = 2
    numbered: bool = False
    """Whether the first column counts the tokens."""
    label_names: tuple[str, ...] = ()
    """What the integer labels 0, 1, 2... stand for."""
    tokeniser: Tokeniser = field(default_factory=Tokeniser)

    @classmethod
    def default(cls, inputs: int = 1, layers: int = 1, words: Sequence[str] = ()) -> "Layout":
        """For a model fitted in Python: inputs, then labels. `words` shape the tokeniser."""
        columns = tuple(map(Column, range(inputs + layers)))
        tokeniser = Tokeniser.imitating([*map(str, words[:_TOKENISER_WORDS])])
        return cls(columns[:inputs], columns[inputs:], width=len(columns), tokeniser=tokeniser)

    def naming(self, names: Sequence[str]) -> "Layout":
        """The same layout, with these names for its layers."""
        pairs = zip(self.label_columns, names, strict=True)
        return replace(self, label_columns=tuple(replace(c, name=name) for c, name in pairs))

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Layout":
        try:
            inputs, labels = (
                tuple(map(Column.from_json, data[key]))
                for key in ("input_columns", "label_columns")
            )
            joins, whole = (tuple(map(str, data["tokeniser"][key])) for key in ("joins", "whole"))
            tokeniser = Tokeniser(joins, whole, bool(data["tokeniser"]["urls"]))
            shape = str(data["format"]), int(data["width"]), bool(data["numbered"])
            if not (inputs and labels and all(0 <= c.index < shape[1] for c in inputs + labels)):
                raise ValueError
            return cls(inputs, labels, *shape, tuple(map(str, data["label_names"])), tokeniser)
        except (KeyError, TypeError, ValueError, OverflowError):
            raise ModelError("the model's description of its columns is damaged") from None

    @property
    def layer_names(self) -> list[str]:
        """What reports call each layer of labels."""
        return [str(column) for column in self.label_columns]

    def describe(self) -> str:
        word, *others = map(str, self.input_columns)
        also = f", further input from {', '.join(others)}" if others else ""
        return f"words from {word}{also}, labels from {', '.join(self.layer_names)}"

    def check(self, table: Table, guessed: bool) -> None:
        """Refuse a training table with a header or, unless a user chose its labels, with slips."""
        if not table.tokens or (table.format, table.width) != (self.format, self.width):
            return
        for column in self.label_columns:
            if table.names[column.index] == column.name:
                if table.opens_file and table.format == "columns":
                    refuse_header(table, column.index, column.spans, guessed)
                if guessed:
                    refuse_slips(table, column.index, column.spans)

    def inputs(self, table: Table) -> list[list[str]]:
        """The columns that the model reads, word first, in Unicode's composed form (NFC)."""
        if not table.tokens:
            return [[] for _ in self.input_columns]
        return [composed(table.column(i)) for i in self._find_inputs(table)]

    def gold(self, table: Table, label_columns: Sequence[Key] = ()) -> list[list[str | None]]:
        """Each layer's labels, None where unknown. `label_columns` overrides where they are."""
        if not table.tokens:
            return [[] for _ in self.label_columns]
        if label_columns and len(label_columns) != len(self.label_columns):
            raise OptionError(f"give --label-column once for each of {', '.join(self.layer_names)}")
        found = [*map(table.index, label_columns)] or self._find_labels(table)
        return [
            read_labels(table, i, column.spans, self.label_names)
            for i, column in zip(found, self.label_columns, strict=True)
        ]

    def render(self, table: Table, prediction: Prediction | Sequence[Prediction]) -> str:
        """The table's text with a prediction, or with an n-best list of them."""
        names = [column.name for column in self.label_columns]
        if isinstance(prediction, Prediction):
            return table.render([prediction], names)
        return table.render(prediction, names, ranked=True)

    def _positions(self, table: Table) -> tuple[list[int], list[int], bool]:
        """Where a column file should have the inputs and labels, and whether it is full width."""
        inputs, labels = (
            [c.index for c in part] for part in (self.input_columns, self.label_columns)
        )
        width, numbered = self.width, self.numbered
        if self.format != "columns":
            width, numbered = len(inputs) + len(labels), False
            inputs, labels = [*range(len(inputs))], [*range(len(inputs), width)]
        shift = -numbered
        if table.width > len(inputs) and 0 not in inputs * numbered and counts_tokens(table):
            # Words may be numbers too, so a count that training lacked needs more evidence.
            shift += (
                numbered or (table.width != width and table.lengths.max() > 1) or table.tokens > 9
            )
        if table.width == len(inputs):
            inputs = [sorted(inputs).index(i) for i in inputs]
        elif table.width - shift < width:
            inputs = [i + shift - sum(label < i for label in labels) for i in inputs]
        else:
            inputs = [i + shift for i in inputs]
        return inputs, [i + shift for i in labels], table.width - shift == width

    def _find_inputs(self, table: Table) -> list[int]:
        found: list[int] = []
        places = self._positions(table)[0] if table.format == "columns" else None
        for n, column in enumerate(self.input_columns):
            if column.name and column.name in table.names:
                i: int | None = table.names.index(column.name)
            elif places:
                i = places[n] if 0 <= places[n] < table.width else None
            else:
                i = column.find(table, found) if n else table.word
            if i is None or (n and column.rules_out(table.column(i))):
                what = f"{column}{_such_as(column.common)}" if n else f"its words from {column}"
                seen = "which is missing" if i is None else f"but finds{_such_as(table.column(i))}"
                raise DataError(f"{table.where()}: the model reads {what}, {seen}")
            found.append(i)
        return found

    def _find_labels(self, table: Table) -> list[int]:
        taken = self._find_inputs(table)
        if table.format == "columns":
            _, places, full = self._positions(table)
        else:
            places = [i for i in table.own_columns if i not in taken]
            full = len(places) == len(self.label_columns)
        for n, column in enumerate(self.label_columns):
            place = places[n] if n < len(places) and places[n] < table.width else None
            if column.name and column.name in table.names:
                i: int | None = table.names.index(column.name)
            elif full:
                i = place
            elif not column.common and table.format == "columns":
                i = table.width - len(self.label_columns) + n
            else:
                i = column.find(table, taken, place)
            if i is None or i < 0 or i in taken:
                raise DataError(
                    f"{table.where()}: found no gold labels like those of {column}"
                    f"{_such_as(column.common)}; if they are there, give --label-column"
                )
            taken.append(i)
        return taken[len(self.input_columns) :]


def choose_layout(
    tables: Iterable[Table],
    word_column: Key | None = None,
    label_columns: Sequence[Key] = (),
    *,
    input_columns: Sequence[Key] | None = None,
    joint: bool = False,
    label_names: Sequence[str] = (),
) -> Layout:
    """The layout of some training tables. What is not given is guessed, or else asked for.

    With `joint`, or several label columns, the words alone are the input unless `input_columns`
    says otherwise.
    """
    everything = list(tables)
    filled = [table for table in everything if table.tokens]
    if not filled:
        raise DataError(f"{everything[0].file if everything else 'the input'}: no sentences")
    sample, first = Sample(filled), filled[0]
    word = None if word_column is None else first.index(word_column)
    given = None if input_columns is None else [*map(first.index, input_columns)]
    inputs, labels = guess_columns(
        sample, word, [*map(first.index, label_columns)], given, 1 + joint
    )
    if label_names and sum(map(first.holds_integers, labels)) > 1:
        raise OptionError("--label-names can name the integers of only one layer")
    for i in labels:
        if first.holds_integers(i):
            read_labels(first, i, label_names=label_names)  # refuses integers without names
        if set(sample.counts(i)) == {first.unknown(i)}:
            raise DataError(f"{first.file}: {first.names[i]} is blank; give --label-column")
    columns = (table.column(inputs[0]) for table in sample.tables)
    words = [*islice(chain.from_iterable(columns), _TOKENISER_WORDS)]
    was_text = first.names[:2] == ("text", "spans")
    layout = Layout(
        (Column(inputs[0], first.names[inputs[0]]), *(Column.of(sample, i) for i in inputs[1:])),
        tuple(Column.of(sample, i) for i in labels),
        first.format,
        first.width,
        first.format == "columns" and 0 not in inputs + labels and counts_tokens(first),
        tuple(label_names),
        Tokeniser() if was_text else Tokeniser.imitating(words),
    )
    for table in filled:
        layout.check(table, guessed=not label_columns)
    return layout


def _such_as(values: Sequence[str]) -> str:
    return (
        f" ({', '.join(value[:20] for value in [*dict.fromkeys(values)][:3])}, ...)"
        if values
        else ""
    )
