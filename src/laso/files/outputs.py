"""From files to labelled files, on one core, on several or on a cluster."""

import gzip
import os
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import closing, nullcontext
from dataclasses import dataclass

from laso import cluster
from laso.atomic import check_writable, replacing
from laso.errors import OptionError
from laso.files.corpora import tables_for
from laso.files.prediction import predict_table
from laso.files.workers import mapped
from laso.formats.layout import Key
from laso.formats.pieces import Piece
from laso.model import storage
from laso.model.model import Model
from laso.options import Path

_ENDING = re.compile(r"(?:\.\w+)??(\.gz)?$", re.IGNORECASE)


@dataclass(frozen=True)
class Request:
    """How to read files and what to add to them: the options of `laso predict`."""

    beam: int | None = None
    confidence: bool = False
    nbest: int | None = None
    constraints: Key | None = None
    gold_tags: bool = False
    text: bool = False
    encoding: str = "utf-8"

    def write(
        self, model: Model, sources: Sequence[str], targets: Sequence[str], jobs: int = 1
    ) -> None:
        """Label each source into its target. Only standard output ("-") is written bit by bit."""

        def pieces() -> Iterator[tuple[int, Piece | None]]:
            for n, source in enumerate(sources):
                for piece in tables_for(model, source, self.encoding, self.text).pieces:
                    yield n, piece
                yield n, None  # so that a file is kept even if the next one starts with an error

        def label(item: tuple[int, Piece | None]) -> bytes | None:
            n, piece = item
            if piece is None:
                return None
            how = self.beam, self.confidence, self.nbest, self.constraints, self.gold_tags
            content = predict_table(model, piece(), *how).encode()
            is_zipped = targets[n].lower().endswith(".gz")  # gzip files may be joined end to end
            return gzip.compress(content, 6, mtime=0) if is_zipped else content

        with closing(mapped(label, pieces(), jobs)) as results:
            for target in targets:
                with nullcontext(sys.stdout.buffer) if target == "-" else replacing(target) as out:
                    while (content := next(results)) is not None:
                        out.write(content)
                        out.flush()

    def write_on(
        self, client: cluster.Client, model: Model, sources: Sequence[str], targets: Sequence[str]
    ) -> None:
        """The same, with a task for each file. The workers must see the same paths."""
        cluster.workers_of(client)  # refuses to wait for ever
        sent = cluster.submit(client, storage.from_bytes, storage.to_bytes(model), "the model")
        futures = [
            cluster.submit(client, self.write, sent, *([os.path.abspath(path)] for path in pair))
            for pair in zip(sources, targets, strict=True)
        ]
        try:
            for source, future in zip(sources, futures, strict=True):
                cluster.result(future, f"label {source}")
        finally:
            client.cancel(futures)

    def targets_in(
        self, folder: Path, sources: Sequence[str], others: Sequence[str] = ()
    ) -> list[str]:
        """Where each source's output goes, in a folder that this makes. `others` are inputs too."""
        if "-" in sources:
            raise OptionError("standard input has no name for its output to have in a folder")
        inputs = {*map(_identity, (*sources, *others))}
        targets: dict[str, tuple[str, str]] = {}  # by real path, with the source
        for source in sources:
            name = os.path.basename(source)
            if self.text:
                name = _ENDING.sub(r".jsonl\1", name, count=1)
            target = os.path.join(folder, name)
            if os.path.isdir(source):
                raise OptionError(f"{source}: this is a folder; name the files in it")
            if os.path.exists(target) and _identity(target) in inputs:
                raise OptionError(f"{target}: the output would replace an input")
            if (real := os.path.realpath(target)) in targets:
                raise OptionError(f"{targets[real][1]} and {source} would both go to {target}")
            targets[real] = target, source
        os.makedirs(folder, exist_ok=True)
        for target, _ in targets.values():
            check_writable(target)
        return [target for target, _ in targets.values()]


def _identity(path: str) -> tuple[int, int]:
    facts = os.stat(path)
    return facts.st_dev, facts.st_ino
