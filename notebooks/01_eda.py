# ---
# jupyter:
#   jupytext:
#     formats: ipynb,py:percent
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # The ratings
#
# **What do the ratings vary with, and how much do we know about each user and item?** The answers
# decide which models are worth trying.

# %% tags=["parameters"]
data = "sample"  # A known name, or the path of a file, folder or archive.
split = None  # "random" or "temporal". None chooses as suits the data.
seed = 0
effort = "standard"  # Or "quick".
options = {}  # Any other setting, such as {"folds": 3}.

# %%
import numpy as np
import pandas as pd

from starcast import Study
from starcast.data import summaries
from starcast.display import charts, counted, plain, say, show_figure, show_table

study = Study.from_parameters(globals())
ratings, train, noun = study.ratings, study.train, study.noun

# %% [markdown]
# ## Size and sparsity
#
# [The table](#tbl-sizes) counts the rows in each part. Everything after it in this chapter uses
# the training part alone.

# %%
sizes = summaries.sizes(all=ratings, **study.split.parts).rename(index=str.capitalize)
show_table(
    sizes.set_axis(["Ratings", "Users", f"{noun.capitalize()}s", "Sparsity"], axis=1).rename_axis(
        "Part"
    ),
    "sizes",
    f"The data and its parts. Sparsity is the share of user-{noun} pairs that have no rating.",
    ".2%",
)
(low, high), facts = ratings.scale, ratings.describe()
dates = f"date from {facts['first_date']} to {facts['last_date']}" if facts["first_date"] else ""
say(f"""
    The ratings in {plain(ratings.origin.name)} run from {low:g} to {high:g}, and
    {dates or "carry no times"}. The reader dropped {counted(facts["empty_ratings"], "row")} with
    an empty rating and {counted(facts["duplicates"], "repeated rating")}; of a repeated pair, the
    latest rating counts.
""")

# %%
liked = np.mean(train.rating >= train.liked_from)
show_figure(
    charts.histograms({"Rating": train.rating}, ["Ratings"], train.mean),
    "ratings",
    f"""The mean rating is {train.mean:.2f}. We call a {noun} *liked* if its rating is in the top
    quarter of the scale, from {train.liked_from:g} up, and {liked:.0%} of ratings are.""",
)

# %% [markdown]
# ## How much is known
#
# A model can tailor its prediction only as far as it knows the user and the item.
# [The figure](#fig-activity) and [the table](#tbl-quantiles) show how that knowledge is spread.

# %%
users, items = summaries.means(train, "user"), summaries.means(train, "item")
busiest = users.n.nlargest(max(1, len(users) // 10)).sum() / len(train)
show_figure(
    charts.long_tail(users.n.to_numpy(), "Ratings by one user", "users"),
    "activity",
    f"The most active tenth of the users gave {busiest:.0%} of the ratings.",
)
points = {"Least": 0, "25%": 0.25, "Median": 0.5, "75%": 0.75, "95%": 0.95, "99%": 0.99, "Most": 1}
counts = {"Each user": users.n, f"Each {noun}": items.n}
table = pd.DataFrame({who: n.quantile(list(points.values())) for who, n in counts.items()})
show_table(
    table.set_axis(points).T.rename_axis("Ratings of"),
    "quantiles",
    f"Half the {noun}s have no more than {counted(items.n.median(), 'rating')}.",
    ",.0f",
)

# %% [markdown]
# ## Items and users
#
# For each way of grouping the ratings, we ask what share of their variance lies between the groups'
# means. A group with few ratings has a noisy mean, so these shares flatter small groups.

# %%
shares = {
    f"the {noun}": summaries.explained(items, train),
    "the user": summaries.explained(users, train),
}
means = {f"Mean rating of a {noun}": items["mean"], "Mean rating by a user": users["mean"]}
show_figure(
    charts.histograms(means, [f"{noun.capitalize()}s", "Users"], train.mean),
    "means",
    f"""The {noun}s' means account for {shares[f"the {noun}"]:.0%} of the variance, and the users'
    means for {shares["the user"]:.0%}.""",
)

# %%
genres = summaries.means(train, "genre")
if len(genres) > 1:
    genres = genres.sort_values("mean", ascending=False)
    show_figure(
        charts.intervals(genres, "Mean rating, with its 95% interval"),
        "genres",
        f"""Means run from {genres["mean"].min():.2f} for {plain(genres.index[-1])} to
        {genres["mean"].max():.2f} for {plain(genres.index[0])}. A {noun} counts towards each of
        its genres, and the intervals treat ratings as independent.""",
    )
else:
    say("The data has no genres to compare.")

# %% [markdown]
# ## Time
#
# Time can enter twice: when the item came out, and when it was rated. In each figure a dot's area
# grows with its number of ratings, and the line is a local average.

# %%
clocks = {"release": "release year", "year": "year of rating", "month": "month of rating"}
trends = {by: table for by in clocks if len(table := summaries.means(train, by)) > 1}
for by, table in trends.items():
    shares[f"the {clocks[by]}"] = share = summaries.explained(table, train)
    show_figure(
        charts.trend(table, clocks[by].capitalize(), months=by == "month"),
        by,
        f"The {clocks[by]} accounts for {share:.2%} of the variance.",
    )
if absent := [name for by, name in clocks.items() if by not in trends]:
    say(f"The data does not tell ratings apart by {' or '.join(absent)}, so we draw no such trend.")

# %%
week = summaries.weekdays(train)
if len(week) > 1:
    shares["the weekday"] = summaries.explained(week, train)
    show_figure(
        charts.weekdays(week),
        "weekdays",
        f"""A weekend day sees {summaries.weekend_ratio(week):.2f} times the ratings of a working
        day (in UTC). The weekday accounts for {shares["the weekday"]:.2%} of the variance. Boxes
        span the quartiles, and dots mark the means.""",
    )
else:
    say("Without ratings from different days of the week, weekdays cannot be compared.")

# %% [markdown]
# ## Answer

# %%
first, second, *others = sorted(shares, key=shares.get, reverse=True)
rest = f"Next comes {others[0]}, with {shares[others[0]]:.1%}." if others else ""
say(f"""
    The ratings vary most with {first} ({shares[first]:.0%} of the variance) and {second}
    ({shares[second]:.0%}). {rest} The median user has {counted(users.n.median(), "rating")} to
    learn from, and the median {noun} {items.n.median():,.0f}. The first models give each user and
    each {noun} one number.
""")
