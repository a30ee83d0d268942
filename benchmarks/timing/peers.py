"""The peers other than CRFsuite."""

import json
import os
import pickle
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import peer

from timing.files import Conllu
from timing.system import System, write


def escaped(text: str) -> str:
    return text.replace(":", "<colon>").replace("|", "<bar>").replace(" ", "<space>")


class Wabbit(System):
    """Vowpal Wabbit's own sequence task, on a file of features that is made beforehand."""

    def __init__(self, *where: Any, features: str = "careful", passes: int = 1) -> None:
        super().__init__(*where)
        self.features, self.passes = peer.FEATURES[features], passes
        self.ready = self.input.with_suffix(f".{features}.vw")
        self.names = self.case.folder / f"{self.case.name}.vw.json"

    def labels(self) -> list[str]:
        if not self.names.exists():
            found = {self.label_of(x) for r in self.case.read("train") for x in r.labels}
            self.names.write_text(json.dumps(sorted(found)))
        return json.loads(self.names.read_text())

    def label_of(self, label: str) -> str:
        return label

    def prepare(self) -> None:
        if not self.ready.exists():
            numbers = {label: n for n, label in enumerate(self.labels(), 1)}
            with self.ready.open("w", encoding="utf-8") as file:
                for _, sentence, labels in self.case.read(self.part):
                    file.write("\n".join(self.lines(sentence, labels, numbers)) + "\n\n")

    def lines(self, sentence: Any, labels: Any, numbers: dict[str, int]) -> Any:
        for item, label in zip(self.features(sentence), labels, strict=True):
            names = [f"{k}={v}" for k, v in item.items()] if isinstance(item, dict) else item
            number = numbers[label] if self.part == "train" else 1
            yield f"{number} |f " + escaped("\t".join(names)).replace("\t", " ")

    def task(self) -> str:
        return "--search_task sequence -b 22"

    def command(self, job: str) -> list[object]:
        program = [sys.executable, "-m", "vowpalwabbit", "--quiet", "-d", self.ready]
        if job == "predict":
            return [*program, "-t", "-i", self.model, "-p", "/dev/stdout"]
        options = f"--search {len(self.labels())} {self.task()} --search_rollout none"
        if self.passes > 1:
            options += f" --passes {self.passes} -k -c --holdout_off"
        return [*program, *options.split(), "--predict_only_model", "-f", self.model]

    def found(self) -> list[list[str]]:
        labels, lines = self.labels(), self.output("predict").read_text().splitlines()
        return [[labels[int(n) - 1] for n in line.split()] for line in lines if line]


class WabbitParser(Wabbit):
    """Its own parser. That has no tagger, so it is given the gold tags."""

    def __init__(self, *where: Any, passes: int) -> None:
        super().__init__(*where, passes=passes)

    def label_of(self, label: str) -> str:
        return label.split()[2].partition(":")[0]

    def lines(self, sentence: Any, labels: Any, numbers: dict[str, int]) -> Any:
        for word, label in zip(sentence[0], labels, strict=True):
            tag, head, _ = label.split()
            number = numbers.get(self.label_of(label), 1)
            yield f"{head},{number} |w {escaped(word.lower())} |p {tag}"

    def task(self) -> str:
        labels = self.labels()
        sizes = f"--num_label {len(labels)} --root_label {labels.index('root') + 1} -b 24"
        return f"--search_task dep_parser {sizes} --search_rollin ref"

    def found(self) -> list[list[str]]:
        """A word that it leaves without a head is taken for a root."""
        relations = dict(enumerate(self.labels(), 1))
        arcs = (map(int, x.split(":")) for x in self.output("predict").read_text().split())
        found = (f"_ {h} {relations[r]}" if r in relations else "_ 0 root" for h, r in arcs)
        return [[next(found) for _ in labels] for labels in self.gold()]


