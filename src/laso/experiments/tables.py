"""The trials of a sweep as text."""

from collections.abc import Iterator, Sequence
from itertools import groupby, product
from statistics import mean, stdev

from laso.experiments.sweep import Trial

_SHADES = "█▓▒░"
_SHORTFALLS = (0.1, 0.3, 1.0, 3.0)  # in points below the best of a table, for each shade


def tables(trials: Sequence[Trial]) -> str:
    """For each update and strategy, the mean score over seeds, by training and decoding beam."""
    groups = groupby(trials, lambda trial: f"{trial.options.update}, {trial.options.strategy}")
    texts = ["\n".join([title, *_lines([*group])]) for title, group in groups]
    key = "  ".join(f"{shade} {gap:g}" for shade, gap in zip(_SHADES, _SHORTFALLS, strict=True))
    return "\n\n".join([*texts, f"Within so many points of its table's best:  {key}"])


def _lines(trials: list[Trial]) -> Iterator[str]:
    rows = {beam: [*same] for beam, same in groupby(trials, lambda trial: trial.options.beam)}
    beams = [*trials[0].scores]
    points = {
        (row, beam): [100 * trial.scores[beam].value for trial in seeds]
        for (row, seeds), beam in product(rows.items(), beams)
    }
    best = max(map(mean, points.values()))
    cells = {place: _cell(scores, best) for place, scores in points.items()}
    width = max(map(len, cells.values()))
    heads = "".join(f"{beam:>{width - 3}}   " for beam in beams)
    yield f"train \\ decode{heads}  passes  seconds"
    for row, seeds in rows.items():
        passes = mean(len(trial.curve) for trial in seeds)
        seconds = mean(trial.curve[-1].seconds for trial in seeds)
        scores = "".join(f"{cells[row, beam]:>{width}}" for beam in beams)
        yield f"{row:>5}{'':9}{scores}{passes:8.3g}{seconds:9.1f}"


def _cell(scores: list[float], best: float) -> str:
    shade = (_SHADES + " ")[sum(best - mean(scores) > gap for gap in _SHORTFALLS)]
    spread = f" ±{stdev(scores):.2f}" if len(scores) > 1 else ""
    return f"{mean(scores):7.2f}{spread} {shade * 2}"
