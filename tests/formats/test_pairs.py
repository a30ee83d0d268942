import pytest

from laso.errors import DataError
from laso.formats.pairs import read_pairs
from laso.formats.table import Prediction


def table_of(tmp_path, text):
    (tmp_path / "f").write_bytes(text.encode())
    [table] = read_pairs(tmp_path / "f")
    return table


@pytest.mark.parametrize(
    "text",
    [
        "new york\tn j uː\n#\th a ʃ\n",
        "\ufeffnew york\tn j uː\r\n#\th a ʃ\r\n",
        "\n\nnew york \t n  j uː\t\n\t\n#\th a ʃ  \n",
        "Word\tPronunciation\nnew york\tn j uː\n#\th a ʃ\n",
        '"word"\t"phones"\n"new york"\t"n j uː"\n"#"\t"h a ʃ"\n',
    ],
)
def test_forms_of_a_file(tmp_path, text):
    table = table_of(tmp_path, text)
    assert [table.column(0), table.column(1)] == [["new york", "#"], ["n j uː", "h a ʃ"]]


def test_the_last_line_needs_no_end(tmp_path):
    (tmp_path / "f").write_text("a\ta\nb\tb")
    assert [word for table in read_pairs(tmp_path / "f") for word in table.column(0)] == ["a", "b"]


def test_a_quote_can_be_a_symbol(tmp_path):
    assert table_of(tmp_path, 'ab\t" a b "\n').column(1) == ['" a b "']


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a\ta\nb b\n", "f:2: expected a word, a tab and symbols, but found only 'b b'"),
        ("a\ta\t1\n", "f:1: expected a word and its symbols, found 3 columns"),
        ("a\ta\n\n\tb\n", "f:3: there is no word"),
    ],
)
def test_errors_name_the_line(tmp_path, text, message):
    with pytest.raises(DataError, match=message):
        table_of(tmp_path, text).column(1)


def test_writes_a_line_for_each_line(tmp_path):
    table = table_of(tmp_path, "ab\n\ncd\told\n")
    assert table.render([Prediction([["a b", "k"]])], [""]) == "ab\ta b\n\ncd\tk\n"


def test_a_header_with_the_symbols_first_is_refused(tmp_path):
    path = tmp_path / "pairs.tsv"
    path.write_text("\nIPA\tword\na k s\tax\n")
    with pytest.raises(DataError, match=r"pairs\.tsv:2: .*swap the columns"):
        list(read_pairs(path))
