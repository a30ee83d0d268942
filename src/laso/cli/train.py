"""`laso train`"""

import functools
import itertools
import os
from typing import TYPE_CHECKING, Annotated, Any

from laso.atomic import write_atomically
from laso.cli import options
from laso.cli.declare import Argument, Option
from laso.cli.output import note
from laso.cli.progress import showing_passes
from laso.errors import OptionError
from laso.interrupts import holding
from laso.options import FEATURES, LOSSES, SEARCHES, STRATEGIES, UPDATES, Options
from laso.tasks import TASKS

if TYPE_CHECKING:
    from laso.model.model import Model

_FIXED = ("task", "features", "wordlist", "template", "vectors", "word_column")


def _option(name: str, metavar: Any, text: str, *flags: str) -> Any:
    """An option whose default is that of `Options`. None stands for it, so `--resume` can tell."""
    default = getattr(Options, "random_state" if name == "seed" else name, None)
    shown = f"  [default: {default}]" if default not in (None, ()) else ""
    metavar = metavar if isinstance(metavar, str) else "|".join(metavar)
    return Option(f"--{name}", *flags, metavar=metavar, help=text + shown, show_default=False)


def train(
    files: Annotated[list[str], Argument(metavar="FILE...", help="Labelled sentences.")],
    output: Annotated[str, Option("--output", "-o", metavar="MODEL", help="The model to write.")],
    task: Annotated[
        str | None, _option("task", TASKS, "Chosen from the file if not given.")
    ] = None,
    dev: Annotated[
        str | None, _option("dev", "FILE", "Stop on this file, not on a slice of the others.")
    ] = None,
    resume: Annotated[str | None, _option("resume", "MODEL", "Go on from this model.")] = None,
    search: Annotated[str | None, _option("search", SEARCHES, "The enqueue function.")] = None,
    beam: Annotated[int | None, _option("beam", "K", "The beam's width.")] = None,
    update: Annotated[str | None, _option("update", UPDATES, "How weights change.")] = None,
    strategy: Annotated[
        str | None,
        _option("strategy", STRATEGIES, "At an error; for parsing, delayed."),
    ] = None,
    epochs: Annotated[int | None, _option("epochs", "N", "Make exactly N passes.")] = None,
    random_state: Annotated[
        int | None, _option("seed", "N", "Seeds the order and the slice.")
    ] = None,
    alpha: Annotated[float | None, _option("alpha", "A", "ALMA's share of the margin.")] = None,
    rate: Annotated[float | None, _option("rate", "C", "The update's step.")] = None,
    dropout: Annotated[
        float | None, _option("dropout", "P", "The share of features to hide.")
    ] = None,
    loss: Annotated[
        str | None, _option("loss", LOSSES, "The margin of pa and arow.  [default: span for tag]")
    ] = None,
    recall: Annotated[
        float | None, _option("recall", "R", "The loss of a miss; a false alarm's is 1.")
    ] = None,
    features: Annotated[str | None, _option("features", FEATURES, "Built-in features.")] = None,
    wordlist: options.Wordlists = None,
    template: options.Template = None,
    vectors: options.Vectors = None,
    word_column: options.WordColumn = None,
    label_columns: options.LabelColumns = None,
    label_names: options.LabelNames = "",
    max_features: Annotated[
        int | None, _option("max-features", "N", "Forget the weakest features beyond N.")
    ] = None,
    n_jobs: Annotated[
        int | None, _option("jobs", "N", "Cores to use, -1 for all; on a cluster, shards.", "-j")
    ] = None,
    scheduler: options.Scheduler = None,
    cache: Annotated[
        str | None, _option("cache", "FOLDER", "Keep the packed corpus here, for later runs.")
    ] = None,
    encoding: options.Encoding = "utf-8",
) -> None:
    """Train a model."""
    given = {name: value for name, value in locals().items() if value is not None}
    chosen = {name: given[name] for name in Options.__dataclass_fields__ if name in given}
    Options(**chosen).check()
    options.check_files(output, [*files, dev, template, vectors, *(wordlist or ())])

    from laso.cluster import connected
    from laso.files.cache import course_of
    from laso.files.training import LabelledFiles
    from laso.model import storage
    from laso.model.training import Training
    from laso.tasks import task_for

    old, columns = storage.load(resume) if resume else None, label_columns or ()
    for name in _FIXED:
        if old and name in given and not (name == "task" and task == old.task.name):
            raise OptionError(f"--{name.replace('_', '-')} is fixed by the model to resume")
    kind = type(old.task) if old else task_for(task, columns)
    settings = Options(**(old.options | {"epochs": None} if old else kind.defaults) | chosen)
    names = options.split_names(label_names)
    reader = LabelledFiles(kind, word_column, columns, names, template, encoding, old)
    with (
        connected(scheduler) as client,
        course_of(reader, files, settings, cache) as course,
        showing_passes() as report,
    ):
        held = reader.dev(dev, course.layout) if dev else None
        keep = functools.partial(_keep, output)
        model = Training(settings, held, old, report, keep, client).on_course(course)
        with holding():
            _save(output, model)
    score = model.history["score"]
    scored = "" if score is None else f", {'dev' if dev else 'held-out'} score {100 * score:.2f}"
    note(f"laso: wrote {output} after {model.history['passes']} passes{scored}")


def _save(output: str, model: "Model") -> None:
    from laso.model.storage import to_bytes

    write_atomically(output, to_bytes(model))


def _keep(output: str, model: "Model") -> None:
    """Under a new name: a half-trained model must neither replace a file nor pass for finished."""
    is_stream = os.path.exists(output) and not os.path.isfile(output)
    stem, suffix = os.path.splitext("model.laso" if is_stream else output)
    paths = (f"{stem}.stopped{n or ''}{suffix}" for n in itertools.count())
    path = next(path for path in paths if not os.path.lexists(path))
    with holding():
        _save(path, model)
        note(f"laso: stopped in pass {model.history['passes']}; the best model so far is in {path}")
