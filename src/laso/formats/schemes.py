"""Span tag schemes, and the codes that make them all alike.

A token's code is 0 outside every span, `1 + 4 * type + place` inside one, and -1 where its label
is unknown. Arrays run flat over the tokens of many sentences, which `lengths` tells apart.

>>> names, ids = intern(["I-PER", "I-PER", "B-PER", "O"])
>>> detect_scheme(names, ids, [4]).name
'IOB1'
>>> types = []
>>> Scheme.named("BILOU").decode(encode(names, ids, [4], types), [4], types)
['B-PER', 'L-PER', 'U-PER', 'O']
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from laso.errors import OptionError
from laso.formats.cells import intern as intern

Ints = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]
Lengths = Ints | Sequence[int]

FIRST, INSIDE, LAST, ONLY = range(4)
OUTSIDE = "O"

# The letter for each place. Where two fit a file equally well, the earlier scheme is taken.
LETTERS = {
    "IOB2": "BIIB",
    "IO": "IIII",
    "IOB1": "IIII",
    "IOE2": "IIEE",
    "IOE1": "IIII",
    "BIOES": "BIES",
    "BILOU": "BILU",
    "BMES": "BMES",
}
_ALL_LETTERS = frozenset("".join(LETTERS.values()))
# The letters at a border between two spans of one type, for the schemes that mark only those.
_AT_BORDER = {"IOB1": "BIIB", "IOE1": "IIEE"}
_PLACE_BY_ENDS = np.array([INSIDE, FIRST, LAST, ONLY], np.int32)  # by opens + 2 * closes


@dataclass(frozen=True)
class Scheme:
    """A way to write spans as labels. Bare `B I O` is a scheme whose one type is ""."""

    family: str
    outside: bool = True
    """Whether there is an `O` label: in word segmentation every token is in a span."""

    @property
    def name(self) -> str:
        if self.outside == (self.family != "BMES"):
            return self.family
        return f"{self.family} {'with' if self.outside else 'without'} O"

    @property
    def marks_borders(self) -> bool:
        """Whether it has a letter only for where two spans of a type touch."""
        return self.family in _AT_BORDER

    @classmethod
    def named(cls, name: str) -> "Scheme":
        """The scheme whose `name` this is."""
        for family in LETTERS:
            for scheme in cls(family, True), cls(family, False):
                if scheme.name == name:
                    return scheme
        raise OptionError(f"no tag scheme is called {name!r}; there are {', '.join(LETTERS)}")

    def decode(self, codes: Ints, lengths: Lengths, types: Sequence[str]) -> list[str]:
        """The label of each token, given well-formed codes."""
        table = _label_table(self.family, tuple(types))
        if self.marks_borders:
            codes = codes + len(table) // 2 * self._at_border(codes, lengths)
        labels: list[str] = table[codes].tolist()
        return labels

    def spellings(self, code: int, types: Sequence[str]) -> tuple[str, ...]:
        """The labels that a code can be written as, the usual one first."""
        table = _label_table(self.family, tuple(types))
        return tuple(dict.fromkeys(table[code :: len(table) // 2]))

    def well_formed(self, names: Sequence[str], ids: Ints, lengths: Lengths) -> Mask:
        """For each span that `encode` finds, whether this scheme writes it just so."""
        codes = encode(names, ids, lengths, [])
        letters = LETTERS[self.family] + _AT_BORDER.get(self.family, LETTERS[self.family])
        wanted = np.array([*map(ord, letters)])[
            (codes - 1) % 4 + 4 * self._at_border(codes, lengths)
        ]
        written = np.array([*(ord(split_label(name)[0]) for name in names), 0])[ids]
        faults = np.append(0, np.cumsum((written != wanted) & ~_beside_unknown(ids)))
        starts, stops, _ = spans(codes)
        return np.asarray(faults[starts] == faults[stops])

    def _at_border(self, codes: Ints, lengths: Lengths) -> Mask:
        same = _same_as_previous((codes - 1) // 4, lengths)
        return same if self.family == "IOB1" else np.roll(same, -1)


def is_span_tag(label: str) -> bool:
    """Whether a label is `O`, a scheme's letter, or such a letter, a hyphen and a type."""
    return label == OUTSIDE or (
        label[:1] in _ALL_LETTERS and (len(label) == 1 or (label[1] == "-" and len(label) > 2))
    )


