"""Models made of other models."""

from collections.abc import Mapping
from copy import deepcopy
from dataclasses import field

import numpy as np
import pandas as pd

from starcast.data.ratings import Pairs, Ratings
from starcast.data.split import hold_out, sample_users
from starcast.models.base import Learner, Model, require


def side_by_side(outputs: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """An input's prediction goes by its name, and its other outputs by `name: output`."""
    return pd.DataFrame(
        {
            name if column == "prediction" else f"{name}: {column}": table[column]
            for name, table in outputs.items()
            for column in table
        }
    )


class Blend(Model):
    """Combines the outputs of its `inputs`."""

    inputs: dict[str, Learner] = field(default_factory=dict)

    def learn(self, ratings: Ratings) -> None:
        self.inputs_ = {name: deepcopy(each).fit(ratings) for name, each in self.inputs.items()}

    def score(self, pairs: Pairs) -> np.ndarray | pd.DataFrame:
        outputs = {name: each.outputs(pairs) for name, each in self.inputs_.items()}
        return self.combine(side_by_side(outputs))

    def combine(self, table: pd.DataFrame) -> np.ndarray | pd.DataFrame:
        raise NotImplementedError


class Ensemble(Blend):
    """r̂ = (1 − p) · the first input + p · the second."""

    p: float = 0.7

    def combine(self, table: pd.DataFrame) -> np.ndarray:
        require(len(self.inputs) == 2 and 0 <= self.p <= 1, self, "give two inputs, and p in 0..1")
        first, second = (table[name].to_numpy() for name in self.inputs)
        return (1 - self.p) * first + self.p * second


class Stack(Blend):
    """A blend that learns how to combine, from ratings that its inputs did not see.

    A tenth of the ratings is held out: the newest if `split` is temporal (by default, as suits
    the data). The inputs are fitted without it, the stack studies up to `lesson_rows` of it, and
    the inputs are fitted again on everything.
    """

    split: str | None = None
    lesson_rows: int = 1_000_000
    seed: int = 0

    def divide(self, ratings: Ratings) -> tuple[Ratings, Ratings]:
        require(len(ratings) >= 2, self, "a stack needs ratings to hold out")
        kind = (self.split if ratings.has_history else None) or ratings.default_split
        rest, held = hold_out(ratings, kind, self.seed)
        return rest, sample_users(held, self.lesson_rows, self.seed)

    def lesson(self, ratings: Ratings) -> tuple[pd.DataFrame, Ratings]:
        """The held-out ratings, and what the inputs say about them."""
        rest, held = self.divide(ratings)
        outputs = {
            name: deepcopy(each).fit(rest).outputs(held) for name, each in self.inputs.items()
        }
        return side_by_side(outputs), held

    def learn(self, ratings: Ratings) -> None:
        self.study(*self.lesson(ratings))
        super().learn(ratings)

    def study(self, table: pd.DataFrame, held: Ratings) -> None:
        raise NotImplementedError
