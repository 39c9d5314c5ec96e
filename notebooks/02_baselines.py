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
# # Baselines
#
# **How far do averages get us?** Some items are rated above others, and some users are more
# generous than others. Neither fact has anything to do with taste, so a model of taste has to do
# better than these.

# %% tags=["parameters"]
data = "sample"  # A known name, or the path of a file, folder or archive.
split = None  # "random" or "temporal". None chooses as suits the data.
seed = 0
effort = "standard"  # Or "quick".
options = {}  # Any other setting, such as {"folds": 3}.

# %%
from starcast import Study
from starcast.data import example
from starcast.display import say, show_scores, verdict

study = Study.from_parameters(globals())

# %% [markdown]
# ## Three models
#
# The constant with the least squared error is the mean, so `mean` predicts $\mu$ for every pair.
# The model `movie-bias` adds how far the item's ratings stand from it, and `movie-user-bias` adds
# how far the user stands from what remains:
#
# <a id="eq-biases"></a>
#
# $$\hat r_{ui} = \mu + b_i + b_u, \qquad b_i = \frac{1}{n_i} \sum_u (r_{ui} - \mu), \qquad b_u =
# \frac{1}{n_u} \sum_i (r_{ui} - \mu - b_i).$$
#
# A user or an item with no training ratings has a bias of 0. Every model's predictions are clipped
# to the scale.
#
# ## By hand

# %%
grid = example.GRID
mu = grid.stack().mean()
item_bias = (grid - mu).mean()
user_bias = (grid - mu - item_bias).mean(axis=1)
library = study.model("movie-user-bias").fit(example.RATINGS).predict(example.QUESTION)[0]
say(f"""
    In [the worked example](00_introduction.ipynb#tbl-example) the mean is {mu:.2f}. Item 5
    averages {grid["5"].mean():.2f}, a bias of {item_bias["5"]:+.2f}. User A's four ratings stand
    {user_bias["A"]:+.2f} from their items' means, on average. So
    [the formula](#eq-biases) predicts {mu + item_bias["5"] + user_bias["A"]:.2f} for user A and
    item 5, and the library gives {library:.2f}.
""")

# %% [markdown]
# ## On the data
#
# We fit the three on the training part, and score them on the validation part.
# [The table](#tbl-baselines) is the start of a scoreboard that grows with each chapter.

# %%
board = study.validate("mean", "movie-bias", "movie-user-bias")
show_scores(board, "baselines", "Validation scores of the three baselines.")

# %% [markdown]
# ## Answer

# %%
best, rmse = board.best(), board.table.rmse
say(f"""
    Guessing the mean gives an RMSE of {rmse["mean"]:.4f}. With a bias for each {study.noun},
    {verdict(board.gain("movie-bias", "mean"))}. With one for each user too,
    {verdict(board.gain("movie-user-bias", "movie-bias"))}. The score to beat is {rmse[best]:.4f}.
""")
