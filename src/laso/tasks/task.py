"""What a model needs from a task."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import Any, ClassVar, Self

from laso.features.corpus import Corpus
from laso.formats.layout import Layout
from laso.formats.model_file import Arrays
from laso.formats.pieces import Tables
from laso.formats.read import read_tables
from laso.formats.tokeniser import Tokeniser
from laso.native.struct import Ints
from laso.options import Options, Path
from laso.scoring import JointScorer
from laso.search.paths import Paths
from laso.search.problem import CompiledProblem


class Task(ABC):
    """Turns a corpus into a search problem, and the paths found into labels for its tokens."""

    name: ClassVar[str]
    layer_count: ClassVar[int | None] = 1  # of labels; None for two or more
    beam: ClassVar[int]
    slack: ClassVar[float | None] = None  # see `Recipe`
    arow_rate: ClassVar[float | None] = None  # where the usual one does not suit it
    patience: ClassVar[int] = 2  # passes without a held-out gain, after which training stops
    pass_share: ClassVar[float] = 1.0  # of the passes that a corpus's size usually gets
    features_per_token: ClassVar[int | None] = None  # a cap, where most features never count
    paths_per_output: ClassVar[int] = 1  # how many paths n-best looks at for each distinct output
    defaults: ClassVar[dict[str, Any]] = {}  # the options whose usual default does not suit it
    label_columns: ClassVar[tuple[str, ...]] = ()  # the names of its layers, if they are fixed
    takes_gold_tags: ClassVar[bool] = False  # its first layer is tags that it finds on the way

    @classmethod
    def read(
        cls, path: Path, encoding: str, text: bool = False, tokeniser: Tokeniser | None = None
    ) -> Tables:
        """The tables of one of its files."""
        return read_tables(path, encoding, text=text, tokeniser=tokeniser)

    @classmethod
    def layout(cls, corpus: Corpus) -> Layout:
        """Where files have the inputs and labels of a corpus that came from Python."""
        words = corpus.columns[0] if corpus.columns else ()
        layout = Layout.default(max(len(corpus.columns), 1), len(corpus.labels), words)
        return layout.naming(cls.label_columns) if cls.label_columns else layout

    @classmethod
    @abstractmethod
    def learn(cls, corpus: Corpus, options: Options) -> Self:
        """The task for a training corpus: its labels and its features."""

    @abstractmethod
    def extended(self, corpus: Corpus) -> tuple[Self, Ints]:
        """The task with a corpus's new labels added, and where each column of weights goes."""

    def widened(self, corpus: Corpus) -> tuple[Self, Ints]:
        """The same for a further part of a large corpus, of which only the labels need count."""
        return self.extended(corpus)

    @abstractmethod
    def describe(self) -> str:
        """What was chosen, in a line."""

    @abstractmethod
    def label_names(self) -> list[str]:
        """All that it may predict."""

    @property
    @abstractmethod
    def shape(self) -> tuple[int, int]:
        """The `labels` and `dimensions` of its problems."""

    @property
    def dropout(self) -> float:
        """The share of site features to hide in training, unless an option says."""
        return 0.0

    @property
    def sample(self) -> int:
        """How many held-out tokens give a steady score and calibration."""
        return 10_000

    @property
    def takes_listed(self) -> bool:
        """Whether its tokens are lists of features rather than text."""
        return False

    @property
    def reads_files(self) -> bool:
        """Whether a file holds all that it needs of a token."""
        return True

    def scorer(self, layer_names: Sequence[str], strict: bool = False) -> Any:
        """What scores its outputs for people: it has `add` and `score`, as `JointScorer` has."""
        return JointScorer(layer_names, strict)

    def examples(self, corpus: Corpus) -> Corpus:
        """The corpus as it is best learned from."""
        return corpus

    def further_examples(self, corpus: Corpus) -> Corpus:
        """The same for a corpus that the task has only been `widened` by."""
        return self.examples(corpus)

    def sizes(self, corpus: Corpus) -> Ints:
        """How much work each sentence is, in tokens."""
        return corpus.lengths

    @abstractmethod
    def problem(self, corpus: Corpus, options: Options | None = None) -> CompiledProblem:
        """Input x is sentence x. For training, `options` are given and the labels are gold."""

    @abstractmethod
    def outputs(self, paths: Paths, corpus: Corpus) -> list[list[str]]:
        """By layer, the label of each token, path after path. Path p is of sentence `source`."""

    @abstractmethod
    def judge(self, corpus: Corpus, sentences: Ints) -> Callable[[Paths], float]:
        """What scores the paths found for these sentences against their labels, from 0 to 1."""

    @abstractmethod
    def to_saved(self) -> tuple[dict[str, Any], Arrays]:
        """JSON and arrays."""

    @classmethod
    @abstractmethod
    def from_saved(cls, saved: dict[str, Any], arrays: Arrays) -> Self:
        """Compiled code checks no bounds, so this checks all: any error will do to refuse."""

    @abstractmethod
    def move_name(self, arg: int, label: int) -> str:
        """A move, for people to read."""

    @abstractmethod
    def column_name(self, column: int) -> str:
        """The label that a column of a site's weights is for."""

    @abstractmethod
    def site_names(self, corpus: Corpus, x: int, site: int) -> Sequence[str]:
        """The names of a site's features, in the order in which the problem adds them."""

    @abstractmethod
    def steps(
        self, corpus: Corpus, x: int, moves: list[tuple[int, int]]
    ) -> Iterator[tuple[list[int], Sequence[str]]]:
        """For each move of a path: the tokens that it is about, and the names of its own features
        in the order of the menu."""
