r"""Feature templates in the syntax of CRF++ and Wapiti.

A template is one line. `U` pairs it with the label, `B` with the previous label and the label,
and `*` with both. Its macros read the cell in column c (from 0), r rows from the current token:

    %x[r,c]        the cell
    %t[r,c,"re"]   "true" if the pattern matches in the cell, else "false"
    %m[r,c,"re"]   the first match, or nothing

`%X`, `%T` and `%M` lower-case the result. Row `@1` is the first token and `@-1` the last.

Patterns know `. ^ $ ? *`, where `*` takes the shortest match, and the classes `\d \a \w \l \u
\p \s`, which a capital negates. Any other character, or one after a backslash, is itself.
"""

import re
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate
from typing import Literal, cast

from laso.errors import DataError
from laso.formats.normal import normalize

MAX_DISTANCE = 100  # rows from the current token, or from an end of the sentence
MAX_MACROS = 32  # in one template
MAX_TEMPLATES = 4096
MAX_PATTERN = 200  # characters

_REMEMBERED = 1024  # moves of a pattern's automaton

Kind = Literal["x", "t", "m"]


@dataclass(frozen=True)
class Macro:
    """A reference to a cell, and what to make of its text.

    `row` is an offset from the current token or, if `absolute`, an index into the sentence:
    0 is the first token and -1 the last.
    """

    row: int
    column: int
    absolute: bool = False
    kind: Kind = "x"
    pattern: str = ""
    lower: bool = False

    def apply(self, cell: str) -> str:
        """The text that stands for this macro when it points at `cell`.

        >>> Macro(0, 0, kind="m", pattern=".?.?.?$", lower=True).apply("SINGING")
        'ing'
        """
        if self.kind != "x":
            found = _compile(self.pattern).search(cell)
            if self.kind == "t":
                return "false" if found is None else "true"
            cell = found or ""
        return cell.lower() if self.lower else cell


@dataclass(frozen=True)
class Template:
    """One line of a template file.

    `pieces` is the literal text around the macros, one string more than there are macros. The
    expanded line is the feature, so templates with equal pieces share features.
    """

    unigram: bool
    bigram: bool
    pieces: tuple[str, ...]
    macros: tuple[Macro, ...]
    line: int


def parse_templates(text: str, source: str) -> list[Template]:
    """Parse a template file. `source` names it in errors.

    >>> [template] = parse_templates("U5:%x[-1,0]/%x[0,0]  # word pair", "example")
    >>> template.pieces, [macro.row for macro in template.macros]
    (('U5:', '/', ''), [-1, 0])
    """
    templates: list[Template] = []
    for number, line in enumerate(re.split(r"\r\n?|\n", text.removeprefix("\ufeff")), 1):
        line = line.strip()
        if not line or line.startswith("#"):
            continue
        try:
            if len(templates) == MAX_TEMPLATES:
                raise DataError(f"more than {MAX_TEMPLATES} templates")
            templates.append(_template(line, number))
        except DataError as cause:
            raise DataError(f"{source}:{number}: {cause}") from None
    if not templates:
        raise DataError(f"{source}: no templates")
    return templates


def check_columns(templates: Iterable[Template], source: str, width: int, label: int) -> None:
    """Refuse a template that reads column `label`, or beyond the data's `width` columns."""
    for template in templates:
        for macro in template.macros:
            where = f"{source}:{template.line}: reads column {macro.column}"
            if macro.column == label:
                raise DataError(f"{where}, which holds the label")
            if macro.column >= width:
                raise DataError(f"{where}, but the data's last column is {width - 1}")


_LITERAL = re.compile(r"[^%#]*")
_MACRO = re.compile(
    r"""%(?P<letter>[xtmXTM])\[
        \s* (?P<at>@\s*)? (?P<row>[-+]?[0-9]{1,9}) \s*,
        \s* \+?(?P<column>[0-9]{1,9}) \s*
        (?: ,\s* "(?P<pattern>(?:[^"\\]|\\.)*)" \s* )?
    \]""",
    re.VERBOSE,
)


def _template(line: str, number: int) -> Template:
    if line[0] not in "UuBb*":
        raise DataError(f"a template starts with U, B or *, not {line[0]!r}")
    line = line[0].upper() + line[1:]
    pieces: list[str] = []
    macros: list[Macro] = []
    at = 0
    while literal := _LITERAL.match(line, at):
        pieces.append(literal[0])
        at = literal.end()
        if not line.startswith("%", at):
            break
        if not (match := _MACRO.match(line, at)):
            forms = '%x[row,column], %t[row,column,"pattern"] or %m[row,column,"pattern"]'
            raise DataError(f"expected {forms}, found {line[at : at + 40]!r}")
        macros.append(_macro(match))
        at = match.end()
    # CRF++ reads `%x[0,0]#%x[1,0]` as a pair, and Wapiti as one macro and a comment.
    if not line[at - 1].isspace() and re.match(r"#[^\s%]*%[xX]\[", line[at:]):
        raise DataError("'#' would hide a macro: join with '/', or put a space before a comment")
    if len(macros) > MAX_MACROS:
        raise DataError(f"more than {MAX_MACROS} macros in one template")
    pieces[-1] = pieces[-1].rstrip()
    return Template(line[0] != "B", line[0] != "U", tuple(pieces), tuple(macros), number)


