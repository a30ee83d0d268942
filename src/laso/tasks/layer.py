"""A layer of labels, such as POS tags or chunks, and the codes that the search uses for them."""

import logging
import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from laso.errors import DataError
from laso.features.corpus import Corpus, Label
from laso.features.spelling import distinct
from laso.formats import schemes
from laso.formats.schemes import FIRST, INSIDE, LAST, ONLY, Scheme
from laso.lazy import cached_property
from laso.native.struct import FloatMatrix, Ids, Ints
from laso.options import MAX_LABELS
from laso.scoring import span_f1

log = logging.getLogger("laso")

OUTSIDE, UNKNOWN = 0, -1

_USUAL_NOVELTY = 0.1
_SURROGATE = re.compile("[\ud800-\udfff]")


class Layer:
    """Plain labels are coded by their place in `names`; span tags as `schemes` codes them."""

    def __init__(
        self, names: Sequence[str] = (), scheme: Scheme | None = None, singles: Sequence[int] = ()
    ) -> None:
        self.singles = list(singles)  # the types whose spans may only have one token
        self.names, self.scheme = list(names), scheme  # for span tags, the names of the types
        self.size = 1 + 4 * len(names) if scheme else len(names)
        if not 0 < self.size <= MAX_LABELS:
            raise DataError(
                f"there are {self.size:,} labels, and there must be from 1 to {MAX_LABELS:,}"
                + (", where a type of span counts as four" if scheme else "")
            )
        for name in filter(_SURROGATE.search, self.names):
            raise DataError(f"the label {name[:40]!a} is not valid Unicode")

    @classmethod
    def learn(cls, labels: list[Label], lengths: Ints, old: "Layer | None" = None) -> "Layer":
        """The layer of some gold labels. It keeps the codes of an `old` one."""
        names, ids = _intern(labels)
        if old and old.names == [schemes.OUTSIDE] and schemes.are_span_tags(names):
            old = None  # it had met no span yet, and its one code is OUTSIDE too
        scheme = old.scheme if old else schemes.detect_scheme(names, ids, lengths)
        kept = old.names if old else []
        if not scheme:
            return cls([*kept, *sorted({*names} - {*kept})])
        for name in names:
            if not schemes.is_span_tag(name):
                raise DataError(f"the model's labels are span tags, and {name!r} is none")
        if strays := schemes.count_strays(scheme, names, ids, lengths):
            log.info("%d spans open with an I- label, and are read as conlleval does", strays)
        types = {schemes.split_label(name)[1] for name in names if name != schemes.OUTSIDE}
        scheme = Scheme(scheme.family, scheme.outside or schemes.OUTSIDE in names)
        return cls([*kept, *sorted(types - {*kept})], scheme)

    def to_json(self) -> dict[str, Any]:
        return {
            "names": self.names,
            "scheme": self.scheme and self.scheme.name,
            "singles": self.singles,
        }

    @classmethod
    def from_json(cls, saved: Any) -> "Layer":
        scheme = Scheme.named(saved["scheme"]) if saved["scheme"] else None
        names, singles = [*map(str, saved["names"])], [*map(int, saved["singles"])]
        may_be_single = range(len(names)) if scheme and not scheme.marks_borders else ()
        if len({*names}) < len(names) or not all(kind in may_be_single for kind in singles):
            raise ValueError("the labels do not fit together")
        return cls(names, scheme, singles)

    def describe(self) -> str:
        if self.scheme:
            return f"spans of {len(self.names)} types in {self.scheme.name}"
        return f"{self.size} labels"

    @cached_property
    def spellings(self) -> list[tuple[str, ...]]:
        """For each code, the labels that it can be written as, the usual one first."""
        if not self.scheme:
            return [(name,) for name in self.names]
        return [self.scheme.spellings(code, self.names) for code in range(self.size)]

    @cached_property
    def codes_of(self) -> dict[str, list[int]]:
        """For each label, the codes that can be written so."""
        found: dict[str, list[int]] = {}
        for code, names in enumerate(self.spellings):
            for name in names:
                found.setdefault(name, []).append(code)
        return found

    @cached_property
    def classes(self) -> list[str]:
        """The labels that a prediction may hold."""
        barred = {1 + 4 * kind + place for kind in self.singles for place in (FIRST, INSIDE, LAST)}
        if self.scheme and not self.scheme.outside:
            barred.add(OUTSIDE)
        possible = (names for code, names in enumerate(self.spellings) if code not in barred)
        return list(dict.fromkeys(name for names in possible for name in names))

    @cached_property
    def class_of(self) -> Ints:
        """For each code, the place of its usual label among the classes."""
        places = {name: place for place, name in enumerate(self.classes)}
        return np.array([places.get(names[0], 0) for names in self.spellings])

    def code_name(self, code: int) -> str:
        """A code as people read it: span codes in BIOES, which tells them all apart."""
        return Scheme("BIOES").spellings(code, self.names)[0] if self.scheme else self.names[code]

    @cached_property
    def _table(self) -> NDArray[np.object_]:
        return np.array(self.names, object)

    def decode(self, codes: Ints, lengths: Ints) -> list[str]:
        if self.scheme:
            return self.scheme.decode(codes, lengths, self.names)
        labels: list[str] = self._table[codes].tolist()
        return labels

    def encode(self, labels: list[Label], lengths: Ints) -> Ids:
        """Codes, UNKNOWN for None and for sets. Labels new to the layer get codes past its own."""
        names, ids = _intern(labels)
        if self.scheme:
            return schemes.encode(names, ids, lengths, list(self.names))
        index = {name: code for code, name in enumerate(self.names)}
        return np.array([*(index.get(name, self.size) for name in names), UNKNOWN], np.int32)[ids]

    def recall(self, gold: Ids, corpus: Corpus, chosen: float | None) -> float:
        """The loss of a miss, where a false alarm's is 1.

        A learner misses more of the spans in new text the rarer they are, and the more of their
        words are new, as those are that it met only once.
        """
        if chosen or not self.scheme or not (gold > 0).any():
            return chosen or 1.0
        novelty = _USUAL_NOVELTY
        if corpus.columns:
            ids = distinct(corpus.columns[0])[1]
            novelty = float((np.bincount(ids)[ids[gold > 0]] == 1).mean())
        return 1 + float((gold == OUTSIDE).sum() / (gold >= 0).sum()) * (0.5 + 20 * novelty**2)

    def score(self, gold: Ints, found: Ints) -> float:
        """Span F1, or accuracy."""
        if self.scheme:
            return span_f1(gold, found)
        return float((gold == found).sum() / max((gold >= 0).sum(), 1))

    @property
    def keeps_apart(self) -> bool:
        """Whether its scheme cannot write two spans of a type side by side."""
        return self.scheme is not None and self.scheme.family == "IO"

    @cached_property
    def follows(self) -> FloatMatrix:
        """What may come next, as 0 or minus infinity for each code.

        Row 0 holds outside a span, and row 2 within one, whatever its type. The row after each
        holds for a sentence's last token.
        """
        if not self.scheme:
            return np.zeros((4, self.size), np.float32)
        kinds, places = np.divmod(np.arange(self.size) - 1, 4)  # outside is ONLY of type -1
        opens, closes = np.isin(places, (FIRST, ONLY)), np.isin(places, (LAST, ONLY))
        goes_on = ~opens
        opens[OUTSIDE] = self.scheme.outside
        opens &= closes | ~np.isin(kinds, self.singles)
        allowed = [opens, opens & closes, goes_on, goes_on & closes]
        return np.where(allowed, np.float32(0), np.float32(-np.inf))


def _intern(labels: list[Label]) -> tuple[list[str], Ids]:
    """As `schemes.intern`, where a set counts as unknown but its members are among the names."""
    found, ids = schemes.intern(labels)  # type: ignore[arg-type]
    plain = [name for name in found if isinstance(name, str)]
    if len(plain) == len(found):
        return found, ids
    members = {name for label in found if not isinstance(label, str) for name in label}
    index = {name: i for i, name in enumerate(plain)}
    renumbered = np.array([*(index.get(name, UNKNOWN) for name in found), UNKNOWN], np.int32)
    return [*plain, *sorted(members - {*plain})], renumbered[ids]
