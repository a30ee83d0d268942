"""Runs all the targets under atheris, until one fails or the time is up. From the folder tests/:

    NUMBA_BOUNDSCHECK=1 python -m fuzz.at_length FOLDER -max_total_time=600 -timeout=60

FOLDER keeps the inputs that reached new code, and the other arguments go to libFuzzer. To repeat a
failure, give the file that it wrote in place of the folder.
"""

import importlib
import pkgutil
import random
import subprocess
import sys
from collections import Counter
from pathlib import Path

import laso


def instrument(atheris):
    """Numba cannot compile instrumented code, so the cache is filled first."""
    subprocess.run([sys.executable, "-c", "import laso.cli; laso.cli.main(['warmup'])"], check=True)
    with atheris.instrument_imports(include=["laso"], exclude=["laso.native", "laso.cli"]):
        for module in pkgutil.walk_packages(laso.__path__, "laso."):
            if module.name.split(".")[1] not in ("native", "experiments"):
                importlib.import_module(module.name)


def main():
    import atheris  # not at the top, because pytest imports this file for doctests

    instrument(atheris)
    from fuzz import targets

    every, runs, folder = [*targets.TEXTS, *targets.MODELS], Counter(), Path(sys.argv[1])
    if not folder.exists():
        folder.mkdir()
        draw = random.Random(0)
        for n in range(600):
            texts = targets.TEXTS.get(every[n % len(every)])
            rest = draw.randbytes(1) + draw.choice(texts).encode() if texts else draw.randbytes(40)
            (folder / f"seed{n}").write_bytes(bytes([n % len(every)]) + rest)

    def run(data):
        target = every[data[0] % len(every) if data else 0]
        target(data[1:])
        runs[target.__name__] += 1
        if runs.total() % 1000 == 0:
            print(dict(runs), flush=True)

    atheris.Setup(sys.argv, run)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