def _macro(match: re.Match[str]) -> Macro:
    letter, row, absolute = match["letter"], int(match["row"]), bool(match["at"])
    kind = cast(Kind, letter.lower())
    if kind == "x" and match["pattern"] is not None:
        raise DataError(f"%{letter} takes no pattern; %t tests one and %m extracts one")
    if kind != "x" and match["pattern"] is None:
        raise DataError(f'%{letter} needs a pattern, as in %{letter}[0,0,"^\\u"]')
    if abs(row) > MAX_DISTANCE:
        raise DataError(f"row {row} is out of range: the limit is {MAX_DISTANCE} either way")
    if absolute and row == 0:
        raise DataError("there is no row @0: the first token is @1 and the last @-1")
    if absolute and row > 0:
        row -= 1
    pattern = normalize("NFC", match["pattern"] or "")
    _compile(pattern)  # a bad pattern must fail here, where its line is known
    return Macro(row, int(match["column"]), absolute, kind, pattern, letter.isupper())


def _is_letter(char: str) -> bool:
    # Marks count, or no Hindi or Thai word with a vowel sign would be all letters.
    return unicodedata.category(char)[0] in "LM"


_CLASSES: dict[str, Callable[[str], bool]] = {
    "a": _is_letter,
    "d": str.isdigit,
    "l": str.islower,
    "p": lambda char: unicodedata.category(char)[0] in "PS",  # C's ispunct takes symbols too
    "s": str.isspace,
    "u": str.isupper,
    "w": lambda char: _is_letter(char) or char.isdigit(),
}


class _Pattern:
    """Matches in time and memory linear in the cell, whatever the pattern.

    A set of steps is an integer with a bit for each, and the bit after them is the match's end.
    """

    def __init__(self, pattern: str) -> None:
        if len(pattern) > MAX_PATTERN:
            raise DataError(f"a pattern has more than {MAX_PATTERN} characters")
        parts = re.findall(r"(\\?.)([*?]?)", pattern.removeprefix("^"), re.DOTALL)
        if any(atom in ("*", "?") for atom, _ in parts):
            raise DataError(f'* or ? has nothing to repeat in "{pattern}"; \\* and \\? are literal')
        self._at_start, self._at_end = pattern.startswith("^"), parts[-1:] == [("$", "")]
        steps = parts[: len(parts) - self._at_end]
        self._acceptors = [_acceptor(atom) for atom, _ in steps]
        self._repeats = [repeat for _, repeat in steps]
        self._stars = sum(1 << n for n, repeat in enumerate(self._repeats) if repeat == "*")
        self._optional = sum(1 << n for n, repeat in enumerate(self._repeats) if repeat)
        self._at_last = self._with_skips(1 << len(steps))
        self._before = lru_cache(_REMEMBERED)(self._step_back)

    def _with_skips(self, live: int) -> int:
        while more := live >> 1 & self._optional & ~live:
            live |= more
        return live

    def _step_back(self, live: int, char: str) -> int:
        """The steps that lead to a match from a character, given those that do from the next."""
        taking = sum(1 << n for n, accepts in enumerate(self._acceptors) if accepts(char))
        taking &= live & self._stars | live >> 1 & ~self._stars
        return self._with_skips(taking | (0 if self._at_end else self._at_last))

    def search(self, cell: str) -> str | None:
        """The first match, in which `?` would rather take and `*` would rather stop."""
        live = [*accumulate(reversed(cell), self._before, initial=self._at_last)][::-1]
        starts = range(1 if self._at_start else len(live))
        if (start := next((at for at in starts if live[at] & 1), None)) is None:
            return None
        at = start
        for n, repeat in enumerate(self._repeats):
            if repeat == "*":
                while not live[at] & 2 << n:
                    at += 1
            elif at < len(cell) and live[at + 1] & 2 << n and self._acceptors[n](cell[at]):
                at += 1
        return cell[start:at]


_compile = lru_cache(MAX_TEMPLATES)(_Pattern)


def _acceptor(atom: str) -> Callable[[str], bool]:
    if atom == ".":
        return lambda char: True
    name = atom[1:]
    if name.isascii() and (member := _CLASSES.get(name.lower())):
        return member if name.islower() else lambda char: not member(char)
    return lambda char: char == atom[-1]
