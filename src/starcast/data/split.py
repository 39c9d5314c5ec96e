"""Hold ratings out: at random, by time, in folds, or by user."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from starcast.data.ids import compact
from starcast.data.ratings import Ratings
from starcast.errors import StarcastError, unknown

TEST_SHARE = {"random": 0.1, "temporal": 0.2}
VALIDATION_SHARE = 0.1
MIN_RATINGS = 50


def held_out(ratings: Ratings, kind: str, share: float, seed: int | list[int]) -> np.ndarray:
    """Mark about `share` of the rows: any rows, or the newest. Equal times stay on one side."""
    if kind not in TEST_SHARE:
        raise unknown("split", kind, TEST_SHARE)
    size = max(1, round(share * len(ratings)))
    if kind == "random":
        marked = np.zeros(len(ratings), bool)
        marked[np.random.default_rng(seed).choice(len(ratings), size, replace=False)] = True
        return marked
    time = times_to_split(ratings)
    edge = np.partition(time, -size)[-size]
    cuts = [cut for cut in (time >= edge, time > edge) if 0 < cut.mean() < 1]
    return min(cuts, key=lambda cut: abs(cut.sum() - size))


def times_to_split(ratings: Ratings) -> np.ndarray:
    if ratings.time is None or not ratings.has_history:
        raise StarcastError(
            f"A temporal split needs ratings from different times, and {ratings.origin.name} has "
            f"{'no times' if ratings.time is None else 'too few'}. Use --split random."
        )
    return ratings.time


def hold_out(ratings: Ratings, kind: str, seed: int) -> tuple[Ratings, Ratings]:
    """The rows to fit on, and the tenth that a blend learns from or a choice is judged on."""
    held = held_out(ratings, kind, VALIDATION_SHARE, [seed, 1])
    return ratings.take(~held), ratings.take(held)


@dataclass(frozen=True, eq=False)
class Split:
    """Train, validation and test: 81/9/10 at random, or 72/8/20 by time."""

    ratings: Ratings
    kind: str
    seed: int

    def __post_init__(self) -> None:
        if len(self.ratings) < MIN_RATINGS:
            raise StarcastError(
                f"{self.ratings.origin.name} has {len(self.ratings)} ratings, too few to split "
                f"into train, validation and test. Give at least {MIN_RATINGS}."
            )

    @cached_property
    def _is_test(self) -> np.ndarray:
        return held_out(self.ratings, self.kind, TEST_SHARE.get(self.kind, 0), [self.seed, 0])

    @cached_property
    def _inner(self) -> tuple[Ratings, Ratings]:
        return hold_out(self.development, self.kind, self.seed)

    @cached_property
    def development(self) -> Ratings:
        """Train and validation together: everything but the test part."""
        return self.ratings.take(~self._is_test)

    @property
    def train(self) -> Ratings:
        return self._inner[0]

    @property
    def validation(self) -> Ratings:
        return self._inner[1]

    @cached_property
    def test(self) -> Ratings:
        return self.ratings.take(self._is_test)

    @property
    def parts(self) -> dict[str, Ratings]:
        return {"training": self.train, "validation": self.validation, "test": self.test}


def fold_numbers(rows: int, folds: int, seed: int) -> np.ndarray:
    """A fold for each row, at random and in equal shares."""
    numbers = np.resize(np.arange(folds, dtype=np.int8), rows)
    return np.random.default_rng([seed, 2]).permutation(numbers)


def user_folds(ratings: Ratings, folds: int, seed: int) -> np.ndarray:
    """A fold for each row, the same for all of a user's rows if there are users enough.

    Otherwise a learner can recognise a user by their features, and seem better than it is.
    """
    user, users = compact(ratings.user, ratings.users)
    if len(users) < 2 * folds:
        return fold_numbers(len(ratings), folds, seed)
    return fold_numbers(len(users), folds, seed)[user]


def sample_users(ratings: Ratings, rows: int, seed: int, users: int | None = None) -> Ratings:
    """All the ratings of randomly chosen users: at most `rows` of them, or one user's."""
    order = np.random.default_rng([seed, 3]).permutation(np.flatnonzero(ratings.user_counts))
    fitting = np.searchsorted(np.cumsum(ratings.user_counts[order]), rows, side="right")
    chosen = np.zeros(len(ratings.users), bool)
    chosen[order[: max(1, fitting)][:users]] = True
    return ratings if chosen.sum() == len(order) else ratings.take(chosen[ratings.user])
