"""Tables, as Markdown."""

import json
from collections.abc import Mapping
from typing import Any

import pandas as pd

from starcast.display.output import captioned, emit, one_line
from starcast.display.words import plain
from starcast.evaluation.scoreboard import Scoreboard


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
    scores = board.table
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
