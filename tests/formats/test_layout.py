import json

import pytest

from laso.errors import DataError, ModelError, OptionError
from laso.formats.layout import Layout, choose_layout
from laso.formats.read import read_tables

LAYERS = {
    "n": "1 2 3 4 5",
    "word": "The cat saw the dog",
    "pos": "DT NN VB DT NN",
    "upos": "DET NOUN VERB DET NOUN",
    "chunk": "B-NP I-NP B-VP B-NP I-NP",
    "ner": "O B-pet O O B-pet",
}
LAYERS = {name: values.split() * 3 for name, values in LAYERS.items()}


@pytest.fixture
def table(read):
    def with_columns(names, top=""):
        rows = [" ".join(row) for row in zip(*map(LAYERS.get, names.split()), strict=True)]
        return read(top + ("\n".join(rows[:5]) + "\n\n") * 3)[0]

    return with_columns


def layers(names):
    return [LAYERS[name] for name in names.split()]


@pytest.mark.parametrize(
    ("columns", "options", "inputs", "labels"),
    [
        ("word pos", {}, "word", "pos"),
        ("word pos chunk", {}, "word pos", "chunk"),
        ("n word pos chunk", {}, "word pos", "chunk"),
        ("word pos chunk ner", {"label_columns": [3]}, "word pos", "ner"),
        ("word pos chunk ner", {"label_columns": ["2"]}, "word pos", "chunk"),
        ("word pos chunk ner", {"input_columns": [2, 0]}, "word chunk", "ner"),
        ("word upos pos chunk", {"label_columns": [1]}, "word", "upos"),
        ("word upos pos chunk", {"joint": True}, "word", "pos chunk"),
        ("word upos pos chunk", {"label_columns": [1, -1]}, "word", "upos chunk"),
        ("ner word pos", {"label_columns": [0]}, "word pos", "ner"),
        ("pos word ner", {"word_column": 1}, "word pos", "ner"),
    ],
)
def test_choices(table, columns, options, inputs, labels):
    layout = choose_layout([table(columns)], **options)
    assert layout.inputs(table(columns)) == layers(inputs)
    assert layout.gold(table(columns)) == layers(labels)
    assert Layout.from_json(json.loads(json.dumps(layout.to_json()))) == layout


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ("word chunk ner", "--label-column 1 or 2"),
        ("ner word", "--label-column 0 or 1"),
        ("word upos pos", "--label-column 1 or 2"),
        ("word", "columns of words and labels"),
        ("n word", "columns of words and labels"),
    ],
)
def test_doubt_is_an_error(table, columns, message):
    with pytest.raises(DataError, match=message):
        choose_layout([table(columns)])


def test_options_that_cannot_be(table):
    with pytest.raises(OptionError, match="column 2 holds the labels"):
        choose_layout([table("word pos chunk")], input_columns=[0, 2])
    with pytest.raises(DataError, match="no column 'upos'; the columns are 0 to 1"):
        choose_layout([table("word pos")], label_columns=["upos"])


def test_a_header_is_never_learned(table, read):
    named = table("word pos chunk", top="token pos chunk\n")
    assert choose_layout([named], label_columns=["pos"]).gold(named) == layers("pos")
    with pytest.raises(DataError, match=r"f.txt:1: this looks like a title or a header"):
        choose_layout([table("word chunk", top="Wort Etikett\n")])
    with pytest.raises(DataError, match=r"f.txt:1: this looks like a title or a header"):
        choose_layout(read("Wort Etikett\n" + "a X\nb Y\n\n" * 60))


@pytest.mark.parametrize("columns", ["word pos", "word pos ner chunk", "n word pos chunk"])
@pytest.mark.parametrize("training", ["word pos chunk", "n word pos chunk", "chunk word pos"])
def test_files_to_predict(table, training, columns):
    layout = choose_layout([table(training)], label_columns=[training.split().index("chunk")])
    if training.startswith("chunk") and "chunk" in columns:
        columns = "chunk word pos ner"
    assert layout.inputs(table(columns)) == layers("word pos")
    if "chunk" in columns:
        assert layout.gold(table(columns)) == layers("chunk")
    else:
        with pytest.raises(DataError, match="no gold labels"):
            layout.gold(table(columns))


@pytest.mark.parametrize("columns", ["word", "word chunk", "word upos chunk"])
def test_a_file_that_lacks_an_input_is_refused(table, columns):
    with pytest.raises(DataError, match=r"f.txt:1: the model reads column 1 \(DT, NN, VB"):
        choose_layout([table("word pos chunk")]).inputs(table(columns))


def test_another_format_than_in_training(table, read):
    layout = choose_layout([table("word pos chunk")])
    [treebank] = read("1\tcat\tcat\tNOUN\tNN\t_\t0\troot\t_\t_\n")
    assert layout.inputs(treebank) == [["cat"], ["NN"]]
    with pytest.raises(DataError, match="missing"):
        layout.inputs(read("the cat", text=True)[0])
    tagger = choose_layout([treebank], label_columns=["xpos"])
    assert tagger.inputs(table("word pos chunk")) == layers("word")
    assert tagger.gold(table("word pos chunk")) == layers("pos")


def test_words_are_composed_and_blanks_among_span_tags_are_unknown(read):
    [table] = read("e\u0301 B-x\n\xe9 _\n")
    layout = choose_layout([table])
    assert (layout.inputs(table), layout.gold(table)) == ([["é", "é"]], [["B-x", None]])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a B-x\nb 0\nc O\n", "f.txt:2: '0' is no span tag"),
        ('"a"\t"B-x"\n"b"\t"O"\n', "f.txt:1: every label is in quotes"),
        ("# title\na B-x\nb O\n", "f.txt:1: this looks like a title"),
        ("", "f.txt: no sentences"),
    ],
)
def test_slips_are_named(read, text, message):
    with pytest.raises(DataError, match=message):
        choose_layout(read(text))


def test_the_default_layout(table):
    assert Layout.default(2).inputs(table("word pos chunk")) == layers("word pos")
    assert Layout.default(1).gold(table("word pos chunk")) == layers("chunk")


def test_a_damaged_layout():
    with pytest.raises(ModelError):
        Layout.from_json({**Layout.default().to_json(), "width": 0})


def test_quotes_are_named_before_any_doubt_about_the_columns(tmp_path):
    path = tmp_path / "quoted.tsv"
    path.write_text('"the"\t"DT"\t"B-NP"\n"cat"\t"NN"\t"I-NP"\n')
    with pytest.raises(DataError, match="every label is in quotes"):
        choose_layout(read_tables(path))
