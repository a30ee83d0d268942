"""The task of turning a word into a string of symbols, learned from pairs without alignments.

In a corpus each pair is a sentence of one token, whose label is its symbols between spaces.
"""

import dataclasses
import logging
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, chain, pairwise
from typing import Any, Self

import numpy as np

from laso.errors import DataError, OptionError
from laso.features import parts
from laso.features.corpus import Corpus
from laso.features.windows import Names, Windows
from laso.formats.cells import Cells, as_cells
from laso.formats.model_file import Arrays, take
from laso.formats.pairs import COLUMNS, read_pairs
from laso.formats.pieces import Tables
from laso.formats.tokeniser import Tokeniser
from laso.native.struct import IntMatrix, Ints
from laso.options import MAX_LABELS, Options, Path
from laso.scoring.structures import EditScorer, symbols_of
from laso.search.menu import NONE
from laso.search.paths import Paths
from laso.tasks import letters
from laso.tasks.alignment import align
from laso.tasks.conjunctions import ConjunctionNames, Conjunctions, facts_along
from laso.tasks.letters import Alphabet
from laso.tasks.rewriting import LETTER, RULE, STATE_SIZE, Rewriting
from laso.tasks.task import Task

log = logging.getLogger("laso")

SILENT = 0  # the phrase of no symbols, which is all that an unknown character gives
_NOTHING = "∅"
_LONGEST = 500  # characters or symbols in a training pair, whose alignment takes quadratic time
_PRIOR = 0.15  # a move starts from this share of its log probability, which favours one alignment


