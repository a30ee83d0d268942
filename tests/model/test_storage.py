import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import toy

import laso
from laso.formats import model_file
from laso.model import storage

X, TAGS, CHUNKS = toy.tagged(50)
TRAIN = """
import hashlib, laso, toy
from laso.model.storage import to_bytes
X, tags, chunks = toy.tagged(50)
sets = [[{"a": {*words}, "b": word} for word in words] for words in X]
partial = [[{tag, "NN", "VB"} if n == 1 else tag for n, tag in enumerate(row)] for row in tags]
chunker = laso.Chunker(wordlist=[{"cat", "the"}]).fit(X, chunks)
for model in chunker, laso.Tagger().fit(sets, partial):
    print(hashlib.sha256(to_bytes(model.model_)).hexdigest())
"""


@pytest.fixture(scope="module", params=[laso.Tagger, laso.Chunker])
def content(request):
    return storage.to_bytes(request.param(epochs=2).fit(X, CHUNKS).model_)


def test_the_same_seed_gives_the_same_bytes_in_any_process():
    def train(hash_seed):
        environment = os.environ | {"PYTHONHASHSEED": hash_seed}
        folder = Path(toy.__file__).parent
        return subprocess.check_output([sys.executable, "-c", TRAIN], env=environment, cwd=folder)

    assert train("1") == train("2")
    models = [laso.Tagger(random_state=seed).fit(X, TAGS).model_ for seed in (1, 1, 2)]
    assert [storage.to_bytes(m) == storage.to_bytes(models[0]) for m in models] == [1, 1, 0]


def test_loading_loses_nothing(content):
    assert storage.to_bytes(storage.from_bytes(content, "m")) == content


def test_a_file_cut_short_or_altered_is_refused(content):
    for at in [*range(130), *np.linspace(130, len(content) - 1, 60, dtype=int)]:
        for damaged in content[:at], content[:at] + bytes([content[at] ^ 1]) + content[at + 1 :]:
            with pytest.raises(laso.ModelError, match=r"^m: "):
                storage.from_bytes(damaged, "m")


def test_a_newer_file_asks_for_an_upgrade(content):
    newer = model_file.signed(content.replace(b'format\\":1', b'format\\":9'))
    with pytest.raises(laso.ModelError, match=r"format 9.*upgrade"):
        storage.from_bytes(newer, "m")
