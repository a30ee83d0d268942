"""`laso sweep`"""

import contextlib
import json
import logging
from typing import Annotated, Any

from laso.atomic import write_atomically
from laso.cli import options
from laso.cli.declare import Argument, Option
from laso.cli.output import note
from laso.errors import OptionError
from laso.options import FEATURES, MAX_BEAM, SEARCHES, Options, check_count, count_jobs
from laso.tasks import TASKS


def _list(metavar: str, text: str) -> Any:
    return Option(metavar=f"{metavar},...", help=text)


def sweep(
    files: Annotated[list[str], Argument(metavar="FILE...", help="Labelled sentences.")],
    dev: Annotated[
        str | None, Option(metavar="FILE", help="Score on this, not on the last tenth of FILE.")
    ] = None,
    task: Annotated[
        str | None, Option(metavar="|".join(TASKS), help="[default: tag; joint for several layers]")
    ] = None,
    beams: Annotated[str, _list("K", "The training beams.")] = "1,2,4,8",
    decoding_beams: Annotated[
        str | None, _list("K", "The decoding beams.  [default: the training beams]")
    ] = None,
    updates: Annotated[str, _list("NAME", "A table for each update.")] = Options.update,
    strategies: Annotated[
        str | None, _list("NAME", "A table for each strategy.  [default: the task's]")
    ] = None,
    seeds: Annotated[str, _list("N", "A cell is the mean over these seeds.")] = "0",
    search: Annotated[
        str, Option(metavar="beam|best-first", help="The enqueue function.")
    ] = Options.search,
    epochs: Annotated[int | None, Option(metavar="N", help="Make exactly N passes.")] = None,
    features: Annotated[
        str, Option(metavar="|".join(FEATURES), help="Built-in features.")
    ] = Options.features,
    wordlist: options.Wordlists = None,
    template: options.Template = None,
    vectors: options.Vectors = None,
    word_column: options.WordColumn = None,
    label_columns: options.LabelColumns = None,
    label_names: options.LabelNames = "",
    jobs: options.Jobs = 1,
    scheduler: options.Scheduler = None,
    as_json: options.Json = False,
    output: Annotated[
        str | None, Option("--output", "-o", metavar="FILE", help="Also write the JSON here.")
    ] = None,
    encoding: options.Encoding = "utf-8",
) -> None:
    """Train with each beam, and score each model with each beam."""
    from laso.cluster import connected
    from laso.experiments.sweep import Experiment, grid, split
    from laso.experiments.tables import tables
    from laso.files.training import LabelledFiles
    from laso.tasks import task_for

    if search == "exact":
        others = " or ".join(name for name in SEARCHES if name != search)
        raise OptionError(f"exact search has no beam to vary: use {others}")
    columns = label_columns or ()
    kind = task_for(task, columns)
    base = Options(**kind.defaults)
    base.search, base.epochs, base.features = search, epochs, features
    base.wordlist, base.template, base.vectors = wordlist or (), template, vectors
    rules = _names("updates", updates), _names("strategies", strategies or base.strategy)
    settings = grid(base, *rules, _numbers("beams", beams), _numbers("seeds", seeds))
    widths = _numbers("decoding-beams", decoding_beams or beams)
    for width in widths:
        check_count("a decoding beam", width, 1, MAX_BEAM)
    jobs = count_jobs(jobs)
    options.check_files(output, [*files, dev, *map(str, base.paths())])

    names = options.split_names(label_names)
    reader = LabelledFiles(kind, word_column, columns, names, template, encoding)
    with connected(scheduler) as client:
        layout, corpus = reader.whole(files)
        if dev:
            held = reader.dev(dev, layout)
        else:
            corpus, held = split(corpus)
            note(f"laso: scoring on the last {len(held.lengths):,} sentences")
        logging.getLogger("laso").setLevel(logging.WARNING)  # each model would describe itself
        experiment, trials = Experiment(kind, layout, corpus, held, base), []
        with contextlib.closing(experiment.trials(settings, widths, jobs, client)) as results:
            for number, setting in enumerate(settings, 1):
                what = f"{setting.update}, {setting.strategy}, beam {setting.beam}"
                place = f"{kind.name} model {number} of {len(settings)}"
                note(f"laso: {place}: {what}, seed {setting.random_state}")
                trials.append(next(results))
    text = json.dumps({"task": kind.name, "models": [t.to_json() for t in trials]}, indent=2)
    if output:
        write_atomically(output, text.encode())
    print(text if as_json else tables(trials))


def _names(option: str, text: str) -> list[str]:
    names = [*dict.fromkeys(options.split_names(text))]
    if not (names and all(names)):
        raise OptionError(f"--{option} takes values between commas, not {text!r}")
    return names


def _numbers(option: str, text: str) -> list[int]:
    names = _names(option, text)
    try:
        return [*dict.fromkeys(map(int, names))]
    except ValueError:
        raise OptionError(f"--{option} takes whole numbers between commas, not {text!r}") from None
