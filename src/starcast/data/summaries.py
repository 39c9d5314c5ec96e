"""Counts and averages for exploring ratings. Each takes one pass, however many there are."""

import numpy as np
import pandas as pd

from starcast.data.catalogue import genre_flags
from starcast.data.ratings import Pairs, Ratings

DAY = 86_400
WEEKDAYS = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"]


def sizes(**parts: Pairs) -> pd.DataFrame:
    """Ratings, users and items in each part, and the share of its matrix that is empty."""
    rows = {
        name: [len(part), *(np.count_nonzero(np.bincount(c)) for c in (part.user, part.item))]
        for name, part in parts.items()
    }
    table = pd.DataFrame.from_dict(rows, orient="index", columns=["ratings", "users", "items"])
    return table.assign(empty=1 - table.ratings / table.users / table["items"])


def unseen(train: Ratings, held: Pairs) -> dict[str, float]:
    """The shares of the held-out users, items and rows that the training part does not know."""
    users, items = train.user_counts == 0, train.item_counts == 0
    return {
        "users": users[np.unique(held.user)].mean(),
        "items": items[np.unique(held.item)].mean(),
        "rows": (users[held.user] | items[held.item]).mean(),
    }


def means(ratings: Ratings, by: str) -> pd.DataFrame:
    """Mean, count and 95% interval by "user", "item", "genre", "release", "year" or "month".

    The table is empty if the data does not have what it takes.
    """
    if by in ("year", "month"):
        if ratings.time is None:
            return pd.DataFrame()
        first = ratings.time.min() // DAY
        totals = _totals(ratings.time // DAY - first, ratings.rating)
        days = pd.to_datetime(totals.index + first, unit="D")
        totals = totals.groupby(getattr(days, by)).sum()
    elif by == "user":
        totals = _totals(ratings.user, ratings.rating, len(ratings.users)).set_axis(ratings.users)
    else:
        totals = _totals(ratings.item, ratings.rating, len(ratings.items)).set_axis(ratings.items)
        if by == "release":
            totals = totals.groupby(ratings.catalogue.year).sum()
        elif by == "genre":
            totals = genre_flags(ratings.catalogue, 25).T.astype(float) @ totals
    n, total, squares = (totals.loc[totals.n > 0, column] for column in totals)
    mean = total / n
    margin = 1.96 * np.sqrt((squares / n - mean**2).clip(lower=0) / (n - 1).where(n > 1))
    return pd.DataFrame(
        {"n": n.astype(int), "mean": mean, "low": mean - margin, "high": mean + margin}
    )


def explained(table: pd.DataFrame, ratings: Ratings) -> float:
    """The share of the ratings' variance that lies between the groups of a table of means."""
    centre = np.average(table["mean"], weights=table.n)
    between = np.average((table["mean"] - centre) ** 2, weights=table.n)
    return float(between / (ratings.rating.var(dtype=float) or 1))


def weekdays(ratings: Ratings) -> pd.DataFrame:
    """Count, mean and the five numbers of a box plot, for each weekday (in UTC) with ratings."""
    if ratings.time is None:
        return pd.DataFrame()
    day, rows = ((ratings.time // DAY + 3) % 7).astype(np.int8), {}  # 1970 began on a Thursday.
    for number, name in enumerate(WEEKDAYS):
        if len(values := ratings.rating[day == number]):
            rows[name] = [
                len(values),
                values.mean(dtype=float),
                *np.quantile(values, np.arange(5) / 4),
            ]
    columns = ["n", "mean", "whislo", "q1", "med", "q3", "whishi"]
    return pd.DataFrame.from_dict(rows, orient="index", columns=columns)


def weekend_ratio(table: pd.DataFrame) -> float:
    """Ratings on a weekend day for each one on a working day, from a table of `weekdays`."""
    counts = table.n.reindex(WEEKDAYS, fill_value=0)
    return float(counts.iloc[5:].mean() / max(counts.iloc[:5].mean(), 0.2))


def _totals(codes: np.ndarray, rating: np.ndarray, groups: int = 0) -> pd.DataFrame:
    weights = {"n": None, "total": rating, "squares": np.square(rating, dtype=float)}
    return pd.DataFrame({name: np.bincount(codes, w, groups) for name, w in weights.items()})
