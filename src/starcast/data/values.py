"""Cells as ids, ratings and times, or an error that gives the line, the value and the remedy."""

import numpy as np
import pandas as pd

from starcast.data import ids
from starcast.data.columns import Columns, blank, simple
from starcast.errors import unknown

EMPTY = ["", "na", "n/a", "#n/a", "nan", "null", "none", r"\n"]  # How programs write "no value".
LARGEST_RATING = 1e6
DATE_ORDERS = ("day-first", "month-first")
GROUPED_DIGITS = r"\d{1,3}(\D\d{3}){2,}"  # Epoch times, as a spreadsheet may format them.
NUMERIC_DATE = r"^(\d{1,2})[-/.](\d{1,2})[-/.]\d{2,4}\b"


def _refuse(columns: Columns, role: str, bad: np.ndarray, problem: str) -> None:
    if bad.any():
        at = int(np.argmax(bad))
        value = ids.as_text(columns[role].iloc[at])[:80]
        raise columns.table.error(columns[role].index[at], f"the {role} {value!r} {problem}")


def read_ids(columns: Columns, role: str) -> tuple[np.ndarray, pd.Index]:
    codes, vocabulary = ids.encode(columns[role])
    _refuse(columns, role, codes < 0, "is empty. Fill it in, or remove the row.")
    # An unclosed quote swallows the following rows into one id.
    broken = np.asarray(vocabulary.str.contains("\n"))[codes]
    _refuse(columns, role, broken, "runs over several lines. Close or remove its quote.")
    return codes, vocabulary


def read_ratings(columns: Columns, scale: tuple[float, float] | None = None) -> np.ndarray:
    """The ratings, with NaN where a cell is empty."""
    codes, distinct = pd.factorize(columns["rating"], use_na_sentinel=False)
    if pd.api.types.is_numeric_dtype(distinct):
        numbers = distinct.to_numpy(float, na_value=np.nan)
        empty = np.isnan(numbers)
    else:
        text = pd.Series(distinct).astype("str").fillna("").str.strip().str.replace("−", "-")
        thousands = text.str.fullmatch(r"-?[1-9]\d{0,2},\d{3}").to_numpy()
        if thousands.sum() == text.str.contains(",").sum():
            problem = "could hold a decimal or a thousands comma. Write it with a point, or none."
            _refuse(columns, "rating", thousands[codes], problem)
        numbers = pd.to_numeric(text.str.replace(",", "."), errors="coerce").to_numpy(float)
        empty = text.str.lower().isin(EMPTY).to_numpy()
    problem = "is not a number. Write one such as 4 or 3.5, or leave the cell empty."
    _refuse(columns, "rating", (~np.isfinite(numbers) & ~empty)[codes], problem)
    problem = "is too large to be one. If the columns are in another order, give --columns."
    _refuse(columns, "rating", (np.abs(numbers) > LARGEST_RATING)[codes], problem)
    if scale:
        problem = f"is outside the scale {scale[0]:g} to {scale[1]:g}. Correct it, or the scale."
        _refuse(columns, "rating", ((numbers < scale[0]) | (numbers > scale[1]))[codes], problem)
    return numbers.astype(np.float32)[codes]


def read_times(columns: Columns, order: str | None = None) -> np.ndarray | None:
    """Seconds since 1970 in UTC, or None if there is no time column or nothing in it."""
    if order and order not in DATE_ORDERS:
        raise unknown("order of dates", order, DATE_ORDERS)
    if "time" not in columns or (missing := blank(columns["time"])).all():
        return None
    remedy = "Write it like 2024-03-31, or ignore times with --columns time=."
    _refuse(columns, "time", missing.to_numpy(), f"is empty. {remedy}")
    column = columns["time"]
    if pd.api.types.is_datetime64_any_dtype(column):
        return _seconds(pd.to_datetime(column, utc=True)).astype(np.int64)
    if not pd.api.types.is_numeric_dtype(column):
        column = column.astype("str").str.strip()
    try:
        numbers = column.astype("double[pyarrow]").to_numpy(float)
    except ValueError:
        seconds = _from_text(columns, column, order)
    else:
        seconds = _from_numbers(numbers, "date" in simple(columns.headings.get("time", "")))
    _refuse(columns, "time", ~(np.abs(seconds) < 9e9), f"is not a date. {remedy}")
    return seconds.astype(np.int64)


def _seconds(times: pd.Series) -> np.ndarray:
    return np.floor((times - pd.Timestamp(0, tz="UTC")).dt.total_seconds().to_numpy(float))


def _from_numbers(numbers: np.ndarray, called_date: bool) -> np.ndarray:
    low, high = numbers.min(), numbers.max()
    if low >= 19000101 and high <= 21001231:
        days = pd.to_datetime(pd.Series(numbers), format="%Y%m%d", utc=True, errors="coerce")
        if days.notna().all():
            return _seconds(days)
    if called_date and low > 10_000 and high < 80_000:  # A spreadsheet's days since 1900.
        return np.round((numbers - 25_569) * 86_400)
    for per_second in (1e9, 1e6, 1e3):
        if high > 1e8 * per_second:
            # A value in another unit than the rest would otherwise land in January 1970.
            return np.where(np.abs(numbers) < 1e7 * per_second, np.nan, numbers // per_second)
    return numbers


def _from_text(columns: Columns, column: pd.Series, order: str | None) -> np.ndarray:
    codes, distinct = pd.factorize(column)
    text = pd.Series(distinct)
    if text.str.fullmatch(GROUPED_DIGITS).all():
        return _from_numbers(text.str.replace(r"\D", "", regex=True).to_numpy(float), False)[codes]
    times = pd.to_datetime(text, format="ISO8601", utc=True, errors="coerce")
    seconds = _seconds(times)
    if (others := np.isnan(seconds)).any():
        parts = text.str.extract(NUMERIC_DATE).astype(float)
        day_first, month_first = (parts[0] > 12).to_numpy(), (parts[1] > 12).to_numpy()
        if order is None and not day_first.any() and not month_first.any():
            problem = (
                "could have the day or the month first. Give --dates day-first or month-first."
            )
            _refuse(columns, "time", ((parts[0] - parts[1]).abs() > 0).to_numpy()[codes], problem)
        is_day_first = order == "day-first" if order else day_first.sum() > month_first.sum()
        problem = "has its day and month the other way round. Write all dates in one order."
        _refuse(columns, "time", (month_first if is_day_first else day_first)[codes], problem)
        # Without a year, the parser would supply one.
        dated = text.str.contains(r"\d{4}|\d+[-/. ]+\w+[-/., ]+\d\d").to_numpy()
        seconds[others & dated] = _seconds(
            pd.to_datetime(
                text[others & dated],
                format="mixed",
                dayfirst=bool(is_day_first),
                utc=True,
                errors="coerce",
            )
        )
    return seconds[codes]
