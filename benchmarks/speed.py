"""Times every feature of laso beside its peers, on one core, and prints the tables.

    LASO_DATA=... python benchmarks/speed.py --page docs/performance.md
    LASO_DATA=... python benchmarks/speed.py --redo laso --only marginal "train: templates"

Models and results stay in a folder, so a run that was stopped goes on where it was.
"""

import argparse
import os
import re
from pathlib import Path

from common import LASO, run, use_one_core
from timing import tables
from timing.bench import Bench
from timing.rows import TABLES

MARKED = re.compile(r"(?<=<!-- speed.py -->\n).*(?=<!-- end -->)", re.DOTALL)
QUICK = 8


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add = parser.add_argument
    add("--only", nargs="+", default=[""], help='rows whose "table: job" has one of these texts')
    add("--quick", action="store_true", help=f"use one sentence in {QUICK}")
    add("--redo", nargs="?", const="", metavar="SYSTEM", help="measure these, or all, again")
    add("--cpu", action="store_true", help="show CPU time, which a busy machine changes less")
    add("--folder", type=Path, default="build/speed", help="for files, models and results.json")
    add("--page", type=Path, help="write the tables into this page, between its markers")
    args = parser.parse_args()
    if args.page and (args.quick or args.cpu or args.only != [""]):
        parser.error("--page takes the whole run: drop --quick, --cpu and --only")
    folder = args.folder.resolve() / ("quick" if args.quick else "full")
    folder.mkdir(parents=True, exist_ok=True)
    paths = [str(Path(__file__).resolve().parent), *filter(None, [os.environ.get("PYTHONPATH")])]
    os.environ |= {"PYTHONPATH": os.pathsep.join(paths), "PYTHONUTF8": "1"}
    run(LASO, "warmup")  # so that nothing below compiles
    if not args.cpu:
        use_one_core()
    bench = Bench(folder, QUICK if args.quick else 1, args.redo, "cpu" if args.cpu else "seconds")
    lines, results = [], []

    def show(text: str) -> None:
        lines.append(text)
        print(text, flush=True)

    for table, rows in TABLES.items():
        if rows := [r for r in rows if any(text in f"{table}: {r.title}" for text in args.only)]:
            show(f"\n### {table}\n\n{tables.HEAD}")
        for row in rows:
            results.append(bench.row(row))
            show(tables.line(row.title, *results[-1]))
    print(f"\n{tables.summary(results)}")
    if args.page:
        text = "\n".join(["", tables.summary(results), *lines, "\n"])
        args.page.write_text(MARKED.sub(lambda _: text, args.page.read_text("utf-8")), "utf-8")


if __name__ == "__main__":
    main()
