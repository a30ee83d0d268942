"""Runs the examples of every page, in order, in a folder that has the files which they name.

A block fenced as `sh norun` or `python norun` is only parsed. So is a line that installs or
benchmarks something.
"""

import json
import os
import re
import shlex
import shutil
import subprocess
import textwrap
from pathlib import Path

import pytest
import toy
from processes import LASO, PATIENCE

import laso
from laso.cli import app

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]

BLOCK = re.compile(r"^```(\w*)( norun)?\n((?s:.*?))^```|^\n((?:    (?:laso|echo) .*\n)+)", re.M)
SLOW = re.compile(r"pip install|benchmarks/|laso (reproduce|warmup)|--scheduler")
COMMAND = re.compile(r"(?:^|[|&;]) *(?:\S*/)?laso ([a-z][^|<>&;#\n]*)", re.M)

X, TAGS, Y = toy.tagged(40)
CONLLU = "".join(
    "".join(
        f"{n}\t{word}\t_\t{tag}\t{tag}\tTag={tag}\t{n - 1}\t{'dep' if n > 1 else 'root'}\t_\t_\n"
        for n, (word, tag) in enumerate(zip(words, tags, strict=True), 1)
    )
    + "\n"
    for words, tags in zip(X, TAGS, strict=True)
)
FILES = {  # the first pattern that a name ends with gives its content
    r"new\w*\.txt": toy.as_columns(X, TAGS),
    r"words\.txt": toy.as_columns(X),
    r"(raw|text)\.txt": "".join(f"{' '.join(words)}\n" for words in X),
    r"output\.txt": toy.as_columns(X, Y, Y),
    r"vectors\.txt|\.vec": "the 1 0\ncat 0 1\n",
    r"\.txt": toy.as_columns(X, TAGS, Y),
    r"\.conllu": CONLLU,
    r"\.jsonl": "".join(
        json.dumps({"tokens": x, "tags": y}) + "\n" for x, y in zip(X, Y, strict=True)
    ),
    r"\.tsv": "".join(f"{word}\t{' '.join(word)}\n" for word in sorted({*sum(X, [])})),  # noqa: RUF017
    r"\.template": "U00:%x[0,0]\nU01:%x[0,1]\nB\n",
}


def examples(page):
    """The language of each block, whether to run it, and its text."""
    for language, norun, fenced, indented in BLOCK.findall(page.read_text("utf-8")):
        if indented or language in ("sh", "python"):
            yield language or "sh", not norun, fenced or textwrap.dedent(indented)


def make_files(text, folder):
    for name in re.findall(r"(?<![\w*/.$-])\w[\w/.-]*\.\w+", text):
        content = next((v for k, v in FILES.items() if re.search(f"({k})$", name)), None)
        if content:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(content)


@pytest.fixture(scope="module")
def common(tmp_path_factory):
    """A folder with the command `laso`, and a model for pages that train none."""
    folder = tmp_path_factory.mktemp("common")
    (folder / "laso").write_text(f'#!/bin/sh\nexec {shlex.join(LASO)} "$@"\n')
    (folder / "laso").chmod(0o755)
    make_files("train.txt", folder)
    subprocess.run([*LASO, "train", "train.txt", "-o", "model.laso"], cwd=folder, check=True)
    return folder


def run_shell(text, runs):
    lines = text.replace("\\\n", " ").splitlines()
    for arguments in COMMAND.findall("\n".join(lines)):
        name, *rest = shlex.split(arguments)
        app.get_command(None, name).make_context(name, rest)
    if runs and (script := "\n".join(line for line in lines if not SLOW.search(line))):
        command = ["bash", "-euxo", "pipefail", "-c", script]
        subprocess.run(command, stdin=subprocess.DEVNULL, check=True, timeout=PATIENCE)


@pytest.mark.parametrize("page", [p for p in PAGES if any(examples(p))], ids=lambda p: p.name)
def test_examples(page, common, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{common}:{os.environ['PATH']}")
    shutil.copy(common / "model.laso", tmp_path)
    make_files("".join(text for *_, text in examples(page)), tmp_path)
    names = {"__name__": "example", "laso": laso}
    for language, runs, text in examples(page):
        if language == "sh":
            run_shell(text, runs)
        elif (code := compile(text, page.name, "exec")) and runs:
            exec(code, names)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    prose = re.sub(r"(?s)```.*?```|`.*?`", "", page.read_text("utf-8"))
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)
