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
# # A Bayesian model
#
# A weather forecaster does not say that it will rain tomorrow, but that there is a 70% chance of
# rain. Our models have had no such modesty. Each one settles on a single set of numbers for a user
# and treats it as the truth, whether it rests on three ratings or three thousand. We have had to
# restrain them with penalties, and to search at length for the right ones.
#
# A *Bayesian* model keeps track of all the values that the numbers could plausibly have, and
# averages the predictions that follow from them. It turns out to need no tuning of penalties, and
# it can say how sure it is of each prediction. This is the longest chapter, and it assumes no
# knowledge of Bayesian statistics: we begin with a single unknown number, and build up from there.
# **What do we gain by admitting what we do not know?**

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
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd
import seaborn as sns

from starcast import Study
from starcast.data import example
from starcast.data.slices import per_item, small_slice
from starcast.data.split import sample_users
from starcast.display import (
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
from starcast.evaluation import calibration
from starcast.evaluation.diagnostics import AGREEMENT, diagnose_chains
from starcast.evaluation.experiments import SIDE_SWEEPS, ablation_steps
from starcast.evaluation.metrics import rmse
from starcast.evaluation.published import PAPER_STACKS, models_before
from starcast.evaluation.stacking import cross_fit

set_up_notebook()
study = Study.from_parameters(globals())

# %% [markdown]
# ## Learning one number
#
# Take the most rated item, and pretend that it has just been released. What is its bias? Before any
# rating arrives we do not know, but we are not wholly ignorant either, since most items have a bias
# near 0 and few have a very large one. We can express this as a bell-shaped curve over the possible
# values, which is high where a value is plausible and low where it is not. What we believe before
# seeing the data is called the *prior*.
#
# Now a rating arrives. A rating is the overall mean, plus the item's bias, plus some noise, so it
# does not reveal the bias exactly. But it is evidence: a high rating is easy to explain if the bias
# is high, and takes a lot of luck if the bias is low. For each possible value of the bias, we can
# work out how probable the rating would be if that value were true. This is called the
# *likelihood*.
#
# *Bayes' rule* says how to combine the two. Multiply the prior by the likelihood, value by value,
# and rescale the result so that it adds up to 1. What comes out is our belief after seeing the
# data, which is called the *posterior*:
#
# <a id="eq-bayes-rule"></a>
#
# $$\text{posterior} \propto \text{prior} \times \text{likelihood}.$$
#
# The sign $\propto$ means "is proportional to". When the next rating arrives, we multiply by its
# likelihood too. We can do all of this by brute force, for 801 candidate values of the bias. We let
# the noise follow a bell curve too. The width of such a curve is measured by its *standard
# deviation*, which is roughly the typical distance from its centre. We give the noise the standard
# deviation of all the ratings, and the prior half of that.


# %% tags=["shown"]
def bell(x, deviation):
    return np.exp(-0.5 * (x / deviation) ** 2)


items = per_item(study.train)
famous = items.ratings.idxmax()
ratings = study.train.rating[study.train.item == study.train.items.get_loc(famous)]
sigma = float(study.train.rating.std()) or 1.0

candidates = np.linspace(-2 * sigma, 2 * sigma, 801)
belief = bell(candidates, sigma / 2)  # The prior.
beliefs = {"0 (the prior)": belief / belief.sum()}
for count, rating in enumerate(ratings[:50], start=1):
    belief = belief * bell(rating - study.train.mean - candidates, sigma)
    belief = belief / belief.sum()
    if count in (1, 10, 50):
        beliefs[str(count)] = belief
beliefs = pd.DataFrame(beliefs, candidates).rename_axis(columns="Ratings seen")

# %%
ax = sns.lineplot(beliefs)
ax.set(xlabel="Possible bias of the item", ylabel="Probability of each candidate")
caption = f"""Our belief about the bias of the {study.noun} “{plain(items.title[famous])}” narrows
    as its ratings arrive."""
show_figure(ax, "beliefs", caption)

# %% [markdown]
# [The figure](#fig-beliefs) holds the whole idea of this chapter. One rating only nudges the prior.
# As ratings accumulate, the curve moves to where they point and grows narrower, so that its
# position is our estimate and its width is our uncertainty. An item that never gets many ratings
# keeps a wide curve, and the model knows that it does not know.
#
# We do not need brute force here. The bell curve is called the *normal distribution*, and is
# written $\mathcal N(\text{mean}, \text{variance})$, where the variance is the square of the
# standard deviation. When both the prior and the noise are normal, so is the posterior. Its formula
# is simplest in terms of *precision*, which is 1 divided by the variance, so that a narrow curve
# has a high precision. Let the prior have a mean of 0 and a precision of $\tau$ (tau), and let the
# noise have a precision of $\alpha$ (alpha). After $n$ ratings, which differ from the overall mean
# by the residuals $e_1$ to $e_n$, the posterior has
#
# <a id="eq-posterior"></a>
#
# $$\text{precision} = \tau + n \alpha, \qquad \text{mean} = \frac{\alpha \sum_k e_k}{\tau + n
# \alpha} = \frac{\sum_k e_k}{n + \tau / \alpha}.$$
#
# The first formula says that precisions add up: every rating brings the same amount of information.
# The second should look familiar. It is [the shrunk mean](03_regularisation.ipynb#eq-regularised),
# with the penalty $\lambda = \tau / \alpha$. So a penalty was a prior all along. That is useful to
# know, because both precisions have a meaning that we can measure: $\tau$ is high if the items'
# biases are much alike, and $\alpha$ is high if the ratings lie close to their predictions. A model
# that estimates them sets its own penalty.
#
# ## The model
#
# Now we treat every number in [the factor model](07_surprise.ipynb#eq-svd) in this way, as
# [Salakhutdinov and Mnih (2008)](https://doi.org/10.1145/1390156.1390267) did. Each bias and each
# factor has a normal prior, and a rating is the model's formula plus normal noise $\varepsilon$
# (epsilon) of precision $\alpha$:
#
# <a id="eq-opinion"></a>
#
# $$r_{ui} = \mu + b_u + b_i + q_i \cdot p_u + \varepsilon_{ui}.$$
#
# The posterior now says how plausible each complete set of biases and factors is. If we asked only
# for the single most plausible set, we would be minimising squared errors plus penalties, much as
# stochastic gradient descent (SGD) does. We ask instead for the *average* prediction over all the
# sets, each weighted by its plausibility. If the model is right, that average minimises the squared
# error that we should expect on a new rating, for the same reason that no single number predicts a
# set of ratings better than their mean.
#
# To see why the two answers differ, think of a user with three ratings. Many quite different
# vectors of factors explain those three about equally well. SGD picks one of them, and treats it as
# certain, although the others would predict differently for other items. In the average, the
# vectors' disagreements cancel, and only what they agree on is left.
#
# ## The Gibbs sampler
#
# Brute force is now out of the question. With 801 candidates for each unknown, ten unknowns would
# already have more combinations than any computer could list, and we have thousands. But we can
# estimate an average without listing everything, as an opinion poll does. If we can pick a few
# hundred sets of numbers at random, with plausible sets more likely to be picked, then the mean of
# their predictions is close to the average that we want. Each such set is called a *draw* from the
# posterior.
#
# The *Gibbs sampler* makes draws by turning one hard problem into many easy ones. Pretend for a
# moment that we know all the items' numbers. Then each user is a small separate problem like the
# one that we have just solved, and we can draw that user's numbers from a normal distribution. Next
# pretend that those draws are the truth, and draw each item's numbers in the same way. One round of
# this is called a *sweep*, and a long run of sweeps is called a *chain*.
#
# [The diagram](#fig-gibbs) shows a chain for just two unknowns, the bias of one user and the bias
# of one item. A high rating could be due to either, so the plausible pairs lie along a slanted
# ridge. The sampler moves sideways to draw one and then vertically to draw the other. It never
# settles down, and it is not meant to: it can be proved that, in the long run, it visits each
# region in proportion to its posterior probability. The first sweeps still reflect the arbitrary
# starting point, so we discard them, and call them the *burn-in*.

# %%
caption = "A Gibbs sampler draws one unknown at a time. The shading shows the posterior."
show_figure(method_diagrams.gibbs_steps(), "gibbs", caption)

# %% [markdown]
# It remains to write down the easy problem. A user has several unknowns, the factors $p_u$ and the
# bias $b_u$, so we need [the formula for one number](#eq-posterior) in matrix form. Let the matrix
# $A$ have a row for each item that the user rated, holding that item's factors followed by a 1,
# which is what multiplies the user's bias. Let the vector $t$ hold the user's ratings, less $\mu +
# b_i$. If the prior has the mean $m_u$ and the matrix of precisions $\Lambda$ (capital lambda),
# then
#
# <a id="eq-conditional"></a>
#
# $$P = \Lambda + \alpha A^\top A, \qquad (p_u, b_u) \sim \mathcal N \left( P^{-1} (\Lambda m_u +
# \alpha A^\top t), \; P^{-1} \right).$$
#
# The sign $\sim$ means "is drawn from", $A^\top$ is the transpose of $A$, and $P^{-1}$ is the
# inverse of $P$. That inverse takes the place of the variance, and is called the *covariance
# matrix*. The rest is as before: the precision $P$ is the prior's plus the data's, and the mean is
# a weighted sum divided by the precision. With no factors, $A$ is a column of ones, so that
# $A^\top A$ is $n$ and $A^\top t$ is the sum of the residuals. For now, the prior's mean $m_u$ is
# 0, and $\Lambda$ has one precision for each unknown on its diagonal, and zeros elsewhere.
#
# The precisions are unknown too, so each sweep draws them as well. Given $n$ numbers that scatter
# around 0, their precision is about $n$ divided by the sum of their squares. The posterior of that
# precision is a *gamma distribution*, which is a hump over the positive numbers near that value. We
# draw $\alpha$ in this way from the current errors, and the priors' precisions from the current
# biases and factors. This is the step that replaces tuning.
#
# ## The method in NumPy
#
# The function `draw_precision` makes that draw from a gamma distribution. Then `draw_side` draws
# one side, users or items, given the other. Each row of `own` holds the factors and then the bias,
# and `covariance` is $P^{-1}$. Finally, `gibbs` runs the chain, and keeps each sweep's predictions
# for the whole grid. It first shifts and rescales the ratings to a mean of 0 and a standard
# deviation of 1, so that the same starting values suit every rating scale.


# %% tags=["method"]
def draw_precision(values, rng):
    # The 1s are a weak prior, worth about one imaginary value.
    return rng.gamma((1 + len(values)) / 2, 2 / (1 + np.sum(values**2, axis=0)))


def draw_side(own, other, scores, alpha, rng):
    prior = np.diag(draw_precision(own, rng))
    for row in range(len(own)):
        rated = ~np.isnan(scores[row])
        A = np.column_stack([other[rated, :-1], np.ones(rated.sum())])
        t = scores[row, rated] - other[rated, -1]
        covariance = np.linalg.inv(prior + alpha * A.T @ A)
        mean = covariance @ (alpha * A.T @ t)
        own[row] = rng.multivariate_normal(mean, covariance, method="cholesky")


def gibbs(grid, factors, sweeps, seed):
    rng = np.random.default_rng(seed)
    mu, unit = np.nanmean(grid), np.nanstd(grid) or 1
    scores = (grid.to_numpy() - mu) / unit
    users, items = (rng.normal(0, 0.1, (count, factors + 1)) for count in grid.shape)
    alpha, draws = 1.0, []
    for _ in range(sweeps):
        draw_side(users, items, scores, alpha, rng)
        draw_side(items, users, scores.T, alpha, rng)
        fitted = users[:, :-1] @ items[:, :-1].T + users[:, -1:] + items[:, -1]
        alpha = draw_precision((scores - fitted)[~np.isnan(scores)], rng)
        draws.append(mu + unit * fitted)
    return np.array(draws[sweeps // 10 :])  # The first tenth is burn-in.


# %% [markdown]
# The library's model `bayes` has several further ideas, which we will come to. With those switched
# off, it is nearly our sampler, except that its priors also learn their means and the correlations
# between the factors. We run both on the small slice, with a fifth hidden. Both are random, so they
# cannot agree exactly. We ask only that the gap between their predictions, measured as an RMSE, is
# small beside the standard deviation of the ratings.

# %% tags=["method", "sampled"]
small = small_slice(study.train)
hidden = small.sample(frac=0.2, random_state=seed)
known = small.drop(hidden.index)
grid = known.pivot(index="user", columns="item", values="rating")
draws = gibbs(grid, factors=3, sweeps=200, seed=seed)
ours = pd.DataFrame(draws.mean(axis=0), grid.index, grid.columns).stack()
ours = ours.clip(known.rating.min(), known.rating.max())

steps = ablation_steps(study.model("bayes", rank=3, sweeps=200), study.train)
model = steps["plain factors"].fit(known[["user", "item"]], known.rating)
gap = rmse(ours, model.predict(ours.index.to_frame(index=False)))
assert gap <= 0.3 * (known.rating.std() or 1)
pd.Series({"gap": gap, "spread of the ratings": known.rating.std()}, name="size").round(2)

# %% [markdown]
# Was the averaging worth the trouble? [The figure](#fig-convergence) scores each single draw on the
# hidden ratings, and also the average of all the draws so far. A single draw includes the sampler's
# random wandering, so it is a poor predictor by itself. Unlike SGD, the average does not begin to
# overfit if we go on, since more sweeps only measure the same posterior more exactly.

# %% tags=["shown", "sampled"]
truth = hidden.pivot(index="user", columns="item", values="rating").reindex_like(grid).to_numpy()
truth = truth if np.isfinite(truth).any() else grid.to_numpy()  # If only unknown ids were hidden.
so_far = np.arange(1, len(draws) + 1)
forms = {"one draw": draws, "the average so far": draws.cumsum(axis=0) / so_far[:, None, None]}
errors = {name: np.nanmean((each - truth) ** 2, axis=(1, 2)) ** 0.5 for name, each in forms.items()}
errors = pd.DataFrame(errors, so_far)
ax = sns.lineplot(errors)
ax.set(xlabel="Sweeps after the burn-in", ylabel="RMSE")
sns.move_legend(ax, "lower center", bbox_to_anchor=(0.5, 1), ncols=2)
caption = f"""On the slice, a typical draw has an RMSE of {errors["one draw"].median():.4f}, and the
    average of all the draws has {errors["the average so far"].iloc[-1]:.4f}."""
show_figure(ax, "convergence", caption)

# %% [markdown]
# ## One prediction by hand
#
# We can do one step of the sampler on paper, for user A of [the worked
# example](00_introduction.ipynb#tbl-example), if we leave out the factors. Suppose that the last
# step happened to put each item at its mean rating, and that the precisions stand at $\tau = 4$ for
# the prior and $\alpha = 1$ for the noise.

# %%
residuals = (example.GRID.loc["A"] - example.GRID.mean()).dropna()
precision = 4 + len(residuals) * 1
mean, deviation = residuals.sum() / precision, precision**-0.5
drawn = mean + 0.5 * deviation
say(f"""
    User A's four ratings, less their items' means, add up to {residuals.sum():.2f}. By
    [the formula](#eq-posterior), the user's bias has a precision of 4 + 4 × 1 = {precision}. Its
    mean is that sum divided by the precision, or about {mean:.2f}, and its standard deviation is 1
    over the square root of the precision, or {deviation:.2f}. To draw a bias, we take a random
    number from the normal distribution with mean 0 and variance 1. If we get 0.5, say, we go half a
    standard deviation above the mean, to {drawn:.2f}. Item 5 has a mean of 3, so this sweep
    predicts {3 + drawn:.2f}.
""")

# %% [markdown]
# The next sweep would predict something else. Here is a summary of what many sweeps predict for
# user A and item 5, now with one factor. The mean is the model's prediction. With so few ratings
# much is in doubt, and the other two rows say how much: nine tenths of the draws lie between them.
# We have not clipped the draws, so that range can run off the scale.

# %% tags=["shown", "sampled"]
answers = pd.Series(gibbs(example.GRID, factors=1, sweeps=1000, seed=0)[:, 0, 4], name="prediction")
answers.describe(percentiles=[0.05, 0.95])[["mean", "5%", "95%"]].round(1)

# %% [markdown]
# ## Five further ideas
#
# A Gibbs sampler is easy to extend. Anything else that we believe about ratings becomes a few more
# unknowns, and one more step in the sweep. The library adds five such ideas.
#
# **Implicit feedback.** Our prior expects the same of every user. But before we see how someone
# rated their items, we already know which items they chose, and the model `svdpp` made use of that
# in [its formula](07_surprise.ipynb#eq-svdpp). Here the prior's mean $m_u$ is predicted from the
# set of items that the user rated, and each item's from the set of its raters. A user with few
# ratings is then shrunk towards people who chose similar things, instead of towards everyone.
#
# **Genres and years.** If the data describes its items, those facts help to predict each item's
# prior mean too. A little-known documentary starts out as a typical documentary.
#
# **Heteroscedastic noise.** The word means that the noise differs in size from case to case. Some
# people rate consistently and others erratically, and some items divide opinion. Each user and each
# item gets a weight that multiplies $\alpha$, so that an erratic user's ratings count for less, and
# predictions for that user are less sure.
#
# **Ordinal thresholds.** On a scale with few levels, the step from three stars to four need not be
# as large as the step from four to five, and some people never give a five at all. So we let [the
# model's formula](#eq-opinion) describe a hidden degree of liking, called the *latent score*. Each
# user has thresholds that cut this score into levels, much as a teacher cuts marks into grades. The
# sampler draws the latent scores and the thresholds along with everything else.
#
# **Time effects.** People's standards drift, an item's reputation changes, and ratings that are
# given in one session tend to share a mood. If the data has times, the model adds small biases for
# such periods.
#
# [The table](#tbl-ablation) switches these ideas on one after another, leaving out any that the
# data cannot support. An experiment that measures each part of a model like this is called an
# *ablation*. Each gain is over the row above, so an idea gets no credit for anything that an
# earlier one has already explained. The last two columns give the gain's 95% interval, and where
# that includes 0, the experiment has not shown that the idea helps. Every row costs a fit, so
# unless the data is small we use a sample of users, on which small gains may be lost in the noise.

# %% tags=["shown", "sampled"]
some = sample_users(study.sample, max(25_000, len(study.train) // 10), study.seed)
side = study.side_trial(some)
short = study.model("bayes", sweeps=SIDE_SWEEPS[study.settings.effort])
steps = ablation_steps(short, some)
ladder = study.validate(on=side, **steps)
timed = {name: run for name, run in ladder.runs.items() if run.timed is not None}
ladder = ladder.adding({name: run._replace(outputs=run.timed) for name, run in timed.items()})
gains = pd.DataFrame([ladder.gain(new, old) for old, new in pairwise(steps)]).set_index("model")
table = ladder.table[["rmse"]].join(gains[["value", "low", "high"]]).rename_axis("Model")
table.columns = ["RMSE", "Gain", "95% from", "to"]
used = rows_used(some, study.split.development, "ratings outside the test part")
caption = f"""The largest gain comes with {gains.value.idxmax()[2:]}. Each model has {short.sweeps}
    sweeps, and is scored on a held-out part of {used}. The intervals leave out the sampler's own
    randomness."""
show_table(table, "ablation", caption, "z.4f")

# %% [markdown]
# If the table has a row for time effects, that row has an advantage: the model was told when each
# held-out rating was given, so it could use the mood of the user's other ratings in that session. A
# recommender is asked about items that the user has not yet rated, and never has that information.
# Everywhere else, we therefore score the model without it unless we say otherwise.
#
# ## Can we trust the chain?
#
# Each draw starts from the one before, so it tends to resemble it, and a chain can spend a long
# time in one corner of the posterior. The library hurries its chain along by *over-relaxation*, an
# idea of [Adler (1981)](https://doi.org/10.1103/PhysRevD.23.2901). If a user's vector lies on one
# side of the mean in [the formula for a draw](#eq-conditional), the next draw is made to favour the
# other side, in a way that leaves the distribution unchanged.
#
# The library also avoids our `np.linalg.inv`, which is slow when there are many factors. It finds
# each draw approximately, by a few steps of *conjugate gradients*, a method that solves linear
# equations by improving a guess. It then applies a *Metropolis test*, which now and then rejects
# the move and keeps the old vector, with just the probability that makes up for the approximation.
# As [Gilavert et al. (2015)](https://arxiv.org/abs/1409.0606) showed, such a chain still has the
# right distribution.
#
# That promise is for the long run, though, and we stop after a few hundred sweeps at most. To see
# whether that is enough, we run four chains from different random starts, and compare them by two
# measures.
#
# - $\hat R$ (R-hat) cuts each chain into halves, and compares the spread of all the draws together
#   with the spread inside one half. If all the halves have explored the same ground, it is close
#   to 1. We will say that the chains agree if it is below 1.05, although careful statistical work
#   asks for 1.01.
# - The *effective sample size* (ESS) is the number of independent draws that would give an estimate
#   as precise as our dependent ones do. With an ESS of 100, the sampler's own error is about a
#   tenth of the posterior's standard deviation. Over-relaxed draws partly cancel each other's
#   errors, so the ESS can even exceed the number of draws.
#
# We measure both on predictions and not on factors, because two chains can have quite different
# factors that predict the same. Four chains cost four fits, so we use a sample of users if the data
# is not tiny, and follow up to 200 random pairs of a user and an item.

# %% tags=["shown", "sampled"]
few = sample_users(study.train, study.settings.side_rows // 40, study.seed)
rng = np.random.default_rng(seed)
asked = few.take(rng.permutation(len(few))[:200])
asked = replace(asked, item=rng.permutation(asked.item))
checked = diagnose_chains(study.model("bayes"), few, asked, chains=4)
measures = pd.DataFrame({"R-hat": checked.r_hat, "ESS": checked.ess.round()})
measures.quantile([0, 0.5, 1]).set_axis(["lowest", "median", "highest"]).round(2)

# %% tags=["sampled"]
worst = checked.r_hat.argmax()
traces = pd.DataFrame(checked.draws[:, :, worst].T, columns=list("1234"))
ax = sns.lineplot(traces.rename_axis(columns="Chain"), dashes=False, linewidth=0.8)
ax.set(xlabel="Sweeps after the burn-in", ylabel="Predicted rating")
sns.move_legend(ax, "center left", bbox_to_anchor=(1, 0.5))
caption = f"""The chains agree on {np.mean(checked.r_hat < AGREEMENT):.0%} of the predictions. These
    are the {traces.size:,} draws of the one with the highest R-hat, {checked.r_hat[worst]:.2f}. The
    chains are fitted on {rows_used(few, study.train, "training ratings")}."""
show_figure(ax, "chains", caption)

# %% [markdown]
# Healthy chains cross each other again and again, around a steady level. Look for two faults in
# [the figure](#fig-chains): a chain that stays above or below the rest, and chains that all drift
# the same way. Either means that the start has not yet been forgotten, and the remedy is to give
# the model more `sweeps`. Bear in mind what this check covers. A larger data set gets more factors
# and its own number of sweeps, so even full agreement on a sample is no proof for the full fit.
#
# ## A stack on top
#
# Factors describe broad tastes, and can miss narrow ones: someone who loved one film of a series
# will probably love its sequel too. Our last model, `best`, tries to recover what `bayes` has
# missed. It is a stack, built without a leak as in [the previous chapter](08_xgboost.ipynb). It
# starts from the prediction of `bayes`, and corrects it in two stages.
#
# The first stage adds a weighted sum of suggested corrections. Some of these are the differences
# between the predictions of earlier models and that of `bayes`. The others come from the user's
# ratings of related items, and from the residuals that `bayes` leaves on them: if it guessed too
# low for the first film, it is probably too low for the sequel. Items count as related if the same
# people rate them, or if their factors are similar. When the time of the rating is given, so do the
# items that the user rated just before or after it. The weights are chosen to minimise the squared
# error on the ratings that were set aside, plus a penalty on the squares of the weights, which is
# called *ridge regression*.
#
# The second stage fits boosted trees to the error that remains. They also see the 13 features, and
# how much is known about the user and the item, so they can learn which input to trust where. The
# weighted sum comes first because it has few numbers to learn, and needs far less data than trees
# do. Each stage is checked on users that it did not learn from, and is scaled down, possibly to
# nothing, unless it clearly helps them.
#
# ## The experiment
#
# We score `bayes` with all its ideas, and with the number of factors and of sweeps chosen from the
# size of the data. It has no tuned form here, because it learns its penalties as it goes. It is
# fitted on the whole training part, as are the other inputs of `best`, whose two stages are scored
# with `cross_fit` as in the previous chapter. Like every model before them, both are asked about a
# user and an item, and are not told when the rating was given. If the training part has more than
# three million ratings, standard effort makes only half of its sweeps here. That costs a
# little accuracy, which the final fit in [the chapter on the test](11_results.ipynb) wins back.

# %% tags=["shown", "sampled"]
stacks = {name: cross_fit(study.trial, study.model(name)) for name in [*PAPER_STACKS, "best"]}
board = study.validate(*models_before("xgb13"), "bayes").adding(stacks)
show_progress(board, ["bayes", "best"], "bayes", "Validation scores of the Bayesian models.")

# %% tags=["sampled"]
over_earlier = board.gain("bayes", board.best(*models_before("bayes")))
blending = board.gain("best", "bayes")
say(f"With nothing tuned, {verdict(over_earlier)}. On these same ratings, {verdict(blending)}.")
if (timed := board.runs["bayes"].timed) is not None:
    told = rmse(board.held.rating, timed.prediction)
    say(f"""If `bayes` is told when each validation rating was given, as is the custom in published
        comparisons, it scores {told:.4f} in place of {board.table.rmse["bayes"]:.4f}.""")

# %% [markdown]
# This is the validation part, and it does not have the last word on `best` against `bayes`. A small
# difference can be clear on one set of ratings and lost in the noise on another. [The chapter on
# the test](11_results.ipynb) refits both models with the validation ratings added, and gives the
# verdict on the test part, which no choice has touched.
#
# ## How sure is it?
#
# With each prediction, `bayes` gives a range that should hold the rating nine times in ten, called
# a 90% *prediction interval*. It allows both for our uncertainty about the user and the item, and
# for the noise in the rating itself. The model also gives the chance that the user will *like* the
# item, by which we mean a rating in the top quarter of the scale.
#
# Such statements are *calibrated* if they come true as often as they claim. [The
# figure](#fig-calibration) checks both kinds. On the left, we gather the predictions that gave
# about the same chance, and count how many of those items were liked. On the right, we find the
# share of the ratings that fell inside their intervals, which is called the *coverage*, for users
# with few ratings and with many.

# %% tags=["sampled"]
coverage = calibration.coverage(board, "bayes")
reliability = calibration.reliability(board, "bayes", study.train.liked_from)
caption = f"""The 90% intervals hold {coverage.coverage["all"]:.1%} of the validation ratings.
    Perfect calibration would follow the dashed lines, and the bars are 95% intervals.
    {sampling(board)}"""
show_figure(model_charts.calibration(reliability, coverage), "calibration", caption)

# %% [markdown]
# Calibration is necessary, but it is not enough. A forecaster who announces the yearly average
# chance of rain every morning is calibrated, and useless. We also want statements that are *sharp*,
# with narrow intervals and with chances near 0 or 1 wherever the evidence allows. [The chapter on
# the test](11_results.ipynb) scores both virtues at once, and compares these intervals with ones
# that are made in a simpler way.
#
# ## What the model learnt, and where it fails
#
# The factors of any one draw are arbitrary, since rotating all the users' and items' vectors
# together changes no prediction. But we can take the average predictions, and find the two
# directions along which the items differ most, which we call the strongest factors. [The
# map](#fig-map) places the most rated items by those two. Items that lie together tend to be liked
# by the same people. Nobody has told the model what the directions mean, so it is for you to see
# whether they have a name.

# %% tags=["sampled"]
seen = study.train.compact()
places = study.trial.fit(study.model("bayes")).item_map()
popular = np.argsort(-seen.item_counts, kind="stable")[:200]
titles = seen.catalogue.title.iloc[popular].tolist()
if places.shape[1] == 2:
    left, right = (plain(titles[at]) for at in places[popular, 0].argsort()[[0, -1]])
    caption = f"""Among the {len(popular)} most rated {study.noun}s, the strongest factor runs from
        “{left}” to “{right}”. Titles are shown where there is room."""
    show_figure(model_charts.item_map(places[popular], titles), "map", caption)
else:
    say("These ratings support only one factor, which is too few for a map.")

# %% [markdown]
# The model's honesty has a limit: it is uncertain about its numbers, but it never doubts its own
# form. If people change in ways that the model does not describe, or if newcomers are unlike the
# users that it has seen, it can be both wrong and sure. [The next chapter](10_cold_start.ipynb)
# tests it in just those conditions. The model is also slow to fit, since every sweep solves a
# system of equations for every user and every item.
#
# ## Summary
#
# - A prior says what we believe before the data, and Bayes' rule turns it into a posterior.
# - A penalty is a prior in disguise, so a model that learns its priors needs no tuning of
#   penalties.
# - A Gibbs sampler draws from the posterior by drawing each part in turn, given all the others.
# - Averaging over the draws guards against overfitting, and their spread measures uncertainty.
# - A sampler must be checked by comparing chains, and its intervals by counting how often they
#   hold.

# %% tags=["sampled"]
best = board.best()
say(f"The lowest validation RMSE of all is {board.table.rmse[best]:.4f}, from `{best}`.")

# %% [markdown]
# ## Exercises
#
# **Exercise 1.** Check [the formula for the posterior](#eq-posterior) against brute force. The
# array `belief` holds the posterior after the first 50 ratings, or all of them if there are fewer.
# Find its mean and standard deviation. What penalty does our choice of prior amount to?

# %% tags=["solution"]
e = ratings[:50] - study.train.mean
alpha, tau = 1 / sigma**2, 1 / (sigma / 2) ** 2
precision = tau + len(e) * alpha
centre = belief @ candidates
by_force = [centre, np.sqrt(belief @ (candidates - centre) ** 2)]
by_formula = [alpha * e.sum() / precision, precision**-0.5]
pd.DataFrame({"brute force": by_force, "formula": by_formula}, ["mean", "deviation"]).round(3)

# %% [markdown] tags=["solution"]
# The prior is half as wide as the noise, so it has four times the precision, and the penalty is 4.

# %% [markdown]
# **Exercise 2.** Write the sampler of [the diagram](#fig-gibbs). Two standard normal unknowns have
# the correlation $\rho$, which means that each, given the other, has a mean of $\rho$ times the
# other and a variance of $1 - \rho^2$. For $\rho$ = 0.3, 0.9 and 0.99, measure the correlation
# between one draw of the first unknown and the next.

# %% tags=["solution"]
rng, memory = np.random.default_rng(0), {}
for rho in [0.3, 0.9, 0.99]:
    y, chain = 0.0, []
    for _ in range(5000):
        x = rng.normal(rho * y, np.sqrt(1 - rho**2))
        y = rng.normal(rho * x, np.sqrt(1 - rho**2))
        chain.append(x)
    memory[rho] = pd.Series(chain).autocorr()
pd.Series(memory, name="correlation with the next draw").rename_axis("rho").round(2)

# %% [markdown] tags=["solution"]
# It is about $\rho^2$. On a narrow ridge, steps that can only go sideways or vertically must be
# short, so the chain crawls, and its effective sample size is a small part of its length.

# %% [markdown]
# **Exercise 3.** Does the model know what it does not know? Hide all but one of the ratings of the
# user who has most in `grid`, and run the sampler again. Compare the standard deviation of that
# user's draws, before and after.

# %% tags=["solution", "sampled"]
row = grid.count(axis=1).argmax()
forgotten = grid.copy()
forgotten.iloc[row, np.flatnonzero(grid.iloc[row].notna())[1:]] = np.nan
chains = {"all ratings": draws, "one rating": gibbs(forgotten, factors=3, sweeps=60, seed=seed)}
spreads = {name: each[:, row].std(axis=0).mean() for name, each in chains.items()}
pd.Series(spreads, name="standard deviation").round(2)

# %% [markdown] tags=["solution"]
# With little evidence, the user's precision $P$ is hardly more than the prior's, so the draws range
# over all the kinds of user that the model has seen, and their standard deviation is larger.

# %% [markdown]
# **Exercise 4.** Take the 5% and 95% points of `draws` as an interval for each hidden rating. What
# share of the ratings do these intervals hold? Why is it not 90%?

# %% tags=["solution", "sampled"]
low, high = np.quantile(draws, [0.05, 0.95], axis=0)
inside = (low <= truth) & (truth <= high)
round(inside[np.isfinite(truth)].mean(), 2)

# %% [markdown] tags=["solution"]
# The draws show our uncertainty about the rating that we should *expect*. An actual rating also has
# the noise $\varepsilon$, which no amount of data removes. A prediction interval must include both.

# %% [markdown]
# ## Further reading
#
# [Casella and George (1992)](https://doi.org/10.1080/00031305.1992.10475878) explain with small
# examples why the Gibbs sampler works. [Salakhutdinov and Mnih
# (2008)](https://doi.org/10.1145/1390156.1390267) apply it to ratings, and [Rendle et al.
# (2019)](https://arxiv.org/abs/1905.01395) show how strong the result is once implicit feedback and
# time are added. [Vehtari et al. (2021)](https://arxiv.org/abs/1903.08008) is the modern guide to
# checking chains, and defines the forms of $\hat R$ and ESS that we used.

# %% [markdown] tags=["navigation"]
# Previous: [Boosted stacks](08_xgboost.ipynb) ·
# Next: [Cold start](10_cold_start.ipynb)
