"""What is known about the items: title, year, genres and IMDb id."""

import pandas as pd

FIELDS = ["title", "year", "genres", "imdb"]
YEAR_IN_TITLE = r"\((\d{4})\)\s*$"
NO_GENRES = ["(no genres listed)", "unknown"]


def tidy(entries: pd.DataFrame) -> pd.DataFrame:
    """A catalogue from text columns, indexed by item id. Any field may be missing."""
    text = entries[~entries.index.duplicated()].reindex(columns=FIELDS).astype("str").fillna("")
    in_title = pd.to_numeric(text.title.str.extract(YEAR_IN_TITLE, expand=False))
    stated = pd.to_numeric(text.year.str.extract(r"\b([12]\d{3})\b", expand=False))
    return text.assign(
        title=text.title.str.strip(),
        year=stated.fillna(in_title).astype(float),
        genres=text.genres.replace(NO_GENRES, "").str.replace(r"\s*[|,;]\s*", "|", regex=True),
        imdb=imdb_number(text.imdb),
    )


def imdb_number(ids: pd.Series) -> pd.Series:
    """`tt0133093`, `0133093` and `133093` are one film."""
    return ids.str.replace(r"^(tt)?0*", "", regex=True)


def align(catalogue: pd.DataFrame | None, items: pd.Index) -> pd.DataFrame:
    """One row for each of `items`, in their order."""
    known = (tidy(pd.DataFrame()) if catalogue is None else catalogue).reindex(items)
    known = known.fillna({"title": "", "genres": "", "imdb": ""})
    return known.assign(title=known.title.where(known.title != "", items.to_series()))


def genre_flags(catalogue: pd.DataFrame, most: int = 40) -> pd.DataFrame:
    """Which items belong to each of the commonest genres."""
    listed = catalogue.genres.reset_index(drop=True).str.split("|").explode()
    common = listed[listed != ""].value_counts().sort_index().nlargest(most).index.sort_values()
    rows = pd.RangeIndex(len(catalogue))
    flags = {genre: rows.isin(listed.index[listed == genre]) for genre in common}
    return pd.DataFrame(flags, index=catalogue.index, dtype=bool)
