"""Objects that wait on disk until they are needed."""

import contextlib
import errno
import pickle
import tempfile
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import IO, Any, Generic, TypeVar

T = TypeVar("T")


class Shelf:
    """Pickles in a zip archive, which checks each as it is read. Only laso's own may be opened."""

    def __init__(self, stream: IO[bytes], is_new: bool = True) -> None:
        self.archive = zipfile.ZipFile(stream, "w" if is_new else "r")

    def put(self, name: str, item: object) -> str:
        self.archive.writestr(name, pickle.dumps(item, pickle.HIGHEST_PROTOCOL))
        return name

    def get(self, name: str) -> Any:
        return pickle.loads(self.archive.read(name))


@contextlib.contextmanager
def temporary_shelf() -> Iterator[Shelf]:
    """In a file without a name, so that not even a kill leaves users' data behind."""
    try:
        with tempfile.TemporaryFile() as stream, (shelf := Shelf(stream)).archive:
            yield shelf
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG) and error.filename is None:
            error.filename = f"{tempfile.gettempdir()} (TMPDIR)"
        raise


@dataclass
class Shelved(Sequence[T], Generic[T]):
    """Items of a shelf, each read anew whenever it is asked for."""

    shelf: Shelf
    names: list[str]

    def __len__(self) -> int:
        return len(self.names)

    def __getitem__(self, number: Any) -> Any:
        return self.shelf.get(self.names[number])
