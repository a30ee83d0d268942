"""A function over a stream of items, in several processes, with the results in order.

The processes are forks, so they share the model and the compiled code, and start at once. One of
them reads the stream. So this process waits only on its children, and can always stop them.
"""

import contextlib
import os
import pickle
import signal
import socket
import threading
from collections import deque
from collections.abc import Callable, Iterator
from multiprocessing.connection import Connection, Pipe, wait
from typing import Any, NoReturn

from laso.errors import WorkerError
from laso.interrupts import SIGNALS

_AHEAD = 4  # for each worker, this many items may wait, and as many results
_BUFFER = 1 << 20
_END = b""


def in_forks(function: Callable[[Any], Any], items: Iterator[Any], jobs: int) -> Iterator[Any]:
    with contextlib.closing(_Children()) as children:
        yield from _share(children, function, items, jobs)


def _share(
    children: "_Children", function: Callable[[Any], Any], items: Iterator[Any], jobs: int
) -> Iterator[Any]:
    feeder: Any = children.start(lambda parent: _feed(parent, items))
    idle: list[Any] = []
    busy: dict[Any, int] = {}  # the number of each worker's item
    done: dict[int, bytes] = {}
    waiting: deque[bytes] = deque()  # items are read ahead, so that no worker waits for the reader
    taken = given = 0
    while feeder or waiting or busy or done:
        while waiting and len(busy) < jobs and taken - given < _AHEAD * jobs:
            worker = idle.pop() if idle else children.start(lambda p: _work(p, function))
            children.send(worker, waiting.popleft())
            busy[worker], taken = taken, taken + 1
        # Workers get their next items before the caller gets a result, which it may dwell on.
        watched = [*busy, *idle, *[feeder] * bool(feeder and len(waiting) < _AHEAD * jobs)]
        ready: list[Any] = wait(watched, 0 if given in done else None)
        if not ready:
            yield _outcome(done.pop(given))
            given += 1
        for child in ready:
            message = children.receive(child)
            if child is not feeder:
                done[busy.pop(child)] = message
                idle.append(child)
            elif message == _END:
                feeder = None
            else:
                waiting.append(message)


def _feed(parent: Connection, items: Iterator[Any]) -> None:
    """An error takes the place of the next item, and so is raised in its turn."""
    try:
        for item in items:
            parent.send((item, None))
    except Exception as error:
        parent.send((None, error))
    parent.send_bytes(_END)


def _work(parent: Connection, function: Callable[[Any], Any]) -> None:
    while True:
        message = parent.recv_bytes()
        try:
            parent.send((function(_outcome(message)), None))
        except Exception as error:
            parent.send((None, error))


def _outcome(message: bytes) -> Any:
    value, error = pickle.loads(message)
    if error:
        raise error
    return value


def _roomy(end: socket.socket) -> Connection:
    """With room for a whole message, if the system allows, a sender need not wait for a reader."""
    end.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _BUFFER)
    end.setblocking(True)
    return Connection(end.detach())


class _Children:
    """Forks that do not outlive this process, however it ends."""

    def __init__(self) -> None:
        self._pids: dict[Connection, int] = {}
        self._lifeline, self._our_end = Pipe(duplex=False)

    def start(self, run: Callable[[Connection], None]) -> Connection:
        ours, theirs = map(_roomy, socket.socketpair())
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, SIGNALS)  # until the child is on the list
        try:
            self._pids[ours] = os.fork() or self._live(run, theirs)
        finally:
            theirs.close()
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        return ours

    def _live(self, run: Callable[[Connection], None], parent: Connection) -> NoReturn:
        """A child's whole life. It must never return into the stack that it inherited."""
        try:
            signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides what Ctrl-C means
            signal.signal(signal.SIGTERM, signal.SIG_DFL)
            signal.pthread_sigmask(signal.SIG_UNBLOCK, SIGNALS)
            self._our_end.close()
            threading.Thread(target=self._follow_parent, daemon=True).start()
            run(parent)
        finally:
            os._exit(0)

    def _follow_parent(self) -> None:
        wait([self._lifeline])
        os._exit(0)

    def send(self, child: Connection, message: bytes) -> None:
        with contextlib.suppress(ConnectionError):  # `receive` will tell
            child.send_bytes(message)

    def receive(self, child: Connection) -> bytes:
        try:
            return child.recv_bytes()
        except (EOFError, OSError):
            cause = "ended before its work was done; was the machine out of memory?"
            raise WorkerError(f"the worker process {self._pids[child]} {cause}") from None

    def close(self) -> None:
        for pid in self._pids.values():
            os.kill(pid, signal.SIGKILL)
        for connection in self._lifeline, self._our_end, *self._pids:
            connection.close()
        for pid in self._pids.values():
            os.waitpid(pid, 0)
