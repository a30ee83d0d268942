from laso.formats.records import Record, cut_text
from laso.formats.tokeniser import Tokeniser


def test_spans_as_a_table_library_or_a_hasty_hand_writes_them():
    fields = {"text": "Ana Ruiz ran", "spans": [{"start": 0.0, "end": 8.0, "label": " PER "}]}
    record = Record(1, "", fields, fields)
    cut_text(record, Tokeniser())
    assert record.lists["spans"] == ["B-PER", "I-PER", "O"]
