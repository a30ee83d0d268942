"""What the transducer sees of a word. Saved models depend on it: a change needs a new VERSION."""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import Any, Self

import numpy as np

from laso.features.corpus import Corpus
from laso.features.patterns import Atom, Pattern
from laso.formats.cells import Cells, as_cells, intern
from laso.formats.normal import normalize
from laso.lazy import cached_property
from laso.native.struct import Ints

VERSION = 1

# A character's columns. A syllable is a run of vowels; `ahead` and `behind` count those beyond the
# character's own run, and `next` and `previous` are the nearest of them.
COLUMNS = ("char", "kind", "ahead", "behind", "next", "previous", "ending", "beginning")

# The nearest contexts come more than once, so that an update goes to them more than to rare ones.
SITE = """bias, char0, char-1..0, char0..1, char-2..0, char-1..1, char0..2,
    char-3..0, char-2..1, char-1..2, char0..3, char-4..0, char-3..1, char-2..2, char-1..3, char0..4,
    char-3..2, char-2..3, char0..5, char-5..0,
    char0 char-2, char0 char2, char0 char-3, char0 char3, char0 char2..3, char0 char-3..-2,
    char0 char2..4, char1..2, char-2..-1, char1..3, char-3..-1, char1, char-1, char1..4,
    char0 kind1..2, char0 kind1..3, char0 kind-2..2, char0 kind-3..-1, char0 kind-1..4,
    char0..1 kind2..3, char-1..0 kind1..2, char-1..1 kind2, char0..2 kind3, char-1..1 kind-2,
    char0 kind1 char2, char0 kind1 char2..3, char0 kind1 char2..4, char0 kind-1 char-2,
    char0 kind1..2 char3, char0 kind1..2 char3..4, char0..1 kind-1 kind2,
    char0 ahead0 behind0, char0 ahead0 behind0 kind1..2, char0..1 ahead0 behind0,
    char-1..0 ahead0 behind0, char0..2 ahead0, char-2..0 behind0, char-1..1 behind0,
    char0 next0, char0 previous0, char0 next0 kind1..2, char0 previous0 next0,
    char0 next0 ahead0 behind0, char0 previous0 ahead0 behind0,
    char0 ending0, char0 ending0 ahead0, kind0..2 ending0 ahead0, char0 beginning0,
    char0 beginning0 behind0,
    char0..1, char-1..0, char0..2, char-1..1, char0 kind1..2, char0..1 kind2, char0 kind-1..1,
    char0 ahead0, char0 behind0, char0 char1, char0 char-1, kind-1..2, char0..1 next0 ahead0"""

# Of a state. `phrase1` is that of the character before, `symbol1` the last symbol of the output,
# and `nucleus1` the last phrase that a vowel gave.
FACTS = (
    *("phrase1", "phrase2", "phrase3", "phrase4", "symbol1", "symbol2", "symbol3"),
    *("nucleus1", "nucleus2", "char-2", "char-1", "char0", "char1", "char2"),
    *("kind1", "kind2", "ahead0"),
)
STATE = """symbol1, symbol1 symbol2, symbol1 symbol2 symbol3, phrase1 char0, phrase1 char-1 char0,
    phrase1 phrase2 char0, phrase1 phrase2 phrase3 char0, phrase1 phrase2 phrase3 phrase4 char0,
    phrase1 phrase2 char-2 char-1 char0, phrase1 char0 char1, phrase1 char-1 char0 char1,
    phrase1 char0 char1 char2, phrase1 phrase2 char0 char1, symbol1 char0 kind1 kind2,
    nucleus1 char0, nucleus1 nucleus2 char0, nucleus1 char0 ahead0, nucleus1 char0 kind1 kind2,
    nucleus1 char0 char1, nucleus1 phrase1 char0, nucleus1 nucleus2 ahead0,
    symbol1 char0, symbol1 char0 char1, symbol1 symbol2 char0, phrase1 phrase2, symbol1 char1,
    symbol1 kind1 kind2"""

_MOST_SYLLABLES = 4
_EDGE = 3  # characters in a word's beginning and ending
_SPAN = re.compile(r"([a-z]+)(-?\d)(?:\.\.(-?\d))?")
_KNOWN = ("LATIN", "GREEK", "CYRILLIC", "HYPHEN", "SPACE", "APOSTROPHE")
_VOWELS = "aeiouyæøœəɛɔıαεηιουωаеиоуыэюяіє"
_LARGEST_ALPHABET = 300  # a script with more characters has no vowels to find


