"""Files that are replaced whole or not at all."""

import contextlib
import errno
import os
import stat
from collections.abc import Iterator
from typing import BinaryIO

Path = str | os.PathLike[str]

_OPEN_FILES = "/proc/self/fd"


@contextlib.contextmanager
def replacing(path: Path, mode: int = 0) -> Iterator[BinaryIO]:
    """A stream whose content takes the file's place only if the block ends without an error.

    Links and permissions stay, unless a mode is given: then whatever has the name gives way.
    """
    target = os.fspath(path)
    if not mode:
        mode, target = _mode(path), os.path.realpath(path)
        if _is_stream(path, mode):
            with open(path, "ab") as stream:
                yield stream
            return
    with _drafting(path, target) as (stream, draft):
        if mode:
            os.chmod(stream.name, stat.S_IMODE(mode))
        yield stream
        stream.flush()
        os.fsync(stream.fileno())
        if stream.name != draft:
            # Only with a descriptor does os.link follow the link. This one goes unused.
            os.link(f"{_OPEN_FILES}/{stream.name}", draft, src_dir_fd=stream.fileno())
        stream.close()
        os.replace(draft, target)


def write_atomically(path: Path, content: bytes) -> None:
    with replacing(path) as stream:
        stream.write(content)


def check_writable(path: Path) -> None:
    """Raise now the error that `replacing` would raise later."""
    if not _is_stream(path, _mode(path)):
        with _drafting(path, os.path.realpath(path)):
            pass


def _mode(path: Path) -> int:
    """Of the file to be replaced, or 0 if there is none."""
    if os.path.isdir(path) or not os.path.basename(path):
        raise IsADirectoryError(errno.EISDIR, "this is a folder", os.fspath(path))
    try:
        mode = os.stat(path).st_mode
    except FileNotFoundError:
        if os.path.isdir(os.path.dirname(os.path.realpath(path))):
            return 0
        cause = "its folder does not exist"
        raise FileNotFoundError(errno.ENOENT, cause, os.fspath(path)) from None
    if not os.access(path, os.W_OK):
        raise PermissionError(errno.EACCES, "this file is read-only", os.fspath(path))
    return mode


def _is_stream(path: Path, mode: int) -> bool:
    """A device, a pipe, or a file that the shell has opened: none of them can be replaced."""
    is_open = os.fspath(path).startswith(("/dev/std", "/dev/fd/", _OPEN_FILES))
    return is_open or not (mode == 0 or stat.S_ISREG(mode))


@contextlib.contextmanager
def _drafting(path: Path, target: str) -> Iterator[tuple[BinaryIO, str]]:
    """A new file beside the target, and a name for it, which is gone after the block."""
    folder = os.path.dirname(target)
    draft = os.path.join(folder, f".{os.urandom(6).hex()}.laso-draft")
    try:
        with open(_nameless(folder) or draft, "xb") as stream:
            yield stream, draft
    except OSError as error:
        if error.filename is None or draft in (error.filename, error.filename2):
            error.filename, error.filename2 = os.fspath(path), None
        raise
    finally:
        with contextlib.suppress(OSError):
            os.unlink(draft)


def _nameless(folder: str) -> int | None:
    """A file that can get its name when complete, so that a kill leaves nothing. Linux has them."""
    if hasattr(os, "O_TMPFILE") and os.path.isdir(_OPEN_FILES):
        with contextlib.suppress(OSError):
            return os.open(folder, os.O_TMPFILE | os.O_WRONLY, 0o666)
    return None
