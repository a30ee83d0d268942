"""Batches on several threads. They run side by side since compiled code lets go of the lock."""

from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def threaded(
    function: Callable[[Item], Result], items: Iterator[Item], jobs: int
) -> Iterator[Result]:
    """As `map`, errors included. Items are taken on the caller's thread, and only a few ahead."""
    return map(function, items) if jobs == 1 else _in_pool(function, items, jobs)


def _in_pool(function: Callable[[Any], Any], items: Iterator[Any], jobs: int) -> Iterator[Any]:
    from concurrent.futures import ThreadPoolExecutor

    calls = _calls(function, items)
    first, second = next(calls), next(calls, None)
    if second is None:  # not worth a thread
        yield first()
        return
    pool, pending = ThreadPoolExecutor(jobs), deque[Any]()
    try:
        for call in chain([first, second], calls):
            pending.append(pool.submit(call))
            if len(pending) > 2 * jobs:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _calls(function: Callable[[Any], Any], items: Iterator[Any]) -> Iterator[Callable[[], Any]]:
    """An error in taking an item is raised in that item's turn."""
    try:
        for item in items:
            yield partial(function, item)
    except Exception as error:
        yield partial(_raise, error)


def _raise(error: Exception) -> None:
    raise error
