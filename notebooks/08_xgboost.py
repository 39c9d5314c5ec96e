# ---
# jupyter:
#   jupytext:
#     formats: ipynb,py:percent
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Boosted stacks
#
# Each of our models so far began with a formula that we chose. Much of machine learning works
# differently. We describe each case by a row of numbers, called *features*, and hand the table to a
# general-purpose learner, which works out the formula for itself.
#
# [Chivukula et al. (2026)](https://arxiv.org/abs/2602.24125) did this for ratings, with 13 features
# and a learner called XGBoost. They then added the predictions of the previous chapter's models as
# further features, and reported that the error rose. That is a puzzle, since a learner is free to
# ignore a feature that does not help. **Do extra features hurt?**

# %% tags=["install"]
# Installs starcast where it is missing, as in Colab. Elsewhere this cell does nothing.
from importlib.metadata import distributions
from pathlib import Path

if not any(distributions(name="starcast")):
    in_checkout = Path("../src/starcast").is_dir()
    source = ".." if in_checkout else input("starcast's folder, wheel or git+https address: ")
    # %pip install --quiet "{source}"

# %% tags=["parameters"]
data = "sample"  # A known name, or the path of a file, folder or archive.
split = None  # "random", "temporal" or "latest". None chooses as suits the data.
seed = 0
effort = "standard"  # Or "quick".
options = {}  # Any other setting, such as {"folds": 3}.

# %%
import numpy as np
import pandas as pd
import seaborn as sns
import xgboost

from starcast import Study
from starcast.data import example
from starcast.data.slices import small_slice
from starcast.display import (
    diagrams,
    method_diagrams,
    model_charts,
    plain,
    rows_used,
    sampling,
    say,
    set_up_notebook,
    show_figure,
    show_progress,
    show_table,
    verdict,
)
from starcast.evaluation.metrics import rmse
from starcast.evaluation.published import PAPER_MODELS, PAPER_STACKS, models_before
from starcast.evaluation.stacking import cross_fit, last_stage
from starcast.models import Features

set_up_notebook()
study = Study.from_parameters(globals())

# %% [markdown]
# ## A rating as a row of numbers
#
# A user's id and an item's id mean nothing to a general learner, so we replace them with things
# that we know about that user and that item. We hide a fifth of the ratings in our small slice of
# the data, and compute their features from the rest. Here are a few of them, with four features
# each. Cover the column of ratings, and try to guess it from the others. That is the learner's
# task.

# %% tags=["shown", "sampled"]
small = small_slice(study.train)
hidden = small.sample(frac=0.2, random_state=seed).reset_index()
known = small.drop(hidden["index"])
table = Features().fit(known[["user", "item"]], known.rating).outputs(hidden[["user", "item"]])
some = ["user average", "item average", "similar user 1", "similar item 1"]
hidden[["title", "rating"]].join(table[some]).set_index("title").head(5).round(1)

# %% [markdown]
# The column "similar user 1" is the rating that this item got from the most similar user who rated
# it. The column "similar item 1" is the rating that this user gave to the most similar item that
# they rated. The full set, in [the diagram](#fig-features), has five of each, and three averages:
# the user's, the item's and the global average of all the ratings. The last is the same in every
# row, so it can tell the learner nothing, but we keep it to follow the study.

# %%
caption = "The 13 features of a pair. Neighbours are in order of similarity."
show_figure(diagrams.feature_vector(), "features", caption)

# %% [markdown]
# The study can be read in two ways. Its text says that each of these similar users and items, or
# neighbours, contributes its *similarity* as the feature. But a public notebook, whose counts and
# examples match the study's, uses each neighbour's *rating*, as we did above. We build both
# readings, use ratings unless we say otherwise, and compare the two later.
#
# ## The features in pandas
#
# We measure similarity by applying [the cosine](04_ubcf.ipynb#eq-cosine) to the raw ratings, with 0
# for a gap. Where there are fewer than five neighbours, the item's average stands in for a missing
# user's rating, and the user's average for a missing item's. A missing similarity is 0. One
# function serves for users and for items, because the grid can be transposed.


