"""Stacks that learn with XGBoost."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from starcast.data.ratings import Ratings
from starcast.data.split import user_folds
from starcast.errors import StarcastError
from starcast.models.base import Learner, Model, is_count, require
from starcast.models.bayes import Bayes
from starcast.models.blends import Stack
from starcast.models.kernels.trees import Trees
from starcast.models.residuals import COLUMNS, CORRECTIONS, ResidualNeighbours, corrections
from starcast.models.schema import Fields
from starcast.models.spaces import Between, Space
from starcast.parallel import serial_blas, thread_count

PATIENCE = 15
STOPPING_FOLDS = 5
DEEP_ABOVE = 300_000  # So many rows support the deepest trees, and trying others takes long.
NEIGHBOURS = "residual neighbours"
RIDGE = 20
CONVINCING = 2.5  # Standard errors.


def xgboost() -> Any:
    """Imported late: only fitting needs it."""
    try:
        import xgboost
    except (OSError, ValueError) as error:  # Its own error for a missing library is a ValueError.
        raise StarcastError(
            "XGBoost could not load its compiled library, which needs OpenMP. On macOS, run "
            "`brew install libomp`."
        ) from error
    return xgboost


class Boosted(Stack):
    """r̂ = the mean of the input models + trees over all the inputs' outputs.

    A fifth of the hold-out's users stop the boosting and choose the depth. Where there are input
    models to fall back on, the correction is applied only as far as those users bear it out.

    depths (3, 6): the depths of tree to try. A hold-out of over 300,000 takes the greatest.
    rate (0.15): the learning rate.
    most_trees (300): the most rounds of boosting.
    """

    depths: tuple[int, ...] = (3, 6)
    rate: float = 0.15
    most_trees: int = 300

    def check_settings(self) -> None:
        super().check_settings()
        whole = isinstance(self.depths, tuple | list) and all(map(is_count, self.depths or [0]))
        require(whole, self, "depths must be a list of whole numbers above 0")
        require(self.rate > 0 and is_count(self.most_trees), self, "give a rate and trees above 0")

    def search_space(self) -> Space:
        return Space({"rate": Between(0.02, 0.3), "depths": [(3, 6), (2,), (4,), (8,)]})

    def start(self, table: pd.DataFrame) -> np.ndarray:
        """The prediction that the trees correct."""
        models = self._models()
        return table[models].to_numpy().mean(1) if models else np.full(len(table), self.centre_)

    def describe(self, table: pd.DataFrame) -> pd.DataFrame:
        """What the trees see: the paper gives them each model's prediction and no more."""
        extras = tuple(f"{name}: " for name in self._models())
        return table[[column for column in table if not column.startswith(extras)]]

    def learn_to_combine(self, table: pd.DataFrame, held: Ratings) -> None:
        # In standard units, XGBoost's thresholds mean the same on every scale.
        self.centre_, self.unit_ = held.mean, float(held.rating.std()) or 1.0
        features = self.describe(table)
        self.features_, values = list(features), features.to_numpy(np.float32)
        target = (held.rating - self.start(table)) / self.unit_
        learns, stops = self._stopping_rows(held)
        train = xgboost().QuantileDMatrix(values[learns], target[learns], max_bin=64)
        watch = xgboost().QuantileDMatrix(values[stops], target[stops], max_bin=64, ref=train)
        boosters = [
            xgboost().train(
                self._parameters(depth, int(learns.sum())),
                train,
                self.most_trees,
                evals=[(watch, "stopping")],
                early_stopping_rounds=PATIENCE,
                verbose_eval=False,
            )
            for depth in (self.depths if len(held) <= DEEP_ABOVE else [max(self.depths)])
        ]
        best = min(boosters, key=lambda booster: booster.best_score)
        self.trees_ = Trees.of(best[: best.best_iteration + 1])
        self.correction_weight_ = 1.0
        if self._models():
            errors = held.rating[stops] - self.start(table[stops])
            self.correction_weight_ = correction_weight(
                self._correction(table[stops]), errors, held.user[stops]
            )

    def combine(self, table: pd.DataFrame) -> np.ndarray | pd.DataFrame:
        return self.start(table) + self.correction_weight_ * self._correction(table)

    def importance(self) -> pd.Series:
        """Each feature's share of the trees' total gain."""
        gains = np.bincount(self.trees_.feature, self.trees_.gain, len(self.features_))
        return pd.Series(gains / (gains.sum() or 1), self.features_)

    def state(self) -> dict[str, Any]:
        return super().state() | {
            "centre": self.centre_,
            "unit": self.unit_,
            "features": self.features_,
            "trees": self.trees_._asdict(),
            "correction_weight": self.correction_weight_,
        }

    def restore(self, saved: Fields) -> None:
        super().restore(saved)
        self.centre_, self.unit_ = saved.number("centre"), saved.number("unit", above=0)
        self.correction_weight_ = saved.number("correction_weight")
        self.features_, trees = saved.texts("features"), saved.part("trees")
        nodes = len(value := trees.array("value", "f4", None))
        roots = trees.indices("roots", nodes, None)
        self.trees_ = Trees(
            roots=roots,
            depths=trees.indices("depths", nodes, len(roots)),
            feature=trees.indices("feature", len(self.features_), nodes),
            value=value,
            children=trees.indices("children", nodes, nodes, 3),
            gain=trees.array("gain", "f4", nodes),
        )

    def _correction(self, table: pd.DataFrame) -> np.ndarray:
        features = self.describe(table)
        if missing := set(self.features_) - set(features):
            raise StarcastError(
                f"The trees need {min(missing)!r}, which no input gives. Fit again."
            )
        trees = self.trees_.predict(features[self.features_].to_numpy(np.float32))
        return self.unit_ * trees

    def _stopping_rows(self, held: Ratings) -> tuple[np.ndarray, np.ndarray]:
        stops = user_folds(held, STOPPING_FOLDS, self.seed) == 0
        return ~stops if len(held) > 1 else stops, stops

    def _models(self) -> list[str]:
        return [name for name, each in self.inputs.items() if isinstance(each, Model)]

    def _parameters(self, depth: int, rows: int) -> dict[str, Any]:
        return {
            "max_depth": depth,
            "eta": self.rate,
            "min_child_weight": min(100, rows / 20),
            "lambda": 50,
            "max_bin": 64,
            "base_score": 0,
            "nthread": thread_count(),
        }


