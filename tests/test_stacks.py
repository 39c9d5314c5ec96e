"""Blends, their trees, and the one path by which every model is fitted and scored."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest
import xgboost

from starcast import Model, StarcastError, Study, load, make
from starcast.evaluation import Trial
from starcast.evaluation.metrics import rmse
from starcast.evaluation.stacking import cross_fit
from starcast.models import SVD, Bayes, Best, Biases, Boosted, Ensemble, boosting, with_unknown
from starcast.models.base import Learner
from starcast.models.bayes import model as bayes
from starcast.models.boosting import correction_weight
from starcast.models.features import Familiarity
from starcast.models.kernels.trees import Trees
from starcast.models.sharing import SharedFit, Store
from tests.planted import halves, planted

TRAIN, HELD = halves(planted(300, 60, 9000, step=None))


class Oracle(Model):
    """Knows the planted truth, and tells it with a known distortion."""

    slope: float = 1.0

    def learn(self, ratings):
        truths = pd.concat([TRAIN, HELD]).pivot(index="user", columns="item", values="truth")
        self.truths_ = truths.rename(index=str, columns=str).loc[self.users_, self.items_].values

    def estimate(self, pairs):
        prediction = 3 + self.slope * (self.truths_[pairs.user, pairs.item] - 3)
        return pd.DataFrame({"prediction": prediction, "low": 2.5, "high": 3.5, "like": 0.25})


def error(model):
    return rmse(HELD.rating, model.fit(TRAIN).predict(HELD))


def test_an_ensemble_by_hand():
    first, second = (make(name).fit(TRAIN).predict(HELD) for name in ("ubcf", "ibcf"))
    assert make("cf-ensemble").fit(TRAIN).predict(HELD) == pytest.approx(0.3 * first + 0.7 * second)


def share_of_gap_closed(model):
    """0 for the timid oracle's error, as with no correction, and 1 for the truth's."""
    timid, right = error(Oracle(slope=0.3)), error(Oracle())
    return (timid - error(model)) / (timid - right)


def test_trees_undo_a_planted_distortion():
    assert share_of_gap_closed(Boosted(inputs={"timid": Oracle(slope=0.3)})) > 0.7


def test_best_moves_to_the_better_input_and_keeps_the_first_ones_interval():
    model = Best(inputs={"timid": Oracle(slope=0.3), "right": Oracle()}, most_trees=1)
    assert share_of_gap_closed(model) > 0.7
    assert model.weights_ == pytest.approx([1], abs=0.2)
    outputs = model.outputs(HELD)
    assert (outputs.like == 0.25).all()
    assert outputs.low.tolist() == np.minimum(2.5, outputs.prediction).tolist()
    assert outputs.high.tolist() == np.maximum(3.5, outputs.prediction).tolist()


class Parities(Learner):
    """Whether each id is odd, and a number that tells the pairs apart but says nothing."""

    def learn(self, ratings):
        pass

    def outputs(self, X):
        user, item = self.encode(X).original.to_frame().astype(int).to_numpy().T
        return pd.DataFrame({"user": user % 2, "item": item % 2, "noise": np.sin(user * 61 + item)})


@pytest.mark.parametrize("depths", [(1, 4), (4, 1)])
def test_trees_alone_find_an_interaction_at_the_depth_that_it_needs(depths):
    def checkered(frame):
        return frame.assign(rating=60 * ((frame.user + frame.item) % 2) + 30 * (frame.user % 2))

    model = Boosted(inputs={"parities": Parities()}, depths=depths, most_trees=60)
    predictions = model.fit(checkered(TRAIN)).predict(HELD)
    assert rmse(checkered(HELD).rating, predictions) < 5  # Trees of depth 1 miss by 30.


def test_a_stack_leaves_alone_an_input_that_cannot_be_bettered():
    noise = np.random.default_rng(0).normal(0, 0.5, len(TRAIN))
    train = load(TRAIN.assign(rating=TRAIN.truth + noise), scale=(-9, 15))
    inputs = {"right": Oracle(), "parities": Parities(), "familiarity": Familiarity()}
    model = Boosted(inputs=inputs, depths=(8,), rate=0.5, most_trees=30).fit(train)
    assert model.predict(HELD) == pytest.approx(HELD.truth)


def test_a_stack_fits_its_inputs_again_on_everything():
    model = Boosted(inputs={"baseline": Biases()}, most_trees=1).fit(TRAIN)
    expected = Biases().fit(TRAIN).predict(HELD)
    assert model.inputs_["baseline"].predict(HELD) == pytest.approx(expected)


def test_familiarity_against_pandas():
    train = TRAIN.assign(rating=TRAIN.rating.round())
    found = Familiarity().fit(train).outputs(HELD)
    for kind in ("user", "item"):
        ratings = train.groupby(kind).rating
        expected = {
            "count": ratings.size(),
            "mean": ratings.mean(),
            "deviation": ratings.std(ddof=0),
            "top share": (train.rating == 5).groupby(train[kind]).mean(),
            "low share": (train.rating <= 2).groupby(train[kind]).mean(),
        }
        for name, values in expected.items():
            assert np.allclose(found[f"{kind} {name}"], values[HELD[kind]]), name


def test_a_correction_counts_as_far_as_users_bear_it_out():
    random, user = np.random.default_rng(0), np.arange(4000) // 10
    correction, noise = random.normal(size=(2, 4000))
    weights = [
        correction_weight(correction, slope * correction + noise, user) for slope in (0, 0.5, 3)
    ]
    assert weights == pytest.approx([0, 0.5, 1], abs=0.04)
    assert correction_weight(correction, correction, np.zeros(4000, int)) == 0  # One user.


def test_trees_predict_as_xgboost_does():
    random = np.random.default_rng(0)
    features = random.integers(0, 9, (500, 4)).astype(np.float32)
    target = features[:, 0] * features[:, 1] + random.normal(size=500)
    features[random.random(features.shape) < 0.2] = np.nan
    data = xgboost.DMatrix(features, target)
    booster = xgboost.train({"max_depth": 5, "base_score": 0, "gamma": 30}, data, 30)
    trees = Trees.of(booster)
    assert trees.predict(features) == pytest.approx(booster.predict(data), abs=1e-4)
    gains = booster.get_score(importance_type="total_gain")
    assert np.bincount(trees.feature, trees.gain) == pytest.approx(list(gains.values()), rel=1e-4)


@pytest.mark.parametrize("kind", [Biases, Ensemble, Boosted])
@pytest.mark.parametrize("method", ["estimate", "predict"])
def test_a_subclass_is_scored_as_what_it_predicts(kind, method):
    def halved(self, pairs):
        return getattr(kind, method)(self, pairs) / 2 + 1

    inputs = {} if kind is Biases else {"inputs": {"a": make("mean"), "b": make("baseline")}}
    model, study = type("Mine", (kind,), {method: halved})(**inputs), Study(TRAIN)
    scored = study.validate(mine=model).runs["mine"].predictions
    assert np.array_equal(scored, model.fit(study.train).predict(study.trial.held))
    assert scored.max() <= 3.5


def test_ones_own_model_is_fitted_once_on_the_whole_training_part():
    sizes = []

    class Counting(Model):
        def learn(self, ratings):
            sizes.append(len(ratings))

        def estimate(self, pairs):
            return with_unknown(np.full(len(self.items_), 3.0), 3)[pairs.item]

    study = Study(TRAIN)
    study.validate(mine=Counting())
    assert sizes == [len(study.train)]


def test_the_old_hook_names_its_upgrade():
    old = type("Old", (Model,), {"learn": lambda *_: None, "score": lambda *_: None})
    with pytest.raises(StarcastError, match="rename `score`"):
        old().fit(TRAIN).predict(HELD)


@pytest.mark.slow
def test_a_stack_shares_its_inputs_fits_and_counts_their_time(monkeypatch, tmp_path):
    monkeypatch.setenv("STARCAST_CACHE", str(tmp_path))
    fits, learn = Counter(), SVD.learn
    monkeypatch.setattr(SVD, "learn", lambda self, r: fits.update([len(r)]) or learn(self, r))
    stack = Boosted(inputs={"svd": SVD()})
    parts = [Study(TRAIN).validate("svd"), Study(TRAIN).final("svd")]
    whole = Study(TRAIN).final(stack=stack)
    assert list(fits.values()) == [1, 1]
    assert whole.table.seconds["stack"] > 0.9 * sum(part.table.seconds["svd"] for part in parts)
    split = Study(TRAIN).split
    assert np.array_equal(
        whole.runs["stack"].predictions, stack.fit(split.development).predict(split.test)
    )


def test_a_slow_fit_counts_once_however_it_is_asked(monkeypatch):
    store, learn, ratings = Store(), Biases.learn, load(TRAIN)

    def learn_for_an_hour(model, ratings):
        store.spared += 3600
        learn(model, ratings)

    def ask_and_look_inside():
        fit = SharedFit(Biases(), ratings, store)
        return fit.outputs(ratings.untimed), fit.model

    monkeypatch.setattr(Biases, "slow_to_fit", True)
    monkeypatch.setattr(Biases, "learn", learn_for_an_hour)
    assert [round(store.timed(ask_and_look_inside)[1] / 3600) for _ in range(2)] == [1, 1]


@pytest.mark.slow
def test_large_data_gets_one_short_fit_for_validation_and_one_whole(monkeypatch, tmp_path):
    monkeypatch.setenv("STARCAST_CACHE", str(tmp_path))
    monkeypatch.setattr(bayes, "HALVED_ABOVE", 100)
    monkeypatch.setitem(bayes.PLANS, "standard", [(np.inf, 3, 12)])
    fits, learn = [], Bayes.learn
    monkeypatch.setattr(Bayes, "learn", lambda m, r: fits.append(m.plan(r)[1]) or learn(m, r))
    study = Study(TRAIN)
    stack = Best(inputs={"bayes": study.model("bayes")})
    study.validate("bayes")
    board = study.final("bayes", stack=stack)
    assert fits == [6, 12]
    alone = stack.fit(study.split.development).predict(study.split.test)
    assert np.array_equal(board.runs["stack"].predictions, alone)
    study.validate("bayes:sweeps=10")
    assert fits == [6, 12, 6, 12, 10]


@pytest.mark.slow
def test_a_large_hold_out_takes_the_deepest_trees(monkeypatch):
    monkeypatch.setattr(boosting, "DEEP_ABOVE", 100)
    depths, train = [], xgboost.train

    def noting_depth(parameters, *rest, **more):
        depths.append(parameters["max_depth"])
        return train(parameters, *rest, **more)

    monkeypatch.setattr(xgboost, "train", noting_depth)
    for rows in (100, 1000):
        make("xgb13", depths=(2, 4, 3), hold_out_rows=rows).fit(TRAIN)
    assert depths == [2, 4, 3, 4]


@pytest.mark.slow
def test_cross_fitting_never_learns_from_the_rating_that_it_predicts():
    stack, user = make("xgb13-baseline"), HELD.user.iloc[0]
    changed = HELD.assign(rating=HELD.rating.mask(HELD.user == user, 6 - HELD.rating))
    ours, theirs = (
        cross_fit(Trial(load(TRAIN), load(held), Store()), stack).predictions
        for held in (HELD, changed)
    )
    assert np.array_equal(ours[HELD.user == user], theirs[HELD.user == user])
    assert not np.array_equal(ours, theirs)
