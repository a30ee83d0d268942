"""`laso predict`"""

import os
from typing import Annotated

from laso.cli import options
from laso.cli.declare import Argument, Option
from laso.cli.output import check_output
from laso.errors import OptionError
from laso.options import count_jobs


def predict(
    model_file: options.ModelFile,
    files: Annotated[
        list[str] | None, Argument(metavar="[FILE]...", help="The input; - is standard input.")
    ] = None,
    output: Annotated[
        str, Option("--output", "-o", metavar="FILE|FOLDER", help="Several files need a folder.")
    ] = "-",
    beam: options.DecodingBeam = None,
    confidence: Annotated[
        bool, Option("--confidence", help="Add the probability of tokens, spans and sentences.")
    ] = False,
    nbest: Annotated[
        int | None, Option(metavar="N", help="Give up to N outputs, with their probabilities.")
    ] = None,
    constraints: Annotated[
        str | None,
        Option(metavar="COLUMN", help="Keep to this column: a label, A|B for a choice, _ for any."),
    ] = None,
    gold_tags: options.GoldTags = False,
    text: options.Text = False,
    encoding: options.Encoding = "utf-8",
    jobs: options.Jobs = 1,
    scheduler: options.Scheduler = None,
) -> None:
    """Label files, and write them back with the labels."""
    sources, jobs = files or ["-"], count_jobs(jobs)
    to_folder = output != "-" and (len(sources) > 1 or output[-1:] == "/" or os.path.isdir(output))
    if output == "-" and len(sources) > 1:
        raise OptionError("several files need a folder for their outputs: give -o FOLDER")
    if scheduler and "-" in (output, *sources):
        raise OptionError("--scheduler needs files to read and -o, since the workers do both")
    if scheduler and jobs > 1:
        raise OptionError("give --jobs or --scheduler: a cluster works with all its workers")
    if not to_folder:
        check_output(output, [model_file, *sources])

    from laso.cluster import connected
    from laso.files.outputs import Request
    from laso.model.storage import load

    model = load(model_file)
    request = Request(beam, confidence, nbest, constraints, gold_tags, text, encoding)
    targets = request.targets_in(output, sources, [model_file]) if to_folder else [output]
    with connected(scheduler) as client:
        if client:
            request.write_on(client, model, sources, targets)
        else:
            request.write(model, sources, targets, jobs)
