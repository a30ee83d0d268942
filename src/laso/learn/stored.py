"""Weights as the arrays of a model file."""

import numpy as np

from laso.formats.model_file import Arrays, take
from laso.search.weights import VECTORS, Rows


def rows_to_arrays(rows: Rows) -> Arrays:
    narrow = {
        name: array.astype(np.min_scalar_type(array.max(initial=0)))
        for name, array in (("counts", rows.counts), ("columns", rows.columns))
    }
    return {f"weights.{name}": array for name, array in (rows._asdict() | narrow).items()}


def rows_from_arrays(arrays: Arrays, labels: int, dimensions: int) -> Rows:
    keys, counts, columns, values, vectors = rows = Rows(
        take(arrays, "weights.keys", "i"),
        take(arrays, "weights.counts", "u"),
        take(arrays, "weights.columns", "u"),
        take(arrays, "weights.values", "f"),
        take(arrays, "weights.vectors", "f", 2),
    )
    if not (
        len(keys) == len(counts)
        and counts.max(initial=0) <= labels
        and counts.sum() == len(columns) == len(values)
        and columns.max(initial=0) < labels
        and vectors.shape == (dimensions, labels)
        and VECTORS not in keys
    ):
        raise ValueError("the weights do not fit together")
    return rows
