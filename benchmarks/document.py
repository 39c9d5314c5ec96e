"""Write `results.csv` into the tables and the plot of `docs/performance.md`."""

import re

import pandas as pd
from commands import JOBS
from run import HERE, RESULTS

from starcast import MODELS
from starcast.display.model_charts import accuracy_and_time
from starcast.display.words import duration

PAGE = HERE.parent / "docs" / "performance.md"
ROWS = pd.read_csv(RESULTS).set_index(["data", "library", "job"]).sort_index()
SIZES = {"1m": 1, "10m": 10, "100m": 100}
# Data, our job, the peer and its job. A job may be given by its first words.
RACES = [
    ("ml-10m", "capstone", "surprise", "baseline"),
    *[("ml-10m", job, "surprise", job) for job in ("baseline", "knn-item", "svd")],
    *[
        ("ml-1m", job, "surprise", job)
        for job in ("baseline", "knn-user", "knn-item", "svd", "svdpp")
    ],
    ("ml-10m", "knn-item", "lenskit", "knn-item"),
    ("ml-10m", "svd factors", "cmfrec", "als"),
    ("ml-10m", "neighbours", "sparse_dot_topn", "neighbours"),
    ("ml-100k", "bayes", "myfm", "probit"),
    ("ml-1m", "bayes rank", "myfm", "probit"),
]


def find(data, library, job):
    rows = ROWS.loc[data, library]
    return rows.loc[next(name for name in rows.index if name.startswith(job))]


def cell(row):
    parts = {
        "rmse": "{:.4f}".format,
        "ndcg": "{:.3f}".format,
        "seconds": duration,
        "gigabytes": "{:.2g} GB".format,
    }
    return ", ".join(show(row[name]) for name, show in parts.items() if pd.notna(row.get(name)))


def markdown(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def grid(corner, jobs, figures, prefix=""):
    """A row for each job, and a column for each data set that has any of them."""
    ours = ROWS.xs("starcast", level="library")[figures].apply(cell, axis=1).unstack("data")
    table = ours.reindex([prefix + job for job in jobs]).replace("", None)
    table = table.dropna(how="all").dropna(how="all", axis=1).fillna("")
    table = table[sorted(table, key=lambda name: (SIZES.get(name.rpartition("-")[2], 0), name))]
    rows = [[f"`{job.removeprefix(prefix)}`", *row] for job, row in table.iterrows()]
    return markdown([corner, *table], rows)


def races():
    rows = []
    for data, job, peer, theirs in RACES:
        ours, other = find(data, "starcast", job), find(data, peer, theirs)
        ratio = f"{other.seconds / ours.seconds:.3g}×"
        rows.append(
            [data, f"`{ours.name}`", cell(ours), f"{peer} {other.name}", cell(other), ratio]
        )
    return markdown(["Data", "starcast", "Result", "Peer", "Result", "Faster"], rows)


def intervals():
    rows = [
        [
            data,
            f"{row.least_coverage:.1%} to {row.most_coverage:.1%}",
            f"{row.width:.2f}",
            f"{row.fixed_width:.2f}",
        ]
        for (data, _), row in ROWS.xs("bayes", level="job").iterrows()
    ]
    return markdown(["Data", "Coverage", "Mean width", "Fixed margin's width"], rows)


def lists():
    rivals = [("starcast", "lists"), ("starcast", "most rated"), ("implicit", "lists")]
    rows = [
        [data, *(f"{find(data, *rival).ndcg:.3f}" for rival in rivals)]
        for data in ("ml-latest-small", "ml-1m")
    ]
    return markdown(["Data", "starcast", "Most rated", "implicit ALS"], rows)


def plot():
    scores = ROWS.loc["ml-10m"].dropna(subset=["rmse", "seconds"]).query("rmse < 0.87")
    scores.index = [job if who == "starcast" else f"{who} {job}" for who, job in scores.index]
    accuracy_and_time(scores).savefig(PAGE.with_suffix(".png"), dpi=130)


if __name__ == "__main__":
    commands = [*JOBS, "newcomer, warm", "model file"]
    tables = {
        "races": races(),
        "models": grid("Model", MODELS, ["rmse", "seconds"]),
        "intervals": intervals(),
        "lists": lists(),
        "newcomers": grid("Users", ["folded in", "refitted"], ["rmse"]),
        "wide": grid(
            "Job", ["knn-user", "features", "neighbours", "bayes", "best"], ["seconds", "gigabytes"]
        ),
        "commands": grid("Command", commands, ["seconds", "gigabytes"], "command: "),
    }
    block = re.compile(r"(<!-- (\w+) -->\n)(?:\|.*\n)*")
    PAGE.write_text(block.sub(lambda found: found[1] + tables[found[2]], PAGE.read_text()))
    plot()
