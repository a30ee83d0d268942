"""The nodes of a search, and the calls into the problem that make them.

The engine reaches a problem through the addresses of a few entries. So the engine is compiled once
for all problems, and a new problem compiles only its own methods, which are inlined here.
"""

from typing import Annotated

import numpy as np

from laso.errors import DataError
from laso.native.entry import entry
from laso.native.primitives import call, reserve, row
from laso.native.sources import is_ours
from laso.native.struct import Floats, Ints, Records, Struct, record
from laso.search.guards import (
    MOST_STATE,
    Bounded,
    check_heuristic,
    check_losses,
    check_menu,
    check_sites,
)
from laso.search.menu import NONE, Menu, SiteFeatures
from laso.search.problem import CompiledProblem

START = 0

# The problem's methods, by the number that `Space.calling` has for them.
METHODS = (
    *("state_size", "sites", "start", "moves", "apply"),
    *("is_goal", "signature", "heuristic", "loss", "site_features"),
)
_SIZE, _SITES, _START, _MOVES, _APPLY, _GOAL, _SIGNATURE, _HEURISTIC, _LOSS, _FEATURES = range(10)

_NODE = record(
    parent=int,
    group=int,  # the move from the parent: which group of its menu, that group's arg, the label
    arg=int,
    label=int,
    gain=float,  # the score of that move
    cost=float,  # and its loss
    level=int,
    score=float,  # g: the sum of the gains on the path
    loss=float,  # the sum of the losses on the path
    heuristic=float,
    priority=float,  # f = g + h, plus the margin in training
    signature=int,
    is_goal=int,
    is_closed=int,  # it has left the queue
    slot=int,  # its place in a queue that is a heap
    merged_into=int,  # a better node with the same signature, or NONE
)


class Space(Bounded):
    """One input of a problem, and the nodes made for it so far. A parent precedes its children."""

    problem: CompiledProblem
    guided: bool
    guarded: bool  # the problem is a user's
    calling: int  # the method called last, which an error is laid to
    x: int
    sites: int
    nodes: Annotated[Records, _NODE]
    size: int
    states: Ints
    state_size: int
    menu: Menu
    losses: Floats

    start_at: int
    moves_at: int
    apply_at: int
    loss_at: int
    site_features_at: int

    def bind(self, problem: CompiledProblem) -> None:
        """Search this problem from now on."""
        kind = type(problem)
        self.guarded = not is_ours(kind, "tasks")
        if self.guarded:
            _check_parts(problem)
        if kind is not type(vars(self).get("problem")):
            self.start_at = _start.address(kind, Space)
            self.moves_at = _moves.address(kind, Space, int)
            self.apply_at = _apply.address(kind, Space, int)
            self.loss_at = _loss.address(kind, Space, int, int)
            self.site_features_at = _site_features.address(kind, Space, SiteFeatures)
        self.problem, self.guided = problem, problem.is_guided()
        self.menu.labels = problem.labels

    def add(self) -> int:
        reserve(self, "nodes", self.size + 1)
        reserve(self, "states", (self.size + 1) * self.state_size)
        self.size += 1
        return self.size - 1

    def copy_state(self, source: int, target: int) -> None:
        states, size = self.states, self.state_size
        for at in range(size):
            states[target * size + at] = states[source * size + at]

    def start(self, x: int) -> None:
        """Forget all nodes, and make the START node of an input."""
        self.x = x
        call(self.start_at, self.problem, self)
        check_heuristic(self.nodes[START].heuristic)

    def offer_moves(self, n: int, slack: float = np.inf, only_good: bool = False) -> None:
        """Fill `menu`: by default, with every move."""
        self.menu.slack, self.menu.only_good = slack, only_good
        call(self.moves_at, self.problem, self, n)
        if self.guarded:
            check_menu(self.menu)

    def apply(self, n: int) -> None:
        """Build the state of a node whose parent and move are set."""
        call(self.apply_at, self.problem, self, n)
        if self.guided:
            check_heuristic(self.nodes[n].heuristic)

    def judge(self, n: int, arg: int) -> None:
        """Fill `losses`."""
        call(self.loss_at, self.problem, self, n, arg)
        if self.guarded:
            check_losses(self.losses, self.menu.labels)

    def site_features(self, features: SiteFeatures) -> None:
        caller = self.calling  # `moves` goes on after it has asked for a site's scores
        call(self.site_features_at, self.problem, self, features)
        if self.guarded:
            check_sites(features)
        self.calling = caller

    def state_of(self, n: int) -> Ints:
        """For Python: a copy of a node's state."""
        return self.states[n * self.state_size : (n + 1) * self.state_size].copy()

    def describe(self, problem: CompiledProblem, n: int) -> None:
        node, state = self.nodes[n], row(self.states, n, self.state_size)
        self.calling = _GOAL
        node.is_goal = problem.is_goal(self.x, state)
        self.calling = _SIGNATURE
        node.signature = problem.signature(self.x, state)
        self.calling = _HEURISTIC
        node.heuristic = problem.heuristic(self.x, state)
        node.is_closed, node.merged_into = False, NONE


def _check_parts(struct: Struct) -> None:
    """Compiled code would follow the null pointer of a part that was never set."""
    for name, field in struct.fields.items():
        if isinstance(field.kind, type) and issubclass(field.kind, Struct):
            if name not in vars(struct):
                raise DataError(f"{type(struct).__name__}.{name} has not been set")
            _check_parts(getattr(struct, name))


@entry
def _start(problem: CompiledProblem, space: Space) -> None:
    space.calling = _SIZE
    space.size, space.state_size = 0, problem.state_size(space.x)
    if not 0 <= space.state_size <= MOST_STATE:
        raise DataError("a state must have from 0 to 1,000,000 integers")
    space.calling = _SITES
    space.sites = space.menu.site_sums.sites = max(problem.sites(space.x), 0)
    space.calling = _START
    n = space.add()
    for at in range(space.state_size):
        space.states[at] = 0
    problem.start(space.x, row(space.states, n, space.state_size))
    space.describe(problem, n)
    node = space.nodes[n]
    node.parent, node.level, node.score, node.loss = NONE, 0, 0.0, 0.0


@entry
def _moves(problem: CompiledProblem, space: Space, n: int) -> None:
    space.calling = _MOVES
    space.menu.clear()
    problem.moves(space.x, row(space.states, n, space.state_size), space.menu)


@entry
def _apply(problem: CompiledProblem, space: Space, n: int) -> None:
    space.calling = _APPLY
    node = space.nodes[n]
    space.copy_state(node.parent, n)
    problem.apply(space.x, row(space.states, n, space.state_size), node.arg, node.label)
    space.describe(problem, n)


@entry
def _loss(problem: CompiledProblem, space: Space, n: int, arg: int) -> None:
    space.calling = _LOSS
    state = row(space.states, n, space.state_size)
    problem.loss(space.x, state, arg, row(space.losses, 0, space.menu.labels))


@entry
def _site_features(problem: CompiledProblem, space: Space, features: SiteFeatures) -> None:
    space.calling = _FEATURES
    problem.site_features(space.x, features)
