"""The built-in tasks, each a problem on the interface that users get. They know no files."""

import importlib
from collections.abc import Sized
from typing import TYPE_CHECKING

from laso.options import check_choice

if TYPE_CHECKING:
    from laso.tasks.task import Task

# By name: the task's module and class, and its estimator. Only the task in use is imported.
TASKS = {
    "tag": ("tagging", "TagTask", "Tagger"),
    "chunk": ("chunking", "ChunkTask", "Chunker"),
    "joint": ("joint", "JointTask", "JointTagger"),
    "parse": ("parsing", "ParseTask", "Parser"),
    "transduce": ("transduction", "TransduceTask", "Transducer"),
}


def task_for(name: str | None, label_columns: Sized) -> "type[Task]":
    """The task that a user names, or else the one for this many layers of labels."""
    return task_named(name or ("joint" if len(label_columns) > 1 else "tag"))


def task_named(name: str) -> "type[Task]":
    check_choice("task", name, list(TASKS))
    module, kind, _ = TASKS[name]
    task: type[Task] = getattr(importlib.import_module(f"laso.tasks.{module}"), kind)
    return task
