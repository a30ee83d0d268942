"""The interface of a problem that runs at compiled speed."""

import inspect
import sys
from typing import Any, ClassVar

from laso.native.struct import Floats, Ints
from laso.search.guards import Bounded
from laso.search.menu import Menu, SiteFeatures

UNIQUE = 0
"""The signature of a state that merges with no other."""


class CompiledProblem(Bounded):
    """A search space over a batch of inputs, which the fields of a subclass hold in arrays.

    `x` is the number of an input. A state is a short array of integers. A move is a label from a
    group of the menu, with that group's `arg`. Higher scores win.

    Numba compiles the methods up to `site_features`, and all that they call; the rest stay Python.
    """

    labels: int = 1
    """Moves have labels in `range(labels)`."""

    dimensions: int = 0
    """The length of the sites' dense vectors, if they have any."""

    lent: ClassVar[dict[type, list[str]]] = {
        Menu: "labels size slack only_good offer feature site bias site_scores".split(),  # noqa: SIM905
        SiteFeatures: "first stop dimensions add add_vector extend sites keys values".split(),  # noqa: SIM905
    }
    """All that a problem may use of what the engine hands it."""

    def __init_subclass__(cls) -> None:
        # Annotations kept as strings may name what only the defining cell or function knows.
        frame = sys._getframe(1)
        while frame.f_code.co_name == "__init_subclass__" and frame.f_back:
            frame = frame.f_back
        for name, hint in inspect.get_annotations(cls).items():
            if isinstance(hint, str):
                try:
                    cls.__annotations__[name] = eval(hint, frame.f_globals, frame.f_locals)
                except NameError:  # imported for type checkers alone, so no array
                    cls.__annotations__[name] = Any
        super().__init_subclass__()

    def state_size(self, x: int) -> int:
        """How many integers a state has."""
        return 1

    def start(self, x: int, state: Ints) -> None:
        """Fill in the first state, which comes as zeros."""

    def moves(self, x: int, state: Ints, menu: Menu) -> None:
        """Offer the moves of a state that is no goal, with their features."""
        raise NotImplementedError("a problem needs the method moves")

    def apply(self, x: int, state: Ints, arg: int, label: int) -> None:
        """Make a move, by changing a copy of the state."""
        raise NotImplementedError("a problem needs the method apply")

    def is_goal(self, x: int, state: Ints) -> bool:
        """Whether the state is a whole output."""
        raise NotImplementedError("a problem needs the method is_goal")

    def loss(self, x: int, state: Ints, arg: int, losses: Floats) -> None:
        """Set `losses[label]` for the moves of a group; each comes as 1. Only training asks.

        A move's loss is 0 if the output can still be as right after it as before. A node is y-good
        if its path has no loss.
        """
        raise NotImplementedError("training needs the problem's method loss")

    def signature(self, x: int, state: Ints) -> int:
        """A nonzero number, equal for states that have the same future, and so may merge."""
        return UNIQUE

    def heuristic(self, x: int, state: Ints) -> float:
        """An estimate of the score still to gain. A* is exact if it is never too low."""
        return 0.0

    def sites(self, x: int) -> int:
        """How many sites the input has."""
        return 0

    def site_features(self, x: int, features: SiteFeatures) -> None:
        """Add the features of the sites in `range(features.first, features.stop)`."""

    def prepare(self, X: list[Any], y: list[Any] | None) -> None:
        """Fill the fields from the inputs and, in training, their answers.

        A `Learner` calls this on a shallow copy of its problem, so assign new arrays.
        """
        raise NotImplementedError("a Learner needs the problem's method prepare")

    def output(self, x: int, args: list[int], labels: list[int]) -> Any:
        """What a `Learner` predicts, given the moves of the path found."""
        return labels

    def score(self, y: Any, output: Any) -> float:
        """How good an output is, from 0 to 1."""
        return float(output == y)

    def read_state(self, state: Ints) -> Any:
        """A state as messages and a user's enqueue function get it."""
        return tuple(state.tolist())

    def name_move(self, state: Ints, arg: int, label: int) -> str:
        """A move from a state, for people to read."""
        return f"{label} (arg {arg})" if arg else str(label)

    def feature_names(self, state: Ints, arg: int) -> list[str]:
        """The names of the features that `moves` gives a group, in order, for a trace."""
        return []

    def site_names(self, x: int, site: int) -> list[str]:
        """The same for the features of a site."""
        return []

    def is_guided(self) -> bool:
        """Whether there is a heuristic. Without one, moves can be dropped before they are made."""
        return type(self).heuristic is not CompiledProblem.heuristic
