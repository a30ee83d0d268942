"""How large an input may be. Below these limits, time and memory are linear."""

from collections.abc import Callable
from typing import Any

from numpy.typing import NDArray

from laso.errors import DataError

MAX_SENTENCE = 100_000_000  # characters between two blank lines
MAX_TOKENS = 1_000_000  # in a sentence, or characters in a word to transduce

TOO_LONG = f"the sentence has more than {MAX_TOKENS:,} tokens"


def check_lengths(lengths: NDArray[Any], where: Callable[[int], str]) -> None:
    """Refuse a sentence of too many tokens. `where` names the place of a token."""
    if len(lengths) and lengths.max() > MAX_TOKENS:
        start = lengths[: (lengths > MAX_TOKENS).argmax()].sum()
        raise DataError(f"{where(int(start))}: {TOO_LONG}")
