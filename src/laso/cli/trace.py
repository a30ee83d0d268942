"""`laso trace`"""

from typing import Annotated

from laso.cli import options
from laso.cli.declare import Option
from laso.cli.output import check_output, note, writing


def trace(
    model_file: options.ModelFile,
    file: options.InputFile = "-",
    output: options.Output = "-",
    sentence: Annotated[
        int | None,
        Option(
            min=1,
            metavar="N",
            help="Which sentence, from 1.  [default: the first with a mistake, or else the first]",
        ),
    ] = None,
    beam: options.DecodingBeam = None,
    label_columns: options.LabelColumns = None,
    text: options.Text = False,
    encoding: options.Encoding = "utf-8",
) -> None:
    """Draw the search on one sentence, as a page of HTML.

    It shows the beam at each step and, if FILE has gold labels, where the gold path fell off and
    which features are to blame.
    """
    from laso.model.storage import load
    from laso.trace.built_in import choose_sentence, trace_model

    check_output(output, [model_file, file])
    model = load(model_file)
    number, corpus = choose_sentence(model, file, encoding, text, label_columns, sentence, beam)
    note(f"laso: sentence {number}, {'with' if corpus.labels else 'without'} gold labels")
    with writing(output) as write:
        write(trace_model(model, corpus, beam).html())
