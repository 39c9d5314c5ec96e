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
# # Library models
#
# **What do the standard algorithms achieve, and can we run them on all the data?** The second study
# takes five models from Surprise, the library of [Hug (2020)](https://doi.org/10.21105/joss.02174).
# Surprise holds every similarity in memory and predicts one pair at a time, which limits the data
# that it can take. So each of the five has a *twin* here: the same model, written for size.

# %% tags=["parameters"]
data = "sample"  # A known name, or the path of a file, folder or archive.
split = None  # "random" or "temporal". None chooses as suits the data.
seed = 0
effort = "standard"  # Or "quick".
options = {}  # Any other setting, such as {"folds": 3}.

# %%
import numpy as np
import pandas as pd

from starcast import Study, make
from starcast.data import example
from starcast.display import duration, rows_used, say, show_scores, show_table, verdict
from starcast.evaluation.experiments import within_surprise
from starcast.evaluation.metrics import rmse
from starcast.models.surprise import ALGORITHMS

study = Study.from_parameters(globals())

# %% [markdown]
# ## Five models
#
# The model `baseline` alternates between the two halves of
# [the formula for regularised biases](03_regularisation.ipynb#eq-regularised) ten times, with
# $\lambda_i = 10$ and $\lambda_u = 15$. The models `knn-user` and `knn-item` correct it by 40
# neighbours, chosen among the raters. Their similarity is a shrunk correlation, with sums over only
# the $n$ ratings that two rows share:
#
# <a id="eq-pearson"></a>
#
# $$s_{uv} = \frac{n - 1}{n - 1 + 100} \cdot \frac{\sum_i e_{ui} \, e_{vi}}{\sqrt{\sum_i e_{ui}^2}
# \, \sqrt{\sum_i e_{vi}^2}}.$$
#
# The other two bring a new idea. Give each item a vector $q_i$ that says how much it has of some
# hidden traits, and each user a vector $p_u$ that says how much they like those traits:
#
# <a id="eq-svd"></a>
#
# $$\hat r_{ui} = \mu + b_u + b_i + q_i \cdot p_u.$$
#
# The model `svd` learns 100 such *factors* by stochastic gradient descent. The SVD++ of [Koren
# (2008)](https://doi.org/10.1145/1401890.1401944), `svdpp`, has 20, and lets the set $R_u$ of items
# that a user chose to rate speak for their taste:
#
# <a id="eq-svdpp"></a>
#
# $$\hat r_{ui} = \mu + b_u + b_i + q_i \cdot \left( p_u + \frac{1}{\sqrt{n_u}} \sum_{j \in R_u} y_j
# \right).$$

# %% tags=["sampled"]
svd = make("svd", factors=1, epochs=500).fit(example.RATINGS)
biases = svd.mean_ + svd.user_bias_[0] + svd.item_bias_[4]
p, q = svd.user_factors_[0, 0], svd.item_factors_[4, 0]
say(f"""
    With a single factor, [the worked example](00_introduction.ipynb#tbl-example) gives user A the
    value {p:+.2f} and item 5 the value {q:+.2f}. Their product is {p * q:+.2f}, and the mean and
    the biases come to {biases:.2f}, which makes {biases + p * q:.2f}. Clipped to the scale, the
    library gives {svd.predict(example.QUESTION)[0]:.2f}.
""")

# %% [markdown]
# ## Twins against the originals
#
# The first three twins should give Surprise's very predictions, ties between neighbours aside. The
# factor models start from random vectors, so they can agree only as two runs of one model do.

# %% tags=["sampled"]
sample = within_surprise(study.sample, study.settings.side_rows, study.seed)
trial, originals = study.side_trial(sample), [f"surprise-{name}" for name in ALGORITHMS]
ours, theirs = (study.validate(*names, on=trial) for names in (ALGORITHMS, originals))
pairs = zip(ours.runs.values(), theirs.runs.values(), strict=True)
agreement = {
    "Surprise's RMSE": theirs.table.rmse.to_numpy(),
    "Twin's RMSE": ours.table.rmse,
    "Gap between predictions": [rmse(a.predictions, b.predictions) for a, b in pairs],
}
show_table(
    pd.DataFrame(agreement).rename_axis("Model"),
    "twins",
    f"""Both on a held-out tenth of
    {rows_used(sample, study.split.development, "ratings outside the test part")}. The gap is a root
    mean square.""",
)

# %% tags=["nbval-ignore-output"]
seconds = pd.DataFrame({"Surprise": theirs.table.seconds.to_numpy(), "Twin": ours.table.seconds})
ratio = seconds.Surprise / seconds.Twin
show_table(
    seconds.map(duration).assign(Ratio=ratio).rename_axis("Model"),
    "twin-times",
    f"""Time to fit and predict on those rows. Surprise takes {ratio.min():,.1f} to
    {ratio.max():,.1f} times as long.""",
    ",.1f",
)

# %% [markdown]
# ## On all the data
#
# The twins need no sample. [The table](#tbl-library) fits them on the whole training part.

# %% tags=["sampled"]
board = study.validate("cf-ensemble-tuned", *ALGORITHMS)
show_scores(
    board, "library", "Validation scores of the twins, beside the capstone's tuned ensemble."
)

# %% [markdown]
# ## Answer

# %% tags=["sampled"]
gap = np.abs(ours.table.rmse.to_numpy() - theirs.table.rmse.to_numpy()).max()
best = board.best(*ALGORITHMS)
say(f"""
    No twin's RMSE is further than {gap:.4f} from its original's. On all the training ratings the
    best of the five is `{best}`, and
    {verdict(board.gain(best, "cf-ensemble-tuned"), "it", "the tuned ensemble")}. These five keep
    Surprise's default settings, so tuning might improve them.
""")
