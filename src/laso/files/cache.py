"""Packed training files, kept for later runs under a hash of all that they were made from."""

import contextlib
import hashlib
import logging
import os
import sys
import zipfile
from collections.abc import Iterator, Sequence
from typing import IO, Any

import numpy as np

from laso.atomic import replacing
from laso.errors import DataError, OptionError
from laso.files.training import LabelledFiles
from laso.fingerprint import fingerprint
from laso.model import storage
from laso.model.course import Course
from laso.native.cache import is_trusted
from laso.options import Options, Path, is_path
from laso.shelf import Shelf, Shelved, temporary_shelf

log = logging.getLogger("laso")


@contextlib.contextmanager
def course_of(
    files: LabelledFiles, paths: Sequence[Path], options: Options, cache: Path | None = None
) -> Iterator[Course]:
    """Without a `cache` folder, whatever goes to disk is gone after the block."""
    if cache is None:
        with temporary_shelf() as shelf:
            yield files.course(paths, options, shelf)
        return
    key = _key(files, paths, options)
    os.makedirs(cache, mode=0o700, exist_ok=True)
    path = os.path.join(cache, f"{key}.packed")
    if _is_sound(path):
        log.info("reading the packed corpus %s", path)
    else:
        with replacing(path) as stream:
            _pack(files, paths, options, stream, path)
            if _key(files, paths, options) != key:
                raise DataError("a file changed while it was being read")
    with open(path, "rb") as stream:
        if not is_trusted(os.fstat(stream.fileno())):  # a packed corpus is as good as code
            raise OptionError(f"{path}: other users could have written this; use another cache")
        shelf = Shelf(stream, path, is_new=False)
        course, names = shelf.get("course")
        course.blocks.further = Shelved(shelf, names)
        yield course


def _pack(
    files: LabelledFiles, paths: Sequence[Path], options: Options, out: IO[bytes], path: str
) -> None:
    os.chmod(out.name, 0o600)  # it holds the training data
    with (shelf := Shelf(out, path)).archive:
        course = files.course(paths, options, shelf)
        names, course.blocks.further = getattr(course.blocks.further, "names", []), ()
        shelf.put("course", (course, names))


def _is_sound(path: str) -> bool:
    with (
        contextlib.suppress(FileNotFoundError, zipfile.BadZipFile),
        zipfile.ZipFile(path) as zipped,
    ):
        return zipped.testzip() is None
    return False


def _key(files: LabelledFiles, paths: Sequence[Path], options: Options) -> str:
    read = [*paths, *options.paths()]
    if any(isinstance(entries, Iterator) for entries in options.wordlists()):
        raise OptionError("a cache needs word lists that can be read twice")
    lists = [x if is_path(x) else sorted(x) for x in options.wordlists()]
    facts: list[Any] = [
        (sys.version, np.__version__, fingerprint()),
        [(os.fspath(path), _digest(path)) for path in read],  # a name can tell a format
        vars(options.of_data()) | {"wordlist": lists},
        {name: value for name, value in vars(files).items() if name != "old"},
        files.old and hashlib.sha256(storage.to_bytes(files.old)).digest(),
    ]
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:32]


def _digest(path: Path) -> bytes:
    if path == "-" or (os.path.exists(path) and not os.path.isfile(path)):
        raise OptionError(f"{os.fspath(path)}: a cache needs files that can be read twice")
    with open(path, "rb") as stream:
        return hashlib.file_digest(stream, "sha256").digest()
