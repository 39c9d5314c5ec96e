"""Write `results.csv` into the tables and the plot of `docs/performance.md`."""

import re
from itertools import pairwise

import pandas as pd
from commands import JOBS
from run import HERE, RESULTS

from starcast import MODELS
from starcast.display.model_charts import accuracy_and_time
from starcast.display.words import duration
from starcast.publish import find_chapters

PAGE = HERE.parent / "docs" / "performance.md"
ROWS = pd.read_csv(RESULTS).set_index(["data", "library", "job"]).sort_index()
OURS = ROWS.xs("starcast", level="library")
# Tenfold steps in size, without timestamps and with them.
LADDERS = [
    ["sample-untimed", "ml-1m", "ml-10m"],
    ["sample", "synthetic-1m", "synthetic-10m", "synthetic-100m"],
]
COLUMNS = ["ml-100k", "netflix-kaggle", *LADDERS[0], *LADDERS[1]]
MOST_GROWTH = 12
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
    cells = OURS[figures].apply(cell, axis=1).unstack("data").reindex(columns=COLUMNS)
    table = cells.reindex([prefix + job for job in jobs]).set_axis(list(jobs)).replace("", None)
    return table.dropna(how="all").dropna(how="all", axis=1).rename_axis(corner)


def shown(table):
    rows = [[f"`{job}`", *row] for job, row in table.fillna("").iterrows()]
    return markdown([table.index.name, *table], rows)


def report_parts(kind, names):
    """With standard effort; and with quick effort where that is all that was run."""
    standard, quick = (
        grid(kind.capitalize(), names, ["seconds"], f"{effort} {kind}: ")
        for effort in ("standard", "quick")
    )
    return shown(standard.join(quick.drop(columns=standard, errors="ignore").add_suffix(", quick")))


def growth():
    """The largest ratio in each tenfold step, and every whole process that grows too fast."""
    rows = []
    for small, large in (step for ladder in LADDERS for step in pairwise(ladder)):
        ratios = OURS.loc[large] / OURS.loc[small]
        commands, chapters = (ratios.filter(like=kind, axis=0) for kind in ("command:", "chapter:"))
        kinds = [commands.seconds, commands.gigabytes, chapters.seconds]
        over = pd.concat([commands.seconds, chapters.seconds]).loc[lambda r: r > MOST_GROWTH]
        names = [
            f"`{re.sub('command: |standard | ?chapter:', '', job).strip()}`" for job in over.index
        ]
        largest = [f"{ratio.max():.1f}×" for ratio in kinds]
        rows.append([f"{small} to {large}", *largest, ", ".join(names) or "none"])
    header = ["Step", "Commands, time", "Commands, memory", "Chapters", f"Over {MOST_GROWTH}×"]
    return markdown(header, rows)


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
    largest = ["knn-user", "features", "neighbours", "bayes", "best"]
    tables = {
        "races": races(),
        "accuracy": shown(grid("Model", MODELS, ["rmse"])),
        "intervals": intervals(),
        "lists": lists(),
        "newcomers": shown(grid("Users", ["folded in", "refitted"], ["rmse"])),
        "wide": shown(grid("Job", largest, ["seconds", "gigabytes"])),
        "commands": shown(grid("Command", commands, ["seconds", "gigabytes"], "command: ")),
        "chapters": report_parts(
            "chapter", [chapter.name for chapter in find_chapters(None, None)]
        ),
        "models": report_parts("model", MODELS),
        "growth": growth(),
    }
    block = re.compile(r"(<!-- (\w+) -->\n)(?:\|.*\n)*")
    PAGE.write_text(block.sub(lambda found: found[1] + tables[found[2]], PAGE.read_text()))
    plot()
