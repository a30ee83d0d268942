import gzip
import os
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from laso.errors import DataError, LasoError, OptionError
from laso.formats import source
from laso.formats.layout import choose_layout
from laso.formats.read import read_tables
from laso.formats.table import Prediction

CLEAN = "Añil N B-x\nfades V O\n\nIt P B-y\n\n"
CELLS = [("Añil", "N", "B-x"), ("fades", "V", "O"), ("It", "P", "B-y")], [2, 1]


@pytest.mark.parametrize("block", [1, 7, 1 << 20])
@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace(" ", "\t"),
        CLEAN.replace(" ", " \t "),
        CLEAN.replace(" ", "    "),
        CLEAN.replace("\n", "  \n"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "\ufeff" + CLEAN,
        CLEAN.rstrip(),
        "\n\n" + CLEAN.replace("\n\n", "\n\n\n\n"),
        CLEAN.replace(" ", "\t").replace("\n\n", "\n\t\n"),
        "# id = 1\n# text = Añil fades\n" + CLEAN.replace("It", "# a = b\nIt"),
        "# A longer title\n" + CLEAN,
        "Word POS NER\n" + CLEAN,
        "-DOCSTART- -X- O\n\n" + CLEAN.replace("\n\nIt", "\n-DOCSTART-\nIt"),
    ],
)
def test_forms_of_the_clean_file(cells, monkeypatch, text, block):
    monkeypatch.setattr(source, "BLOCK_BYTES", block)
    assert cells(text) == CELLS


def test_gzip(cells):
    assert cells(gzip.compress(CLEAN.encode()), "f.gz") == CELLS
    with pytest.raises(DataError, match="not a whole gzip file"):
        cells(gzip.compress(CLEAN.encode())[:-9], "f.gz")


@pytest.mark.parametrize("gap", " \t")
@pytest.mark.parametrize("word", ["#", "#tag", "{", "a\xa0b", "a\x85b", "a\u2028b", "\xa0", "--"])
def test_odd_tokens(cells, word, gap):
    assert cells(f"{word}{gap}O\nb{gap}O\n\n{word}{gap}O\n")[0] == [
        (word, "O"),
        ("b", "O"),
        (word, "O"),
    ]


def test_a_space_is_part_of_a_token_between_tabs(cells):
    assert cells("New  York\tB-x\nis\tO\n")[0] == [("New  York", "B-x"), ("is", "O")]
    assert cells("New York\nis\nbig\n")[0] == [("New York",), ("is",), ("big",)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN + "a b\n", r"f.txt:6: expected 3 columns, found 2"),
        (CLEAN + "a b c d\n", r"f.txt:6: expected 3 columns, found 4"),
        ("My corpus\n\n" + CLEAN, r"f.txt:1: expected 3 columns, found 2"),
        ("a b\na b c\na b c d\na b c d e\n", "--text"),
    ],
)
def test_rows_of_the_wrong_width(read, text, message):
    with pytest.raises(DataError, match=message):
        read(text)


@pytest.mark.parametrize("encoding", ["latin-1", "utf-16", "utf-16-le"])
def test_other_encodings_need_the_option(cells, encoding):
    with pytest.raises(DataError, match=r"f.txt:1: .*--encoding"):
        cells(CLEAN.encode(encoding))
    assert cells(CLEAN.encode(encoding), encoding=encoding) == CELLS


@pytest.mark.parametrize("encoding", ["klingon", "hex"])
def test_an_unknown_encoding(read, encoding):
    with pytest.raises(OptionError, match="--encoding"):
        read(CLEAN, encoding=encoding)


def test_no_blank_lines_is_one_sequence(read):
    [table] = read("word O\n" * 400_000)
    assert table.lengths.tolist() == [400_000]
    assert table.where(399_999).endswith("f.txt:400000")


def test_too_long_a_line(read):
    with pytest.raises(DataError, match=r"f.txt:2: the line is longer than"):
        read("a\n" + "b" * (source.MAX_LINE + 1))


def test_a_pipe_gives_a_sentence_as_soon_as_it_ends(monkeypatch):
    ends = os.pipe()
    with open(ends[0]) as reader, open(ends[1], "wb", buffering=0) as writer:
        monkeypatch.setattr(sys, "stdin", reader)
        tables = read_tables("-")
        writer.write(b"a\n\nb")
        assert next(tables).column(0) == ["a"]
        writer.write(b"c\n\n")
        assert next(tables).column(0) == ["bc"]


def test_all_but_the_labels_is_written_as_it_came(read):
    [table] = read("word  pos\n-DOCSTART-\n\n# k = v\ne\u0301  N \n# X\n\n\n")
    assert table.render([Prediction([["a", "ü"]])], [""]) == (
        "word  pos predicted\n-DOCSTART-\n\n# k = v\ne\u0301  N a \n# X ü\n\n\n"
    )


def test_confidence_and_nbest_are_written_as_crf_test_does(read):
    [table] = read("a\n\nb\n\n")
    half = np.array([0.5, 0.25])
    assert table.render([Prediction([["X", "Y"]], [half], probability=half)], [""]) == (
        "# 0.500000\na\tX/0.500000\n\n# 0.250000\nb\tY/0.250000\n\n"
    )
    first = Prediction([["X", "Y"], ["P", "Q"]], probability=half)
    second = Prediction([["Z", "-"], ["R", "-"]], probability=half / 2, present=half > 0.3)
    assert table.render([first, second], ["", ""], ranked=True) == (
        "# 0 0.500000\na\tX\tP\n\n# 1 0.250000\na\tZ\tR\n\n# 0 0.250000\nb\tY\tQ\n\n"
    )


PIECES = [*'\n\n\n\t  #=1_{}[]",:é\r', "O", "B-x", "-DOCSTART-", '{"tokens":', '{"text":', "word"]


@given(st.lists(st.sampled_from(PIECES)).map("".join), st.sampled_from(["f", "f.conllu"]))
def test_any_text_is_read_or_refused(read, text, name):
    try:
        tables = read(text, name)
        for table in tables:
            ones = np.ones(len(table.lengths))
            table.render([Prediction([["O"] * table.tokens], probability=ones)], [""], ranked=True)
        layout = choose_layout(tables)
        for table in tables:
            assert len(layout.inputs(table)[0]) == len(layout.gold(table)[0]) == table.lengths.sum()
    except LasoError:
        pass


@pytest.mark.parametrize(
    ("name", "sentences"),
    [
        ("conll2000/test.txt", 2012),
        ("wnut17/wnut17train.conll", 3394),
        ("conll2002/esp.testb", 1517),
    ],
)
def test_corpora(corpora, name, sentences):
    assert sum(len(table.lengths) for table in read_tables(corpora / name)) == sentences


@pytest.mark.parametrize(("text", "label"), [("a b\n", "X Y"), ("a\tb\n", "X\tY"), ("a\n", "\0")])
def test_a_label_that_would_break_the_columns_is_refused(read, text, label):
    [table] = read(text * 2)
    with pytest.raises(DataError, match=r"f.txt:2: the label .* does not fit"):
        table.render([Prediction([["X", label]])], [""])
