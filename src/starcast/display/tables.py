"""Tables, as Markdown."""

import json
from collections.abc import Mapping
from typing import Any

import pandas as pd

from starcast.display.charts import curves
from starcast.display.output import captioned, emit, one_line, say, show_figure
from starcast.display.words import plain, sampling
from starcast.evaluation.scoreboard import Scoreboard
from starcast.evaluation.tuning import NeighbourSweep
from starcast.models import Neighbours


def show_table(
    table: pd.DataFrame,
    name: str,
    caption: str,
    formats: Mapping[str, str] | str = ".4f",
    **marks: Any,
) -> None:
    """Prose can refer to it with a link to `#tbl-NAME`. A named index is the first column.

    `formats` gives the format of all fractional columns, or of some by their heading.
    """
    table = table.reset_index(drop=not any(table.index.names))
    specs = formats if isinstance(formats, Mapping) else {}
    usual = formats if isinstance(formats, str) else ".4f"
    columns = []
    for heading, values in table.items():
        numeric = pd.api.types.is_numeric_dtype(values)
        spec = specs.get(str(heading), "," if values.dtype.kind in "iu" else usual)
        cells = [_number(value, spec) if numeric else plain(value) for value in values]
        columns.append([plain(heading), "--:" if numeric else ":--", *cells])
    body = "\n".join(f"| {' | '.join(row)} |" for row in zip(*columns, strict=True))
    label, caption = f"tbl-{name}", one_line(caption)
    emit(f"{captioned(label, caption)}\n\n{body}", label=label, caption=caption, **marks)


def _number(value: float, spec: str) -> str:
    return "–" if pd.isna(value) else format(value, spec).replace("-", "−")


def show_grid(grid: pd.DataFrame, name: str, caption: str, spec: str = "g") -> None:
    """A user-by-item table."""
    named = grid.rename(columns="Item {}".format).rename_axis(index="User", columns=None)
    show_table(named, name, caption, spec)


def show_scores(board: Scoreboard, name: str, caption: str) -> None:
    """Each model's errors. Scores on the validation and test parts also go to `results.csv`."""
    scores, caption = board.table, f"{caption} {sampling(board)}"
    table = pd.DataFrame({"RMSE": scores.rmse})
    table["95% interval"] = [f"{row.low:.4f} to {row.high:.4f}" for row in scores.itertuples()]
    if board.temporal:
        table["Warm RMSE"], table["Cold RMSE"] = scores.rmse_warm, scores.rmse_cold
        caption += f" Cold rows, with an unseen user or item, are {board.cold.mean():.1%} of all."
    table["MAE"] = scores.mae
    if scores.mape.notna().all():
        table["MAPE"] = scores.mape / 100
    else:
        caption += " MAPE is undefined, as some ratings are not above 0."
    records = scores.reset_index()
    records.insert(1, "part", board.part)
    results = json.loads(records.to_json(orient="records")) if board.part else []
    show_table(table.rename_axis("Model"), name, caption, {"MAPE": ".1%"}, results=results)


def show_sweep(sweep: NeighbourSweep, name: str, published: Neighbours, tuned: Neighbours) -> None:
    """Cross-validated error for each way to choose neighbours, and the settings that won."""
    lines = sweep.curve.round(6).unstack(["among_raters", "shrinkage"])
    lines.columns = [
        f"Among {'the raters' if raters else 'all'}{', shrunk' if shrunk else ''}"
        for raters, shrunk in lines.columns
    ]
    show_figure(
        curves(lines, "Neighbours", "Cross-validated RMSE", "log"),
        f"{name}-sweep",
        f"""{name.upper()} does best with {tuned.k} neighbours chosen among
        {"the raters" if tuned.among_raters else "all"}, {"with" if tuned.shrinkage else "without"}
        shrinkage. The folds of the training part are scored on {len(sweep.rating):,} ratings.""",
    )
    settings = {
        label: {
            "Neighbours": model.k,
            "Chosen among": "the raters" if model.among_raters else "all",
            "Similarity": model.measure,
            "Shrinkage": f"{model.shrinkage:g}",
            "Item penalty": model.baseline.item_penalty,
            "User penalty": model.baseline.user_penalty,
        }
        for label, model in {"Published": published, "Tuned": tuned}.items()
    }
    table = pd.DataFrame(settings).rename_axis("Setting")
    show_table(table, f"{name}-settings", f"The settings of {name.upper()}.")


def show_list(table: pd.DataFrame, name: str, caption: str) -> None:
    """Recommendations with their reasons."""
    if table.empty:
        say("There is nothing left unrated to recommend.")
        return
    ratings = [f"{row.prediction:.1f} ({row.low:.1f}–{row.high:.1f})" for row in table.itertuples()]
    shown = {"Title": table.title, "Rating (90%)": ratings, "Because of": table.reason}
    show_table(pd.DataFrame(shown), name, caption)
