"""A model as the settings and arrays of its file."""

import operator
import os
from typing import Any, cast

from laso.errors import ModelError
from laso.formats import model_file
from laso.formats.layout import Layout
from laso.formats.model_file import Arrays
from laso.learn.recipe import Recipe
from laso.learn.stored import rows_from_arrays, rows_to_arrays
from laso.model.calibration import Calibration, Platt
from laso.model.model import Model
from laso.model.names import PackedNames
from laso.options import UNSAVED, Options, Path
from laso.tasks import task_named
from laso.tasks.labelling import Labelling


def to_bytes(model: Model) -> bytes:
    task, arrays = model.task.to_saved()
    settings = {
        "task": {"name": model.task.name, **task},
        "recipe": model.recipe.to_json(),
        "calibration": model.calibration,
        "layout": model.layout.to_json(),
        "options": model.options,
        "history": model.history,
    }
    arrays |= PackedNames.of(model.names).to_arrays()
    return model_file.to_bytes(settings, arrays | rows_to_arrays(model.rows))


def load(path: Path) -> Model:
    return from_bytes(model_file.read_bytes(path), os.fspath(path))


def from_bytes(content: bytes, name: str) -> Model:
    settings, arrays = model_file.from_bytes(content, name)
    with model_file.refusing_damage(name):
        if "task" not in settings:
            raise ModelError(f"{name}: this model is of your own problem; use Learner.load")
        return _restore(settings, arrays, name)


def _restore(settings: dict[str, Any], arrays: Arrays, name: str) -> Model:
    task = task_named(settings["task"]["name"]).from_saved(settings["task"], arrays)
    layout = Layout.from_json(settings["layout"])
    if len(layout.label_columns) != (task.layer_count or len(cast(Labelling, task).layers)):
        raise ValueError("its columns are not those of its task")
    options, history = settings["options"], dict(settings["history"])
    Options(**options).check()
    if options.keys() & UNSAVED:
        raise ValueError("its options name files or jobs")
    if not 0 <= operator.index(history["updates"]) < 2**53:
        raise ValueError("the number of updates is out of range")
    return Model(
        task,
        Recipe.from_json(settings["recipe"]),
        rows_from_arrays(arrays, *task.shape),
        _calibration(*settings["calibration"]),
        layout,
        options,
        history,
        cast(Any, PackedNames.from_arrays(arrays, name)),
    )


def _calibration(temperature: float, span: list[float], sentence: list[float]) -> Calibration:
    if not (1e-30 < temperature < 1e30 and all(abs(x) < 1e6 for x in span + sentence)):
        raise ValueError("the calibration is out of range")
    return Calibration(float(temperature), Platt(*span), Platt(*sentence))
