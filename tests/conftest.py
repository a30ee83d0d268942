import os
import signal
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from laso.native.loader import Specialisation
from laso.native.warmup import specialisations

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# A shell's background job ignores Ctrl-C, and so would the processes that tests send it to.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def corpora():
    """The folder of public corpora."""
    folder = os.environ.get("LASO_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("LASO_DATA does not name a folder of corpora")
    return Path(folder).resolve()


@pytest.fixture(scope="session", autouse=True)
def _warmup_knows_all_that_tests_load():
    known, load = set(specialisations()), Specialisation._load

    def checked_load(self):
        assert self in known, f"laso warmup would not compile {self.parts}; see its annotations"
        load(self)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Specialisation, "_load", checked_load)
        yield
