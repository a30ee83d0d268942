"""What tells this laso from any other, even from one with the same version number."""

import functools
import hashlib
from pathlib import Path


@functools.cache
def fingerprint() -> str:
    sources = sorted(Path(__file__).parent.rglob("*.py"))
    return hashlib.sha256(b"\0".join(map(Path.read_bytes, sources))).hexdigest()
