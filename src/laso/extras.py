"""The dependencies that only some features have."""

import importlib.util

from laso.errors import OptionError

_MODULES = {
    "dask": ("distributed",),
    "plot": ("matplotlib", "pooch", "snowballstemmer"),
    "stem": ("snowballstemmer",),
}


def require(extra: str, user: str) -> None:
    """Refuse `user`, a command or an option, if the extra that it needs is not installed."""
    if missing := [name for name in _MODULES[extra] if not importlib.util.find_spec(name)]:
        raise OptionError(f"{user} needs {', '.join(missing)}: install the extra laso[{extra}]")
