"""The noticing model: the odds that a passage of the agent's prose is a durable lesson.

It is logistic, in two stages. Surface features alone rank every passage; the few best are scored
again with their embedding as well. With no embedder, the first stage decides.
`bench/noticing.py --fit` writes the weights.
"""

import re
from collections.abc import Callable, Sequence
from functools import cache
from importlib.resources import files

import msgspec
from msgspec import Struct

from recall.capture.features import wording
from recall.claims.types import Kind

Embed = Callable[[str], Sequence[float]]

_KINDS: dict[Kind, re.Pattern[str]] = {
    "failed-approach": re.compile(
        r"\b(?:tried\b.*\bbut|did(?:n't| not) (?:help|work)|made no difference|dead end)\b", re.I
    ),
    "known-issue": re.compile(r"\b(?:known (?:issue|bug|limitation)|pre-existing|flaky)\b", re.I),
}


class Stage(Struct, frozen=True):
    bias: float  # set so that a passage is noticed when its score is about zero or more
    weights: dict[str, float]
    meaning: tuple[float, ...] = ()  # the weight of each dimension of the embedding

    def score(self, features: dict[str, float], vector: Sequence[float] = ()) -> float:
        surface = sum(weight * features[name] for name, weight in self.weights.items())
        return self.bias + surface + sum(w * x for w, x in zip(self.meaning, vector, strict=True))


class Model(Struct, frozen=True):
    surface: Stage
    full: Stage

    def score(self, text: str, features: dict[str, float], embed: Embed | None) -> float:
        if embed is None:
            return self.surface.score(features)
        return self.full.score(features, embed(wording(text)))


@cache
def shipped_model() -> Model:
    weights = files("recall.capture").joinpath("noticing.json").read_bytes()
    return msgspec.json.decode(weights, type=Model)


def kind_of(text: str) -> Kind:
    return next((kind for kind, marks in _KINDS.items() if marks.search(text)), "discovery")
