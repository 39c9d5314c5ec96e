"""How wrong a set of predictions is."""

import numpy as np


def rmse(rating: np.ndarray, prediction: np.ndarray) -> float:
    """√ mean (r − r̂)², or NaN for no rows."""
    errors = np.subtract(rating, prediction, dtype=float)
    return float(np.sqrt(np.mean(errors**2))) if len(errors) else np.nan


def mae(rating: np.ndarray, prediction: np.ndarray) -> float:
    """mean |r − r̂|"""
    return float(np.mean(np.abs(np.subtract(rating, prediction, dtype=float))))


def mape(rating: np.ndarray, prediction: np.ndarray) -> float:
    """100 · mean |r − r̂| / r. Undefined, so NaN, if a rating is 0 or negative."""
    if np.min(rating) <= 0:
        return np.nan
    return float(100 * np.mean(np.abs(np.subtract(rating, prediction, dtype=float)) / rating))
