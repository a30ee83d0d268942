"""Sentences of items, which is CRFsuite's word for the features of a token."""

from collections.abc import Iterable, Iterator
from typing import Any

from laso.errors import DataError
from laso.features.listed import ListedFeatures

Items = Iterable[Any]


def as_tokens(items: Items) -> list[Any]:
    """As python-crfsuite does, this takes a token that is a string for a list of its characters."""
    tokens = list(items)
    if str in map(type, tokens):
        return [list(token) if isinstance(token, str) else token for token in tokens]
    return tokens


def add(listed: ListedFeatures, tokens: list[Any]) -> None:
    """Read a sentence. One that is refused leaves no trace."""
    before = listed.token_count, listed.size, listed.sentence
    try:
        listed.add_sentence(tokens)
        if listed.vectors:
            raise DataError(f"sentence {before[2]}: an array of numbers needs laso.Tagger")
    except BaseException:
        listed.token_count, listed.size, listed.sentence = before
        listed.vectors.clear()
        raise


class ItemSequence:
    """A sentence whose features have been read, each token into a dict from name to value.

    >>> ItemSequence([{"word": "Ana", "next": {"length": 3}}, ["last"]]).items()
    [{'word:Ana': 1.0, 'next:length': 3.0}, {'last': 1.0}]
    """

    def __init__(self, pyseq: Items) -> None:
        listed, tokens = ListedFeatures(keeps_names=True), as_tokens(pyseq)
        add(listed, tokens)
        self._items: list[dict[str, float]] = [{} for _ in tokens]
        values = iter(listed.values.tolist())
        for t, item in enumerate(self._items):
            for name in listed.names_of(t):
                item[name] = item.get(name, 0.0) + next(values)

    def items(self) -> list[dict[str, float]]:
        """Features whose value is zero are left out."""
        return [*map(dict, self._items)]

    def __iter__(self) -> Iterator[dict[str, float]]:
        return iter(self._items)

    def __len__(self) -> int:
        return len(self._items)

    def __repr__(self) -> str:
        return f"<ItemSequence of size {len(self)}>"