# %% tags=["method"]
def five_nearest(grid, row, column, reading):
    filled = grid.fillna(0)
    unit = filled.div(np.linalg.norm(filled, axis=1), axis=0).fillna(0)
    ratings = grid[column].drop(row).dropna()
    similarity = unit.loc[ratings.index] @ unit.loc[row]
    nearest = similarity[similarity > 1e-9].nlargest(5)
    if reading == "similarities":
        return [*nearest, *[0] * 5][:5]
    return [*ratings[nearest.index], *[grid[column].mean()] * 5][:5]


def features(grid, user, item, reading="ratings"):
    averages = [grid.stack().mean(), grid.loc[user].mean(), grid[item].mean()]
    by_users = five_nearest(grid, user, item, reading)
    by_items = five_nearest(grid.T, item, user, reading)
    return averages + by_users + by_items


grid = known.pivot(index="user", columns="item", values="rating")
asked = known[["user", "item"]].head(20)
ours = [features(grid, user, item, "similarities") for user, item in asked.to_numpy()]
library = Features(reading="similarities").fit(known[["user", "item"]], known.rating)
assert np.allclose(ours, library.outputs(asked), atol=1e-4)

by_library = Features().fit(example.RATINGS).outputs(example.QUESTION)
assert np.allclose(features(example.GRID, "A", "5"), by_library)

# %% [markdown]
# [The table](#tbl-vector) has the features of user A and item 5 in [the worked
# example](00_introduction.ipynb#tbl-example). To check one by hand, multiply the rows of users A
# and B: 5 × 4 + 4 × 5 + 2 × 2 = 44. The sums of their squares are 54 and 70, so their cosine is
# $44 / \sqrt{54 \times 70} = 0.72$. Only user C is closer to A, so B is "similar user 2", and
# contributes either that similarity or the 5 that B gave to item 5. Just four users have rated the
# item, so its average of 3 stands in for the rating of "similar user 5".

# %%
readings = {each: features(example.GRID, "A", "5", each) for each in ["ratings", "similarities"]}
vector = pd.DataFrame(readings, by_library.columns).rename_axis("feature")
show_table(vector, "vector", "The features of user A and item 5, in both readings.", ".2f")

# %% [markdown]
# ## Trees, and boosting
#
# A *decision tree* predicts by asking yes-or-no questions about the features, as in [the
# diagram](#fig-tree). Each answer leads to another question, until we reach a *leaf*, which holds a
# number. For user A and item 5, the item's average of 3 is not above 3.5, and the user's average of
# 3.5 is above 3, so this tree would predict 3.2. The number of questions on the way is the tree's
# *depth*. Since each question depends on the last answer, a tree can use one feature for some pairs
# and another for the rest, which a weighted average cannot do.

# %%
show_figure(method_diagrams.tree(), "tree", "A made-up decision tree of depth 2.")

# %% [markdown]
# A small tree is crude, and a large one overfits. *Boosting* uses many small ones. We start by
# predicting the mean, and fit a small tree to the residuals. We add a fraction $\eta$ (eta) of that
# tree's output to the prediction, which leaves slightly smaller residuals, and fit the next tree to
# those. After $M$ rounds, the prediction for a row of features $x$ is
#
# <a id="eq-boosting"></a>
#
# $$\hat r = \mu + \eta \, f_1(x) + \eta \, f_2(x) + \dots + \eta \, f_M(x).$$
#
# The fraction $\eta$ is a learning rate, as in the previous chapter. Each tree $f$ is chosen to
# minimise a loss, which is the sum of the squared errors that remain, plus $\lambda$ times the
# square of each leaf's value. We solved that problem for a bias, and the answer was [the shrunk
# mean](03_regularisation.ipynb#eq-regularised). So if the $n$ residuals that reach a leaf add up to
# $S$, the leaf's best value is $S / (n + \lambda)$. Compared with a value of 0, this lowers the
# loss by $S^2 / (n + \lambda)$. That fall is called the leaf's *gain*, and the best question is the
# one whose two leaves gain most in total. (It is measured in training, unlike the gain in held-out
# RMSE by which we compare two models.)
#
# ## Boosting in NumPy
#
# We write boosting for trees with a single question, which are called *stumps*. The question is
# whether one feature is above some threshold. To find the best stump, we try every feature, with
# each of its values as the threshold.


