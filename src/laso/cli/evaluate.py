"""`laso eval`"""

from laso.cli import options
from laso.cli.output import print_score
from laso.options import count_jobs


def evaluate(
    model_file: options.ModelFile,
    file: options.InputFile = "-",
    beam: options.DecodingBeam = None,
    label_columns: options.LabelColumns = None,
    strict: options.Strict = False,
    gold_tags: options.GoldTags = False,
    as_json: options.Json = False,
    encoding: options.Encoding = "utf-8",
    jobs: options.Jobs = 1,
) -> None:
    """Score a model against the gold labels of a file."""
    from laso.files import prediction
    from laso.files.corpora import tables_for
    from laso.model.storage import load

    jobs, model = count_jobs(jobs), load(model_file)
    tables = tables_for(model, file, encoding)
    score = prediction.evaluate(model, tables, beam, label_columns or (), strict, gold_tags, jobs)
    print_score(score, as_json)
