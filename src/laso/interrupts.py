"""Ctrl-C and SIGTERM wait for a moment at which the weights are whole.

Python runs a signal's handler whenever compiled code calls back into it, which it also does to grow
a table in the middle of an update.
"""

import contextlib
import signal
import threading
from collections.abc import Callable, Iterator
from typing import Any

SIGNALS = (signal.SIGINT, signal.SIGTERM)


class _Held(threading.local):
    call: tuple[Any, ...] = ()  # a handler and its arguments


_held = _Held()


@contextlib.contextmanager
def holding(is_busy: Callable[[], bool] = lambda: True) -> Iterator[None]:
    """Put off a signal that comes at a busy moment until `let_through`, or the end of the block."""
    is_main = threading.current_thread() is threading.main_thread()
    handlers = {n: old for n in SIGNALS if is_main and callable(old := signal.getsignal(n))}

    def hold(number: Any, frame: Any) -> None:
        _held.call = (handlers[number], number, frame)
        if not is_busy():
            let_through()

    try:
        for number in handlers:
            signal.signal(number, hold)
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        let_through()


def let_through() -> None:
    """Handle the signal that is being held, if there is one."""
    if _held.call:
        (handler, *arguments), _held.call = _held.call, ()
        handler(*arguments)
