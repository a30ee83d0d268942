"""What keeps searches small: the chunker's shortlist, and work that is linear in the length."""

import itertools
import random
from pathlib import Path

import numpy as np
import pytest
import toy

import laso
from laso.features.corpus import read_labels
from laso.learn.loop import Learning
from laso.learn.recipe import Recipe
from laso.options import STRATEGIES, Options
from laso.search.decoder import Decoder
from laso.search.weights import Weights
from laso.tasks import task_named

BLOCKS = (Path(laso.__file__).parent / "sample/train.txt").read_text().strip().split("\n\n")
ROWS = [[line.split() for line in block.split("\n")] for block in BLOCKS]
X, Y = [[(w, t) for w, t, _ in s] for s in ROWS], [[c for *_, c in s] for s in ROWS]


def test_the_shortlist_spares_most_chunks_and_changes_few_outputs():
    model = laso.Chunker(epochs=5).fit(X[:100], Y[:100]).model_
    problem, inputs = model.task.problem(toy.as_corpus(X[100:])), np.arange(len(X) - 100)
    scores, arcs = [], []
    for slack in model.recipe.slack, np.inf:
        enqueue = model.recipe.enqueue() | {"slack": slack, "keeps_arcs": True}
        decoder = Decoder(problem, model.weights, enqueue)
        scores.append(decoder.decode(problem, inputs).paths["score"])
        arcs.append(decoder.lattices.arcs["arg"][: decoder.lattices.size])
    assert np.isclose(*scores, atol=1e-4).mean() > 0.9
    assert (arcs[0] > 2).sum() < (arcs[1] > 2).sum() / 2


@pytest.mark.parametrize("kinds", [2, 16, 40])
@pytest.mark.parametrize("prefix", ["B", "I"])
def test_a_shortlist_that_keeps_all_gives_the_exact_search(kinds, prefix):
    draw = random.Random(kinds)
    words = [[f"w{draw.randrange(kinds)}" for _ in range(8)] for _ in range(60)]
    y = [[f"{prefix}-{word}" for word in sentence] for sentence in words]
    y[0] = [f"{prefix}-w0", *["I-w0"] * 3, "O", f"{prefix}-w1", "I-w1", "O"]
    model = laso.Chunker(epochs=1).fit(words, y).model_
    problem, inputs = model.task.problem(toy.as_corpus(words[::-1])), np.arange(10)
    problem.shortlist.reach = 1e6
    exact, wide = (
        Decoder(problem, model.weights, {"by_level": True, "slack": slack}).decode(problem, inputs)
        for slack in (np.inf, 1e6)
    )
    assert wide.paths["score"] == pytest.approx(exact.paths["score"], abs=1e-4)


@pytest.mark.parametrize("strategy", STRATEGIES)
@pytest.mark.parametrize("task", ["tag", "chunk"])
def test_learning_from_partial_labels_is_linear_in_the_length(task, strategy):
    words, _, labels = toy.tagged(400)
    draw, options, rates = random.Random(0), Options(strategy=strategy), []
    labels = [[draw.choice([x, {x, "O"}, None]) for x in row] for row in labels]
    for count in 50, 400:
        shuffled = draw.choices([*itertools.chain(*words)], k=sum(map(len, words[:count])))
        corpus = toy.as_corpus([shuffled])
        corpus.labels = read_labels(corpus, [[*itertools.chain(*labels[:count])]], False, "y")
        found = task_named(task).learn(corpus, options)
        problem, recipe = found.problem(corpus, options), Recipe.of(options, 4, 1.5)
        update = recipe.new_update(Weights(*found.shape))
        learning = Learning(problem, update, recipe.enqueue(), strategy)
        learning.learn_from(problem, [0])
        rates.append((learning.search.expansions + learning.good.expansions) / corpus.size)
    assert rates[1] < 2 * rates[0]