# %% tags=["method"]
def best_stump(X, residual, penalty=1):
    candidates = []
    for name in X:
        values = X[name].to_numpy()
        thresholds = np.unique(values)
        above = values > thresholds[:, None]  # A row of answers for each question.
        sums = np.array([~above @ residual, above @ residual])
        leaves = sums / (np.array([(~above).sum(1), above.sum(1)]) + penalty)
        gains = (sums * leaves).sum(axis=0)
        at = gains.argmax()
        candidates.append((gains[at], name, thresholds[at], *leaves[:, at]))
    return max(candidates)[1:]


def boost(X, y, rounds, rate=0.3):
    prediction, stumps = np.full(len(y), y.mean()), []
    for _ in range(rounds):
        name, threshold, no, yes = best_stump(X, y - prediction)
        prediction += rate * np.where(X[name] > threshold, yes, no)
        stumps.append((name, threshold, rate * no, rate * yes))
    return prediction, pd.DataFrame(stumps, columns=["feature", "above", "if no", "if yes"])


# %% [markdown]
# The easiest way to see it work is on a made-up curve with a single feature, as in [the
# figure](#fig-boosting). There we also check it against XGBoost, the library of [Chen and Guestrin
# (2016)](https://doi.org/10.1145/2939672.2939785), which does the same with deeper trees and much
# faster.

# %% tags=["method"]
rng = np.random.default_rng(0)
curve = pd.DataFrame({"x": np.linspace(0, 6, 150)})
y = rng.normal(np.sin(curve.x), 0.25)
fits = {rounds: boost(curve, y, rounds)[0] for rounds in [1, 5, 50]}

same = {"max_depth": 1, "eta": 0.3, "lambda": 1, "base_score": y.mean(), "tree_method": "exact"}
trees = xgboost.train(same, xgboost.DMatrix(curve, y), 50)
assert np.allclose(fits[50], trees.predict(xgboost.DMatrix(curve)), atol=1e-4)

# %%
ax = sns.scatterplot(x=curve.x, y=y, color="grey", s=8, linewidth=0)
lines = pd.DataFrame(fits, curve.x).rename(columns=str).rename_axis(columns="Rounds")
sns.lineplot(lines, drawstyle="steps-mid", ax=ax).set(xlabel="The feature", ylabel="The target")
show_figure(ax, "boosting", "Each round adds one step, and many small steps can follow a curve.")

# %% [markdown]
# ## One prediction by hand
#
# Now we boost for four rounds on the hidden ratings with which we began, using all 13 features, and
# follow the first of those ratings through the stumps. Each row below is one stump. It asks whether
# the feature's `value` is above the threshold in the column `above`, and adds the number under
# `if yes` or `if no`. Those numbers have already been multiplied by the learning rate.

# %% tags=["shown", "sampled"]
prediction, stumps = boost(table, hidden.rating.to_numpy(), rounds=4)
stumps["value"] = table.loc[0, stumps.feature].to_numpy()
stumps["added"] = np.where(stumps.value > stumps.above, stumps["if yes"], stumps["if no"])
assert np.isclose(hidden.rating.mean() + stumps.added.sum(), prediction[0], atol=1e-4)
stumps.round(2)

# %% tags=["sampled"]
say(f"""
    We start from the mean, {hidden.rating.mean():.2f}, and the last column adds
    {stumps.added.sum():+.2f}. Allowing for rounding, that predicts {prediction[0]:.2f} for this
    user's rating of the {study.noun} “{plain(hidden.title[0])}”.
""")

