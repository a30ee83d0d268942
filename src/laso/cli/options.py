"""Options that several commands share, each declared once."""

import os
from typing import Annotated

from laso.cli.declare import Argument, Option
from laso.cli.output import check_output
from laso.errors import OptionError

ModelFile = Annotated[str, Argument(metavar="MODEL", help="A model that `laso train` wrote.")]
InputFile = Annotated[str, Argument(metavar="[FILE]", help="The input; - is standard input.")]
Output = Annotated[str, Option("--output", "-o", metavar="FILE", help="Where to write.")]
Text = Annotated[bool, Option("--text", help="The input is raw text, a sentence on each line.")]
DecodingBeam = Annotated[
    int | None, Option(metavar="K", help="The beam's width.  [default: that of training]")
]
Jobs = Annotated[
    int, Option("--jobs", "-j", metavar="N", help="How many cores to use; -1 is all of them.")
]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Work on the Dask cluster of this scheduler.")
]
Encoding = Annotated[str, Option(metavar="NAME", help="The encoding of the input files.")]
Json = Annotated[bool, Option("--json", help="Print JSON instead of a report.")]
Strict = Annotated[bool, Option("--strict", help="Count only well-formed spans.")]
GoldTags = Annotated[
    bool, Option("--gold-tags", help="Parse with the tags of the file instead of predicting them.")
]
Wordlists = Annotated[
    list[str] | None, Option(metavar="FILE", help="An entry on each line. May be repeated.")
]
Template = Annotated[str | None, Option(metavar="FILE", help="Features in CRF++ or Wapiti syntax.")]
Vectors = Annotated[
    str | None, Option(metavar="FILE", help="Word vectors in word2vec or GloVe text form.")
]
WordColumn = Annotated[
    str | None, Option(metavar="COLUMN", help="The words: an index from 0, or a name.")
]
LabelColumns = Annotated[
    list[str] | None,
    Option(
        "--label-column",
        metavar="COLUMN",
        help="The gold labels: an index from 0, or a name such as xpos. Repeat for several layers.",
    ),
]
LabelNames = Annotated[
    str, Option(metavar="A,B,...", help="What the integer labels 0, 1, 2... stand for.")
]


def check_files(output: str | None, inputs: list[str | None]) -> None:
    """Before any training: that its output can be written, and that its inputs are there."""
    if output == "-":
        raise OptionError("--output needs the name of a file here")
    if output is not None:
        check_output(output, inputs)
    for path in inputs:
        if path not in (None, "-"):
            os.stat(str(path))


def split_names(names: str) -> list[str]:
    """The value of `--label-names` as a list."""
    return [name.strip() for name in names.split(",")] if names else []
