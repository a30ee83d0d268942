"""Makes probabilities mean what they say, by fitting them to held-out data."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from laso.formats import schemes
from laso.formats.schemes import Mask
from laso.model.beliefs import Beliefs
from laso.native.struct import Doubles, Ints

_SURE = 1 - 1e-6


class Platt(NamedTuple):
    """A straight line on the log odds."""

    slope: float = 1.0
    intercept: float = 0.0

    def __call__(self, probabilities: Doubles) -> Doubles:
        return _sigmoid(self.slope * _logit(probabilities) + self.intercept)

    @classmethod
    def fit(cls, probabilities: Doubles, is_right: Mask) -> "Platt":
        """Newton's method, with a pull toward no change that matters when data are few."""
        inputs = np.stack([_logit(probabilities), np.ones(len(probabilities))], axis=1)
        line, prior = np.array(cls()), np.diag([10.0, 2.0])
        for _ in range(20):
            fitted = _sigmoid(inputs @ line)
            gradient = inputs.T @ (fitted - is_right) + prior @ (line - cls())
            curvature = inputs.T * (fitted * (1 - fitted)) @ inputs + prior
            line -= np.clip(np.linalg.solve(curvature, gradient), -0.3, 0.3)
        # Further digits would differ from one processor to another, and so would the model file.
        return cls(round(max(float(line[0]), 0.05), 6), round(float(line[1]), 6))


class Calibration(NamedTuple):
    """A path's probability goes with exp(score / temperature); spans and sentences get a line."""

    temperature: float
    span: Platt = Platt()
    sentence: Platt = Platt()


def calibrate(beliefs: Beliefs, gold: list[Ints], guess: float) -> Calibration:
    """Fit to each layer's gold codes, starting from a guess at the temperature."""
    temperature = _fit_temperature(beliefs, gold, guess)
    errors = [wanted != found for wanted, found in zip(gold, beliefs.codes, strict=True)]
    sentence_of = np.repeat(np.arange(len(beliefs.lengths)), beliefs.lengths)
    is_right, is_known = (
        np.bincount(sentence_of, np.any(flags, axis=0), len(beliefs.lengths)) == 0
        for flags in (errors, [codes < 0 for codes in gold])
    )
    spans, rights = [np.zeros(0)], [np.zeros(0, bool)]
    for n, layer in enumerate(beliefs.task.layers):
        if layer.scheme:
            starts, stops, _ = schemes.spans(beliefs.codes[n])
            so_far, kept = np.append(0, np.cumsum(errors[n])), is_known[sentence_of[starts]]
            spans.append(beliefs.spans(temperature, n)[kept])
            rights.append((so_far[starts] == so_far[stops])[kept])
    return Calibration(
        temperature,
        Platt.fit(np.concatenate(spans), np.concatenate(rights)),
        Platt.fit(beliefs.sentences(temperature)[is_known], is_right[is_known]),
    )


def _fit_temperature(beliefs: Beliefs, gold: list[Ints], guess: float) -> float:
    """The one under which it is least surprising which tokens are right."""
    known = np.concatenate(gold) >= 0
    is_right = [
        np.append(layer.class_of, -1).take(wanted, mode="clip") == layer.class_of[found]
        for layer, wanted, found in zip(beliefs.task.layers, gold, beliefs.codes, strict=True)
    ]  # a code past the layer's own is a label that it has never seen
    targets = _softened(np.concatenate(is_right)[known])

    def surprise(log_temperature: float) -> float:
        logits = _logit(np.concatenate(beliefs.tokens(math.exp(log_temperature)))[known])
        return float((np.logaddexp(0, logits) - targets * logits).sum())

    return math.exp(_minimise(surprise, math.log(guess))) if known.any() else guess


def _logit(probabilities: Doubles) -> Doubles:
    clipped = np.clip(probabilities, 1 - _SURE, _SURE)
    return np.asarray(np.log(clipped / (1 - clipped)))


def _sigmoid(logits: Doubles) -> Doubles:
    return np.asarray(0.5 + 0.5 * np.tanh(logits / 2))


def _softened(is_right: Mask) -> Doubles:
    """Platt's targets: a few examples that are all right do not make anything certain."""
    right = int(is_right.sum())
    return np.where(is_right, (right + 1) / (right + 2), 1 / (len(is_right) - right + 2))


def _minimise(function: Callable[[float], float], start: float, step: float = 0.4) -> float:
    """Walk downhill until the way rises again, and take the lowest point of a parabola there."""
    left, middle, right = (function(start + offset) for offset in (-step, 0, step))
    for _ in range(25):
        if right < middle:
            start += step
            left, middle, right = middle, right, function(start + step)
        elif left < middle:
            start -= step
            left, middle, right = function(start - step), left, middle
        else:
            bend = left - 2 * middle + right
            return start + step * (left - right) / (2 * bend) if bend > 0 else start
    return start
