"""How long short commands take, beside processes that do next to nothing.

    python benchmarks/startup.py [--rounds 10] [--cold]

Each time is the best of a whole process on one core, with a warm cache. The model is the default
tagger of CoNLL-2000. `--cold` times the first runs instead, which compile.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from common import DATA, LASO, race, use_one_core

NUMBA = """
import numba

@numba.njit(cache=True)
def add(a, b):
    return a + b

add(1, 2)
"""


def run(*command):
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def cold(*arguments):
    with tempfile.TemporaryDirectory() as cache:
        run("env", f"LASO_CACHE={cache}", LASO, *arguments)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rounds", type=int, default=10)
    parser.add_argument("--cold", action="store_true")
    args = parser.parse_args()
    use_one_core()
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # as laso sets it, for all alike
    if args.cold:
        for line in "demo", "warmup", "warmup --portable":
            print(f"laso {line:24}{race([partial(cold, *line.split())], 1)[0]:6.1f} s", flush=True)
        return
    with tempfile.TemporaryDirectory() as folder:
        model, one, scored, script = (Path(folder, name) for name in ("m", "a", "b", "add.py"))
        run(LASO, "train", DATA / "conll2000" / "train.txt", "-o", model)
        one.write_text((DATA / "conll2000" / "test.txt").read_text().partition("\n\n")[0])
        run(LASO, "predict", model, one, "-o", scored)
        script.write_text(NUMBA)
        commands = {
            "one cached Numba function": [sys.executable, script],
            "laso predict, one sentence": [LASO, "predict", model, one],
            "laso inspect": [LASO, "inspect", model],
            "laso score, one sentence": [LASO, "score", scored],
            "laso --help": [LASO, "--help"],
            "import numpy, llvmlite": [sys.executable, "-c", "import numpy, llvmlite.binding"],
            "import numpy": [sys.executable, "-c", "import numpy"],
            "Python alone": [sys.executable, "-c", ""],
        }
        times = race([partial(run, *command) for command in commands.values()], args.rounds)
    for name, seconds in zip(commands, times, strict=True):
        print(f"{name:29}{1000 * seconds:5.0f} ms {seconds / times[0]:6.2f}")


if __name__ == "__main__":
    main()
