"""Bayesian factorisation by blocked Gibbs sampling. Start reading at `model.py`."""

from starcast.models.bayes.model import Bayes

__all__ = ["Bayes"]
