"""What the engine refuses: too large a search, and from a user's problem what is out of bounds."""

import numpy as np

from laso.errors import DataError, SearchError
from laso.native.primitives import compiled
from laso.native.struct import Floats, Struct
from laso.search.menu import NONE, Menu, SiteFeatures

MOST_STEPS = 10_000
MOST_STATE = 1_000_000

_MOST_PLACES = 20_000_000  # in all the beams of an input
_MOST_RIVALS = 32_768  # in one level; keeping more in order would take minutes for each
_MOST_BYTES = 2_000_000_000
_LARGEST = 1e6  # larger numbers would drown all others in the rounding of 32-bit scores
_LARGEST_SCORE = 1e30


class Bounded(Struct):
    """Working memory of a search, which stops the search before it fills the machine."""

    def grow(self, name: str, size: int) -> None:
        if size * getattr(self, name).itemsize > _MOST_BYTES:
            raise SearchError(
                f"the search of one input needs more than {_MOST_BYTES / 1e9:g} GB; "
                "use a narrower beam, or cut the input into parts"
            )
        super().grow(name, size)


@compiled
def check_beam(width: int, sites: int) -> None:
    if sites > _MOST_PLACES // width:
        raise SearchError(
            "an input's length times the beam, or times n for n-best, is over 20,000,000; "
            "use a narrower beam, or cut the input into parts"
        )


@compiled
def check_level(states: int) -> None:
    if states >= _MOST_RIVALS:
        raise SearchError("exact search has more than 32,768 states at one level; use a beam")


@compiled
def check_menu(menu: Menu) -> None:
    for g in range(menu.size):
        group = menu.groups[g]
        if group.steps > MOST_STEPS:
            raise DataError("a move goes more than 10,000 steps")
        for at in range(0 if group.bias == NONE else group.stop - group.first):
            bias = menu.biases[group.bias + at]
            if not (abs(bias) <= _LARGEST_SCORE or bias == -np.inf):
                raise DataError("a bias must be finite, or minus infinity")
    for t in range(menu.term_count):
        if not abs(menu.terms[t].value) <= _LARGEST:
            raise DataError("the value of a feature must be a number within ±1,000,000")


@compiled
def check_sites(features: SiteFeatures) -> None:
    sites, values, first, stop = features.sites, features.values, features.first, features.stop
    if not 0 <= features.size <= len(values):
        raise IndexError("the sites have a negative number of features")
    strays = wild = 0
    for i in range(features.size):
        strays += (sites[i] < first) | (sites[i] >= stop)
        wild += not abs(values[i]) <= np.float32(_LARGEST)
    for at in range((stop - first) * features.dimensions):
        wild += not abs(features.vectors[at]) <= np.float32(_LARGEST)
    if strays:
        raise IndexError("features were given for a site that was not asked for")
    if wild:
        raise DataError("the value of a feature must be a number within ±1,000,000")


@compiled
def check_losses(losses: Floats, labels: int) -> None:
    wild = 0
    for label in range(labels):
        wild += not (losses[label] >= 0) & (losses[label] <= np.float32(_LARGEST))
    if wild:
        raise DataError("a loss must be a number from 0 to 1,000,000")


@compiled
def check_heuristic(heuristic: float) -> None:
    if not (abs(heuristic) <= _LARGEST_SCORE or heuristic == -np.inf):
        raise DataError("a heuristic must be finite, or minus infinity")
