"""`laso inspect`"""

import json
import os
from typing import Annotated

from laso.cli import options
from laso.cli.declare import Option
from laso.cli.output import printable


def inspect(
    model_file: options.ModelFile,
    top: Annotated[int, Option(min=0, metavar="N", help="Show the N strongest features.")] = 20,
    as_json: options.Json = False,
) -> None:
    """Show a model's labels, settings, size and strongest features."""
    from laso.model.explanation import strengths
    from laso.model.storage import load

    model = load(model_file)
    strongest = strengths(model)[:top]
    facts = {
        "task": model.task.name,
        "description": model.task.describe(),
        "columns": model.layout.describe(),
        "labels": model.task.label_names(),
        "settings": model.options | model.recipe.to_json(),
        "training": model.history,
        "size": {
            "bytes": os.path.getsize(model_file),
            "features": len(model.rows.keys),
            "weights": len(model.rows.values) + model.rows.vectors.size,
        },
    }
    if as_json:
        print(json.dumps(facts | {"strongest": [s._asdict() for s in strongest]}, indent=2))
        return
    for name, fact in facts.items():
        if isinstance(fact, dict):
            fact = ", ".join(f"{key} {value}" for key, value in fact.items() if value is not None)
        print(printable(f"{name + ':':13}{' '.join(fact) if isinstance(fact, list) else fact}"))
    print("strongest features:")
    for feature, label, weight in strongest:
        print(printable(f"  {weight:+8.4f}  {label:10}  {feature}"))
