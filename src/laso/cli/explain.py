"""`laso explain`"""

import json
from typing import Annotated

from laso.cli import options
from laso.cli.declare import Option
from laso.cli.output import printable


def explain(
    model_file: options.ModelFile,
    file: options.InputFile = "-",
    top: Annotated[int, Option(min=0, metavar="N", help="Name N features, and sum the rest.")] = 8,
    beam: options.DecodingBeam = None,
    as_json: Annotated[
        bool, Option("--json", help="Print every feature, in a line of JSON for each sentence.")
    ] = False,
    gold_tags: options.GoldTags = False,
    text: options.Text = False,
    encoding: options.Encoding = "utf-8",
) -> None:
    """Show the features behind each decision. They add up to its score."""
    from laso.files.corpora import corpus_of, tables_for
    from laso.files.prediction import given_tags
    from laso.model import explanation
    from laso.model.storage import load

    model = load(model_file)
    for table in tables_for(model, file, encoding, text):
        corpus = corpus_of([table], model.layout)
        corpus.allowed = given_tags(model, table) if gold_tags else []
        sentences = corpus.nest(corpus.columns[0])
        for words, decisions in zip(
            sentences, explanation.explain(model, corpus, beam), strict=True
        ):
            if as_json:
                print(json.dumps({"words": words, "decisions": [d._asdict() for d in decisions]}))
                continue
            for label, tokens, score, features in decisions:
                print(printable(f"{' '.join(words[t] for t in tokens)}  {label}  {score:+.4f}"))
                for name, part in features[:top]:
                    print(f"  {part:+9.4f}  {printable(name)}")
                if rest := features[top:]:
                    print(f"  {sum(part for _, part in rest):+9.4f}  ({len(rest)} more)")
            print()