class TransduceTask(Task):
    name = "transduce"
    label_columns = COLUMNS[1:]
    beam = 4
    slack = 2.0
    patience, pass_share = 1, 0.4  # it has learned a lexicon in four passes or so
    paths_per_output = 4

    def __init__(self, alphabet: Alphabet, phrases: list[str], rules: IntMatrix) -> None:
        """A rule is a character, a phrase, and how often the aligner joined the two."""
        self.alphabet, self.phrases, self.rules = alphabet, phrases, rules
        if len(phrases) > MAX_LABELS:
            cause = f"{len(phrases):,} phrases of symbols, and at most {MAX_LABELS:,} are possible"
            raise DataError(f"the pairs need {cause}")
        split = [*map(symbols_of, phrases)]
        self.symbols = {name: n for n, name in enumerate(dict.fromkeys(chain(*split)))}
        self.windows = Windows(letters.site_patterns(), [], {})
        self.conjunctions = Conjunctions("state", letters.STATE, letters.FACTS)
        unknown = len(alphabet.characters)
        owners, labels, counts = np.unique([*rules, [unknown, SILENT, 1]], axis=0).T
        table = np.zeros(len(owners), RULE.dtype)
        table["phrase"] = labels
        table["prior"] = _PRIOR * np.log(counts / np.bincount(owners, counts)[owners])
        self._tables = {"rules": table, "rule_starts": owners.searchsorted(range(unknown + 2))}
        self._tables["phrase_starts"], self._tables["phrase_symbols"] = _packed(split, self.symbols)

    @classmethod
    def read(
        cls, path: Path, encoding: str, text: bool = False, tokeniser: Tokeniser | None = None
    ) -> Tables:
        return read_pairs(path, encoding)

    @classmethod
    def learn(cls, corpus: Corpus, options: Options) -> Self:
        if options.template or options.wordlist or options.vectors or options.features != "default":
            raise OptionError("a transducer takes no template, wordlist, vectors or features")
        return cls._aligned(corpus, Alphabet.learn(corpus.columns[0]), [""], Counter())

    def extended(self, corpus: Corpus) -> tuple[Self, Ints]:
        known = Counter({(c, self.phrases[p]): count for c, p, count in self.rules.tolist()})
        alphabet = self.alphabet.extended(corpus.columns[0])
        return self._aligned(corpus, alphabet, self.phrases, known), np.arange(len(self.phrases))

    @classmethod
    def _aligned(
        cls, corpus: Corpus, alphabet: Alphabet, phrases: list[str], known: Counter[tuple[int, str]]
    ) -> Self:
        """The task with the rules that the best alignments of a corpus use, beside those known."""
        words, outputs = alphabet.spell(corpus.columns[0]), _gold(corpus)
        _check_pairs(corpus, words, outputs)
        flat = [*chain(*outputs)]
        starts, characters = _packed(words, alphabet.numbers)
        stops, symbols = _packed(outputs, {name: n for n, name in enumerate(dict.fromkeys(flat))})
        sizes = align(characters, np.diff(starts), symbols, np.diff(stops))
        given = [" ".join(flat[a:b]) for a, b in pairwise([0, *accumulate(sizes.tolist())])]
        counts = known + Counter(zip(characters.tolist(), given, strict=True))
        phrases = [*dict.fromkeys([*phrases, *(x for x, _ in Counter(given).most_common())])]
        numbers = {phrase: number for number, phrase in enumerate(phrases)}
        rules = [(c, numbers[phrase], count) for (c, phrase), count in counts.items()]
        return cls(alphabet, phrases, np.array(rules))

    def describe(self) -> str:
        sizes = len(self.alphabet.characters), len(self.phrases), len(self.symbols)
        return "{} characters to {} phrases of {} symbols".format(*sizes)

    def label_names(self) -> list[str]:
        return sorted(self.symbols)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.phrases), 0

    def scorer(self, layer_names: Sequence[str], strict: bool = False) -> EditScorer:
        return EditScorer()

    def examples(self, corpus: Corpus) -> Corpus:
        """Shuffled: dictionaries are sorted, and a held-out run of one would all begin alike."""
        return parts.take(corpus, np.random.default_rng(0).permutation(len(corpus.lengths)))

    def sizes(self, corpus: Corpus) -> Ints:
        return np.array([*map(len, _words(corpus))], np.int64)

    def problem(self, corpus: Corpus, options: Options | None = None) -> Rewriting:
        if corpus.allowed:
            raise OptionError("a transducer takes no constraints")
        spelled = self.alphabet.columns(self.alphabet.spell(_words(corpus)))
        characters, kinds, ahead = map(as_cells, spelled.columns[:3])
        numbers, unknown = self.alphabet.numbers, len(self.alphabet.characters)
        if strangers := sorted({*characters.names} - numbers.keys()):
            log.info(
                "characters never seen in training give no symbols: %s", " ".join(strangers[:20])
            )
        problem = Rewriting(
            tokens=self.windows.pack(spelled.columns, spelled.lengths),
            letters=np.zeros(spelled.size, LETTER.dtype),
            features=self.conjunctions,
            facts=np.zeros(len(letters.FACTS) + 1),
            labels=len(self.phrases),
            biases=np.zeros(len(self.phrases)),
            **self._tables,
        )
        problem.letters["character"] = _read(characters, lambda c: numbers.get(c, unknown))
        problem.letters["is_vowel"] = _read(kinds, "V".__eq__)
        problem.letters["ahead"] = _read(ahead, int)
        if options:
            problem.gold_starts, problem.gold = _packed(_gold(corpus), self.symbols)
        return problem

    def outputs(self, paths: Paths, corpus: Corpus) -> list[list[str]]:
        given = [*map(self.phrases.__getitem__, paths.labels.tolist())]
        extents = paths.paths[["start", "stop"]].tolist()
        return [[" ".join(filter(None, given[start:stop])) for start, stop in extents]]

    def judge(self, corpus: Corpus, sentences: Ints) -> Callable[[Paths], float]:
        gold = np.array(corpus.labels[0], object)[sentences]
        return lambda paths: float(
            np.mean(gold == np.array(self.outputs(paths, corpus)[0], object))
        )

    def to_saved(self) -> tuple[dict[str, Any], Arrays]:
        saved = {"alphabet": dataclasses.astuple(self.alphabet), "phrases": self.phrases}
        return saved | {"version": letters.VERSION}, {"rules": self.rules}

    @classmethod
    def from_saved(cls, saved: dict[str, Any], arrays: Arrays) -> Self:
        if saved["version"] != letters.VERSION:
            raise ValueError("its features are those of another version of laso")
        alphabet, phrases = Alphabet(*map(str, saved["alphabet"])), [*map(str, saved["phrases"])]
        rules = take(arrays, "rules", "i", 2).astype(np.int64)
        owners, labels, counts = rules.T
        if not (
            alphabet.form in ("NFC", "NFD")
            and np.array_equal(np.unique(owners), np.arange(len(alphabet.characters)))
            and 0 <= labels.min() <= labels.max() < len(phrases)
            and counts.min() > 0
        ):
            raise ValueError("the rules do not fit together")
        return cls(alphabet, phrases, rules)

    def move_name(self, arg: int, label: int) -> str:
        return f"{self._character(arg)} → {self.column_name(label)}"

    def _character(self, number: int) -> str:
        return self.alphabet.characters[number : number + 1] or "unknown"

    def column_name(self, column: int) -> str:
        return self.phrases[column] or _NOTHING

    def site_names(self, corpus: Corpus, x: int, site: int) -> Sequence[str]:
        word = self.alphabet.columns(self.alphabet.spell([corpus.columns[0][x]]))
        return Names(self.windows, self.windows.site, word.columns, range(word.size), site)

    def steps(
        self, corpus: Corpus, x: int, moves: list[tuple[int, int]]
    ) -> Iterator[tuple[list[int], Sequence[str]]]:
        problem = self.problem(Corpus(corpus.lengths[x : x + 1], [[corpus.columns[0][x]]]))
        for facts in facts_along(problem, 0, STATE_SIZE, moves):
            yield [0], ConjunctionNames(self.conjunctions, facts, self._spell)

    def _spell(self, fact: str, value: int) -> str:
        spellers: dict[str, Callable[[int], str]] = {
            "phrase": self.column_name,
            "nucleus": self.column_name,
            "symbol": [*self.symbols].__getitem__,
            "char": self._character,
            "kind": "CV".__getitem__,
            "ahead": str,
        }
        return "none" if value == NONE else spellers[fact.rstrip("-01234")](value)


