"""Every model by name. To add one, add a line."""

from dataclasses import fields, replace
from typing import Any, TypeVar

from starcast.errors import unknown
from starcast.models.base import Learner, Model
from starcast.models.bayes import Bayes
from starcast.models.biases import Biases
from starcast.models.blends import Blend, Ensemble
from starcast.models.boosting import Best, Boosted
from starcast.models.factors import SVD
from starcast.models.features import Familiarity, Features
from starcast.models.neighbours import Neighbours
from starcast.models.surprise import ALGORITHMS, Surprise

L = TypeVar("L", bound=Learner)

REGULARISED = Biases(item_penalty=2.4, user_penalty=5.1, passes=1)
KNN = Neighbours(k=40, measure="pearson", shrinkage=100, among_raters=True)

MODELS: dict[str, Model] = {
    "mean": Biases(item_penalty=None, user_penalty=None, passes=1),
    "movie-bias": Biases(item_penalty=0, user_penalty=None, passes=1),
    "movie-user-bias": Biases(item_penalty=0, user_penalty=0, passes=1),
    "reg-movie-bias": replace(REGULARISED, user_penalty=None),
    "reg-movie-user-bias": REGULARISED,
    "ubcf": Neighbours(of="users", baseline=REGULARISED),
    "ibcf": Neighbours(of="items", baseline=REGULARISED),
}


def _named(*names: str) -> dict[str, Learner]:
    return {name: FEATURES[name] if name in FEATURES else MODELS[name] for name in names}


FEATURES = {"features": Features(), "familiarity": Familiarity()}
MODELS |= {
    "cf-ensemble": Ensemble(inputs=_named("ubcf", "ibcf")),
    "baseline": Biases(),
    "knn-user": replace(KNN, of="users"),
    "knn-item": replace(KNN, of="items"),
    "svd": SVD(),
    "svdpp": SVD(implicit=True, factors=20, rate=0.007),
}
MODELS |= {
    "xgb13": Boosted(inputs=_named("features")),
    "xgb13-baseline": Boosted(inputs=_named("features", "baseline")),
    "xgb13-knn": Boosted(inputs=_named("features", "baseline", "knn-user", "knn-item")),
    "xgb13-all": Boosted(inputs=_named("features", *ALGORITHMS)),
    "xgb-models": Boosted(inputs=_named(*ALGORITHMS)),
    "bayes": Bayes(),
}
MODELS["best"] = Best(
    inputs=_named("bayes", *ALGORITHMS, "ubcf", "ibcf", "features", "familiarity")
)
MODELS |= {f"surprise-{name}": Surprise(algorithm=name) for name in ALGORITHMS}
PAPER = [*ALGORITHMS, *(name for name in MODELS if name.startswith("xgb"))]


def make(name: str, **settings: Any) -> Model:
    """A new, unfitted model. A blend hands each setting on to those of its inputs that have it."""
    if name not in MODELS:
        raise unknown("model", name, MODELS)
    valid = _settings_of(MODELS[name])
    for setting in settings:
        if setting not in valid:
            raise unknown(f"setting of {name}", setting, valid)
    return configured(MODELS[name], **settings)


def configured(learner: L, **settings: Any) -> L:
    """An unfitted copy with those of the settings that it, or any of its inputs, has."""
    own = {field.name: settings[field.name] for field in fields(learner) if field.name in settings}  # type: ignore[arg-type]
    if isinstance(learner, Blend) and "inputs" not in own:
        own["inputs"] = {
            name: configured(each, **settings) for name, each in learner.inputs.items()
        }
    return replace(learner, **own)  # type: ignore[type-var]


def _settings_of(learner: Learner) -> list[str]:
    inputs = learner.inputs.values() if isinstance(learner, Blend) else []
    inherited = [name for each in inputs for name in _settings_of(each)]
    return list(dict.fromkeys([field.name for field in fields(learner)] + inherited))  # type: ignore[arg-type]
