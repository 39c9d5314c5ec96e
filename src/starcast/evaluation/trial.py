"""The runner: fit models on one training part, and predict one held-out part."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from starcast.data.ratings import Pairs, Ratings
from starcast.data.split import Splitter
from starcast.models.base import Learner, Model
from starcast.models.sharing import Store, fitted, prefetch, sharing


class Run(NamedTuple):
    """`outputs` owe nothing to when a held-out rating was made, which no recommender can know.

    `timed` has the outputs when the model is told, if it reads times and the ratings have them.
    """

    outputs: pd.DataFrame
    seconds: float  # To fit and predict; for a blend, its inputs included.
    timed: pd.DataFrame | None = None

    @property
    def predictions(self) -> np.ndarray:
        return self.outputs["prediction"].to_numpy()


@dataclass(eq=False)
class Trial:
    """Models see `train` and the pairs of `held`, never its ratings.

    The `store` spares any fit that has been made before, also inside a blend.
    """

    train: Ratings
    held: Ratings
    store: Store = field(default_factory=Store, repr=False)
    part: str = ""  # What the held-out rows are called in `results.csv`, if they belong there.
    out_of: int = 0  # How many rows that part has, of which `held` may be a sample.
    splitter: Splitter | None = None  # How a side trial was held out, which its models are told.

    @cached_property
    def pairs(self) -> Pairs:
        return self.held.untimed

    @property
    def temporal(self) -> bool:
        """Whether every held-out rating is newer than the training part."""
        train, held = self.train.time, self.held.time
        return train is not None and held is not None and bool(held.min() > train.max())

    def fit(self, learner: Learner) -> Any:
        """The learner fitted on `train`, to look inside."""
        with sharing(self.store):
            return fitted(self._form(learner), self.train)

    def run(self, model: Model) -> Run:
        started = self.store.clock()
        fit = self.fit(model)
        predictions = fit.predict(self.pairs)
        seconds = self.store.clock() - started
        outputs = fit.outputs(self.pairs).assign(prediction=predictions)
        if not model.reads_times or self.held.time is None or self.train.time is None:
            return Run(outputs, seconds)
        timed = self.held.pairs()
        return Run(outputs, seconds, fit.outputs(timed).assign(prediction=fit.predict(timed)))

    def run_all(self, models: Mapping[str, Model]) -> dict[str, Run]:
        """The same for several models, side by side if there is a cluster."""
        with sharing(self.store):
            prefetch(map(self._form, models.values()), self.train, self.pairs)
        return {name: self.run(model) for name, model in models.items()}

    def _form(self, learner: Learner) -> Learner:
        """A stack fits the same form on the same part, so the two share one fit."""
        return learner.for_validation(self.train) if self.part == "validation" else learner
