"""From a Gaussian belief about a latent score to a rating, an interval and a chance of liking.

A forecast is an array with those `COLUMNS`, as pandas would cost a short call most of its time.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from starcast.compiled import kernel
from starcast.models.bayes.ordinal import phi
from starcast.parallel import in_threads, spans

COVERAGE = 0.9
AIMS = np.arange(90, 100) / 100  # A calm stretch of the past is no reason to promise more.
DOUBTFUL_USERS = 20
COLUMNS = pd.Index(["prediction", "low", "high", "like"])
WITH_UNTIMED = COLUMNS.append(pd.Index(["untimed"]))


def continuous(
    mean: np.ndarray,
    deviation: np.ndarray,
    scale: tuple[float, float],
    liked_from: float,
    coverage: np.ndarray,
) -> np.ndarray:
    reach = ndtri((1 + coverage) / 2) * deviation
    low, high = (mean - reach).clip(*scale), (mean + reach).clip(*scale)
    like = ndtr((mean - liked_from) / deviation)
    return np.column_stack([mean, low, high, like])


def ordinal(
    mean: np.ndarray,
    deviation: np.ndarray,
    user: np.ndarray,
    thresholds: np.ndarray,
    levels: np.ndarray,
    liked_from: float,
    coverage: np.ndarray,
) -> np.ndarray:
    table = np.empty((len(mean), len(COLUMNS)))

    def fill(at: slice) -> None:
        beliefs = mean[at], deviation[at], user[at]
        _ordinal(*beliefs, thresholds, levels, liked_from, coverage[at], table[at])

    in_threads(fill, spans(len(mean), 2**15))
    return table


@kernel
def _ordinal(
    mean: np.ndarray,
    deviation: np.ndarray,
    user: np.ndarray,
    thresholds: np.ndarray,
    levels: np.ndarray,
    liked_from: float,
    coverage: np.ndarray,
    table: np.ndarray,
) -> None:
    """Levels come in lumps, so an interval is the likeliest run that is nearest to `coverage`."""
    count = len(levels)
    below = np.zeros(count + 1)  # The chance of a rating below each level.
    below[-1] = 1
    for row in range(len(mean)):
        for k in range(count - 1):
            below[k + 1] = phi((thresholds[user[row], k] - mean[row]) / deviation[row])
        expected = like = 0.0
        for k in range(count):
            expected += (below[k + 1] - below[k]) * levels[k]
            like += (below[k + 1] - below[k]) * (levels[k] >= liked_from)
        low, high, miss = 0, count - 1, np.inf
        for length in range(1, count + 1):
            start, mass = 0, -1.0
            for k in range(count - length + 1):
                if below[k + length] - below[k] > mass:
                    start, mass = k, below[k + length] - below[k]
            if abs(mass - coverage[row]) < miss:
                low, high, miss = start, start + length - 1, abs(mass - coverage[row])
            if mass >= coverage[row]:
                break
        table[row] = expected, min(levels[low], expected), max(levels[high], expected), like


def calibrated(covered: Callable[[float], np.ndarray], user: np.ndarray) -> float:
    """The coverage to aim for, so as to get 90%.

    `covered(aim)` says which held-out ratings fall in their intervals. One user's ratings stand or
    fall together, so the correction is shrunk by the number of users.
    """
    if not len(user):
        return COVERAGE
    shares = np.array([covered(aim).mean() for aim in AIMS])
    # Where several aims do equally well, the nearest to 90% wins.
    aim = AIMS[np.argmin(np.abs(shares - COVERAGE) + 0.01 * np.abs(AIMS - COVERAGE))]
    users = len(np.unique(user))
    return float(COVERAGE + (aim - COVERAGE) * users / (users + DOUBTFUL_USERS))
