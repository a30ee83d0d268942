"""`laso train`"""

from typing import Annotated, Any

from typer import Argument, Option

from laso.atomic import write_atomically
from laso.cli import options
from laso.cli.output import check_output, note
from laso.cli.progress import showing_passes
from laso.errors import OptionError
from laso.options import FEATURES, LOSSES, SEARCHES, STRATEGIES, UPDATES, Options
from laso.tasks import TASKS

_FIXED = ("task", "features", "wordlist", "template", "vectors", "word_column")


def _option(name: str, metavar: Any, text: str, flag: str = "") -> Any:
    """An option whose default is that of `Options`. None stands for it, so `--resume` can tell."""
    default = getattr(Options, name, None)
    shown = f"  [default: {default}]" if default not in (None, ()) else ""
    metavar = metavar if isinstance(metavar, str) else "|".join(metavar)
    return Option(flag or f"--{name}", metavar=metavar, help=text + shown, show_default=False)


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
        int | None, _option("random_state", "N", "Seeds the order and the slice.", "--seed")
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
    encoding: options.Encoding = "utf-8",
) -> None:
    """Train a model."""
    given = {name: value for name, value in locals().items() if value is not None}
    chosen = {name: given[name] for name in Options.__dataclass_fields__ if name in given}
    Options(**chosen).check()
    check_output(output, [*files, dev, template, vectors, *(wordlist or ())])

    from laso.files.corpora import corpus_of, tables_for
    from laso.files.training import read_all, training_layout
    from laso.model import storage, training
    from laso.tasks import task_named

    old, columns = storage.load(resume) if resume else None, label_columns or ()
    if old:
        for name in _FIXED:
            if name in given and given[name] != old.task.name:
                raise OptionError(f"--{name.replace('_', '-')} is fixed by the model to resume")
        chosen = old.options | {"epochs": None} | chosen
        kind, layout = type(old.task), old.layout
        tables = [table for file in files for table in tables_for(old, file, encoding)]
    else:
        kind = task_named(task or ("joint" if len(columns) > 1 else "tag"))
        tables, names = read_all(files, encoding, kind), options.split_names(label_names)
        layout = training_layout(kind, tables, word_column, columns, names, template)
        chosen = kind.defaults | chosen
        note(f"laso: {layout.describe()}")
    corpus = corpus_of(tables, layout, columns if old else ())
    del tables
    held = corpus_of(read_all([dev], encoding, kind), layout, ()) if dev else None
    with showing_passes() as report:
        model = training.train(
            kind, corpus, Options(**chosen), dev=held, layout=layout, old=old, report=report
        )
    write_atomically(output, storage.to_bytes(model))
    score = model.history["score"]
    scored = "" if score is None else f", {'dev' if dev else 'held-out'} score {100 * score:.2f}"
    note(f"laso: wrote {output} after {model.history['passes']} passes{scored}")