def _words(corpus: Corpus) -> list[str]:
    return corpus.columns[0] if corpus.columns else []


def _read(cells: Cells, number: Callable[[str], int]) -> Ints:
    return np.array([*map(number, cells.names)], np.int64)[cells.ids]


def _gold(corpus: Corpus) -> list[list[str]]:
    return [symbols_of(str(label)) for label in corpus.labels[0]]


def _check_pairs(corpus: Corpus, words: list[str], outputs: list[list[str]]) -> None:
    for x, (word, output) in enumerate(zip(words, outputs, strict=True)):
        if not word or max(len(word), len(output)) > _LONGEST:
            cause = f"a training pair has from 1 to {_LONGEST} characters, and as many symbols"
            raise DataError(f"{corpus.where(x)}: {cause} at most")
    if max(map(len, outputs)) == 1 and len({*chain(*outputs)}) > max(len(words) / 2, 5):
        cause = f"no output has more than one symbol; put spaces between those of {outputs[0]}"
        raise DataError(f"{corpus.where(0)}: {cause}")


def _packed(strings: Sequence[Sequence[str]], numbers: dict[str, int]) -> tuple[Ints, Ints]:
    """Where each string starts, and then the end; and the numbers of their elements."""
    starts = np.array([0, *accumulate(map(len, strings))], np.int64)
    return starts, np.array([*map(numbers.__getitem__, chain(*strings))], np.int64)
