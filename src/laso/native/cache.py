"""Machine code on disk. A file's name stands for all that its code depends on."""

import contextlib
import errno
import hashlib
import os
import re
from pathlib import Path

import platformdirs

from laso.atomic import replacing

MOST_BYTES = 2**26  # room for every task at several versions

_NAME = re.compile(r"\w+-[0-9a-f]{32}\.o")
_DIGEST = hashlib.sha256().digest_size
_OPEN_TO_OTHERS = 0o022


def root() -> Path:
    """The folder of all that laso keeps between runs."""
    if chosen := os.environ.get("LASO_CACHE"):
        return Path(chosen)
    with contextlib.suppress(RuntimeError):
        if (usual := platformdirs.user_cache_path("laso")).is_absolute():
            return usual
    raise FileNotFoundError(errno.ENOENT, "this user has no home folder", "~")


def _checksum(name: str, code: bytes) -> bytes:
    """With the name, so that one entry's file cannot stand in for another's."""
    return hashlib.sha256(name.encode() + code).digest()


def is_trusted(file: os.stat_result) -> bool:
    """Only this user, root, and those who could change laso itself may have written it."""
    source = os.stat(__file__)
    is_owned = file.st_uid in (0, source.st_uid) or file.st_uid == os.geteuid()
    return is_owned and not file.st_mode & _OPEN_TO_OTHERS & ~source.st_mode


def read(name: str) -> bytes | None:
    """The code of this name, unless it is missing, damaged or open to tampering."""
    with contextlib.suppress(OSError), open(root() / "code" / name, "rb") as stream:
        if is_trusted(os.fstat(stream.fileno())):
            checksum, code = stream.read(_DIGEST), stream.read()
            return code if checksum == _checksum(name, code) else None
    return None


def write(name: str, code: bytes) -> None:
    folder = root() / "code"
    folder.mkdir(parents=True, exist_ok=True)
    with replacing(folder / name, mode=0o644) as stream:
        stream.write(_checksum(name, code) + code)
    _prune(folder)


def _prune(folder: Path) -> None:
    """Past the limit, delete the files longest unused. At worst, someone compiles one again."""
    files = []
    for file in os.scandir(folder):
        with contextlib.suppress(OSError):  # another process is pruning too
            if _NAME.fullmatch(file.name):
                facts = file.stat(follow_symlinks=False)
                files.append((max(facts.st_atime, facts.st_mtime), facts.st_size, file.path))
    room = MOST_BYTES
    for _, size, path in sorted(files, reverse=True):
        room -= size
        if room < 0:
            with contextlib.suppress(OSError):
                os.unlink(path)
