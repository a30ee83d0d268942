"""`laso predict`"""

from typing import Annotated

from typer import Option

from laso.cli import options
from laso.cli.output import check_output, writing


def predict(
    model_file: options.ModelFile,
    file: options.InputFile = "-",
    output: options.Output = "-",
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
) -> None:
    """Label a file, and write it back with the labels."""
    if output != "-":
        check_output(output, [model_file, file])

    from laso.files.corpora import tables_for
    from laso.files.prediction import predict_table
    from laso.model.storage import load

    model = load(model_file)
    with writing(output) as write:
        for table in tables_for(model, file, encoding, text):
            write(predict_table(model, table, beam, confidence, nbest, constraints, gold_tags))
