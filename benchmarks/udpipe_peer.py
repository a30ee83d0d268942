"""The UDPipe 1 side of the benchmarks. It imports nothing from laso."""

from pathlib import Path
from typing import Any

from ufal import udpipe


def read(path: Path | None) -> Any:
    reader, sentences = udpipe.InputFormat.newConlluInputFormat(), udpipe.Sentences()
    reader.setText(path.read_text(encoding="utf-8") if path else "")
    while reader.nextSentence(sentence := udpipe.Sentence()):
        sentences.append(sentence)
    return sentences


def train(file: Path, dev: Path | None = None, tagger: str = "", parser: str = "") -> bytes:
    """`tagger` and `parser` are UDPipe's options for each."""
    parts = read(file), read(dev), "none", tagger, parser
    return udpipe.Trainer.train("morphodita_parsito", *parts)


def load(path: Path | str) -> Any:
    return udpipe.Model.load(str(path))


def process(model: Any, text: str, tags: bool = True) -> str:
    """From CoNLL-U to CoNLL-U. Without `tags`, it reads UPOS and FEATS from the text."""
    steps = udpipe.Pipeline.DEFAULT if tags else udpipe.Pipeline.NONE, udpipe.Pipeline.DEFAULT
    return udpipe.Pipeline(model, "conllu", *steps, "conllu").process(text)
