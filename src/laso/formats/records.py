"""One line of JSON Lines: an object with lists over its tokens, or with a text and spans."""

import json
import re
from bisect import bisect_left
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from laso.errors import DataError
from laso.formats.tokeniser import Tokeniser

WORD_KEYS = ("tokens", "words", "token", "word", "text", "sentence", "forms")
SPAN_KEYS = ("spans", "entities", "label", "labels")
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")


@dataclass
class Record:
    number: int
    line: str
    """The line as it came, or "" where it was raw text."""
    fields: dict[str, Any]
    lists: dict[str, Any]
    """What may serve as a column, by name."""
    length: int = 0
    offsets: list[tuple[int, int]] | None = None
    """Where each token lies, if the tokens were cut from a text."""


def parse_object(line: str) -> dict[str, Any]:
    if line.lstrip().startswith("["):
        raise DataError("expected a JSON object on each line, not an array")
    try:
        fields = json.loads(line)
        if _SURROGATE.search(line):
            json.dumps(fields, ensure_ascii=False).encode()
    except json.JSONDecodeError as error:
        raise DataError(f"not JSON: {error.msg}, at character {error.colno}") from None
    except UnicodeError:
        raise DataError("a \\u escape is half of a surrogate pair") from None
    except (ValueError, RecursionError):
        raise DataError("the JSON is nested too deeply, or holds too long a number") from None
    if not isinstance(fields, dict):
        raise DataError("expected a JSON object on each line, one for each sentence")
    return fields


def column_keys(fields: dict[str, Any]) -> list[str] | None:
    """The keys of an object's lists over tokens, words first. None if it has a text to cut, and
    empty if it has no tokens to tell by."""
    keys = [
        key
        for key, value in fields.items()
        if value and isinstance(value, list) and not isinstance(value[0], list | dict)
    ]
    words = [key for key in WORD_KEYS if key in keys]
    if isinstance(fields.get("text"), str) and (not words or (len(keys) < 2 and "spans" in fields)):
        return None
    if not keys and not any(fields.get(key) == [] for key in WORD_KEYS):
        raise DataError('expected a list of "tokens" or a "text"')
    return list(dict.fromkeys(words[:1] + keys))


def cut_text(record: Record, tokeniser: Tokeniser) -> None:
    """Give a record tokens, and IOB2 labels for its spans. A span's end also ends a token."""
    text = record.fields.get("text")
    if not isinstance(text, str):
        raise DataError('expected a "text", as on the lines above')
    spans = _read_spans(record.fields, text)
    offsets = tokeniser.offsets(text)
    if spans:
        cuts = sorted({edge for span in spans for edge in span[:2]})
        offsets = [
            piece
            for a, b in offsets
            for piece in pairwise([a, *cuts[bisect_left(cuts, a + 1) : bisect_left(cuts, b)], b])
        ]
    labels: list[str | None] = ["O"] * len(offsets)
    for start, stop, kind in spans:
        first, end = bisect_left(offsets, (start,)), bisect_left(offsets, (stop,))
        labels[first:end] = [f"B-{kind}", *[f"I-{kind}"] * (end - first - 1)]
    if record.fields.get("answer") in ("reject", "ignore"):  # Prodigy: these spans are no gold
        labels = [None] * len(offsets)
    record.lists = {**record.fields, "text": [text[a:b] for a, b in offsets], "spans": labels}
    record.length, record.offsets = len(offsets), offsets


def _read_spans(fields: dict[str, Any], text: str) -> list[tuple[int, int, str]]:
    lists = (fields[key] for key in SPAN_KEYS if isinstance(fields.get(key), list))
    spans = []
    for item in next((items for items in lists if items and not isinstance(items[0], str)), []):
        match item:
            case (
                [start, stop, str(kind), *_]
                | {"start": start, "end": stop, "label": str(kind)}
                | {"start_offset": start, "end_offset": stop, "label": str(kind)}
            ) if kind.strip() and _is_whole(start) and _is_whole(stop):
                start, stop, kind = int(start), int(stop), kind.strip()
                if not (0 <= start < stop <= len(text) and text[start:stop].strip()):
                    cause = f"is empty or outside the text of {len(text)} characters"
                    raise DataError(f"the span from {start} to {stop} {cause}")
                spans.append((start, stop, kind))
            case _:
                found = json.dumps(item, ensure_ascii=False)[:80]
                raise DataError(f"a span needs a start, an end and a label's name; found {found}")
    spans = sorted(set(spans))
    for (a, b, _), (c, d, _) in pairwise(spans):
        if c < b:
            raise DataError(f"the spans from {a} to {b} and from {c} to {d} overlap")
    return spans


def _is_whole(number: object) -> bool:
    """A table library writes 3 as 3.0."""
    return type(number) is int or (type(number) is float and number.is_integer())
