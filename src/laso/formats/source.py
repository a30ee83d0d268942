"""From a file or a pipe to blocks of whole lines."""

import codecs
import gzip
import io
import os
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack
from typing import cast

from laso.errors import DataError, OptionError

BLOCK_BYTES = 1 << 20
MAX_LINE = 10_000_000  # characters; more than a block, so only a line that spans blocks can pass it

Source = str | os.PathLike[str]


def source_name(path: Source) -> str:
    """What messages call a file."""
    return "<stdin>" if os.fspath(path) == "-" else os.fspath(path)


def read_blocks(path: Source, encoding: str | None = None) -> Iterator[str]:
    """The text of a file, or of standard input for "-", in blocks that end with a line feed.

    A block is whatever has arrived, so a reader of a pipe never waits for lines it does not need.
    Without an `encoding`, the file is of a kind that must be UTF-8.
    """
    name, line, rest, begun = source_name(path), 1, "", False
    cure = "give --encoding, such as latin-1, cp1252 or utf-16" if encoding else "save it as UTF-8"
    encoding = "utf-8" if encoding is None else encoding
    try:
        "".encode(encoding)
    except (LookupError, ValueError):
        raise OptionError(f"--encoding: {encoding!r} is not a known text encoding") from None
    decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)(), translate=True)
    advice = f"not {encoding} text; {cure}"
    for chunk in _read_chunks(path):
        try:
            text = rest + decoder.decode(chunk, final=not chunk)
        except UnicodeError as error:
            line += chunk.count(b"\n", 0, getattr(error, "start", 0))
            raise DataError(f"{name}:{line}: {advice}") from None
        if text and not begun:
            text, begun = text.removeprefix("\ufeff"), True
        if "\0" in text:
            line += text.count("\n", 0, text.index("\0"))
            raise DataError(f"{name}:{line}: a NUL character, so this is {advice}")
        if len(text) > MAX_LINE and text.find("\n", 0, MAX_LINE + 1) < 0:
            raise DataError(f"{name}:{line}: the line is longer than {MAX_LINE:,} characters")
        if text and not chunk and not text.endswith("\n"):
            text += "\n"
        cut = text.rfind("\n") + 1
        rest = text[cut:]
        if cut:
            line += text.count("\n")
            yield text[:cut]


def _read_chunks(path: Source) -> Iterator[bytes]:
    """Bytes as they arrive, and an empty chunk at the end."""
    with ExitStack() as stack:
        if os.fspath(path) == "-":
            read = cast(io.BufferedReader, sys.stdin.buffer).read1
        elif os.fspath(path).lower().endswith(".gz"):
            read = stack.enter_context(gzip.open(path)).read
        else:
            read = stack.enter_context(open(path, "rb")).read1
        try:
            yield from iter(lambda: read(BLOCK_BYTES), b"")
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise DataError(f"{source_name(path)}: not a whole gzip file ({error})") from None
    yield b""
