"""A real scheduler with two worker processes on loopback. Import the fixture to use it."""

import functools
import os
import signal

import pytest
from distributed import Client, LocalCluster


@functools.cache
def _client():
    """Started once, for all the modules that import the fixture, and closed when Python exits."""
    cluster = LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
        silence_logs=100,
    )
    return Client(cluster, set_as_default=False)


@pytest.fixture
def cluster_client():
    _client().wait_for_workers(2)
    return _client()


def kill_a_worker(client):
    """Its nanny then starts another, which holds none of its data."""
    os.kill(min(client.run(os.getpid).values()), signal.SIGKILL)
