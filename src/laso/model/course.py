"""All that training makes of the data before its first pass."""

import contextlib
import dataclasses
import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from laso.errors import DataError
from laso.features.corpus import Corpus
from laso.features.parts import take
from laso.formats.layout import Layout
from laso.learn.blocks import Block, Blocks
from laso.model.model import Model
from laso.native.struct import Ints
from laso.options import Options
from laso.shelf import Shelf, Shelved
from laso.tasks.task import Task

log = logging.getLogger("laso")


@dataclass
class Course:
    """A task and its examples. No option of learning has a say in it, so trainings can share it."""

    task: Task
    layout: Layout
    sample: Corpus  # the examples that are in memory, which is all of them unless they are many
    blocks: Blocks
    loss: str | None
    columns: Ints | None  # where each column of an old model's weights goes

    @property
    def recall(self) -> float:
        """The loss of a miss."""
        return float(getattr(self.blocks.sample.problem, "recall", 1.0))

    def dealt(self, hands: int) -> Blocks:
        """The blocks, with the sample dealt out for a cluster."""
        sentences = np.arange(len(self.sample.lengths))
        parts = (take(self.sample, sentences[n::hands]) for n in range(min(hands, len(sentences))))
        return dataclasses.replace(self.blocks, hands=[*map(self.pack, parts)])

    def pack(self, examples: Corpus) -> Block:
        """A miss costs the same in all blocks as in the sample."""
        return _block(self.task, examples, Options(loss=self.loss, recall=self.recall))


def prepare(
    kind: type[Task],
    sample: Corpus,
    options: Options,
    *,
    layout: Layout | None = None,
    old: Model | None = None,
    further: Sequence[Corpus] = (),
    shelf: Shelf | None = None,
) -> Course:
    """The sample settles the features. Further corpora add their labels, and go on the shelf."""
    options.check()
    options = options.of_data()
    check_corpus(kind, sample, "training")
    task, columns = old.task.extended(sample) if old else (kind.learn(sample, options), None)
    for corpus in further:
        with _as_further(corpus):
            task, moved = task.widened(corpus)
        columns = None if columns is None else moved[columns]
    layout = layout or (old.layout if old else task.layout(sample))
    sample = task.examples(sample)
    blocks = Blocks(_block(task, sample, options))
    course = Course(task, layout, sample, blocks, options.loss, columns)
    if shelf:
        names = list[str]()
        for corpus in further:
            with _as_further(corpus):
                if not (examples := task.further_examples(corpus)).size:
                    continue
                block = course.pack(examples)
            names.append(shelf.put(f"block{len(names)}", block))
            blocks.counts.append(len(block.sizes))
            blocks.further_tokens += int(block.sizes.sum())
        blocks.further = Shelved(shelf, names)
    return course


def check_corpus(kind: type[Task], corpus: Corpus, name: str) -> None:
    if not corpus.size:
        raise DataError(f"the {name} data has no tokens")
    count = len(corpus.labels)
    if count != (kind.layer_count or max(count, 2)):
        wanted = kind.layer_count or "two or more"
        raise DataError(f"the task {kind.name} learns {wanted} layers of labels, not {count}")


def _block(task: Task, examples: Corpus, options: Options) -> Block:
    return Block(task.problem(examples, options), task.sizes(examples))


@contextlib.contextmanager
def _as_further(corpus: Corpus) -> Iterator[None]:
    """The sample has had its notices, which need no repeating. An error gets a place."""

    def is_warning(record: logging.LogRecord) -> bool:
        return record.levelno >= logging.WARNING

    log.addFilter(is_warning)
    try:
        yield
    except DataError as error:
        file = corpus.where(0).rpartition(":")[0]
        if str(error).startswith(file):
            raise
        raise DataError(f"{corpus.where(0)} or later: {error}") from None
    finally:
        log.removeFilter(is_warning)
