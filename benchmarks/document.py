"""Write `results.csv` into the tables of `docs/performance.md`.

Times are only ever compared within one machine. Each job shows its newest run.
"""

import re

import pandas as pd
from measure import RESULTS
from run import CLASSICS, RELEASE

from starcast.display.words import duration, signed

PAGE = RESULTS.parent.parent / "docs" / "performance.md"
ROWS = pd.read_csv(RESULTS).sort_values("date", kind="stable")
OURS = ROWS[ROWS.library == "starcast"].drop_duplicates(["data", "job"], keep="last")
DATA = ["sample", "ml-100k", "ml-latest-small", "netflix-kaggle", "ml-1m", "ml-10m"]
MODELS = [*CLASSICS.split(), "xgb13-all", "bayes", "best"]
# Data, our job, the rival and its job. Each is a pattern, which the newest match answers.
RACES = [
    ("ml-10m", "command: capstone", "surprise", "command: baseline"),
    *[("ml-10m", job, "surprise", job) for job in ("svd", "knn-item")],
    *[("ml-1m.*", job, "surprise", job) for job in ("knn-user", "svdpp")],
    ("ml-10m", "knn-item", "lenskit", "knn-item"),
    ("ml-10m", "svd factors.*", "cmfrec", "als"),
    ("ml-1m.*", "bayes rank=31.*", "myfm", "probit.*"),
    ("ml-10m", "neighbours", "sparse_dot_topn", "neighbours"),
    ("ml-10m", "bayes", RELEASE, "bayes"),
    ("ml-10m", "bayes sweeps=20", RELEASE, "bayes sweeps=32"),
    *[("shop-1m", job, RELEASE, job) for job in ("knn-user", "knn-item")],
]
STEPS = {
    "Dense: ml-1m to ml-10m": ("ml-1m", "ml-10m"),
    "Sparse: shop-100k to shop-1m": ("shop-100k", "shop-1m"),
}
FIGURES = {
    "rmse": "{:.4f}".format,
    "coverage": "{:.1%}".format,
    "seconds": duration,
    "gigabytes": "{:.2g} GB".format,
}


def markdown(table):
    if table.empty:
        return ""
    lines = [table.columns, ["---"] * table.shape[1], *table.fillna("").to_numpy()]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def cell(row, figures):
    shown = [FIGURES[name](row[name]) for name in figures if pd.notna(row.get(name))]
    return ", ".join(shown)


def grid(corner, rows, figures):
    """A line for each job in the order given, and a column for each data set."""
    cells = {}
    for row in rows.to_dict("records"):
        cells.setdefault(row["job"], {})[row["data"]] = cell(row, figures)
    table = pd.DataFrame.from_dict(cells, orient="index").reindex(list(cells))
    order = sorted(table, key=lambda data: [*DATA, data].index(data))
    return table[order].rename_axis(corner).reset_index()


def section(name, corner, figures):
    """The jobs that are called "name: something"."""
    rows = OURS[OURS.job.str.startswith(f"{name}: ")].sort_values("job")
    return grid(corner, rows.assign(job=rows.job.str.removeprefix(f"{name}: ")), figures)


def models():
    """Each model as it comes, and any stated settings that were run on the largest data."""
    rows = OURS.assign(place=OURS.job.str.split().str[0].map({m: n for n, m in enumerate(MODELS)}))
    is_shown = rows.job.isin(MODELS) & rows.data.isin(DATA) | (rows.data == "ml-10m")
    rows = rows[is_shown & rows.place.notna()].sort_values(["place", "job"])
    return grid("Model", rows.assign(job="`" + rows.job + "`"), ["rmse", "seconds"])


def folds():
    errors = OURS[(OURS.data == "ml-10m") & OURS.job.str.fullmatch(r"fold \d+: bayes")].rmse
    figures = {"Mean RMSE": f"{errors.mean():.4f}", "Standard error": f"{errors.sem():.4f}"}
    return pd.DataFrame([{"Model": "`bayes`", "Folds": str(len(errors))} | figures])


def matching(data, library, job):
    patterns = {"data": data, "library": library, "job": job}
    return ROWS[
        pd.DataFrame({k: ROWS[k].str.fullmatch(v) for k, v in patterns.items()}).all(axis=1)
    ]


def races():
    lines = []
    for data, job, rival, theirs in RACES:
        ours = matching(data, "starcast" if rival == RELEASE else "starcast.*", job)
        ours = ours.assign(rmse=ours.rmse_timed.fillna(ours.rmse))  # Peers are told the times.
        ours = ours.sort_values("library", ascending=False, kind="stable")  # Today's comes last.
        both = ours.merge(matching(data, rival, theirs), on=["machine", "data"], suffixes=("", "_"))
        for race in both.tail(1).itertuples():
            gap = race.rmse - race.rmse_
            lines.append(
                {
                    "Data": race.data,
                    "Job": f"{race.library} `{race.job.removeprefix('command: ')}`",
                    "Beside": f"{race.library_} `{race.job_.removeprefix('command: ')}`",
                    "Its time": duration(race.seconds_),
                    "We are faster by": f"{race.seconds_ / race.seconds:.3g}×",
                    "Our RMSE less its": signed(gap) if pd.notna(gap) else "",
                    "Machine": race.machine,
                }
            )
    return pd.DataFrame(lines)


def growth():
    newest = OURS[OURS.machine == OURS.machine.iloc[-1]]
    seconds = newest.pivot(index="job", columns="data", values="seconds")
    seconds = seconds.reindex(columns=[data for step in STEPS.values() for data in step])
    ratios = pd.DataFrame(
        {k: seconds[large] / seconds[small] for k, (small, large) in STEPS.items()}
    )
    jobs = [*MODELS, *seconds.filter(like="command: ", axis=0).index]
    table = ratios.reindex(jobs).dropna(how="all").map("{:.1f}×".format, na_action="ignore")
    table.index = [f"`{job.removeprefix('command: ')}`" for job in table.index]
    return table.astype(object).rename_axis("Job").reset_index()


def largest():
    row = matching("synthetic-100m", "starcast.*", "command: report-quick").iloc[-1]
    cost = cell(row, ["seconds", "gigabytes"])
    return pd.DataFrame([{"Version": row.library, "Cost": cost, "Machine": row.machine}])


if __name__ == "__main__":
    tables = {
        "races": races(),
        "models": models(),
        "folds": folds(),
        "use": section("use", "Test", ["rmse", "coverage"]),
        "commands": section("command", "Command", ["seconds", "gigabytes"]),
        "growth": growth(),
        "largest": largest(),
    }
    block = re.compile(r"(<!-- (\w+) -->\n)(?:\|.*\n)*")
    page = block.sub(lambda found: found[1] + markdown(tables[found[2]]), PAGE.read_text("utf-8"))
    PAGE.write_text(page, "utf-8")
