"""The best few distinct outputs of each sentence."""

import numpy as np

from laso.features.corpus import Corpus
from laso.model.model import Model, lattice_batches
from laso.native.struct import Ints
from laso.options import MAX_NBEST, check_count
from laso.search.paths import Paths, best_paths

Output = tuple[tuple[str, ...], ...]  # the labels, by layer
Ranking = list[tuple[Output, float]]


def best_outputs(
    model: Model, corpus: Corpus, count: int, beam: int | None = None
) -> list[Ranking]:
    """For each sentence, up to `count` outputs with their probabilities.

    The first is what `predict` gives, and the others follow from best to worst.
    """
    check_count("nbest", count or 0, 1, MAX_NBEST)
    sizes, most = model.task.sizes(corpus), count * model.task.paths_per_output
    problem, enqueue = model.task.problem(corpus), model.recipe.lattice_enqueue(beam, most)
    rankings: list[Ranking] = []
    for sentences in lattice_batches(sizes, enqueue):
        lattices = model.lattices(problem, sentences, enqueue, most=most)
        found: list[dict[Output, float]] = [{} for _ in sentences]
        for paths in model.paths(problem, sentences, beam), best_paths(lattices, most):
            sources = paths.paths["source"].tolist()
            chances = lattices.of_paths(paths.paths, model.calibration.temperature).tolist()
            outputs = _outputs(model, corpus, paths, sentences)
            for source, output, chance in zip(sources, outputs, chances, strict=True):
                found[source].setdefault(output, chance)
        firsts = model.calibration.sentence(np.array([next(iter(x.values())) for x in found]))
        rankings += map(_calibrated, ([*x.items()][:count] for x in found), firsts.tolist())
    return rankings


def _outputs(model: Model, corpus: Corpus, paths: Paths, sentences: Ints) -> list[Output]:
    paths.paths["source"] = sentences[paths.paths["source"]]
    nest = Corpus(corpus.lengths[paths.paths["source"]]).nest
    layers = (nest(tuple(labels)) for labels in model.task.outputs(paths, corpus))
    return [*zip(*layers, strict=True)]


def _calibrated(outputs: list[tuple[Output, float]], calibrated: float) -> Ranking:
    """The first output gets its calibrated probability, and the rest is shared out as before."""
    (best, first), *others = outputs
    share = (1 - calibrated) / max(1 - first, sum([chance for _, chance in others]), 1e-300)
    return [(best, calibrated), *[(x, min(p * share, calibrated)) for x, p in others]]
