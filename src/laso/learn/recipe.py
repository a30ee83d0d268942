"""From options to the settings of the search and of the update."""

import math
from dataclasses import asdict, dataclass
from typing import Any

from laso.learn.loop import Learning
from laso.learn.update import Update
from laso.options import MAX_BEAM, UPDATES, LearningOptions, check_count
from laso.search.problem import CompiledProblem
from laso.search.queue import UNBOUNDED, enqueue_function
from laso.search.weights import Weights

_RATES = {"perceptron": 1.0, "alma": math.sqrt(2), "pa": 0.04, "arow": 0.02, "logistic": 0.1}

# These rules put a wrong move behind the right one by its loss, so their scores have a known scale.
_SCALED = ("pa", "arow")
_NEGLIGIBLE_WEIGHT = 0.005
# A narrower lattice lacks the rivals of many spans, which then seem certain.
_LATTICE_WIDTH, _LATTICE_SLACK = 8, 4.0


@dataclass(frozen=True)
class Recipe:
    """Options with every choice made. A model keeps them, so new defaults never change it."""

    search: str
    beam: int
    slack: float | None  # nodes this far behind the best of their beam are dropped early
    update: str
    strategy: str
    alpha: float
    rate: float
    dropout: float
    recency: int

    @classmethod
    def of(
        cls, options: LearningOptions, beam: int, slack: float | None, dropout: float = 0.0
    ) -> "Recipe":
        """`beam`, `slack` and `dropout` are the task's own."""
        is_scaled = options.update in _SCALED
        return cls(
            search=options.search,
            beam=int(options.beam or beam),
            slack=slack if is_scaled and options.search == "beam" else None,
            update=options.update,
            strategy=options.strategy,
            alpha=float(options.alpha),
            rate=float(options.rate or _RATES[options.update]),
            dropout=float(dropout if options.dropout is None else options.dropout),
            recency=0 if options.update in ("perceptron", "alma") else 3,
        )

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, saved: Any) -> "Recipe":
        recipe = cls(**saved)
        options = {name: value for name, value in saved.items() if name not in ("slack", "recency")}
        LearningOptions(**options).check()
        if not (recipe.beam and (recipe.slack is None or 1e-9 <= recipe.slack <= 1e9)):
            raise ValueError("the beam is out of range")
        return recipe

    @property
    def is_scaled(self) -> bool:
        return self.update in _SCALED

    @property
    def least(self) -> float:
        """Weights smaller than this are not worth their room in a model."""
        return _NEGLIGIBLE_WEIGHT * min(self.rate / _RATES["arow"], 1) * self.is_scaled

    def enqueue(self, beam: int | None = None) -> dict[str, Any]:
        """The enqueue function of training or, given a width, a beam for decoding."""
        if beam is not None:
            check_count("beam", beam, 1, MAX_BEAM)
        search = "beam" if beam and self.search == "exact" else self.search
        return enqueue_function(search, beam or self.beam) | {"slack": self.slack or math.inf}

    def lattice_enqueue(self, beam: int | None = None, paths: int = 0) -> dict[str, Any]:
        """A wider search that keeps its arcs, for probabilities and for this many best paths."""
        search = "exact" if self.search == "exact" and not beam else "beam"
        slack = self.slack * _LATTICE_SLACK if self.slack and not paths else math.inf
        # Where slack prunes, only doubtful tokens pay for more room.
        width = max(beam or self.beam, _LATTICE_WIDTH * (2 if slack < math.inf else 1), paths)
        return enqueue_function(search, width) | {"slack": slack, "keeps_arcs": True}

    def new_update(self, weights: Weights, generation: int = 1) -> Update:
        return Update(
            weights,
            rule=UPDATES.index(self.update),
            rate=self.rate,
            alpha=self.alpha,
            b=1 / self.alpha,
            k=generation,
            recency=self.recency,
        )

    def new_learning(
        self,
        problem: CompiledProblem,
        update: Update | None = None,
        enqueue: dict[str, Any] | None = None,
        budget: int = UNBOUNDED,
    ) -> Learning:
        """By default it starts from zero weights."""
        update = update or self.new_update(Weights(problem.labels, problem.dimensions))
        enqueue = enqueue or self.enqueue()
        return Learning(
            problem, update, enqueue, self.strategy, dropout=self.dropout, budget=budget
        )
