"""The estimators. They follow scikit-learn's conventions without needing it."""

from laso.estimators.base import Estimator, Output, Sentences, estimator_of, load
from laso.estimators.labellers import Chunker, JointTagger, Labeller, Span, Tagger

__all__ = [
    "Chunker",
    "Estimator",
    "JointTagger",
    "Labeller",
    "Output",
    "Sentences",
    "Span",
    "Tagger",
    "estimator_of",
    "load",
]
