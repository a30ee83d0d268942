"""From the cells of a table to the words and labels that they mean."""

import unicodedata
from collections.abc import Sequence

from laso.errors import DataError
from laso.formats.cells import Cells, as_cells
from laso.formats.normal import normalize
from laso.formats.table import Table


def read_labels(
    table: Table, i: int, spans: bool = False, label_names: Sequence[str] = ()
) -> list[str | None]:
    """A column as labels, None where unknown. Among span tags, `_` is unknown in any format."""
    labels = as_cells(composed(table.column(i)))
    labels = labels.renamed([name.strip(" ") or name for name in labels.names])
    meanings: dict[str | None, str | None] = {"_": None} if spans else {}
    meanings[table.unknown(i)] = None
    if table.holds_integers(i) or (label_names and labels[0].isdecimal()):
        meanings |= {str(number): name for number, name in enumerate(label_names)}
        for label in labels.names:
            if label not in meanings:
                cause = (
                    f"the label {label[:40]} has no name"
                    if label_names
                    else "the labels are integers, which hide any spans"
                )
                where = table.where(labels.index(label))
                raise DataError(
                    f"{where}: {cause}; give --label-names, in order, such as O,B-PER,I-PER"
                )
    return labels.renamed([*map(meanings.get, labels.names, labels.names)])


def composed(values: list[str]) -> list[str]:
    """Strings in NFC, so that a word is the same however its accents were typed."""
    names = values.names if isinstance(values, Cells) else values
    if unicodedata.is_normalized("NFC", "\n".join(names)):
        return values
    names = [normalize("NFC", name) for name in names]
    return values.renamed(names) if isinstance(values, Cells) else names
