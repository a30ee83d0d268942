"""`laso score`"""

from typing import Annotated, Any

from laso.cli import options
from laso.cli.declare import Argument, Option
from laso.cli.output import print_score
from laso.errors import OptionError
from laso.options import check_choice

_TASKS = ("tag", "parse", "transduce")


def score(
    file: Annotated[
        str, Argument(help="Gold labels and, if it is the only file, predictions; - is stdin.")
    ] = "-",
    predicted: Annotated[str | None, Argument(help="Predictions for the same tokens.")] = None,
    task: Annotated[
        str | None,
        Option(metavar="|".join(_TASKS), help="Score labels, trees or strings of symbols."),
    ] = None,
    label_columns: options.LabelColumns = None,
    label_names: options.LabelNames = "",
    strict: options.Strict = False,
    as_json: options.Json = False,
    encoding: options.Encoding = "utf-8",
) -> None:
    """Score predictions against gold labels, as conlleval does.

    In one file, the last two columns are the gold and the predicted labels.
    """
    from laso.scoring.files import score_files

    if file == predicted == "-":
        raise OptionError("only one of the two files can be standard input")
    if task is not None:
        check_choice("--task", task, _TASKS)
    result: Any = score_files(
        file,
        predicted,
        task=task,
        label_columns=label_columns or (),
        label_names=options.split_names(label_names),
        strict=strict,
        encoding=encoding,
    )
    print_score(result, as_json)
