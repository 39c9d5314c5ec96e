"""Models against hand calculations, naive loops and Surprise."""

from contextlib import contextmanager

import numpy as np
import pandas as pd
import pytest
import surprise
from hypothesis import given
from hypothesis import strategies as st

from starcast import load, make
from starcast.evaluation.metrics import rmse
from starcast.models import Features
from starcast.models.kernels import search
from starcast.models.kernels.search import largest, top_k
from starcast.models.kernels.similarity import Similarity
from starcast.models.kernels.sparse import Rows
from starcast.parallel import spans
from tests.planted import halves, planted

TRAIN, HELD = halves(planted(70, 40, 900, step=None))  # Continuous ratings leave no ties.
GRID = TRAIN.pivot(index="user", columns="item", values="rating")


def cosines(rows):
    unit = rows.fillna(0).div(np.linalg.norm(rows.fillna(0), axis=1), axis=0)
    return unit @ unit.T


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("mean", 3),
        ("movie-bias", 1),
        ("movie-user-bias", 1),  # 3 − 2 − 1, clipped.
        ("reg-movie-bias", 3 - 2 / 3.4),
        ("reg-movie-user-bias", 3 - 2 / 3.4 + (0 - 2 / 4.4) / 6.1),
    ],
)
def test_biases_by_hand(name, expected):
    train = pd.DataFrame({"user": list("aab"), "item": list("xyx"), "rating": [5, 1, 3]})
    asked = pd.DataFrame({"user": ["b"], "item": ["y"]})
    assert make(name).fit(train).predict(asked) == pytest.approx([expected])


@pytest.mark.parametrize("name", ["ubcf", "ibcf"])
@pytest.mark.parametrize("among_raters", [False, True])
def test_neighbours_against_loops(name, among_raters):
    mean = TRAIN.rating.mean()
    item_bias = (GRID - mean).sum() / (GRID.count() + 2.4)
    user_bias = (GRID - mean - item_bias).sum(axis=1) / (GRID.count(axis=1) + 5.1)
    residuals = (GRID - mean - item_bias).sub(user_bias, axis=0)
    rows = residuals if name == "ubcf" else residuals.T
    similar, expected, support = cosines(rows), [], []
    for user, item in zip(HELD.user, HELD.item, strict=True):
        row, column = (user, item) if name == "ubcf" else (item, user)
        weights, values = similar[row].drop(row), rows[column].dropna()
        weights = weights[values.index].loc[lambda w: w > 0] if among_raters else weights
        weights = weights.nlargest(7).filter(values.index)
        correction = weights @ values[weights.index] / weights.abs().sum() if len(weights) else 0
        expected.append(np.clip(mean + item_bias[item] + user_bias[user] + correction, 1, 5))
        support.append(weights.abs().sum())
    model = make(name, k=7, among_raters=among_raters).fit(TRAIN)
    assert model.predict(HELD) == pytest.approx(expected, abs=1e-4)
    assert model.outputs(HELD).support.tolist() == pytest.approx(support, abs=1e-4)


@pytest.mark.parametrize("reading", ["ratings", "similarities"])
def test_features_against_loops(reading):
    found = Features(reading=reading).fit(TRAIN).outputs(HELD).to_numpy()
    sides = [(rows, cosines(rows)) for rows in (GRID, GRID.T)]
    for features, user, item in zip(found, HELD.user, HELD.item, strict=True):
        expected = [TRAIN.rating.mean(), GRID.loc[user].mean(), GRID[item].mean()]
        for (rows, similar), row, column in zip(sides, (user, item), (item, user), strict=True):
            values = rows[column].dropna()
            nearest = similar[row][values.index].loc[lambda s: s > 0].nlargest(5)
            padded = [*values[nearest.index], *[values.mean()] * 5]
            expected += (padded if reading == "ratings" else [*nearest, *[0] * 5])[:5]
        assert features == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("name", ["baseline", "knn-user", "knn-item"])
def test_our_implementations_give_surprises_predictions(name):
    train, held = halves(planted(150, 110, 9000, step=None))  # More than 40 raters to choose from.
    options = {"name": "pearson_baseline", "user_based": name == "knn-user"}
    theirs = (
        surprise.BaselineOnly() if name == "baseline" else surprise.KNNBaseline(sim_options=options)
    )
    data = surprise.Dataset.load_from_df(train[["user", "item", "rating"]], surprise.Reader())
    theirs.fit(data.build_full_trainset())
    expected = [theirs.predict(*pair).est for pair in zip(held.user, held.item, strict=True)]
    for ours in (name, f"surprise-{name}"):
        assert make(ours).fit(train).predict(held) == pytest.approx(expected, abs=2e-4)


@pytest.mark.parametrize("name", ["svd", "svdpp"])
def test_our_factor_models_are_as_good_as_surprise(name):
    train, held = halves(planted(400, 100, 20_000))
    ours, theirs, biases = (
        rmse(held.rating, make(each).fit(train).predict(held))
        for each in (name, f"surprise-{name}", "baseline")
    )
    assert ours < theirs + 0.015 < biases - 0.05


def scattered(seed):
    """A small matrix of whole numbers, rich in ties, stated zeros and empty rows."""
    random = np.random.default_rng(seed)
    height, width = random.integers(2, 600), random.integers(1, 30)
    present = random.random((height, width)) < random.random(width) * random.choice([0.03, 1])
    dense = random.integers(-2, 3, present.shape) * present
    row, column = random.permutation(np.argwhere(present)).T
    return dense, present, Rows.of(row, column, dense[row, column], height)


