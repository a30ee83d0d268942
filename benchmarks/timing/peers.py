"""The peers other than CRFsuite."""

import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import peer

from timing.corpora import Case
from timing.files import Conllu
from timing.system import System, write


def escaped(text: str) -> str:
    return text.replace(":", "<colon>").replace("|", "<bar>").replace(" ", "<space>")


@cache
def numbered(case: Case, label_of: Callable[[str], str]) -> dict[str, int]:
    found = {label_of(label) for record in case.read("train") for label in record.labels}
    return {label: n for n, label in enumerate(sorted(found), 1)}


class Wabbit(System):
    """Vowpal Wabbit's own sequence task, on a file of features that is made beforehand."""

    def __init__(self, *where: Any, features: str = "careful", passes: int = 1) -> None:
        super().__init__(*where)
        self.features, self.passes = peer.FEATURES[features], passes
        self.ready = self.input.with_suffix(f".{features}.{type(self).__name__}")
        self.labels = numbered(self.case, self.label_of)

    @staticmethod
    def label_of(label: str) -> str:
        """Its first layer."""
        return label.split()[0]

    def number(self, label: str) -> int:
        return self.labels[self.label_of(label)] if self.part == "train" else 1

    def prepare(self) -> None:
        if not self.ready.exists():
            with (draft := Path(f"{self.ready}.draft")).open("w", encoding="utf-8") as file:
                file.writelines("\n".join(lines) + "\n\n" for lines in self.examples())
            draft.rename(self.ready)

    def examples(self) -> Iterator[Iterable[str]]:
        for _, sentence, labels in self.case.read(self.part):
            yield map(self.line, self.features(sentence), labels)

    def line(self, item: Any, label: str) -> str:
        names = [f"{k}={v}" for k, v in item.items()] if isinstance(item, dict) else item
        return f"{self.number(label)} |f " + escaped("\t".join(names)).replace("\t", " ")

    def task(self) -> str:
        return "--search_task sequence -b 22"

    def command(self, job: str) -> list[object]:
        program = [sys.executable, "-m", "vowpalwabbit", "--quiet", "-d", self.ready]
        if job == "predict":
            return [*program, "-t", "-i", self.model, "-p", "/dev/stdout"]
        options = f"--search {len(self.labels)} {self.task()} --search_rollout none"
        if self.passes > 1:
            options += f" --passes {self.passes} -k -c --holdout_off"
        return [*program, *options.split(), "--predict_only_model", "-f", self.model]

    def found(self) -> list[list[str]]:
        labels, lines = [*self.labels], self.output("predict").read_text().splitlines()
        return [[labels[int(n) - 1] for n in line.split()] for line in lines if line]


class WabbitParser(Wabbit):
    """Its own parser. The tags come from its tagger, which is not timed."""

    @staticmethod
    def label_of(label: str) -> str:
        return label.split()[2].partition(":")[0]

    def tags(self) -> list[list[str]]:
        if self.part == "train":
            return [[label.split()[0] for label in labels] for labels in self.gold()]
        for job, part in ("train", "train"), ("predict", self.part):
            (tagger := Wabbit("VW tagger", self.case, part)).prepare()
            with tagger.output(job).open("w") as output:
                subprocess.run(tagger.command(job), stdout=output, check=True)
        return tagger.found()

    def examples(self) -> Iterator[Iterable[str]]:
        for (_, [words], labels), tags in zip(self.case.read(self.part), self.tags(), strict=True):
            yield (
                f"{label.split()[1]},{self.number(label)} |w {escaped(word.lower())} |p {tag}"
                for word, tag, label in zip(words, tags, labels, strict=True)
            )

    def task(self) -> str:
        sizes = f"--num_label {len(self.labels)} --root_label {self.labels['root']} -b 24"
        return f"--search_task dep_parser {sizes} --search_rollin ref"

    def found(self) -> list[list[str]]:
        """A word that it leaves without a head is taken for a root."""
        relations = dict(enumerate(self.labels, 1))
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
    """It learns only UPOS and the tree, several times as fast as with its defaults."""

    TAGGER = (
        "iterations=3;guesser_enrich_dictionary=3;guesser_suffix_rules=5;"
        "use_lemma=0;use_xpostag=0;use_feats=0;provide_lemma=0;provide_xpostag=0;provide_feats=0"
    )
    PARSER = (
        "iterations=5;hidden_layer=100;embedding_feats=0;"
        "structured_interval=0;transition_oracle=static"
    )

    def train(self) -> None:
        import udpipe_peer

        Path(self.model).write_bytes(udpipe_peer.train(self.input, None, self.TAGGER, self.PARSER))

    def predict(self) -> None:
        write([self.batch()()])

    def batch(self):
        import udpipe_peer

        model, text = udpipe_peer.load(self.model), self.input.read_text(encoding="utf-8")
        return lambda: udpipe_peer.process(model, text)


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
