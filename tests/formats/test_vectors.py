import gzip
import re

import numpy as np
import pytest

from laso.errors import DataError
from laso.formats.vectors import read_vectors

CLEAN = "the 1 -2.5\n# 0 1e-2\ncafé .5 3\n"


@pytest.fixture
def read(tmp_path):
    def read(content, name="v.txt"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_vectors(path)

    return read


def assert_clean(words, matrix):
    assert words == ["the", "#", "café"]
    assert matrix.flags.writeable
    expected = np.array([[1, -2.5], [0, 0.01], [0.5, 3]], np.float32)
    np.testing.assert_array_equal(matrix, expected, strict=True)


@pytest.mark.parametrize("header", ["", "3 2\n"])
@pytest.mark.parametrize("mark", ["", "\ufeff"])
@pytest.mark.parametrize(
    ("old", "new"), [("", ""), ("\n", "\r\n"), ("\n", " \n\n"), (" ", "\t"), (" ", "  ")]
)
def test_forms_of_one_file(read, header, mark, old, new):
    text = mark + (header + CLEAN).replace(old, new)
    assert_clean(*read(text))
    assert_clean(*read(text.rstrip()))
    assert_clean(*read(gzip.compress(text.encode()), "v.txt.gz"))


@pytest.mark.parametrize(("encoding", "line"), [("latin-1", 3), ("utf-16", 1)])
def test_other_encodings_are_refused(read, encoding, line):
    with pytest.raises(DataError, match=f"v.txt:{line}: not utf-8 text; save it as UTF-8"):
        read(CLEAN.encode(encoding))


def test_words_hold_other_spaces(read):
    words = ["\x85", ".\xa0.", "a\u2028b", "\u3000", "\x1c", '"']
    assert read("".join(f"{word} 1 2\n" for word in words))[0] == words


def test_a_number_can_be_the_first_word(read):
    words, matrix = read("2 0.5\n")
    assert (words, matrix.tolist()) == (["2"], [[0.5]])


def test_the_first_duplicate_wins_across_batches(read):
    words, matrix = read("5000 2\n" + "".join(f"w{n // 2 % 1500} {n} 0\n" for n in range(5000)))
    assert words == [f"w{n}" for n in range(1500)]
    assert matrix[:, 0].tolist() == list(range(0, 3000, 2))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", ": no vectors"),
        ("0 5\n", ": no vectors"),
        ("a\nb\n", ":1: expected a word and at least one number"),
        ("a 1 2\n\nb 1\n", ":3: expected 2 numbers after 'b', found 1"),
        ("a 1 2\nb\n", ":2: expected 2 numbers after 'b', found 0"),
        ("1 2\na 1 2 3\n", ":2: expected 2 numbers after 'a', found 3"),
        ("3 2\na 1 2\n", ":1: the header promises 3 vectors, but 1 follow"),
        ("1 10001\n", ":1: a vector has more than 10,000 numbers"),
        ("a 1 nan\n", ":1: 'nan' is not a finite"),
        ("a 1 2\na -inf 2\n", ":2: '-inf' is not a finite"),
        ("a 1 1e99\n", ":1: '1e99' is not a finite"),
        pytest.param("a 1 2\n" * 3000 + "b 1,5 2\n", ":3001: '1,5' is not", id="late"),
        (b"1 2\na " + np.array([0.1, -1], "<f4").tobytes(), ":2: not utf-8 text"),
    ],
)
def test_errors_name_the_line(read, content, message):
    with pytest.raises(DataError, match=re.escape(f"v.txt{message}") + r".*\Z"):
        read(content)


@pytest.mark.parametrize("content", [CLEAN, gzip.compress(CLEAN.encode(), mtime=0)[:-12]])
def test_damaged_gzip(read, content):
    with pytest.raises(DataError, match=r"v\.gz: not a whole gzip"):
        read(content, "v.gz")
