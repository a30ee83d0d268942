"""Threads and forks that share a model get what it predicts alone."""

import multiprocessing
import pickle
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import toy
from processes import PATIENCE

import laso
from laso.lazy import cached_property

pytestmark = pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")

X, TAGS, Y = toy.tagged(60)
GOLD = {
    laso.Tagger: Y,
    laso.Chunker: Y,
    laso.JointTagger: [[*zip(*layers, strict=True)] for layers in zip(TAGS, Y, strict=True)],
}


def answers(model, share):
    sentences = X[share::4]
    return model.predict(sentences), model.predict_nbest(sentences, 2)


def status_of_fork(holds):
    child = multiprocessing.get_context("fork").Process(target=lambda: sys.exit(not holds()))
    child.start()
    child.join(PATIENCE)
    child.kill()
    return child.exitcode


@pytest.mark.parametrize("kind", GOLD)
def test_threads_and_forks_share_a_model_from_its_first_use(kind):
    alone = kind(epochs=2).fit(X, GOLD[kind])
    wanted, shared = [answers(alone, n) for n in range(4)], pickle.loads(pickle.dumps(alone))
    with ThreadPoolExecutor(4) as pool:
        found = pool.map(lambda n: answers(shared, n % 4), range(40))
        for _ in range(3):
            assert status_of_fork(lambda: answers(shared, 0) == wanted[0]) == 0
        assert [*found] == wanted * 10


def test_a_fork_while_a_thread_works_out_an_attribute():
    inside, forked = threading.Event(), threading.Event()

    class Slow:
        @cached_property
        def value(self):
            if not inside.is_set():
                inside.set()
                forked.wait()
            return 1

    slow = Slow()
    threading.Thread(target=lambda: slow.value).start()
    inside.wait()
    status = status_of_fork(lambda: slow.value == 1)
    forked.set()
    assert status == 0
