"""CoNLL-2000 and the word lists: from the folder LASO_DATA, or else downloaded."""

import logging
import os
import zipfile
from pathlib import Path
from typing import NamedTuple

import pooch

from laso.atomic import write_atomically
from laso.errors import DataError
from laso.native import cache

log = logging.getLogger("laso")

ADDRESS = (
    "https://raw.githubusercontent.com/nltk/nltk_data/"
    "5db857e6f7df11eabb5e5665836db9ec8df07e28/packages/corpora/"
)

# The MD5 sums are those that the repository's own index gives at that commit.
CHECKSUMS = {
    "conll2000": "sha256:01e65164f268366e7caa0db92332a1955d081908c87016e2c7640c3c5279b7cd",
    "names": "md5:93844d7c995ad28f40528c08a3430175",
    "gazetteers": "md5:1dd15c714a2be985c482a13d90e9caa4",
    "stopwords": "md5:8726a900bca7083674536e2593686361",
}

# By its path under LASO_DATA, a file's path in the archives. Each archive holds one folder.
MEMBERS = {
    "conll2000/train.txt": "conll2000/train.txt",
    "conll2000/test.txt": "conll2000/test.txt",
    "wordlists/female.txt": "names/female.txt",
    "wordlists/male.txt": "names/male.txt",
    "wordlists/countries.txt": "gazetteers/countries.txt",
    "wordlists/nationalities.txt": "gazetteers/nationalities.txt",
    "wordlists/uscities.txt": "gazetteers/uscities.txt",
    "wordlists/stopwords.txt": "stopwords/english",
}

_LISTS = (("female", "male"), ("countries", "nationalities", "uscities"), ("stopwords",))


class Data(NamedTuple):
    train: Path
    test: Path
    lists: list[list[str]]  # first names, places, stop words


def get_data() -> Data:
    lists = [[entry for name in names for entry in _entries(name)] for names in _LISTS]
    return Data(locate("conll2000/train.txt"), locate("conll2000/test.txt"), lists)


def _entries(name: str) -> list[str]:
    # The corpus is ASCII, so an entry in any other encoding matches nothing however it is read.
    return locate(f"wordlists/{name}.txt").read_text("ascii", "replace").splitlines()


def cache_folder() -> Path:
    return cache.root() / "data"


def locate(name: str) -> Path:
    """The file under LASO_DATA, or else its copy in the cache, which is fetched once."""
    if (folder := os.environ.get("LASO_DATA")) and Path(folder, name).is_file():
        return Path(folder, name)
    cache = cache_folder()
    path = cache / name
    if not path.is_file():
        with zipfile.ZipFile(_download(MEMBERS[name].split("/")[0], cache)) as archive:
            path.parent.mkdir(exist_ok=True)
            write_atomically(path, archive.read(MEMBERS[name]))
    return path


def _download(archive: str, cache: Path) -> str:
    name = f"{archive}.zip"
    cache.mkdir(parents=True, exist_ok=True)
    if not (cache / name).exists():
        log.info("downloading %s", ADDRESS + name)
    pooch.get_logger().setLevel(logging.WARNING)
    try:
        return str(pooch.retrieve(ADDRESS + name, CHECKSUMS[archive], name, cache))
    except ValueError:
        raise DataError(f"{ADDRESS}{name}: the download does not match its checksum") from None
    except OSError as error:
        cause = f"the download failed ({type(error).__name__}); LASO_DATA can name a local copy"
        raise DataError(f"{ADDRESS}{name}: {cause}") from None