# %% [markdown]
# ## Stacking, and its leak
#
# A feature can be any number that we know about a pair, including another model's prediction. A
# learner that is fed the predictions of other models is called a *stack*, and those models are its
# *inputs*. It is like the ensemble of [an earlier chapter](06_ensemble.ipynb), with trees in place
# of the weighted average.
#
# There is a trap here. The obvious procedure is to fit the inputs on the training ratings, and then
# train the trees on those same ratings. But a model predicts the ratings that it has seen much
# better than new ones, as we saw in [the previous chapter](07_surprise.ipynb#fig-epochs). Even an
# item's average gives the answer away, if the rating to be predicted is the only one that the item
# has. The trees learn to trust these features more than they will deserve on new pairs. This is the
# leakage that we met in the introduction: the answer has found its way into the features.
#
# The cure is in [the diagram](#fig-stack). We set some ratings aside, fit the inputs without them,
# and train the trees on those ratings alone. The trees then see the inputs as they really perform.
# Afterwards the inputs can be fitted again on everything.

# %%
caption = "The trees learn from held-out ratings. Their inputs are then fitted again on everything."
show_figure(diagrams.stack(), "stack", caption)

# %% [markdown]
# Let us build a stack both ways, from the 13 features and the model `svd`. The two versions train
# their trees on the same ratings, called `aside`, with the same settings. They differ only in
# whether the inputs had seen those ratings. We then score both on new ratings, `side.held`, which
# neither the inputs nor the trees have seen.


# %% tags=["method", "sampled"]
def describe(seen, pairs):
    """The features of some pairs, from inputs that are fitted on the ratings `seen`."""
    table = Features().fit(seen).outputs(pairs)
    return table.assign(svd=study.model("svd").fit(seen).predict(pairs))


side = study.side_trial()
rest, aside = study.splitter.hold_out(side.train)
new_pairs = xgboost.DMatrix(describe(side.train, side.pairs))
leak = {}
for way, seen in {"leaky": side.train, "leak-free": rest}.items():
    taught = xgboost.DMatrix(describe(seen, aside.pairs()), aside.rating)
    trees = xgboost.train({"max_depth": 3, "eta": 0.1}, taught, 60)
    leak[way] = {
        "RMSE in training": rmse(aside.rating, trees.predict(taught)),
        "RMSE on new ratings": rmse(side.held.rating, trees.predict(new_pairs)),
    }

# %% tags=["sampled"]
used = rows_used(study.sample, study.split.development, "ratings outside the test part")
promised, delivered = leak["leaky"].values()
caption = f"""The leaky stack scores {promised:.4f} on the ratings that it learnt from, and
    {delivered:.4f} on new ones, where the leak-free stack scores
    {leak["leak-free"]["RMSE on new ratings"]:.4f}. This experiment uses {used}."""
show_table(pd.DataFrame(leak).T.rename_axis("Stack"), "leak", caption)

# %% [markdown]
# Compare the two columns of [the table](#tbl-leak). What makes a leak dangerous is that it looks
# like success: the more of the answer that gets into the features, the better the score in
# training. Only ratings that took no part in any stage can expose it.
#
# ## The experiment
#
# The library builds the study's five stacks without a leak. The model `xgb13` has only the 13
# features. The model `xgb13-baseline` adds the prediction of `baseline`, `xgb13-knn` also adds both
# neighbourhood models, and `xgb13-all` adds both factor models as well. The last, `xgb-models`, has
# the five predictions and no other features. As in the study, the inputs keep Surprise's default
# settings.
#
# These stacks tune their own trees, so they need no separate tuned form. Boosting starts from the
# mean of the input models' predictions, or from the mean rating in `xgb13`, and the trees learn a
# correction to that start. They learn it from four fifths of the users in the ratings that were set
# aside. The other fifth serve to choose the depth, and to stop the boosting when it no longer
# helps. If there are input models to fall back on, the correction is also scaled down, possibly to
# nothing, unless it clearly helps those users.
#
# In this experiment the ratings that we set aside are the validation ratings, and that raises the
# same danger again: we must not score the trees on ratings that they learnt from. So `cross_fit`
# deals the validation users into three folds, and predicts each fold with trees that learnt from
# the other two. (With very many validation ratings we may save time: we use two folds, and trees
# of only the greater of the two depths that we would otherwise try.)

