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
# # The test
#
# A student who has practised on the same exam paper for a month will do well on it, and the mark
# will say little about what they know. Our validation ratings are in a similar position. We have
# looked at them in chapter after chapter, and each look has had some influence on what we tried
# next. That is why we put the test ratings aside at the start, and have not scored them since.
#
# Every setting is now fixed, so we can open them. Nothing that we see here is allowed to change a
# model. **Which model is the most accurate on ratings that no choice has touched, how sure can we
# be of that, and what does it cost?**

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

from starcast import Study
from starcast.display import (
    duration,
    model_charts,
    sampling,
    say,
    set_up_notebook,
    show_figure,
    show_scores,
    show_summary,
    show_table,
    verdict,
)
from starcast.evaluation import claims, published
from starcast.evaluation.metrics import interval_score, log_loss, rmse

set_up_notebook()
study = Study.from_parameters(globals())

# %% [markdown]
# ## The scoreboard
#
# The validation ratings have done their job, so there is no reason to keep them from the models any
# longer. We fit each model again, on the training and validation parts together, and ask it to
# predict every test rating. The stacks, which combine the predictions of other models, use the
# validation part twice. They first learn from it how to combine those predictions, and then the
# models inside them are fitted again with it included. The model named `best` is one of these
# stacks, and its name is no promise that it will win.
#
# [The table](#tbl-test) lists all the models, from the lowest RMSE to the highest. For each test
# rating, a model is told only the user and the item, because that is all that a recommender knows
# when it is asked. If the ratings have times, a further column shows what some models score when
# they are also told the moment at which each test rating was given, as is common in published
# comparisons. Knowing the moment helps because people rate many items in one sitting, in one mood.
# But nobody can supply the time of a rating that has not been given yet, so we draw our conclusions
# from the column headed RMSE.

# %% tags=["shown", "sampled"]
models = claims.contenders(study.model)  # Each model, as published and as tuned.
board = study.final(**models)
scores, winner = board.table, board.best()
show_scores(board, "test", f"The test scores of every model. The lowest is that of `{winner}`.")

# %% [markdown]
# ## What tuning is worth
#
# A comparison is unfair if one model has had its settings tuned and its rival has not. [Rendle,
# Zhang and Koren (2019)](https://arxiv.org/abs/1905.01395) showed how much this matters. They tuned
# a plain matrix factorisation with care, and it outperformed years of newer methods, whose authors
# had compared them with poorly tuned versions of it.
#
# So [the next table](#tbl-tuning) scores each model that we tuned in two forms: with the settings
# that its authors published, and with settings that were chosen inside our training part. The gain
# is the first RMSE minus the second, and the last two columns give its 95% interval. A stack always
# chooses the number of its trees, so what we call its tuned form is the same stack
# built on tuned models. The model `bayes` has no row, because it learns its penalties while it is
# fitted.

# %% tags=["shown", "sampled"]
forms = claims.tuned_forms(board)
tuning = pd.DataFrame([board.gain(tuned, name) for name, tuned in forms.items()], index=list(forms))
tuning["published"] = scores.rmse[tuning.rival].to_numpy()
tuning["tuned"] = scores.rmse[tuning.model].to_numpy()
tuning = tuning[["published", "tuned", "value", "low", "high"]].rename_axis("Model")
tuning.columns = ["As published", "As tuned", "Gain", "95% from", "to"]
caption = f"Test RMSE before and after tuning. Tuning does most for `{tuning.Gain.idxmax()}`."
show_table(tuning, "tuning", f"{caption} {sampling(board)}", "z.4f")

# %% [markdown]
# Tuning is not certain to help, and its gain can even be slightly negative. It picks the settings
# that did best on some ratings held out from the training part, and when the published settings
# were already good, that pick is mostly luck. Our search is also short, so a longer one might gain
# a little more. From here on, wherever a model has a tuned form, that is the one that we judge.
#
# ## Is the winner really ahead?
#
# The intervals in the scoreboard overlap a good deal, but that does not mean that the models are
# level. Most of each interval's width comes from which users happen to be in the test part, since
# some people are harder to predict than others. That luck is the same for every model. A *paired*
# comparison cancels it: we resample the users, score both models on the same resample, and keep
# only the difference. If the interval of that difference lies above 0, the lead is more than luck.
#
# [The figure](#fig-gains) compares the winner in this way with one model from each family. Where a
# family has several candidates, we take the one with the lowest validation RMSE. A line that lies
# wholly to the right of 0 means that the winner beats that rival.

