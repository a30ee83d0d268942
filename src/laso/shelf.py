"""Objects that wait on disk until they are needed."""

import contextlib
import pickle
import tempfile
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import IO, Any, Generic, TypeVar

T = TypeVar("T")


class Shelf:
    """Pickles in a zip archive, which checks each as it is read. Only laso's own may be opened."""

    def __init__(self, stream: IO[bytes], place: str, is_new: bool = True) -> None:
        self.archive, self.place = zipfile.ZipFile(stream, "w" if is_new else "r"), place

    def put(self, name: str, item: object) -> str:
        try:
            self.archive.writestr(name, pickle.dumps(item, pickle.HIGHEST_PROTOCOL))
        except OSError as error:
            error.filename = self.place
            raise
        return name

    def get(self, name: str) -> Any:
        return pickle.loads(self.archive.read(name))


@contextlib.contextmanager
def temporary_shelf() -> Iterator[Shelf]:
    """In a file without a name, so that not even a kill leaves users' data behind."""
    with tempfile.TemporaryFile() as stream:
        shelf = Shelf(stream, f"{tempfile.gettempdir()} (TMPDIR)")
        try:
            yield shelf
        finally:
            with contextlib.suppress(OSError), stream:  # a full disk has been reported already
                shelf.archive.close()


@dataclass
class Shelved(Sequence[T], Generic[T]):
    """Items of a shelf, each read anew whenever it is asked for."""

    shelf: Shelf
    names: list[str]

    def __len__(self) -> int:
        return len(self.names)

    def __getitem__(self, number: Any) -> Any:
        return self.shelf.get(self.names[number])