class Nltk(System):
    def train(self) -> None:
        from nltk.tag.perceptron import PerceptronTagger

        tagger = PerceptronTagger(load=False)
        tagger.train([[*zip(s[0], y, strict=True)] for _, s, y in self.case.read(self.part)])
        Path(self.model).write_bytes(pickle.dumps(tagger))

    def labeller(self) -> Any:
        tag = pickle.loads(Path(self.model).read_bytes()).tag
        return lambda sentence: [label for _, label in tag(sentence[0])]

    def predict(self) -> None:
        label = self.labeller()
        write(self.format.render(source, label(s)) for source, s, _ in self.case.read(self.part))

    def batch(self):
        label, X = self.labeller(), self.sentences()
        return lambda: [*map(label, X)]


class Udpipe(System):
    """It learns only the tag that is scored and, if asked, the tree."""

    def __init__(self, *where: Any, tagger: str, parser: str = "none") -> None:
        from ufal import udpipe

        super().__init__(*where)
        unused = (f"{x}_{y}=0" for x in ("use", "provide") for y in ("lemma", "xpostag", "feats"))
        self.udpipe, self.tagger, self.parser = udpipe, ";".join([*unused, tagger]), parser

    def train(self) -> None:
        udpipe = self.udpipe
        reader, sentences = udpipe.InputFormat.newConlluInputFormat(), udpipe.Sentences()
        reader.setText(self.input.read_text(encoding="utf-8"))
        while reader.nextSentence(sentence := udpipe.Sentence()):
            sentences.append(sentence)
        parts = sentences, udpipe.Sentences(), "none", self.tagger, self.parser
        Path(self.model).write_bytes(udpipe.Trainer.train("morphodita_parsito", *parts))

    def pipeline(self) -> Any:
        self.loaded, Pipeline = self.udpipe.Model.load(self.model), self.udpipe.Pipeline
        parser = Pipeline.NONE if self.parser == "none" else Pipeline.DEFAULT
        return Pipeline(self.loaded, "conllu", Pipeline.DEFAULT, parser, "conllu")

    def predict(self) -> None:
        write([self.pipeline().process(self.input.read_text(encoding="utf-8"))])

    def batch(self):
        self.opened, text = self.pipeline(), self.input.read_text(encoding="utf-8")
        return lambda: self.opened.process(text)  # which needs self.loaded to live


class Phonetisaurus(System):
    """The programs in its package, called as its own scripts call them."""

    def program(self, name: str, *arguments: object) -> list[object]:
        package, machine = Path(find_spec("phonetisaurus").origin).parent, os.uname().machine
        libraries = f"LD_LIBRARY_PATH={package / 'lib' / machine}"
        return ["env", libraries, package / "bin" / machine / name, *arguments]

    def prepare(self) -> None:
        words = "".join(f"{word}\n" for [[word]] in self.sentences())
        self.input.with_suffix(".words").write_text(words, encoding="utf-8")

    def command(self, job: str) -> list[object]:
        if job == "train":
            return super().command(job)
        files = f"--model={self.model}", f"--wordlist={self.input.with_suffix('.words')}"
        return self.program("phonetisaurus-g2pfst", *files, f"--nbest={5 if job == 'nbest' else 1}")

    def train(self) -> None:
        aligned, arpa = self.model + ".aligned", self.model + ".arpa"
        files = f"--input={self.input}", f"--ofile={aligned}"
        for command in (
            self.program("phonetisaurus-align", *files, "--seq1_del=false"),
            self.program("estimate-ngram", "-o", "8", "-t", aligned, "-wl", arpa),
            self.program("phonetisaurus-arpa2wfst", f"--lm={arpa}", f"--ofile={self.model}"),
        ):
            subprocess.run(command, check=True)


class Scorer(System):
    """Scores what laso predicted."""

    def __init__(self, *where: Any, program: str = "") -> None:
        super().__init__(*where)
        self.program = program
        self.predicted = System("laso", self.case, self.part).output("predict")

    def command(self, job: str) -> list[object]:
        if not self.program:
            return super().command(job)
        gold = [self.input] if isinstance(self.format, Conllu) else []
        return [sys.executable, "-c", self.program, *gold, self.predicted]

    def score(self) -> None:
        from seqeval.metrics import classification_report

        pairs = [([*s[-1]], [*found]) for _, s, found in self.format.read(self.predicted)]
        print(classification_report(*map(list, zip(*pairs, strict=True))))
