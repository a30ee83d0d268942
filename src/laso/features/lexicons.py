"""Views that are looked up rather than spelled. The model keeps their tables, so none can drift."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from laso.extras import require
from laso.features.spelling import LOWER, distinct, hashes
from laso.native.primitives import mix

Keys = NDArray[np.int64]

_ALONE, _OPENS, _CONTINUES = 1, 2, 4
_LONGEST_ENDING = 5


class Lexicon(NamedTuple):
    """A number for each of some words, by the sorted hashes of their lower case; else 0."""

    keys: Keys
    values: Keys

    @classmethod
    def of(cls, keys: Keys, values: NDArray[Any]) -> "Lexicon":
        """Of the values of one key, the first counts."""
        keys, firsts = np.unique(keys, return_index=True)
        values = values[firsts].astype(np.int64)
        return cls(keys[values != 0], values[values != 0])

    def look_up(self, keys: Keys) -> Keys:
        if not len(self.keys):
            return np.zeros_like(keys)
        at = self.keys.searchsorted(keys)
        is_known = self.keys.take(at, mode="clip") == keys
        return np.where(is_known, self.values.take(at, mode="clip"), 0)


def word_list(entries: Iterable[str]) -> Lexicon:
    """For each word, whether it is an entry alone, opens a longer one, or continues one."""
    roles: dict[str, int] = {}
    for entry in entries:
        words = entry.lower().split()
        for i, word in enumerate(words):
            role = _ALONE if len(words) == 1 else _CONTINUES if i else _OPENS
            roles[word] = roles.get(word, 0) | role
    words, ids = distinct(list(roles))
    return Lexicon.of(hashes(words, LOWER)[ids], np.array(list(roles.values()), np.int64))


def stems(words: Sequence[str]) -> Lexicon:
    """The English Snowball stem of each word, and of each stem."""
    require("stem", "the feature set slides")
    import snowballstemmer

    found = snowballstemmer.stemmer("english").stemWords([word.lower() for word in words])
    return Lexicon.of(hashes([*words, *found], LOWER), hashes(found * 2))


def stem_keys(lexicon: Lexicon, words: Sequence[str], keys: Keys) -> Keys:
    """A word that training never met has the stem of its longest known beginning."""
    found = lexicon.look_up(keys)
    for cut in range(1, _LONGEST_ENDING + 1):
        unknown = [i for i in np.flatnonzero(found == 0).tolist() if len(words[i]) > cut + 2]
        if unknown:
            found[unknown] = lexicon.look_up(hashes([words[i][:-cut] for i in unknown], LOWER))
    return found


def lower_case_counts(words: Sequence[str], ids: NDArray[np.int32]) -> Lexicon:
    """Roughly how often each word is written in lower case: a name seldom is."""
    counts = np.bincount(ids, minlength=len(words))
    is_common = np.array([word.islower() for word in words], bool) & (counts > 1)
    return Lexicon.of(hashes(words, LOWER)[is_common], np.digitize(counts[is_common], [2, 5, 20]))


def companions(
    words: Sequence[str], ids: NDArray[np.int32], values: NDArray[np.int32], least: int
) -> Lexicon:
    """For each word met this often, the set of the values that it often has; -1 is no value.

    With labels as values, rare words must be left out: they would give the answer away in
    training, and only there.
    """
    keys, lower_ids = np.unique(hashes(words, LOWER), return_inverse=True)
    word_of = lower_ids[ids[values >= 0]]
    pairs, counts = np.unique(word_of << 32 | values[values >= 0], return_counts=True)
    totals = np.bincount(word_of, minlength=len(keys))[pairs >> 32]
    pairs = pairs[(totals >= least) & (counts * 10 >= totals) & (counts > 1)]
    sets = np.zeros(len(keys), np.int64)
    np.bitwise_xor.at(sets, pairs >> 32, mix(pairs & 0xFFFF_FFFF, 0))
    return Lexicon.of(keys, sets)
