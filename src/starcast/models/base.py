"""The contract that every model keeps: a scikit-learn regressor over users and items.

Notation, here and in the report: user u gives item i the rating r_ui. μ is the mean rating, b_u and
b_i are biases, p_u and q_i are factors, and r̂ is a prediction.

The classes follow scikit-learn's protocol without inheriting from it, because importing it would
double the time of a short command.
"""

from copy import deepcopy
from dataclasses import dataclass, field, fields
from typing import Any, ClassVar, Self, dataclass_transform

import numpy as np
import pandas as pd

from starcast.data.arrays import pairs_of, ratings_of
from starcast.data.ratings import Pairs, Ratings
from starcast.errors import StarcastError, unknown
from starcast.models.schema import Fields
from starcast.models.spaces import Space


@dataclass_transform(kw_only_default=True, field_specifiers=(field,))
class Learner:
    """Anything that learns from ratings and then describes pairs: a model, or a set of features.

    Annotated class attributes are keyword-only settings. Learnt state ends in an underscore.
    """

    slow_to_fit: ClassVar[bool] = False  # If so, a study caches the fit and not just its outputs.

    def __init_subclass__(cls) -> None:
        dataclass(cls, kw_only=True, eq=False)

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn from `Ratings` or a table of them, or from pairs `X` and their ratings `y`."""
        self.check_settings()
        self.learn(self.index_ids(ratings_of(X, y)))
        return self

    def outputs(self, X: Any) -> pd.DataFrame:
        """One row of numbers for each pair."""
        raise NotImplementedError

    def learn(self, ratings: Ratings) -> None:
        """Set the learnt state. Every user and item in the vocabularies has a rating."""
        raise NotImplementedError

    def check_settings(self) -> None:
        """Raise an error if a setting is out of range."""

    def search_space(self) -> Space:
        """The settings that `NAME-tuned` searches."""
        return Space({})

    def for_validation(self, ratings: Ratings) -> Self:
        """The form to fit on these ratings if a final fit, on more of them, is still to come."""
        return self

    def index_ids(self, ratings: Ratings) -> Ratings:
        """Note who and what is known. Return the ratings encoded as `learn` expects them."""
        if not len(ratings):
            raise StarcastError("There are no ratings to learn from. Give at least one.")
        ratings = ratings.compact()
        self.users_, self.items_ = ratings.users, ratings.items
        self.scale_, self.mean_ = ratings.scale, ratings.mean
        return ratings

    def encode(self, X: Any) -> Pairs:
        """The pairs as `estimate` expects them, and without any ratings."""
        if not hasattr(self, "users_"):
            raise StarcastError(f"This {type(self).__name__} has not learnt yet. Call `fit` first.")
        return pairs_of(X).encoded_as(self.users_, self.items_)

    def parts(self) -> dict[str, "Learner"]:
        """The learners inside this one, by name."""
        settings = self.get_params(deep=False)
        return {name: value for name, value in settings.items() if isinstance(value, Learner)}

    @property
    def reads_times(self) -> bool:
        """Whether an output may depend on the time of its pair. A user's own class may do so."""
        is_foreign = not type(self).__module__.startswith("starcast.")
        return is_foreign or any(part.reads_times for part in self.parts().values())

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The settings; if `deep`, also each part, and its settings as `part__setting`."""
        settings = {each.name: getattr(self, each.name) for each in fields(self)}  # type: ignore[arg-type]
        for name, part in self.parts().items() if deep else ():
            settings[name] = part
            settings |= {f"{name}__{key}": value for key, value in part.get_params().items()}
        return settings

    def set_params(self, **settings: Any) -> Self:
        """Change settings, by the names that `get_params` gives them."""
        for key in sorted(settings, key=lambda key: key.count("__")):  # A part before its settings.
            if key not in (valid := self.get_params()):
                nested = [name for name in valid if name.endswith(f"__{key}")]
                raise unknown(f"setting of {type(self).__name__}", key, nested or valid)
            name, _, inner_key = key.partition("__")
            if inner_key:
                self.parts()[name].set_params(**{inner_key: settings[key]})
            else:
                self._set(name, settings[key])
        return self

    def _set(self, name: str, value: Any) -> None:
        setattr(self, name, value)

    def state(self) -> dict[str, Any]:
        """What was learnt, as plain values and arrays under the names of the saved-model schema."""
        raise NotImplementedError

    def restore(self, saved: Fields) -> None:
        """The reverse of `state`. The vocabularies, the scale and the mean are already set."""
        raise NotImplementedError

    def restored(self, part: "Learner", saved: Fields) -> Any:
        """A copy of `part` with its saved state, which knows the same ids as this learner."""
        part = deepcopy(part)
        part.check_settings()
        part.users_, part.items_ = self.users_, self.items_
        part.scale_, part.mean_ = self.scale_, self.mean_
        part.restore(saved)
        return part


class Model(Learner):
    """Predicts ratings. A new model implements `learn` and `estimate`."""

    def estimate(self, pairs: Pairs) -> np.ndarray | pd.DataFrame:
        """Unclipped predictions; or a table with those as `prediction`, and more about each.

        An unknown user or item has the code −1, which picks the last row of an array: see
        `with_unknown`.
        """
        raise StarcastError(
            f"{type(self).__name__} has no method `estimate`. Write one, or rename `score` to it."
        )

    def outputs(self, X: Any) -> pd.DataFrame:
        """The `prediction` for every pair, and whatever else the model knows of it."""
        return self.checked(self.estimate(self.encode(X)))

    def predict(self, X: Any) -> np.ndarray:
        """A rating on the scale for every pair, in order."""
        return self.outputs(X)["prediction"].to_numpy()

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R² = 1 − Σ (r − r̂)² / Σ (r − mean r)², as for any scikit-learn regressor."""
        from sklearn.metrics import r2_score

        return float(r2_score(y, self.predict(X), sample_weight=sample_weight))

    def checked(self, estimates: np.ndarray | pd.DataFrame) -> pd.DataFrame:
        """The estimates as a table, with the predictions clipped to the scale."""
        return pd.DataFrame(self.checked_columns(estimates))

    def checked_columns(self, estimates: np.ndarray | pd.DataFrame) -> dict[str, np.ndarray]:
        """The same as plain arrays, by name."""
        if isinstance(estimates, pd.DataFrame):
            table = dict(zip(estimates.columns.tolist(), estimates.to_numpy(float).T, strict=True))
        else:
            table = {"prediction": np.asarray(estimates, float)}
        if not np.isfinite(table["prediction"]).all():  # Clipping would hide a divergence.
            raise StarcastError(
                f"{self!r} gave predictions that are not finite. Lower any learning rate."
            )
        return table | {"prediction": table["prediction"].clip(*self.scale_)}

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import InputTags, RegressorTags, Tags, TargetTags

        return Tags(
            estimator_type="regressor",
            target_tags=TargetTags(required=False),
            regressor_tags=RegressorTags(),
            input_tags=InputTags(categorical=True, string=True),
        )


def with_unknown(values: np.ndarray, fill: float | np.ndarray = 0) -> np.ndarray:
    """Append the row that the code −1 picks."""
    return np.concatenate([values, np.broadcast_to(fill, values[:1].shape).astype(values.dtype)])


def require(valid: bool, model: object, rule: str) -> None:
    if not valid:
        raise StarcastError(f"{model!r} cannot be fitted: {rule}.")


def is_count(value: object, least: int = 1) -> bool:
    return isinstance(value, int | np.integer) and bool(value >= least)
