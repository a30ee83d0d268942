"""Training on files."""

from collections.abc import Sequence

from laso.features.choice import read_templates
from laso.formats.layout import Key, Layout, choose_layout
from laso.formats.table import Table
from laso.formats.templates import check_columns
from laso.options import Path
from laso.tasks.task import Task


def read_all(
    paths: Sequence[Path], encoding: str = "utf-8", kind: type[Task] = Task
) -> list[Table]:
    return [table for path in paths for table in kind.read(path, encoding)]


def training_layout(
    kind: type[Task],
    tables: list[Table],
    word_column: Key | None = None,
    label_columns: Sequence[Key] = (),
    label_names: Sequence[str] = (),
    template: Path | None = None,
) -> Layout:
    """A template names the columns that it reads, and then those are the input."""
    inputs: list[Key] | None = None
    label_columns = label_columns or kind.label_columns
    if template is not None:
        templates = read_templates(template)
        inputs = [*sorted({macro.column for one in templates for macro in one.macros})] or None
        if first := next((table for table in tables if table.tokens), None):
            label = first.index(label_columns[0] if label_columns else -1)
            check_columns(templates, str(template), first.width, label)
    return choose_layout(
        tables,
        word_column,
        label_columns,
        input_columns=inputs,
        joint=kind.layer_count is None,
        label_names=label_names,
    )
