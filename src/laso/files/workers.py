"""The pieces of files, worked through in this process or in several."""

from collections.abc import Callable, Generator, Iterator
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def mapped(
    function: Callable[[Item], Result], items: Iterator[Item], jobs: int
) -> Generator[Result, None, None]:
    """As `map`, errors included. Items and results must pickle. Close it to stop early.

    The first item is done here, so that all that it loads is loaded once.
    """
    for item in items:
        yield function(item)
        if jobs > 1:
            from laso.files.forks import in_forks  # its imports would slow a short run

            yield from in_forks(function, items, jobs)
            return