# %% tags=["shown", "sampled"]
validation = study.validate(*(form for form in forms.values() if "xgb" not in form), "bayes")
leaders = [
    validation.best("reg-movie-user-bias-tuned", "baseline-tuned"),
    validation.best("ubcf-tuned", "ibcf-tuned", "cf-ensemble-tuned", "knn-item-tuned"),
    "svd-tuned",
    "bayes",
]
rivals = [*leaders, claims.TUNED_STACK, "best", *study.external]
gains = pd.DataFrame([board.gain(winner, rival) for rival in rivals if rival != winner])
caption = f"How far each rival's RMSE lies above that of `{winner}`. {sampling(board)}"
show_figure(model_charts.gains(gains.set_index("rival"), list(study.external)), "gains", caption)

# %% [markdown]
# ## Why these scores differ from the earlier ones
#
# The earlier chapters scored these models on the validation ratings, and [the table](#tbl-parts)
# sets a few of those scores beside the test scores. They differ for two reasons. First, the models
# have now learnt from more ratings, which tends to lower the error. Second, they are scored on
# different ratings, which may by chance be easier or harder. (Under a split by time they are also
# later ratings, which brings in different users.) The second reason moves all the models together,
# so compare the gaps within a column, and do not read much into the change along a row. With
# millions of ratings there can be a third reason, for `bayes`: its earlier fit may have half as
# many sweeps.

# %% tags=["sampled"]
parts = {"Validation RMSE": validation.table.rmse[leaders], "Test RMSE": scores.rmse[leaders]}
parts = pd.DataFrame(parts).rename_axis("Model")
parts["Change"] = parts["Test RMSE"] - parts["Validation RMSE"]
sizes = len(validation.trial.train), len(board.trial.train)
caption = "The same models, fitted on {:,} ratings for validation and on {:,} for the test."
show_table(parts, "parts", caption.format(*sizes), {"Change": "+z.4f"})

# %% [markdown]
# Two models that are nearly level can even change places from one part to the other, and this can
# happen to `best` and `bayes`. The model `best` starts from the prediction of `bayes`, and moves
# away from it only as far as held-out ratings clearly support. Its gain is therefore usually small,
# and whether a small gain can be told from luck depends on which ratings are scored. The verdict on
# the validation ratings in [chapter 9](09_bayesian.ipynb) may thus differ from the one below. If it
# does, trust the one on the test ratings, since no choice has touched them.

# %% tags=["sampled"]
say(f"On the test ratings, {verdict(board.gain('best', 'bayes'))}.")

# %% [markdown]
# ## Future ratings
#
# A random split hides ratings from all through the history, so a model often knows what a user
# rated both before and after the hidden rating. A real service knows only the past, and the future
# brings users and items that it has never seen. Where the ratings have times, we can measure the
# cost of this by hiding the newest of them, as in [chapter 10](10_cold_start.ipynb). That chapter
# called a hidden rating *cold* if its user or its item is new to the model, and *warm* otherwise.
# The RMSE over both kinds together is the error that a service should plan for. This experiment
# uses no test rating, and it takes a sample of the users if the data is large.

# %% tags=["sampled"]
future = None
if board.temporal:
    say("This study is split by time, so the scoreboard already gives the error on future ratings.")
elif not study.sample.has_history:
    say("These ratings have no times, so the error on future ratings cannot be measured.")
else:
    future = study.validate("mean", "baseline", "bayes", on=study.side_trial(split="temporal"))
    show_scores(future, "test-future", f"Scores on the newest {len(future.held):,} of the ratings.")
    say(f"On future ratings, {verdict(future.gain('bayes', 'baseline'))}.")

# %% [markdown]
# ## How good are the prediction intervals?
#
# So far in this chapter, an interval has described our doubt about an RMSE or a gain. We now turn
# to the *prediction interval* that `bayes` gives for each single rating, which should hold that
# rating nine times in ten. The model also gives the chance that the user will like the item.
#
# To learn whether these forecasts are any good, we need a rival, and we can build one from any
# model. We sort the validation ratings by what the model predicted for them, and cut them into
# groups of about equal size. For each group we find an interval that holds about 90% of its true
# ratings, and the share of those ratings that count as liked. A test prediction then takes its
# interval and its chance of liking from the group that had similar predictions.
#
# The comparison is fair only if both intervals are built by the same rule, so we copy the rule of
# `bayes`. On a continuous scale, the interval runs from the 5th to the 95th percentile. On a scale
# with a few levels, such as stars, an interval will seldom hold exactly 90%. There we find the
# single level that holds the most ratings, then the two neighbouring levels that hold the most,
# then the three, and so on. Of these candidates, we take the one whose share is nearest to 90%. On
# either kind of scale, the interval is stretched, if need be, to include the prediction.


