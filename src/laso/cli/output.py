"""What commands print. Text from users' files must not be able to steer a terminal."""

import contextlib
import json
import logging
import os
import re
import stat
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import IO, TYPE_CHECKING

from laso.atomic import check_writable, replacing
from laso.errors import OptionError

if TYPE_CHECKING:
    from laso.scoring import JointScore, Score

# Control characters, line separators, overrides of the writing direction, and lone surrogates.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """One line, with control characters spelled as escapes."""
    return _UNSAFE.sub(lambda match: ascii(match[0])[1:-1], text)


def note(message: str) -> None:
    """Say one line on standard error."""
    print(printable(message), file=sys.stderr)


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        note(f"laso: {record.getMessage()}")


def show_log() -> None:
    """Let the library's notices through to standard error."""
    log = logging.getLogger("laso")
    log.setLevel(logging.INFO)
    log.handlers = [_Notes()]


def check_output(path: str, inputs: Sequence[str | None]) -> None:
    """Refuse, before any work, a path that cannot be written or that would destroy an input.

    "-" stands for standard output or input, which the shell may have tied to a file.
    """
    target = _identity(path, sys.stdout)
    for source in filter(None, inputs):
        if target and target == _identity(source, sys.stdin):
            name = next((name for name in (path, source) if name != "-"), "standard input")
            raise OptionError(f"{name}: the output would replace an input")
    if path != "-":
        check_writable(path)


def _identity(path: str, standard: IO[str]) -> tuple[int, int] | None:
    """What tells a regular file from all others, under whatever name."""
    try:
        facts = os.stat(standard.fileno() if path == "-" else path)
    except (OSError, ValueError):
        return None
    return (facts.st_dev, facts.st_ino) if stat.S_ISREG(facts.st_mode) else None


@contextlib.contextmanager
def writing(path: str) -> Iterator[Callable[[str], None]]:
    """Text goes to standard output ("-") as it comes, and into a file only if all goes well."""
    if path == "-":
        yield lambda text: print(text, end="", flush=True)
        return
    with contextlib.ExitStack() as stack:
        stream = stack.enter_context(replacing(path))
        if path.lower().endswith(".gz"):
            import gzip

            stream = stack.enter_context(gzip.GzipFile("", "wb", 6, stream, mtime=0))  # type: ignore[assignment]

        def write(text: str) -> None:
            stream.write(text.encode())

        yield write


def print_score(score: "Score | JointScore", as_json: bool = False) -> None:
    """Print a report, or the same figures as JSON."""
    from laso.scoring import report

    print(json.dumps(score.to_json(), indent=2) if as_json else report(score, printable))
