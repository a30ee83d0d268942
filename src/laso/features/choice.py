"""Chooses a model's features from the options and the training corpus."""

import os
from collections.abc import Iterable, Sequence

from laso.errors import DataError, OptionError
from laso.features import lexicons, sets, spelling
from laso.features.corpus import Corpus, naming_the_cell
from laso.features.embeddings import Embeddings
from laso.features.featurizer import Featurizer
from laso.features.lexicons import Lexicon
from laso.features.patterns import Pattern, from_templates
from laso.features.windows import Windows
from laso.formats.schemes import are_span_tags, intern, is_mostly_outside
from laso.formats.source import read_blocks
from laso.formats.templates import Template, parse_templates
from laso.formats.vectors import read_vectors
from laso.native.struct import Ids
from laso.options import Options, Path

_SAMPLE = 10_000
_CHARACTERS = 1.2  # tokens shorter than this on average are characters rather than words


def choose_features(
    corpus: Corpus, options: Options, other: Sequence[Pattern] = ()
) -> tuple[Featurizer, str]:
    """A featurizer, and what to call its features.

    Its first `other` patterns are to be joined with the previous label; a task's own come last.
    """
    site: list[Pattern]
    columns, tables = len(corpus.columns), {}
    if not columns:
        if options.template or options.wordlist or options.features != "default":
            raise OptionError("template, wordlist and features need tokens that are text")
        site, contexts, name = [], sets.transitions(), "the given features"
    elif options.template is not None:
        site, contexts = _from_template(options.template, corpus)
        name = "the template's features"
    else:
        with naming_the_cell(corpus):
            words, ids = spelling.distinct(corpus.columns[0])
        lists = map(_entries, options.wordlists())
        tables = {f"list{n}": lexicons.word_list(entries) for n, entries in enumerate(lists)}
        if options.features == "slides":
            site, contexts = sets.slides(columns, len(tables)), sets.transitions()
            tables["stem"], name = lexicons.stems(words), "the slides' features"
        else:
            style = _style(corpus)
            site = sets.default(style, columns, len(tables))
            contexts = sets.default_contexts(style, columns)
            tables |= _tables(corpus, style, words, ids)
            name = f"{style}{' and tag' * (columns > 1)} features"
    embeddings = Embeddings.of(*read_vectors(options.vectors)) if options.vectors else None
    return Featurizer.fit(corpus, Windows(site, [*contexts, *other], tables), embeddings), name


def _tables(corpus: Corpus, style: str, words: list[str], ids: Ids) -> dict[str, Lexicon]:
    """A word's usual spans tell what comes next, and its usual tags how far to trust its tag."""
    tables = {"case": lexicons.lower_case_counts(words, ids)}
    if style in ("entity", "phrase"):
        labels, label_ids = intern(corpus.labels[-1])  # type: ignore[arg-type]
        _, kinds = intern([*(x[2:] if isinstance(x, str) else None for x in labels), None])
        least = 10 if style == "entity" else 4  # a name recurs in its own text, and seldom again
        tables["spans"] = lexicons.companions(words, ids, kinds[label_ids], least)
    if style == "phrase":
        with naming_the_cell(corpus):
            tags = spelling.distinct(corpus.columns[1])[1]
        tables["tags"] = lexicons.companions(words, ids, tags, 2)
    return tables


def _style(corpus: Corpus) -> str:
    step = corpus.size // _SAMPLE + 1
    words, labels = corpus.columns[0][::step], corpus.labels[-1][::step]
    if sum(map(len, words)) < _CHARACTERS * len(words):
        return "character"
    if not are_span_tags({label for label in labels if isinstance(label, str)}):
        return "word"
    if is_mostly_outside(labels):
        return "entity"
    return "phrase" if len(corpus.columns) > 1 else "word"


def read_templates(path: Path) -> list[Template]:
    return parse_templates("".join(read_blocks(path)), os.fspath(path))


def _from_template(path: Path, corpus: Corpus) -> tuple[list[Pattern], list[Pattern]]:
    templates = read_templates(path)
    columns = corpus.file_columns or list(range(len(corpus.columns)))
    for template in templates:
        for macro in template.macros:
            if macro.column not in columns:
                cause = f"reads column {macro.column}, but a token has {len(columns)}"
                raise DataError(f"{os.fspath(path)}:{template.line}: {cause}")
    return (
        from_templates((template for template in templates if template.unigram), columns),
        from_templates((template for template in templates if template.bigram), columns),
    )


def _entries(source: Path | Iterable[str]) -> list[str]:
    if isinstance(source, str | os.PathLike):
        if not (text := "".join(read_blocks(source))).strip():
            raise DataError(f"{os.fspath(source)}: no entries")
        return text.split("\n")
    entries = [*source] if isinstance(source, Iterable) else [source]
    if not all(isinstance(entry, str) for entry in entries):
        raise OptionError("each word list must be a path, or a list of strings")
    return entries