@contextmanager
def forced(way):
    """Make the engine take one way, whatever it costs."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(search, "all_pairs_steps", lambda _: -1 if way == "all pairs" else np.inf)
        patch.setattr(search, "QUERY_CELLS", 2000)
        yield -1 if way == "panel" else np.inf


MEASURES = st.sampled_from([("cosine", 0), ("cosine", 3), ("pearson", 0), ("pearson", 3)])


@given(st.integers(0, 1000), MEASURES)
def test_similarities_against_dense_algebra(seed, measure):
    dense, present, rows = scattered(seed)
    name, shrinkage = measure
    shared, squares = present @ present.T.astype(float), dense**2 @ present.T
    norms = np.linalg.norm(dense, axis=1)
    norms = np.outer(norms, norms) if name == "cosine" else np.sqrt(squares * squares.T)
    n = shared if name == "cosine" else (shared - 1).clip(0)
    expected = dense @ dense.T / norms.clip(1e-9) * n / (n + shrinkage).clip(1e-9)
    np.fill_diagonal(expected, -np.inf)
    engine = Similarity(rows, dense.shape[1], name, shrinkage)
    asked = np.arange(rows.height)[::-1][: engine.block_rows].copy()
    assert np.allclose(engine.block(asked), expected[asked], atol=1e-5)


@given(st.integers(0, 1000), MEASURES, st.sampled_from([1, 7, 700]), st.booleans())
def test_every_way_finds_the_same_neighbours_to_the_bit(seed, measure, k, whole):
    dense, present, rows = scattered(seed)
    random, (height, width) = np.random.default_rng(seed), dense.shape
    if not whole:  # Now the order of a sum matters.
        dense = (dense * random.random(dense.shape)).astype(np.float32)
        rows = rows._replace(values=dense[rows.row_of_entries(), rows.columns])
    engine, everyone = Similarity(rows, width, *measure), np.arange(height)
    similar = np.concatenate([engine.block(everyone[s]) for s in spans(height, engine.block_rows)])
    order = np.argsort(-similar, kind="stable")[:, :-1]
    row, column = random.integers(0, height, 40), random.integers(0, width, 40)
    expected = np.zeros((2, 40, 2, k), np.float32)
    for query, (r, c) in enumerate(zip(row, column, strict=True)):
        raters = order[r][present[order[r], c] & (similar[r, order[r]] > 0)]
        for among_raters, others in enumerate([order[r, :k], raters[:k]]):
            held = similar[r, others] * present[others, c], dense[others, c]
            expected[among_raters, query, :, : len(others)] = held

    for way in ["scatter", "panel", "all pairs"]:
        with forced(way) as engine.panel_steps:
            nearest, weights = top_k(engine, everyone[::-1], k)
            assert np.array_equal(nearest[::-1], order[:, :k])
            assert np.array_equal(weights[::-1], np.take_along_axis(similar, order[:, :k], 1))
            for among_raters in (0, 1):
                found = search.neighbourhoods(
                    engine, row, column, k, among_raters, lambda *both: np.stack(both, 1)
                )
                assert np.array_equal(found, expected[among_raters])


def test_sparse_data_costs_only_its_shared_pairs(monkeypatch):
    monkeypatch.setattr(search, "all_pairs", None)
    row = np.arange(20_000)
    engine = Similarity(Rows.of(row, row // 2, np.ones(len(row)), len(row)), 10_000, "cosine")
    assert np.array_equal(top_k(engine, row, 1)[0][:, 0], row ^ 1)
    assert sum(block.starts[-1] for _, block in engine.blocks(row)) == len(row)


@given(st.integers(0, 1000), st.integers(1, 40), st.integers(1, 6000), st.sampled_from([3, 10**6]))
def test_largest_is_a_stable_sort(seed, k, length, distinct):
    values = np.random.default_rng(seed).integers(0, distinct, length).astype(np.float32)
    places = np.zeros(k, np.int32)
    found = largest(values, 0.0, np.zeros(k, np.float32), places)
    expected = [at for at in np.argsort(-values, kind="stable")[:k] if values[at] > 0]
    assert places[:found].tolist() == expected


def test_a_rows_own_rating_is_not_in_its_features():
    stack, ratings = make("xgb13-all"), load(TRAIN)

    def table_and_hold_out(ratings):
        rest, held = stack.hold_out(ratings)
        return stack.input_table(rest, held), held

    table, taught = table_and_hold_out(ratings)
    changed = TRAIN.assign(rating=TRAIN.rating.mask(ratings.among(taught), 6 - TRAIN.rating))
    other_table, other_taught = table_and_hold_out(load(changed))
    assert not np.allclose(taught.rating, other_taught.rating)
    pd.testing.assert_frame_equal(table, other_table, check_exact=True)


def test_a_temporal_stack_meets_cold_users():
    frame = planted().assign(timestamp=lambda frame: 1_500_000_000 + frame.user * 86_400)
    rest, taught = make("xgb13", split="temporal").hold_out(load(frame))
    assert taught.time.min() > rest.time.max()
    assert not rest.user_counts[taught.user].any()
