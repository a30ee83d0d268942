"""Training on files, which may be larger than memory."""

import contextlib
import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from laso.features.choice import read_templates
from laso.features.corpus import Corpus
from laso.features.parts import join
from laso.files.corpora import corpus_of, tables_for
from laso.formats.cells import intern
from laso.formats.layout import Key, Layout, choose_layout
from laso.formats.schemes import is_span_tag
from laso.formats.table import Table
from laso.formats.templates import check_columns
from laso.model.course import Course, prepare
from laso.model.model import Model
from laso.options import Options, Path
from laso.shelf import Shelf, Shelved, temporary_shelf
from laso.tasks.task import Task

log = logging.getLogger("laso")

IN_MEMORY = 1_000_000
"""Of more tokens than this, only a sample of this size stays in memory."""

BLOCK = 50_000
"""The fewest tokens of a block on disk."""


@dataclass
class LabelledFiles:
    """How to read the files of a task: as the options say, or as an `old` model does."""

    kind: type[Task]
    word_column: Key | None = None
    label_columns: Sequence[Key] = ()
    label_names: Sequence[str] = ()
    template: Path | None = None
    encoding: str = "utf-8"
    old: Model | None = None

    def whole(self, paths: Sequence[Path]) -> tuple[Layout, Corpus]:
        """Training files in memory."""
        layout, pieces = self._pieces(paths)
        return layout, join([*pieces])

    def dev(self, path: Path, layout: Layout) -> Corpus:
        return corpus_of([*self._tables([path])], layout, self._gold)

    def course(self, paths: Sequence[Path], options: Options, shelf: Shelf) -> Course:
        """The files are read once, so they may be pipes."""
        layout, pieces = self._pieces(paths)
        head, tokens = list[Corpus](), 0
        while tokens <= IN_MEMORY and (piece := next(pieces, None)):
            head.append(piece)
            tokens += piece.size
        with contextlib.ExitStack() as stack:
            further: Sequence[Corpus] = ()
            if tokens > IN_MEMORY:
                spare = stack.enter_context(temporary_shelf())
                head, further = _sampled(chain(head, pieces), len(head), spare)
            sample = join(head)
            del head
            return prepare(
                self.kind,
                sample,
                options,
                layout=layout,
                old=self.old,
                further=further,
                shelf=shelf,
            )

    @property
    def _gold(self) -> Sequence[Key]:
        """A new layout knows where the labels are, and an old one may have to be told."""
        return self.label_columns if self.old else ()

    def _tables(self, paths: Sequence[Path]) -> Iterator[Table]:
        for path in paths:
            if self.old:
                yield from tables_for(self.old, path, self.encoding)
            else:
                yield from self.kind.read(path, self.encoding)

    def _pieces(self, paths: Sequence[Path]) -> tuple[Layout, Iterator[Corpus]]:
        groups = _grouped(self._tables(paths))
        first = next(groups)
        layout = self.old.layout if self.old else self._layout(first)

        def piece(tables: list[Table]) -> Corpus:
            for table in () if self.old else tables:
                layout.check(table, guessed=not (self.label_columns or self.kind.label_columns))
            return corpus_of(tables, layout, self._gold)

        return layout, chain([corpus_of(first, layout, self._gold)], map(piece, groups))

    def _layout(self, tables: list[Table]) -> Layout:
        """A template names the columns that it reads, and then those are the input."""
        inputs: list[Key] | None = None
        label_columns = self.label_columns or self.kind.label_columns
        if self.template is not None:
            templates = read_templates(self.template)
            inputs = [*sorted({macro.column for one in templates for macro in one.macros})] or None
            if first := next((table for table in tables if table.tokens), None):
                label = first.index(label_columns[0] if label_columns else -1)
                check_columns(templates, str(self.template), first.width, label)
        layout = choose_layout(
            tables,
            self.word_column,
            label_columns,
            input_columns=inputs,
            joint=self.kind.layer_count is None,
            label_names=self.label_names,
        )
        log.info("%s", layout.describe())
        return layout


def _sampled(
    pieces: Iterable[Corpus], count: int, shelf: Shelf
) -> tuple[list[Corpus], Sequence[Corpus]]:
    """Some pieces from all over the files, which may be sorted by genre or date, and the rest.

    The sample settles the tag scheme, so it also gets each piece that brings a new kind of label.
    """
    names, chosen, kinds = list[str](), set[str](), set[tuple[int, str]]()
    for piece in pieces:
        names.append(shelf.put(str(len(names)), piece))
        for n, labels in enumerate(piece.labels):
            found = {(n, x[0] if is_span_tag(x) else "") for x in intern(labels)[0]}  # type: ignore[arg-type]
            if not found <= kinds:
                chosen.add(names[-1])
                kinds |= found
    chosen.update(names[n] for n in np.linspace(0, len(names) - 1, count, dtype=int))
    sample = [shelf.get(name) for name in names if name in chosen]
    return sample, Shelved(shelf, [name for name in names if name not in chosen])


def _grouped(tables: Iterable[Table]) -> Iterator[list[Table]]:
    """Runs of tables with enough tokens for a block. Only the first may have none at all."""
    group, tokens, is_first = list[Table](), 0, True
    for table in tables:
        group.append(table)
        if (tokens := tokens + table.tokens) >= BLOCK:
            yield group
            group, tokens, is_first = [], 0, False
    if tokens or is_first:
        yield group
