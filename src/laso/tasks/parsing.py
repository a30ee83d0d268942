"""The task of tagging a sentence and finding its labelled dependency tree."""

import dataclasses
import logging
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Any, ClassVar, Self

import numpy as np

from laso.errors import DataError, OptionError
from laso.features import patterns, spelling
from laso.features.corpus import Corpus, Label
from laso.features.parts import take
from laso.features.windows import Names, Windows
from laso.formats.model_file import Arrays
from laso.native.struct import IntMatrix, Ints
from laso.options import Options
from laso.scoring.structures import AttachmentScorer
from laso.search.menu import NONE
from laso.search.paths import Paths
from laso.tasks import parse_features as features
from laso.tasks.conjunctions import ConjunctionNames, Conjunctions, facts_along
from laso.tasks.hints import BEST, Hinter
from laso.tasks.layer import Layer
from laso.tasks.task import Task
from laso.tasks.transitions import ACTIONS, ARC, FIRST_TAG, STATE_SIZE, WORD, Parsing
from laso.tasks.trees import ROOT, describe_trees, read_heads

log = logging.getLogger("laso")

TAGS, HEADS, RELATIONS = range(3)  # the layers
_ACTION_NAMES = ("shift", "left-arc", "right-arc", "swap", "root")
_BLANK = "_"
_SUFFIX = 3
_VIEWS = np.array([[spelling.LOWER, 0], [spelling.SUFFIX, _SUFFIX]])