def split_label(label: str) -> tuple[str, str]:
    """A label's letter and type. What is no span tag is the inside of a span of its own type."""
    return (label[0], label[2:]) if is_span_tag(label) else ("I", label)


def are_span_tags(names: Collection[str]) -> bool:
    """Whether a set of distinct labels marks spans."""
    if not all(map(is_span_tag, names)):
        return False
    if any(len(name) > 1 for name in names):
        return True
    # Bare letters may as well be sizes (S, M, L) or letter cases (U, L).
    bare = set(names)
    fits = any(bare <= {OUTSIDE, *letters} for letters in LETTERS.values())
    return fits and len(bare) > 1 and not bare.isdisjoint("BI")


def is_mostly_outside(labels: list[Any]) -> bool:
    """Whether spans are the exception, as names are, rather than the rule, as phrases are."""
    return 2 * labels.count(OUTSIDE) > len(labels) - labels.count(None)


def detect_scheme(names: Sequence[str], ids: Ints, lengths: Lengths) -> Scheme | None:
    """The scheme under which most spans are well formed, or None if these are no span tags."""
    if not are_span_tags(names):
        return None
    used = {name[0] for name in names} - {OUTSIDE}
    fitting = [name for name in LETTERS if used <= {*LETTERS[name], *_AT_BORDER.get(name, "")}]
    best, most = "", -1
    for family in fitting or LETTERS:
        good = Scheme(family).well_formed(names, ids, lengths)
        if good.sum() > most:
            best, most = family, int(good.sum())
        if good.all():
            break
    return Scheme(best, OUTSIDE in names)


def encode(
    names: Sequence[str], ids: Ints, lengths: Lengths, types: list[str]
) -> NDArray[np.int32]:
    """Codes from the labels of any scheme, read as leniently as conlleval reads them.

    Types not yet in `types` are appended to it. A span ends at an unknown label.
    """
    index = {kind: i for i, kind in enumerate(types)}
    parts = [split_label(name) for name in names] + [(OUTSIDE, "")]  # the last is for id -1
    numbers = [-1 if x == OUTSIDE else index.setdefault(kind, len(index)) for x, kind in parts]
    types[:] = index
    kinds = np.array(numbers, np.int32)[ids]
    opens = np.array([letter in "BSU" for letter, _ in parts])[ids]
    closes = np.array([letter in "ELSU" for letter, _ in parts])[ids]
    opens |= np.roll(closes, 1) | ~_same_as_previous(kinds, lengths)
    codes = (1 + 4 * kinds + _PLACE_BY_ENDS[opens + 2 * np.roll(opens, -1)]) * (kinds >= 0)
    codes[ids < 0] = -1
    return np.asarray(codes, np.int32)


def count_strays(scheme: Scheme, names: Sequence[str], ids: Ints, lengths: Lengths) -> int:
    """How many spans open with `I-X` although the scheme has a letter for opening."""
    if LETTERS[scheme.family][FIRST] != "B":
        return 0
    starts = spans(encode(names, ids, lengths, []))[0]
    inside = np.array([*(split_label(name)[0] in "IM" for name in names), False])
    return int((inside[ids] & ~_beside_unknown(ids))[starts].sum())


def spans(codes: Ints) -> tuple[Ints, Ints, Ints]:
    """The start, stop (exclusive) and type of each span in well-formed codes."""
    places = np.where(codes > 0, (codes - 1) & 3, INSIDE)
    starts = np.flatnonzero((places == FIRST) | (places == ONLY))
    return starts, np.flatnonzero(places >= LAST) + 1, (codes[starts] - 1) // 4


def _same_as_previous(kinds: Ints, lengths: Lengths) -> Mask:
    same = np.zeros(len(kinds) + 1, np.bool_)
    same[1:-1] = kinds[1:] == kinds[:-1]
    same[np.cumsum(lengths, dtype=np.intp)] = False
    return same[:-1]


def _beside_unknown(ids: Ints) -> Mask:
    unknown = np.pad(ids < 0, 1)
    return unknown[:-2] | unknown[2:]


@lru_cache(maxsize=64)
def _label_table(family: str, types: tuple[str, ...]) -> NDArray[np.object_]:
    """The label of each code, and then of each code at a border."""
    labels = []
    for letters in LETTERS[family], _AT_BORDER.get(family, LETTERS[family]):
        labels += [OUTSIDE, *(f"{x}-{kind}" if kind else x for kind in types for x in letters)]
    return np.array(labels, object)