# %% tags=["shown", "sampled"]
stacks = {name: cross_fit(study.trial, study.model(name)) for name in PAPER_STACKS}
board = study.validate(*models_before("xgb13")).adding(stacks)
show_progress(board, PAPER_STACKS, "stacks", "Validation scores of the five stacks.")

# %% [markdown]
# [The figure](#fig-ten-models) sets the stacks beside their inputs, which makes the ten models of
# the study. Its intervals are wide because some users are harder to predict than others, whatever
# the model. To compare two models, use the paired intervals in the text. Where all the ratings are
# above 0, the figure also shows the study's second measure, the mean absolute percentage error
# (MAPE), which divides each error by the true rating.

# %% tags=["sampled"]
ten = board.table.loc[[*PAPER_MODELS, *PAPER_STACKS]]
caption = f"Of the study's ten models, `{ten.rmse.idxmin()}` has the lowest RMSE. {sampling(board)}"
show_figure(model_charts.errors(ten, mape=True), "ten-models", caption)

# %% tags=["sampled"]
extra = board.gain("xgb13-all", "xgb13")
over_input = board.gain("xgb13-all", board.best(*PAPER_MODELS))
over_tuned = board.gain("xgb13-all", board.best(*models_before("xgb13")))
finding = "reproduced here" if extra.sign < 0 else "not reproduced here"
say(f"""
    The finding that extra features hurt is {finding}: {verdict(extra)}. Set against the best of its
    own inputs, {verdict(over_input, "the full stack")}. Set against the best of all our earlier
    models, tuned ones included, {verdict(over_tuned, "it")}.
""")

# %% [markdown]
# Why might extra features hurt in one experiment and help in another? One possible cause is a leak,
# although we have not seen the authors' code and do not claim that it has one. Another is the data.
# The study split the Netflix ratings by time, so that many of the ratings to be predicted came from
# users whom no model had met. For those users the extra predictions carry little information, and
# small differences between models may be chance.
#
# Finally, we return to the two readings of the study's description. To see which is the more
# useful, we fit `xgb13` once with the neighbours' ratings and once with their similarities.

# %% tags=["sampled"]
other = study.model("xgb13", features__reading="similarities")
gain = study.validate("xgb13", on=side, other=other).gain("xgb13", "other")
say(f"On {used}, {verdict(gain, 'the reading with ratings', 'the one with similarities')}.")

# %% [markdown]
# ## What the model learnt, and where it fails
#
# There can be hundreds of trees, which is too many to read one by one. But each question was chosen
# for its gain, the amount by which it lowered the loss in training, so we can add up the gains of
# the questions about each feature. A feature's share of the total is called its *importance*.

# %% tags=["shown", "sampled"]
importance = last_stage(study.trial, study.model("xgb13-all")).importance()
importance.index = importance.index.str.removeprefix("features: ")
top = importance.nlargest(10)
ax = sns.barplot(x=100 * top.to_numpy(), y=top.index, color="C1")
ax.bar_label(ax.containers[0], fmt="{:.1f}", padding=2)
ax.set(xlabel="Share of the trees' gain (%)", ylabel="", xmargin=0.08)
caption = f"In `xgb13-all`, “{top.idxmax()}” leads. These ten earn {top.sum():.0%} of the gain."
caption = caption if top.any() else "The trees of `xgb13-all` found no question worth asking."
show_figure(ax, "importance", caption)

# %% [markdown]
# Read [the figure](#fig-importance) with care. These trees only correct the mean of the five
# models, so a feature is important if it shows where that mean goes wrong, and not if it merely
# predicts ratings well. When two features say much the same, chance decides which gets the credit.
# And trees will find some gain even in noise, so an importance is no proof that a feature helps on
# new ratings.
#
# A stack knows only what its features tell it. It never sees which user or which item a row is
# about, so it cannot discover a taste that its inputs have missed. It is also costly, since every
# input must be fitted twice, and its trees learn from only the few ratings that were set aside.
#
# ## Summary
#
# - Features turn each pair of a user and an item into a row of numbers, which any learner can use.
# - Boosting adds up many small trees, each fitted to the residuals that the earlier ones leave.
# - A stack uses other models' predictions as features.
# - The trees must learn from ratings that those models did not see, or the answer leaks into the
#   features.