class ParseTask(Task):
    name = "parse"
    layer_count = 3
    label_columns = ("upos", "head", "deprel")
    takes_gold_tags = True
    beam = 8
    slack = 2.0
    arow_rate = 0.004
    # One correction for each sentence, as max-violation makes, learns too little from a long one.
    defaults: ClassVar[dict[str, Any]] = {"strategy": "delayed"}
    paths_per_output = 3
    features_per_token = 20  # nine rows in ten never reach the model

    def __init__(
        self, hinter: Hinter, relations: list[str], inner: list[str], roots: list[str]
    ) -> None:
        """Of all the `relations`, `inner` are for arcs between words, and `roots` for the root."""
        self.hinter, self.relations, self.inner, self.roots = hinter, Layer(relations), inner, roots
        self.tags = hinter.layer
        if self.tags.scheme:
            raise DataError("the parser's tags must be parts of speech, not span tags")
        if not (inner and roots and {*inner, *roots} <= {*relations}):
            raise ValueError("the relations do not fit together")
        self.first_relation = FIRST_TAG + self.tags.size
        self.windows = Windows(patterns.parse(features.SITE), [], {})
        self.conjunctions = {
            name: Conjunctions(name, getattr(features, name.upper()), features.FACTS)
            for name in ("action", "tag", "relation")
        }
        self._explained: tuple[list[Any], Corpus] = [], Corpus(np.zeros(0, np.int64))

    @classmethod
    def learn(cls, corpus: Corpus, options: Options) -> Self:
        _check(corpus)
        relations = _relations(corpus, [], [], [])
        return cls(Hinter.learn(_tagged(corpus), options), *relations)

    def extended(self, corpus: Corpus) -> tuple[Self, Ints]:
        _check(corpus)
        return self._with(Hinter.learn(_tagged(corpus), Options(), self.hinter), corpus)

    def widened(self, corpus: Corpus) -> tuple[Self, Ints]:
        """The tagger does not learn from it, so that its hints there err as on new text."""
        tagged = dataclasses.replace(corpus, labels=[corpus.labels[TAGS]])
        return self._with(self.hinter.widened(tagged), corpus)

    def _with(self, hinter: Hinter, corpus: Corpus) -> tuple[Self, Ints]:
        new = type(self)(hinter, *_relations(corpus, self.relations.names, self.inner, self.roots))
        as_child = new.first_relation + np.arange(self.relations.size)
        return new, np.r_[: self.first_relation, as_child, as_child + new.relations.size]

    def describe(self) -> str:
        return f"{self.tags.size} tags and {self.relations.size} relations"

    def label_names(self) -> list[str]:
        return [*self.tags.names, *self.relations.names]

    @property
    def shape(self) -> tuple[int, int]:
        return self.first_relation + 2 * self.relations.size, 0

    def scorer(self, layer_names: Sequence[str], strict: bool = False) -> AttachmentScorer:
        return AttachmentScorer()

    def examples(self, corpus: Corpus) -> Corpus:
        hints = self.hinter.jackknifed(_tagged(corpus))
        return self.further_examples(self._with_hints(corpus, hints))

    def further_examples(self, corpus: Corpus) -> Corpus:
        whole = _with_trees(self._hinted(corpus))
        if skipped := len(corpus.lengths) - len(whole.lengths):
            log.warning("%d sentences lack some heads, and teach no trees", skipped)
        return whole

    def _with_hints(self, corpus: Corpus, hints: IntMatrix) -> Corpus:
        tags = np.array([*self.tags.names, "none"], object)
        columns = [*tags[hints[:2]].tolist(), [*map(str, hints[2].tolist())]]
        hinted = _Hinted(corpus.lengths, [corpus.columns[0], *columns], place=corpus.where)
        hinted.labels, hinted.allowed = corpus.labels, corpus.allowed
        return hinted

    def _hinted(self, corpus: Corpus) -> Corpus:
        """The corpus with its hints. A given tag is a sure hint."""
        if isinstance(corpus, _Hinted):
            return corpus
        if not corpus.size:
            return _Hinted(corpus.lengths, [[], [], [], []])
        hints = self.hinter.hints(corpus)
        if corpus.allowed:
            given = self.tags.encode(corpus.allowed[TAGS], corpus.lengths)
            is_given = (given >= 0) & (given < self.tags.size)
            hints[:, is_given] = [[0], [NONE], [0]]
            hints[BEST, is_given] = given[is_given]
        return self._with_hints(corpus, hints)

    def problem(self, corpus: Corpus, options: Options | None = None) -> Parsing:
        corpus = self._hinted(corpus)
        problem = Parsing(
            tokens=self.windows.pack(corpus.columns, corpus.lengths),
            words=np.zeros(corpus.size, WORD.dtype),
            facts=np.zeros(len(features.FACTS) + 1),
            labels=self.shape[0],
            first_relation=self.first_relation,
            relations=self.relations.size,
            **{f"{name}_features": part for name, part in self.conjunctions.items()},
        )
        words, ids = spelling.distinct(corpus.columns[0])
        problem.words["word"], problem.words["suffix"] = spelling.spell(words, _VIEWS)[ids].T
        problem.words["hint"] = self.tags.encode([*corpus.columns[1]], corpus.lengths)
        problem.action_biases = _biases([[n & 1, 1, 1, n & 2] for n in range(4)], 0)
        problem.relation_biases = _biases(
            [np.isin(self.relations.names, part) for part in (self.inner, self.roots)],
            self.first_relation,
        )
        if options:
            problem.gold = describe_trees(corpus, read_heads(corpus, corpus.labels[HEADS]))
            problem.gold["tag"] = self.tags.encode(corpus.labels[TAGS], corpus.lengths)
            problem.gold["relation"] = self.relations.encode(corpus.labels[-1], corpus.lengths)
        elif corpus.allowed and corpus.size:
            self._constrain(problem, corpus.allowed)
        return problem

    def _constrain(self, problem: Parsing, allowed: list[list[Label]]) -> None:
        """A tag that the model does not know leaves the search free."""
        if any(map(any, allowed[HEADS:])):
            raise OptionError("the parser can be held to tags, but not to heads or relations")
        rows = {label: row for row, label in enumerate(dict.fromkeys(allowed[TAGS]))}
        sets = ([label] if isinstance(label, str) else [*(label or ())] for label in rows)
        masks = (np.isin(self.tags.names, names) for names in sets)
        problem.tag_biases = _biases([mask | ~mask.any() for mask in masks], FIRST_TAG)
        problem.allowed = np.array([*map(rows.__getitem__, allowed[TAGS])])

    def outputs(self, paths: Paths, corpus: Corpus) -> list[list[str]]:
        sources, moves = paths.paths["source"], paths.paths["stop"] - paths.paths["start"]
        lengths, labels = corpus.lengths[sources], paths.labels
        tokens = np.repeat(np.cumsum(lengths) - lengths, moves) + paths.args % ARC
        is_arc = labels >= self.first_relation
        is_tag = (labels >= FIRST_TAG) & ~is_arc
        codes = np.zeros((3, lengths.sum()), np.int64)
        codes[TAGS, tokens[is_tag]] = labels[is_tag] - FIRST_TAG
        codes[HEADS, tokens[is_arc]] = paths.args[is_arc] // ARC
        codes[RELATIONS, tokens[is_arc]] = labels[is_arc] - self.first_relation
        tags = self.tags.decode(codes[TAGS], lengths)
        if corpus.allowed:
            given = map(corpus.allowed[TAGS].__getitem__, corpus.tokens_of(sources).tolist())
            tags = [x if isinstance(x, str) else tag for x, tag in zip(given, tags, strict=True)]
        heads = [*map(str, codes[HEADS].tolist())]
        return [tags, heads, self.relations.decode(codes[RELATIONS], lengths)]

    def judge(self, corpus: Corpus, sentences: Ints) -> Callable[[Paths], float]:
        held = take(corpus, sentences)

        def score(paths: Paths) -> float:
            scorer = AttachmentScorer()
            scorer.add(held.labels, self.outputs(paths, held), held.lengths)
            return scorer.score().value

        return score

    def to_saved(self) -> tuple[dict[str, Any], Arrays]:
        tagger, arrays = self.hinter.to_saved()
        lists = {"relations": self.relations.names, "inner": self.inner, "roots": self.roots}
        return {"version": features.VERSION, "tagger": tagger, **lists}, arrays

    @classmethod
    def from_saved(cls, saved: dict[str, Any], arrays: Arrays) -> Self:
        if saved["version"] != features.VERSION:
            raise ValueError("its features are those of another version of laso")
        lists = ([*map(str, saved[name])] for name in ("relations", "inner", "roots"))
        return cls(Hinter.from_saved(saved["tagger"], arrays), *lists)

    def move_name(self, arg: int, label: int) -> str:
        return _ACTION_NAMES[label] if label < ACTIONS else self.label_names()[label - FIRST_TAG]

    def column_name(self, column: int) -> str:
        if column < FIRST_TAG:
            return f"{_ACTION_NAMES[column % ACTIONS]}, as {('s0', 's1', 'b0')[column // ACTIONS]}"
        as_head = [f"{name}, as head" for name in self.relations.names]
        return [*self.label_names(), *as_head][column - FIRST_TAG]

    def _sentence(self, corpus: Corpus, x: int) -> Corpus:
        """One sentence with its hints. An explanation asks for the same one many times."""
        part, (given, sentence) = take(corpus, np.array([x])), self._explained
        if given != [part.columns, part.allowed]:
            sentence = dataclasses.replace(self._hinted(part), place=None)
            self._explained = [part.columns, part.allowed], sentence
        return sentence

    def site_names(self, corpus: Corpus, x: int, site: int) -> Sequence[str]:
        sentence = self._sentence(corpus, x)
        return Names(self.windows, self.windows.site, sentence.columns, range(sentence.size), site)

    def steps(
        self, corpus: Corpus, x: int, moves: list[tuple[int, int]]
    ) -> Iterator[tuple[list[int], Sequence[str]]]:
        sentence = self._sentence(corpus, x)
        problem = self.problem(sentence)
        spell = self._speller(problem, sentence.columns[0])
        stack: list[int] = []
        buffer = [*reversed(range(sentence.size))]
        along = facts_along(problem, 0, STATE_SIZE, moves)
        for (arg, label), facts in zip(moves, along, strict=True):
            part, about = "action", stack[-2:]
            if label >= self.first_relation:
                part = "relation"
                stack[-2:] = [arg // ARC - 1]
            elif label >= FIRST_TAG:
                part, about = "tag", [arg]
            elif _ACTION_NAMES[label] == "shift":
                stack += (about := [buffer.pop()])
            elif _ACTION_NAMES[label] == "swap":
                buffer.append(stack.pop(-2))
            yield about, ConjunctionNames(self.conjunctions[part], facts, spell)

    def _speller(self, problem: Parsing, words: list[str]) -> Callable[[str, int], str]:
        lower, relations = [word.lower() for word in words], self.relations.names
        texts = dict(zip(problem.words["word"].tolist(), lower, strict=True))
        suffixes = (word[-_SUFFIX:] for word in lower)
        texts |= zip(problem.words["suffix"].tolist(), suffixes, strict=True)
        names: dict[str, Any] = {"rel": relations, "action": _ACTION_NAMES}
        names |= dict.fromkeys(("word", "suffix", "first", "last"), texts)
        names |= dict.fromkeys(("tag", "before", "after"), self.tags.names)

        def spell(fact: str, value: int) -> str:
            kind = fact.rpartition(".")[2]
            if kind.endswith("set"):
                return "+".join(name for n, name in enumerate(relations) if value >> n % 63 & 1)
            return str("none" if value == NONE else names[kind][value] if kind in names else value)

        return spell


class _Hinted(Corpus):
    """A corpus whose columns are the words and their hints."""


def _relations(
    corpus: Corpus, names: list[str], inner: list[str], roots: list[str]
) -> tuple[list[str], list[str], list[str]]:
    """The three lists of a `ParseTask`, with a corpus's relations after those that they have."""
    whole = _with_trees(corpus)
    heads = read_heads(whole, whole.labels[HEADS])
    describe_trees(whole, heads)
    counts = Counter(zip(whole.labels[RELATIONS], (heads == ROOT).tolist(), strict=True))
    found = [dict.fromkeys(inner), dict.fromkeys(roots)]
    for (relation, is_root), _ in counts.most_common():
        if isinstance(relation, str):
            found[is_root].setdefault(relation)
    inner, roots = [*found[0]] or ["dep"], [*found[1]] or ["root"]
    return [*dict.fromkeys([*names, *inner, *roots])], inner, roots


def _tagged(corpus: Corpus) -> Corpus:
    """The corpus for the tagger. A treebank without tags has the one tag `_`."""
    tags = corpus.labels[TAGS]
    return dataclasses.replace(corpus, labels=[tags if any(tags) else [_BLANK] * len(tags)])


def _check(corpus: Corpus) -> None:
    """That the parser can start learning from a corpus."""
    if len(corpus.columns) != 1:
        raise DataError("the parser learns from tokens that are words")
    if not _with_trees(corpus).size:
        where = corpus.where(corpus.labels[HEADS].index(None))
        raise DataError(f"{where}: no sentence has all its heads")


def _with_trees(corpus: Corpus) -> Corpus:
    """The sentences in which every word has a head."""
    is_unknown = np.array([head is None for head in corpus.labels[HEADS]])
    sentences = np.arange(len(corpus.lengths))
    whole = np.setdiff1d(sentences, np.repeat(sentences, corpus.lengths)[is_unknown])
    return take(corpus, whole) if is_unknown.any() else corpus


def _biases(allowed: Any, first: int) -> Any:
    """Rows that forbid the labels, counted from `first`, that are not allowed."""
    return np.pad(np.where(allowed, 0, -np.inf), ((0, 0), (first, 0)))
