"""Progress of training, on standard error if that is a terminal."""

import contextlib
import sys
import time
from collections.abc import Callable, Iterator
from datetime import timedelta
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from laso.learn.passes import Progress


@contextlib.contextmanager
def showing_passes() -> Iterator["Callable[[Progress], None] | None"]:
    if not sys.stderr.isatty():
        yield None
        return
    start = time.monotonic()

    def report(now: "Progress") -> None:
        text = f"pass {now.number:2}  loss {now.loss:.3f}"
        if now.score is not None:
            _show(f"{text}  dev score {100 * now.score:.2f}\n")
        elif done := now.number - 1 + now.done:
            left = timedelta(seconds=round((time.monotonic() - start) * (now.most / done - 1)))
            _show(f"{text}  {now.done:4.0%}  at most {left} left")

    try:
        yield report
    finally:
        _show("")


def _show(text: str) -> None:
    """In place of the last line."""
    print(f"\r\x1b[K{text}", end="", file=sys.stderr, flush=True)