def site_patterns() -> list[Pattern]:
    patterns = []
    for spec in map(str.strip, SITE.split(",")):
        spans = [(c, range(int(a), int(b or a) + 1)) for c, a, b in _SPAN.findall(spec)]
        atoms = tuple(Atom(COLUMNS.index(c), "word", at) for c, span in spans for at in span)
        pieces = (f"{spec}=", *["|"] * (len(atoms) - 1), "") if atoms else (spec,)
        patterns.append(Pattern(pieces, atoms))
    return patterns


@dataclass(frozen=True)
class Alphabet:
    characters: str
    vowels: str
    form: Any  # NFD where that is the smaller alphabet by far, as for Hangul; or else NFC

    @classmethod
    def learn(cls, words: list[str]) -> Self:
        whole = {*normalize("NFC", "".join(words))}
        parts = {*normalize("NFD", "".join(whole))}
        form: Any = "NFD" if 2 * len(parts) < len(whole) else "NFC"
        words = [normalize(form, word) for word in words]
        characters = "".join(sorted({*"".join(words)}))
        return cls(characters, _vowels(words, characters), form)

    def extended(self, words: list[str]) -> Self:
        met = {c for word in words for c in normalize(self.form, word)}
        new = "".join(sorted(met - {*self.characters}))
        return type(self)(self.characters + new, self.vowels, self.form)

    @cached_property
    def numbers(self) -> dict[str, int]:
        return {character: number for number, character in enumerate(self.characters)}

    def spell(self, words: list[str]) -> list[str]:
        """The words in known characters, as far as another case or no accent makes them known."""
        words = [normalize(self.form, word) for word in words]
        strangers = {ord(c): self._likeness(c) for c in {*"".join(words)} - self.numbers.keys()}
        return [word.translate(strangers) for word in words] if strangers else words

    def _likeness(self, character: str) -> str:
        plain = "".join(c for c in unicodedata.normalize("NFKD", character) if c.isalnum())
        guesses = (character.lower(), character.upper(), plain, plain.lower(), plain.upper())
        return next((x for x in guesses if x and {*x} <= self.numbers.keys()), character)

    def columns(self, words: list[str]) -> Corpus:
        """Spelled words as sentences, whose tokens are characters with COLUMNS."""
        text, lengths = "".join(words), np.array([*map(len, words)], np.int64)
        characters, word = as_cells([*text]), np.repeat(np.arange(len(words)), lengths)
        is_vowel = np.array([c in self.vowels for c in characters.names], bool)[characters.ids]
        goes_on = is_vowel[1:] & is_vowel[:-1] & (word[1:] == word[:-1])
        opens, closes = is_vowel & ~np.r_[False, goes_on], is_vowel & ~np.r_[goes_on, False]
        spans = zip(*(np.flatnonzero(ends).tolist() for ends in (opens, closes)), strict=True)
        syllables = ["", *(text[first : last + 1] for first, last in spans)]
        begun, stops = np.r_[0, opens.cumsum()], lengths.cumsum()  # syllables before each character
        passed, ended = begun[1:], begun[1:] - is_vowel
        ahead, behind = begun[stops][word] - passed, ended - begun[stops - lengths][word]
        counts = [*map(str, range(_MOST_SYLLABLES + 1))]
        columns = [
            _cells(["C", "V"], is_vowel.astype(np.int64)),
            _cells(counts, np.minimum(ahead, _MOST_SYLLABLES)),
            _cells(counts, np.minimum(behind, _MOST_SYLLABLES)),
            _cells(syllables, np.where(ahead, passed + 1, 0)),
            _cells(syllables, np.where(behind, ended, 0)),
            _cells([w[-_EDGE:] for w in words], word),
            _cells([w[:_EDGE] for w in words], word),
        ]
        return Corpus(lengths, [characters, *columns])


def _cells(table: list[str], rows: Ints) -> Cells:
    names, ids = intern(table)
    return Cells(names, ids[rows])


def _vowels(words: list[str], characters: str) -> str:
    """Outside the alphabets known here, the characters that alternate with the others.

    They are a large cut of the graph of neighbours, found as in Sukhotin's algorithm.
    """
    bases = [normalize("NFD", c.lower())[0] for c in characters]
    sides = np.array([-1 if base in _VOWELS else 1 for base in bases])
    is_free = np.array([not unicodedata.name(c, "").startswith(_KNOWN) for c in characters])
    if len(characters) < _LARGEST_ALPHABET:
        pairs = Counter(chain.from_iterable(map(pairwise, words)))
        touches = [[(a != b) * (pairs[a, b] + pairs[b, a]) for b in characters] for a in characters]
        while characters and (gains := is_free * sides * np.dot(touches, sides)).max() > 0:
            sides[gains.argmax()] *= -1
    return "".join(c for c, side in zip(characters, sides, strict=True) if side < 0)