class Best(Boosted):
    """r̂ = the first input + ridge regression on corrections to it + trees.

    The corrections are how far each other model stands from the first, and, where the first is a
    `Bayes`, what the neighbourhoods of `ResidualNeighbours` say of it. The trees also see how much
    is known of the user and the item, so they learn whom to trust where. Both stages count only as
    far as held-out users bear them out. The interval and the chance of liking are the first
    input's.

    rate (0.05): the learning rate.
    """

    rate: float = 0.05

    def fit_inputs(self, ratings: Ratings) -> Iterator[tuple[str, Learner]]:
        for place, (name, each) in enumerate(super().fit_inputs(ratings)):
            yield name, each
            if place == 0 and isinstance(self.inputs[name], Bayes):
                yield NEIGHBOURS, ResidualNeighbours().fit_to(each, ratings)

    def learn_to_combine(self, table: pd.DataFrame, held: Ratings) -> None:
        lead, gaps = self._gaps(table)
        errors, folds = held.rating - lead, user_folds(held, STOPPING_FOLDS, self.seed)
        penalty = RIDGE * (held.rating.var() or 1) * np.eye(gaps.shape[1])

        def ridge(rows: np.ndarray | slice) -> np.ndarray:
            return np.linalg.solve(gaps[rows].T @ gaps[rows] + penalty, gaps[rows].T @ errors[rows])

        out_of_fold = np.zeros(len(held))
        with serial_blas():
            for fold in np.unique(folds):
                out_of_fold[folds == fold] = gaps[folds == fold] @ ridge(folds != fold)
            self.weights_ = ridge(slice(None)) * correction_weight(out_of_fold, errors, held.user)
        super().learn_to_combine(table, held)

    def start(self, table: pd.DataFrame) -> np.ndarray:
        lead, gaps = self._gaps(table)
        return lead + (gaps * self.weights_).sum(1)

    def describe(self, table: pd.DataFrame) -> pd.DataFrame:
        first, *others = self._models()
        return table.assign(**{name: table[name] - table[first] for name in others})

    def combine(self, table: pd.DataFrame) -> pd.DataFrame:
        first = self._models()[0]
        prediction = np.clip(super().combine(table), *self.scale_)
        low, high, like = (table[f"{first}: {output}"] for output in ("low", "high", "like"))
        low, high = np.minimum(low, prediction), np.maximum(high, prediction)
        return pd.DataFrame({"prediction": prediction, "low": low, "high": high, "like": like})

    def state(self) -> dict[str, Any]:
        return super().state() | {"weights": self.weights_}

    def restore(self, saved: Fields) -> None:
        super().restore(saved)
        inputs = saved.part("inputs")
        if NEIGHBOURS in inputs:
            self.inputs_[NEIGHBOURS] = self.restored(ResidualNeighbours(), inputs.part(NEIGHBOURS))
        from_neighbours = CORRECTIONS if f"{NEIGHBOURS}: {COLUMNS[0]}" in self.features_ else 0
        self.weights_ = saved.array("weights", "f8", len(self._models()) - 1 + from_neighbours)

    def _parameters(self, depth: int, rows: int) -> dict[str, Any]:
        # Many of the features say much the same, so each split chooses among a few.
        return super()._parameters(depth, rows) | {"colsample_bynode": 0.3}

    def _gaps(self, table: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        """The first input's predictions, and a column for each correction to them."""
        predictions = table[self._models()].to_numpy()
        lead, gaps = predictions[:, 0], predictions[:, 1:] - predictions[:, :1]
        names = {f"{NEIGHBOURS}: {column}": column for column in COLUMNS}
        if names.keys() <= set(table):
            gaps = np.hstack([gaps, corrections(table[list(names)].rename(columns=names), lead)])
        return lead, gaps


def correction_weight(correction: np.ndarray, errors: np.ndarray, user: np.ndarray) -> float:
    """The share of a correction to apply: its slope, shrunk to 0 unless many users agree."""
    agreement = np.bincount(user, correction * errors)
    total, chance = agreement.sum(), CONVINCING * np.sqrt(np.sum(agreement**2))
    if total <= chance:
        return 0.0
    return float(min(1, total / np.sum(correction**2)) * (1 - (chance / total) ** 2))