# %% tags=["method"]
def interval_for(ratings, levels):
    if levels is None:
        return np.quantile(ratings, [0.05, 0.95])
    runs = []
    for length in range(len(levels)):
        ends = zip(levels, levels[length:], strict=False)
        runs.append(max((np.mean((a <= ratings) & (ratings <= b)), a, b) for a, b in ends))
    return min(runs, key=lambda run: abs(run[0] - 0.9))[1:]


def by_groups(name):
    seen, predictions = validation.runs[name].predictions, board.runs[name].predictions
    count = np.clip(len(seen) // 100, 1, 30)  # About a hundred ratings in a group, or more.
    edges = np.unique(np.quantile(seen, np.arange(count) / count, method="lower"))[1:]
    group, rows = np.digitize(seen, edges), []
    for number in range(len(edges) + 1):
        ratings = validation.held.rating[group == number]
        liked = np.sum(ratings >= study.train.liked_from)
        chance = (liked + 1) / (len(ratings) + 2)  # Never quite 0 or 1.
        rows.append([*interval_for(ratings, study.train.levels), chance])
    low, high, like = np.array(rows)[np.digitize(predictions, edges)].T
    low, high = np.minimum(low, predictions), np.maximum(high, predictions)
    return pd.DataFrame({"low": low, "high": high, "like": like})


# %% [markdown]
# We want intervals that are narrow and that have a high coverage, which is the share of ratings
# that fall inside them. Either is easy to get alone, since the whole scale covers every rating and
# a single point has no width. The *interval score* of [Gneiting and Raftery
# (2007)](https://doi.org/10.1198/016214506000001437) therefore charges for both width and misses.
# For a 90% interval from $l$ to $h$, it is the width plus twenty times the distance by which the
# rating $r$ falls outside:
#
# <a id="eq-interval-score"></a>
#
# $$S = (h - l) + 20 \max(l - r, 0) + 20 \max(r - h, 0).$$
#
# The factor of twenty is 2 divided by 0.1, the share of ratings that the interval is meant to miss.
# For example, the interval from 3 to 5 scores 2 if the rating is 4, and 22 if the rating is 2. We
# take the mean of $S$ over the test ratings.
#
# The chance of liking is judged by its *log loss*, which is the mean of $-\ln p$, where $p$ is the
# chance that the model gave to what really happened. Both scores are *proper*, which means that a
# forecaster does best, on average, by stating exactly what they believe. In [the
# table](#tbl-intervals), lower is better for both.

# %% tags=["sampled"]
forecasts = {
    "bayes, its own": board.runs["bayes"].outputs,
    "bayes, by groups": by_groups("bayes"),
    "svd-tuned, by groups": by_groups("svd-tuned"),
}
rating, intervals = board.held.rating, {}
for name, forecast in forecasts.items():
    low, high = forecast.low.to_numpy(), forecast.high.to_numpy()
    intervals[name] = {
        "Coverage": np.mean((low <= rating) & (rating <= high)),
        "Mean width": np.mean(high - low),
        "Interval score": interval_score(rating, low, high),
        "Log loss": log_loss(rating >= study.train.liked_from, forecast.like),
    }
intervals = pd.DataFrame(intervals).T.rename_axis("Forecast")
sharpest = intervals["Interval score"].idxmin()
caption = (
    f"90% intervals on the test ratings. The lowest interval score is in the row “{sharpest}”."
)
show_table(intervals, "intervals", caption, {"Coverage": ".1%", "Mean width": ".2f"})

# %% [markdown]
# The first two rows share the same predictions. Only the first takes account of which user and item
# each prediction is about, so the gap between them shows what that knowledge is worth. The last two
# rows share the same way of making intervals, so the gap between them comes from the predictions
# alone. If you have added predictions from a model of your own, they have no row, because the
# groups need validation predictions too.
#
# ## Accuracy against time
#
# The most accurate model is not always the one to use. A model is worth its time only if no faster
# one is as accurate, and the models that pass this test form the *frontier* of [the
# figure](#fig-time). Read it from left to right: each step down is what more patience buys. The
# time axis is logarithmic, so equal steps along it multiply the time by the same factor.

# %% tags=["nbval-ignore-output"]
caption = f"""Test error against the time to fit and predict, which is
    {duration(scores.seconds["bayes"])} for `bayes`. The line joins the models on the frontier. The
    time of a blend includes that of its inputs, and tuning is never counted. {sampling(board)}"""
show_figure(model_charts.accuracy_and_time(scores), "time", caption)

# %% [markdown]
# ## The published claims
#
# We set out to rebuild two studies, by [O'Mahoney
# (2020)](https://github.com/alyomahoney/MovieLens_Project) and by [Chivukula et al.
# (2026)](https://arxiv.org/abs/2602.24125). An RMSE on one data set cannot be compared with an RMSE
# on another, but conclusions can. Most of their claims say that one model beats another, so [the
# first table](#tbl-claims) gives the gain that each claim expects to be positive. Where a claim is
# about a group of models, the one with the lowest RMSE stands for the group. For example, "factor
# models do best" sets the better of `svd` and `svdpp` against the best of that paper's other
# models. "Extra features hurt" says that `xgb13` beats `xgb13-all`, which is also given other
# models' predictions.
#
# We call a claim reproduced if the interval for the tuned models lies above 0, not reproduced if it
# lies below 0, and undecided if it includes 0. [The second table](#tbl-other-claims) has the claims
# of other kinds. The weight in its first row is the share that the ensemble gives to IBCF, and "we
# allow" marks the tolerance that we chose for calling a claim reproduced.

# %% tags=["sampled"]
compared = claims.compared(board).rename_axis("Claim")
compared.columns = ["As published", "As tuned", "95% from", "to", "Verdict"]
caption = """The gain in test RMSE behind each claim. Both gains are our own measurements, one with
    the published settings and one with tuned settings. The interval is that of the tuned gain."""
show_table(compared, "claims", caption, "z.4f")

# %% tags=["nbval-ignore-output"]
measured = claims.measured(board, models["cf-ensemble-tuned"].p).rename_axis("Claim")
measured.columns = ["Measured", "Verdict"]
show_table(measured, "other-claims", "The claims that do not compare two models.")

# %% [markdown]
# "Not reproduced here" does not mean that the authors were wrong. O'Mahoney used MovieLens 10M and
# a random split, while Chivukula et al. used Netflix's ratings and a split by time. Which method
# wins depends on how many ratings each user and item has, and on how many of the hidden ratings
# come from newcomers. We also depart from the studies on purpose. We tune both sides of a
# comparison, our stacks learn only from ratings that their inputs have not seen, and our search for
# similar users is a different program on a different machine. Any of these can change a verdict.

# %% tags=["sampled"]
if published.is_movielens_10m(study.ratings):
    names = list(published.CAPSTONE)
    beside = {"Published": pd.Series(published.CAPSTONE), "Ours": study.validate(*names).table.rmse}
    caption = "O'Mahoney's validation RMSE on MovieLens 10M beside ours, from a different split."
    show_table(pd.DataFrame(beside).rename_axis("Model"), "published", caption)
    say(f"""On this data, Rendle, Zhang and Koren report an RMSE of {published.RECORD_WITHOUT_TIMES}
        without times and {published.RECORD_WITH_TIMES} with them. When it is not told the time of a
        test rating, `bayes` scores {scores.rmse["bayes"]:.4f}. Their scores are means over ten
        folds and ours comes from one split, so use `starcast evaluate --cv 10` to compare like with
        like.""")

# %% [markdown]
# ## Summary
#
# - We score the test ratings once, after every choice is fixed, and without telling a model when
#   they were given.
# - A fair comparison tunes both sides, and judges their difference on the same users.
# - Validation and test scores differ because both the training ratings and the scored ones differ.
# - The interval score judges a prediction interval on its width and its misses together.
# - Our 95% intervals allow for the luck of which users were tested, but not for the luck in fitting
#   a model, which changes with the random seed. The winner's RMSE is also the lowest of many, which
#   flatters it a little.
# - A model with a low RMSE need not make good lists of recommendations, so we test lists directly
#   in [the next chapter](12_recommendations.ipynb).

# %% tags=["sampled"]
lowest = scores.rmse[winner]
saving = 1 - lowest / scores.rmse["mean"]
say(f"The lowest test RMSE is {lowest:.4f}, which is {saving:.1%} below that of guessing the mean.")
show_summary(board, future, study.noun)  # The report moves this to its first page.

# %% [markdown]
# ## Exercises
#
# **Exercise 1.** The table `board.predictions()` has each test rating and each model's prediction.
# Use it to recompute the RMSE of every model with pandas, and check it against the scoreboard.

# %% tags=["solution"]
rows = board.predictions()
by_hand = [np.sqrt(((rows[name] - rows.rating) ** 2).mean()) for name in scores.index]
assert np.allclose(by_hand, scores.rmse)

# %% [markdown]
# **Exercise 2.** Resample the users 200 times, and find the standard deviation of the difference in
# RMSE between `ibcf` and `cf-ensemble`. Then break the pairing, by giving each model a resample of
# its own. What happens to the standard deviation?

# %% tags=["solution", "sampled"]
squares = rows[["ibcf", "cf-ensemble"]].sub(rows.rating, axis=0) ** 2
totals = squares.assign(rows=1).groupby(rows.user).sum()
rng = np.random.default_rng(seed)
picks = (rng.integers(len(totals), size=len(totals)) for _ in range(200))
sums = pd.DataFrame([totals.iloc[pick].sum() for pick in picks])
first, second = np.sqrt(sums.ibcf / sums.rows), np.sqrt(sums["cf-ensemble"] / sums.rows)
pd.Series({"paired": np.std(first - second), "unpaired": np.std(first - np.roll(second, 1))})

# %% [markdown] tags=["solution"]
# Without the pairing, the luck of the draw no longer cancels, and the standard deviation grows. The
# more alike two models are, the more there is to cancel, so pairing helps most in a close contest.

# %% [markdown]
# **Exercise 3.** Make 100 "new models" by adding a little random noise to the predictions of
# `baseline`. Pick the one with the lowest RMSE on 200 test ratings. Does its gain over `baseline`
# hold on the other test ratings?

# %% tags=["solution"]
some = rows.sample(min(len(rows), 20_000), random_state=seed)
truth, usual = some.rating.to_numpy(), some.baseline.to_numpy()
noisy = usual + np.random.default_rng(seed).normal(0, 0.1 * truth.std(), (100, len(some)))
cut = min(200, len(some) // 2)
lucky = min(noisy, key=lambda guess: rmse(truth[:cut], guess[:cut]))
halves = {"where it was picked": slice(cut), "elsewhere": slice(cut, None)}
pd.Series({k: rmse(truth[at], usual[at]) - rmse(truth[at], lucky[at]) for k, at in halves.items()})

# %% [markdown] tags=["solution"]
# Noise cannot improve a model, yet the best of many tries looks like an improvement on the ratings
# that picked it. This is why no choice may be made on the test part.

# %% [markdown]
# **Exercise 4.** Try to cheat the interval score. Draw 100,000 values from a standard normal
# distribution, and score intervals from $-w$ to $w$ for several $w$. Which $w$ wins, and what share
# of the values does it cover?

# %% tags=["solution"]
values = np.random.default_rng(0).standard_normal(100_000)
reach = min(np.arange(0.5, 3, 0.05), key=lambda w: interval_score(values, -w, w))
pd.Series({"w": reach, "coverage": np.mean(np.abs(values) <= reach)})

# %% [markdown] tags=["solution"]
# The winner is the honest 90% interval, with $w$ near 1.645. Neither a narrower interval nor a
# wider one can do better, which is what we mean by calling the score proper.

# %% [markdown]
# ## Further reading
#
# [Rendle, Zhang and Koren (2019)](https://arxiv.org/abs/1905.01395) is a short and readable account
# of how weak baselines misled a whole field. [Ferrari Dacrema, Cremonesi and Jannach
# (2019)](https://arxiv.org/abs/1907.06902) found much the same for neural networks that make lists.
# [Gneiting and Raftery (2007)](https://doi.org/10.1198/016214506000001437) give the theory of
# proper scores.

# %% [markdown] tags=["navigation"]
# Previous: [Cold start](10_cold_start.ipynb) ·
# Next: [Recommendations](12_recommendations.ipynb)
