import pickle

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from laso.formats.cells import as_cells, concatenate, intern
from laso.formats.grid import Grid

# Fields that differ only at their ends, around each length at which the reader changes its ways.
FIELDS = st.builds(
    lambda before, size, after: before + "x" * size + after,
    st.sampled_from("aé"),
    st.sampled_from([0, 5, 6, 7, 14, 15, 126, 127, 128, 300]),
    st.text("ab語", max_size=2),
)
COLUMNS = st.lists(st.sampled_from(["a", "b", "c", None]))


def assert_holds(cells, plain):
    names, ids = intern(list(plain))
    assert (cells, cells.names, cells.ids.tolist()) == (plain, names, ids.tolist())


@given(st.lists(FIELDS, max_size=60))
def test_a_grid_tells_its_fields_apart(fields):
    grid = Grid("".join(f"{field}\n" for field in fields), tabs_only=False)
    assert_holds(grid.read(np.arange(len(fields))), fields)


@given(st.lists(COLUMNS, min_size=1, max_size=3))
def test_cells_stay_true_to_their_lists(columns):
    cells, plain = concatenate(map(as_cells, columns)), [x for column in columns for x in column]
    assert_holds(pickle.loads(pickle.dumps(cells)), plain)
    meanings = {"a": None, "b": "c", "c": "c"}
    assert_holds(cells.renamed([*map(meanings.get, cells.names)]), [*map(meanings.get, plain)])
