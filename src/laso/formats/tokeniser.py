"""Raw text to tokens, in any script, cut the way that a model's training data was."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain, groupby, islice

from laso.errors import DataError, OptionError
from laso.formats.limits import MAX_TOKENS, TOO_LONG
from laso.lazy import cached_property

# Scripts written without spaces, in which each character is a token: Thai, Lao, Myanmar, Khmer,
# kana and Han.
_UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff"
    "\uf900-\ufaff\uff66-\uff9f\U00020000-\U0003ffff"
)
_URL = r"https?://\S*[\w/]"
_CLITIC = re.compile(r"n['’]t|['’][^\W\d]{1,2}", re.IGNORECASE)
_SYMBOL = re.compile(r"([^\w\s])(?<=(..).)(?=( ?\w))", re.DOTALL)  # and what is around it
_KINDS = {"a": r"[^\W\d]", "0": r"\d"}


@dataclass(frozen=True)
class Tokeniser:
    """A token is a run of letters and digits, or any one other character, with its marks.

    >>> Tokeniser().offsets("U.S. jobs")
    [(0, 1), (1, 2), (2, 3), (3, 4), (5, 9)]
    >>> Tokeniser(whole=("U.S.",)).offsets("U.S. jobs")
    [(0, 4), (5, 9)]
    """

    joins: tuple[str, ...] = ()
    """Where a symbol does not end a token: "a-a" between letters, "0,0" between digits, " @a"
    before a letter."""
    whole: tuple[str, ...] = ()
    """Tokens that are kept although the other rules would cut them."""
    urls: bool = False

    def __post_init__(self) -> None:
        if not (all(self.whole) and all(re.fullmatch("[ a0].[a0]", join) for join in self.joins)):
            raise OptionError("a tokeniser's rules are damaged")

    @classmethod
    def imitating(cls, words: Sequence[str]) -> "Tokeniser":
        """The tokeniser that comes closest to whatever cut some running text into `words`."""
        text = f"  {' '.join(words)}"
        votes: Counter[str] = Counter()
        for (symbol, before, after), count in Counter(_SYMBOL.findall(text)).items():
            if unicodedata.category(symbol)[0] in "PS":
                for join, vote in _votes(before, symbol, after):
                    votes[join] += vote * count
        joins = tuple(sorted(join for join, lead in votes.items() if lead > 0))
        plain = cls(joins, urls=" http://" in text or " https://" in text)
        counts = Counter(words)
        whole = [
            word
            for word, count in counts.items()
            if count > 1 and not word.isalnum() and " " not in word and len(word) < 20
            if len(plain.offsets(word)) > 1 or _CLITIC.fullmatch(word)
            if not word.endswith(".") or not word[0].isalnum() or count > counts[word[:-1]]
        ]
        whole.sort(key=counts.__getitem__, reverse=True)
        return cls(joins, tuple(whole[:200]), plain.urls)

    def offsets(self, text: str) -> list[tuple[int, int]]:
        """The start and stop of each token, in characters."""
        pattern = self._ascii_pattern if text.isascii() else self._pattern
        offsets = [match.span() for match in islice(pattern.finditer(text), MAX_TOKENS + 1)]
        if len(offsets) > MAX_TOKENS:
            raise DataError(TOO_LONG)
        return offsets

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        return self._compile(_marks(), _UNSPACED)

    @cached_property
    def _ascii_pattern(self) -> re.Pattern[str]:
        """Unicode's classes take longer to compile than a short run takes in all."""
        return self._compile("\u00ad", "")

    def _compile(self, mark: str, unspaced: str) -> re.Pattern[str]:
        clitics = "|".join(re.escape(word) for word in self.whole if _CLITIC.fullmatch(word))
        no_clitic = rf"(?!(?:{clitics})\b)" if clitics else ""
        run = rf"(?:{no_clitic}[^\W{unspaced}]{mark}*+)++"

        def joined(joins: list[str]) -> str:
            before = {" ": r"(?<!\w)", "a": r"(?<!\d)", "0": r"(?<=\d)"}
            either = (
                f"{before[a]}{re.escape(symbol)}(?={_KINDS[b]})"
                for a, symbol, b in map(tuple, joins)
            )
            return f"{no_clitic}(?:{'|'.join(either) or '(?!)'})"

        prefix = joined([join for join in self.joins if join[0] == " "])
        infix = joined([join for join in self.joins if join[0] != " "])
        whole = [
            re.escape(word) + (rf"(?!\w|{mark})" if word[-1].isalnum() else f"(?!{infix})")
            for word in sorted(self.whole, key=len, reverse=True)
        ]
        word = f"(?:{prefix})?{run}(?:{infix}{run})*+"
        other = rf"[\U0001f1e6-\U0001f1ff]{{2}}|\S(?:\u200d[^\w\s]|{mark})*+"  # flags and emoji
        return re.compile(rf"(?=\S)(?:{'|'.join([*[_URL] * self.urls, *whole, word, other])})")


def _votes(before: str, symbol: str, after: str) -> list[tuple[str, int]]:
    """What one symbol in space-separated tokens says for (1) or against (-1) a join."""
    opens, closes = before[1] == " ", after[0] == " "
    left, right = _kind(before[not opens]), _kind(after[-1])
    if opens and closes:
        votes = [(f"{left}{symbol}{right}", -1), (f" {symbol}{right}", -1)]
    else:
        votes = [] if closes else [(f"{' ' if opens else left}{symbol}{right}", 1)]
    return [(join, vote) for join, vote in votes if "?" not in join[::2]]


def _kind(character: str) -> str:
    return "0" if character.isdigit() else "a" if character.isalpha() else "?"


@cache
def _marks() -> str:
    """A character class of all that clings to the character before it; `re` has no \\p{M}."""
    ranges = ["\u00ad\u200c\u200d\U0001f3fb-\U0001f3ff\U000e0020-\U000e01ef"]
    characters = map(
        chr, chain(range(0x300, 0x3100), range(0xA600, 0xAC00), range(0xFB00, 0x1F000))
    )
    for is_mark, group in groupby(characters, lambda c: unicodedata.category(c)[0] == "M"):
        if is_mark:
            run = list(group)
            ranges.append(f"{run[0]}-{run[-1]}")
    return f"[{''.join(ranges)}]"
