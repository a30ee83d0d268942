"""The way to a Dask cluster. Only what is given a `Client` ever needs Dask."""

import contextlib
import uuid
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from typing import Any

from laso.errors import OptionError, WorkerError
from laso.extras import require
from laso.fingerprint import fingerprint

Client = Any
"""A `distributed.Client`."""

RETRIES = 2  # of a task that fails; one whose worker dies is run again in any case

_SECONDS_TO_CONNECT, _SECONDS_FOR_WORKERS = 10, 120


@contextlib.contextmanager
def connected(address: str | None) -> Iterator[Client | None]:
    """A client of the scheduler at an address, or None for no address."""
    if address is None:
        yield None
        return
    require("dask", "--scheduler")
    import distributed

    try:
        client = distributed.Client(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, ValueError) as error:
        raise OptionError(f"--scheduler: cannot reach {address}: {error}") from None
    with client:
        yield client


def workers_of(client: Client) -> list[str]:
    """The address of a worker for each thread that the cluster has, once it has any."""
    try:
        client.wait_for_workers(1, timeout=_SECONDS_FOR_WORKERS)
    except TimeoutError:
        raise WorkerError(f"the cluster has had no workers for {_SECONDS_FOR_WORKERS} s") from None
    threads = sorted(client.nthreads().items())
    most = max(count for _, count in threads)
    return [address for n in range(most) for address, count in threads if n < count]


def submit(client: Client, function: Callable[..., Any], *args: Any, **placing: Any) -> Any:
    """A task's future. The scheduler keeps the arguments, and so can make up for a lost worker."""
    if client.status != "running":
        raise WorkerError("the cluster went away, or its client was closed")
    key = f"{function.__name__.strip('_')}-{uuid.uuid4().hex}"
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")  # scattered data could be lost
        task = _run, fingerprint(), function, *args
        return client.submit(*task, key=key, retries=RETRIES, **placing)


def _run(wanted: str, function: Callable[..., Any], *args: Any) -> Any:
    if fingerprint() != wanted:
        raise WorkerError("a worker has another version of laso than the client")
    return function(*args)


def result(future: Any, work: str) -> Any:
    """Wait for a task. `work` says what it does, for an error."""
    from distributed import KilledWorker

    try:
        while not future.done():
            try:
                future.exception(timeout=_SECONDS_TO_CONNECT)
            except TimeoutError:
                workers_of(future.client)  # without any, this would wait for ever
        return future.result()
    except KilledWorker:
        raise WorkerError(f"each worker that tried to {work} died") from None
    except CancelledError:
        raise WorkerError(f"the cluster went away before it could {work}") from None
