"""The named features behind a decision, and a model's strongest features."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from laso.features.corpus import Corpus
from laso.model.model import Model
from laso.native.struct import Ints
from laso.search.menu import NONE
from laso.search.problem import CompiledProblem
from laso.search.reasons import DENSE_PART, FIXED_PART, reasons, sightings
from laso.search.weights import Rows, Weights

NAMED = 200
"""A model of text keeps the names of this many features; `explain` makes names as it needs them."""

_SEARCHED = 1_500  # sentences; a strong feature is seldom rare
_REPLAYED = 1_000  # tokens


class Decision(NamedTuple):
    """A move, the tokens that it looked at, and the features whose scores add up to its own."""

    label: str
    tokens: list[int]
    score: float
    features: list[tuple[str, float]]


class Strength(NamedTuple):
    feature: str
    label: str
    weight: float


def explain(model: Model, corpus: Corpus, beam: int | None = None) -> Iterator[list[Decision]]:
    """For each sentence, the decisions that led to its prediction."""
    problem = model.task.problem(corpus)
    paths = model.paths(problem, np.arange(len(corpus.lengths)), beam)
    for x in range(len(corpus.lengths)):
        yield explain_moves(model, problem, corpus, x, paths.moves(x))


def explain_moves(
    model: Model, problem: CompiledProblem, corpus: Corpus, x: int, moves: list[tuple[int, int]]
) -> list[Decision]:
    task = model.task
    terms: list[list[tuple[int, int, float]]] = [[] for _ in moves]
    for step, site, number, _, score in reasons(problem, model.weights, x, moves).tolist():
        terms[step].append((site, number, score))
    decisions = []
    for step, (tokens, own) in enumerate(task.steps(corpus, x, moves)):
        names = {
            site: task.site_names(corpus, x, site) for site, _, _ in terms[step] if site != NONE
        }
        scores: dict[str, float] = defaultdict(float)
        for site, number, score in terms[step]:
            special = {DENSE_PART: "dense vectors", FIXED_PART: "fixed score"}.get(number)
            name = special or names.get(site, own)[number]
            scores[name if len(names) < 2 or site == NONE else f"{name} at {site}"] += score
        features = sorted(scores.items(), key=lambda feature: -abs(feature[1]))
        label = task.move_name(*moves[step])
        decisions.append(Decision(label, tokens, sum(scores.values()), features))
    return decisions


def feature_names(
    model: Model, problem: CompiledProblem, corpus: Corpus, known: Mapping[int, str]
) -> dict[int, str]:
    """The names for a model to keep."""
    rows = model.rows
    if corpus.listed:
        names = {**known} | corpus.listed.name_table
        return {key: names[key] for key in rows.keys.tolist() if key in names}
    if not len(rows.keys):
        return {}
    peaks = np.maximum.reduceat(rows.values, np.cumsum(rows.counts) - rows.counts)
    bar = np.partition(peaks, -min(NAMED, len(peaks)))[-min(NAMED, len(peaks))]
    keys = rows.keys[peaks >= bar][:NAMED]
    found = sightings(
        problem, Weights(*model.task.shape), min(len(corpus.lengths), _SEARCHED), keys
    )
    names = {
        key: known[key] if x == NONE else model.task.site_names(corpus, x, site)[number]
        for key, (x, site, number) in zip(keys.tolist(), found.tolist(), strict=True)
        if x != NONE or key in known
    }
    if 2 * len(names) < len(keys):  # the sites are not where this task has its strength
        names |= _move_names(model, problem, corpus, keys[~np.isin(keys, [*names])])
    return names


def _move_names(
    model: Model, problem: CompiledProblem, corpus: Corpus, keys: Ints
) -> dict[int, str]:
    """The names of features that belong to no site, if the first predictions meet them."""
    inputs = np.flatnonzero(np.cumsum(model.task.sizes(corpus)) <= _REPLAYED)
    paths, names = model.paths(problem, inputs), dict[int, str]()
    for x in inputs.tolist():
        found = reasons(problem, model.weights, x, paths.moves(x))
        found = found[(found["site"] == NONE) & np.isin(found["key"], keys)]
        if len(found):
            steps = [own for _, own in model.task.steps(corpus, x, paths.moves(x))]
            for step, number, key in found[["step", "number", "key"]].tolist():
                names[key] = names.get(key) or steps[step][number]
            keys = np.setdiff1d(keys, found["key"])
    return names


def strengths(model: Model) -> list[Strength]:
    """The weights of the features that have names, strongest first."""
    keys, columns, values = entries(model.rows, np.array([*model.names], np.int64))
    labels = {column: model.task.column_name(column) for column in {*columns}}
    found = map(
        Strength, map(model.names.__getitem__, keys), map(labels.__getitem__, columns), values
    )
    return sorted(found, key=lambda strength: -strength.weight)


def entries(
    rows: Rows, keys: np.typing.NDArray[np.int64]
) -> tuple[list[int], list[int], list[float]]:
    """The key, column and value of each weight that belongs to these keys."""
    chosen = np.repeat(np.isin(rows.keys, keys), rows.counts)
    every_key = np.repeat(rows.keys, rows.counts)
    return every_key[chosen].tolist(), rows.columns[chosen].tolist(), rows.values[chosen].tolist()
