"""The models. `base.py` has the contract, and `registry.py` the names."""

from starcast.models.base import Model, with_unknown
from starcast.models.bayes import Bayes
from starcast.models.biases import Biases
from starcast.models.blends import Ensemble
from starcast.models.boosting import Best, Boosted
from starcast.models.factors import SVD
from starcast.models.features import Features
from starcast.models.neighbours import Neighbours
from starcast.models.registry import MODELS, make

__all__ = [
    "MODELS",
    "SVD",
    "Bayes",
    "Best",
    "Biases",
    "Boosted",
    "Ensemble",
    "Features",
    "Model",
    "Neighbours",
    "make",
    "with_unknown",
]