# %% tags=["sampled"]
best = board.best()
say(f"The score to beat is now an RMSE of {board.table.rmse[best]:.4f}, from `{best}`.")

# %% [markdown]
# ## Exercises
#
# **Exercise 1.** Four rows have the feature values 1, 2, 3 and 4, and the residuals −2, −1, 1
# and 2. With $\lambda = 1$, find the best stump on paper, and then check.

# %% tags=["solution"]
best_stump(pd.DataFrame({"x": [1, 2, 3, 4]}), np.array([-2.0, -1, 1, 2]))

# %% [markdown] tags=["solution"]
# Asking whether the feature is above 2 gives sums of −3 and 3, and a gain of 9/3 + 9/3 = 6. Either
# of the other cuts gains 4/2 + 4/4 = 3. The leaves hold −1 and 1, which are the means −1.5 and 1.5
# after shrinkage.

# %% [markdown]
# **Exercise 2.** Can boosting overfit? On the made-up curve we know the truth, which is $\sin x$.
# With a learning rate of 1, measure the error against the noisy targets and against the truth,
# after 3, 30 and 1,000 rounds.

# %% tags=["solution", "sampled"]
rows = {}
for rounds in [3, 30, 1000]:
    fit = boost(curve, y, rounds, rate=1)[0]
    rows[rounds] = {
        "against the targets": rmse(y, fit),
        "against the truth": rmse(np.sin(curve.x), fit),
    }
pd.DataFrame(rows).T.rename_axis("rounds").round(3)

# %% [markdown] tags=["solution"]
# The first error keeps falling, while the second falls and then rises, as the stumps begin to chase
# single points. This is why the library stops boosting when held-out ratings no longer improve.

# %% [markdown]
# **Exercise 3.** Build the purest leak. Make 1,000 ratings that are nothing but noise, and assign
# them at random to 500 items. Boost on one feature, the item's average. What RMSE do the trees
# reach in training, and what is the best that they could do on new ratings?

# %% tags=["solution"]
rng = np.random.default_rng(0)
noise = pd.DataFrame({"item": rng.integers(500, size=1000), "rating": rng.normal(size=1000)})
average = noise.groupby("item").rating.transform("mean").round(1).to_frame("item average")
fit = boost(average, noise.rating.to_numpy(), rounds=30)[0]
scores = {"in training": rmse(noise.rating, fit), "at best": noise.rating.std()}
pd.Series(scores, name="RMSE").round(2)

# %% [markdown] tags=["solution"]
# There is nothing to learn, so no model can beat guessing the mean. The trees seem to, because each
# rating is a large part of its own item's average.

# %% [markdown]
# **Exercise 4.** Is a flexible stack better than a plain average? Take the mean of the validation
# predictions of the five input models, and compare its RMSE with that of `xgb-models`, which has
# the same five numbers to work with.

# %% tags=["solution", "sampled"]
average = np.mean([board.runs[name].predictions for name in PAPER_MODELS], axis=0)
scores = {"average": rmse(board.held.rating, average), "trees": board.table.rmse["xgb-models"]}
pd.Series(scores, name="RMSE")

# %% [markdown] tags=["solution"]
# The difference is all that the trees have added. With few ratings to learn from it may be nothing,
# because the library applies a correction only when it has evidence for one.

# %% [markdown]
# ## Further reading
#
# [James et al. (2013)](https://doi.org/10.1007/978-1-4614-7138-7) have a gentle chapter on trees
# and boosting. [Chen and Guestrin (2016)](https://doi.org/10.1145/2939672.2939785) derive the gain
# for any loss, and explain what makes XGBoost fast. [Kaufman et al.
# (2012)](https://doi.org/10.1145/2382577.2382579) collect real cases of leaks, and show how to
# avoid them.

# %% [markdown] tags=["navigation"]
# Previous: [Matrix factorisation](07_surprise.ipynb) ·
# Next: [A Bayesian model](09_bayesian.ipynb)
