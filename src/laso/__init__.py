"""Structured prediction by Learning as Search Optimization.

Names are imported when first used, so that the command starts quickly.
"""

import importlib
from typing import TYPE_CHECKING, Any

from laso.errors import (
    CompileError,
    DataError,
    LasoError,
    ModelError,
    NotFittedError,
    OptionError,
    SearchError,
    WorkerError,
)

if TYPE_CHECKING:
    from laso.custom.checks import Finding, check
    from laso.custom.keys import keys, starts
    from laso.custom.learner import Learner, Solution
    from laso.custom.problem import Problem
    from laso.custom.rules import Correction, Node
    from laso.estimators import Chunker, JointTagger, Tagger, load
    from laso.experiments.margin import search_margin
    from laso.native.primitives import compiled, mix
    from laso.native.struct import (
        Bytes,
        Doubles,
        FloatMatrix,
        Floats,
        IdMatrix,
        Ids,
        IntMatrix,
        Ints,
    )
    from laso.search.menu import Menu, SiteFeatures
    from laso.search.problem import CompiledProblem
    from laso.structures import Parser, Transducer

_EXPORTS = {
    "custom.checks": "Finding check",
    "experiments.margin": "search_margin",
    "custom.keys": "keys starts",
    "custom.learner": "Learner Solution",
    "custom.problem": "Problem",
    "custom.rules": "Correction Node",
    "estimators": "Chunker JointTagger Tagger load",
    "native.primitives": "compiled mix",
    "native.struct": "Bytes Doubles FloatMatrix Floats IdMatrix Ids IntMatrix Ints",
    "search.menu": "Menu SiteFeatures",
    "search.problem": "CompiledProblem",
    "structures": "Parser Transducer",
}
_MODULES = {name: module for module, names in _EXPORTS.items() for name in names.split()}

__all__ = [
    "Bytes",
    "Chunker",
    "CompileError",
    "CompiledProblem",
    "Correction",
    "DataError",
    "Doubles",
    "Finding",
    "FloatMatrix",
    "Floats",
    "IdMatrix",
    "Ids",
    "IntMatrix",
    "Ints",
    "JointTagger",
    "LasoError",
    "Learner",
    "Menu",
    "ModelError",
    "Node",
    "NotFittedError",
    "OptionError",
    "Parser",
    "Problem",
    "SearchError",
    "SiteFeatures",
    "Solution",
    "Tagger",
    "Transducer",
    "WorkerError",
    "check",
    "compiled",
    "keys",
    "load",
    "mix",
    "search_margin",
    "starts",
]


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return importlib.import_module("importlib.metadata").version("laso")
    if name not in _MODULES:
        raise AttributeError(f"module 'laso' has no attribute {name!r}")
    return getattr(importlib.import_module(f"laso.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
