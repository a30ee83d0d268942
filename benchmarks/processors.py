"""Speed with the code of each level of x86-64, and whether the results depend on the processor.

    python benchmarks/processors.py [--emulate Nehalem Haswell]

`--emulate` needs qemu-user. It trains on the bundled sample on those processors, with the cache of
`laso warmup --portable`, so that NumPy and the C library take other paths too.
"""

import argparse
import hashlib
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from common import DATA, LASO

import laso
from laso.native import machine

SAMPLE = Path(laso.__file__).parent / "sample"
OPTIONS = ["", "--task chunk", "--task joint", "--update logistic", "--update alma"]
AT_LEVEL = "import laso.cli, laso.native.machine as m; m.own_level = lambda: {!r}; laso.cli.main()"


def digest(content):
    return hashlib.sha256(content).hexdigest()[:8]


def try_out(command, train, test, options=""):
    """The seconds to train and to predict, and digests of the model, labels and confidences."""
    with tempfile.TemporaryDirectory() as folder:
        model, seconds, outputs = Path(folder, "model"), [], []
        for arguments in (
            ["train", train, "-o", model, *options.split()],
            ["predict", model, test],
            ["predict", model, test, "--confidence"],
        ):
            start = time.perf_counter()
            done = subprocess.run([*command, *arguments], capture_output=True, check=True)
            seconds.append(time.perf_counter() - start)
            outputs.append(done.stdout or model.read_bytes())
            assert b"compiling" not in done.stderr
    return f"{seconds[0]:6.2f} s {seconds[1]:6.2f} s", *map(digest, outputs)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--emulate", nargs="+", metavar="CPU")
    args = parser.parse_args()
    subprocess.run([LASO, "warmup", "--portable"], check=True)
    if args.emulate:
        os.environ.pop("OPENBLAS_CORETYPE", None)  # it would name the real processor
        os.environ["NPY_DISABLE_CPU_FEATURES"] = "X86_V3"  # qemu 7.2 breaks its argsort
        for options in OPTIONS:
            for cpu in None, *args.emulate:
                command = [*(["qemu-x86_64", "-cpu", cpu] if cpu else []), sys.executable, LASO]
                _, *digests = try_out(command, SAMPLE / "train.txt", SAMPLE / "test.txt", options)
                print(f"{options:18} {cpu or 'this one':10}", *digests, flush=True)
        return
    corpus = DATA / "conll2000" / "train.txt"
    for level in machine.LEVELS[: machine.LEVELS.index(machine.own_level()) + 1]:
        command = [sys.executable, "-c", AT_LEVEL.format(level)]
        print(f"{level:10}", *try_out(command, corpus, corpus), flush=True)


if __name__ == "__main__":
    main()
