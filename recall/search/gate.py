"""The probability that a claim helps with a prompt.

Three logistic models give it: for claims with cues, for claims without, and for keywords alone.
`bench/fit_gate.py` fits them and writes `weights.json`.
"""

from functools import cache
from pathlib import Path

import msgspec
import numpy as np

from recall.search.columns import Array
from recall.search.embedder import Embedding
from recall.search.features import Features, keyword_features, model_features
from recall.search.reading import Reading
from recall.search.rerank import Matches
from recall.search.shortlist import Shortlist

WEIGHTS_FILE = Path(__file__).with_name("weights.json")
SHORTLISTED = 12
FULL_CUES = 3  # a claim with fewer is judged partly as one with none


class Logistic(msgspec.Struct, frozen=True):
    bias: float
    weights: dict[str, float]

    def log_odds(self, features: Features) -> Array:
        return np.asarray(sum((w * features[name] for name, w in self.weights.items()), self.bias))


class Weights(msgspec.Struct, frozen=True):
    threshold: float  # on relevance times trust
    cued: Logistic
    uncued: Logistic
    keywords: Logistic
    telling: dict[str, float]  # below 1 for the terms that any project's prompts use
    stakes: list[float]  # the direction from small jobs and talk to work that a lesson may bear on


@cache
def shipped_weights() -> Weights:
    return msgspec.json.decode(WEIGHTS_FILE.read_bytes(), type=Weights)


def relevance(
    shortlist: Shortlist, reading: Reading, prompt: Embedding | None, matches: Matches | None
) -> Array:
    weights = shipped_weights()
    keywords = keyword_features(shortlist, reading, weights.telling)
    odds = weights.keywords.log_odds(keywords)
    if prompt and matches:
        features = model_features(shortlist, prompt, matches, keywords)
        features["stakes"] = float(prompt.vector @ weights.stakes)
        cued = np.minimum(matches.cues / FULL_CUES, 1)
        by_model = cued * weights.cued.log_odds(features)
        by_model += (1 - cued) * weights.uncued.log_odds(features)
        if reading.other_script:  # the model saw only a part of the prompt
            by_model = np.maximum(by_model, odds[matches.places])
        odds[matches.places] = by_model
    return np.asarray(1 / (1 + np.exp(-odds)))
