"""Find an item from the title that a person or another site gives it."""

import re
import unicodedata
from collections import defaultdict
from difflib import get_close_matches

import numpy as np
import pandas as pd

from starcast.data.catalogue import YEAR_IN_TITLE
from starcast.errors import StarcastError

ARTICLE_LAST = re.compile(
    r"(.*), ?(the|an?|l[aeo]s?|l'|il|el|der|die|das|une?|de[nt]|i|o)(\s*:.*|\s*)$"
)
ARTICLE_FIRST = re.compile(r"^(the|an?) ")
BRACKETED = re.compile(r"\((?:a\.k\.a\.? )?([^()]*)\)")
ACCENTS = re.compile("[\u0300-\u036f]")
NOT_WORDS = re.compile(r"[\W_]+")


def plain_form(title: str) -> str:
    """`Matrix, The` and `the matrix` are one title."""
    title = title.casefold().replace("&", " and ")
    if not title.isascii():
        title = ACCENTS.sub("", unicodedata.normalize("NFKD", title)).replace("’", "'")
    if "," in title:
        title = ARTICLE_LAST.sub(r"\2 \1\3", title)
    return NOT_WORDS.sub(" ", title.replace("'", "").replace(".", "")).strip() or title.strip()


class TitleIndex:
    def __init__(self, catalogue: pd.DataFrame) -> None:
        self.titles, self.years = catalogue.title.tolist(), catalogue.year.to_numpy()
        self.by_imdb = {imdb: item for item, imdb in enumerate(catalogue.imdb.tolist()) if imdb}
        # From the surest way to name an item to the least sure.
        self.tiers: list[dict[str, list[int]]] = [defaultdict(list) for _ in range(3)]
        bare = catalogue.title.str.replace(YEAR_IN_TITLE, "", regex=True).tolist()
        for item, title in enumerate(bare):
            main, others = plain_form(title), []
            if "(" in title:
                others = [
                    plain_form(name)
                    for name in [BRACKETED.sub("", title), *BRACKETED.findall(title)]
                ]
            self.tiers[0][main].append(item)
            for name in set(others[:1]) - {main}:
                self.tiers[0][name].append(item)
            for name in set(others[1:]):
                self.tiers[1][name.replace(" ", "")].append(item)
            for name in {_loose(name) for name in [main, *others]}:
                self.tiers[2][name].append(item)

    def candidates(self, title: str, year: float = np.nan) -> list[int]:
        """Every item that goes by this title, and is of this year if one is given."""
        if dated := re.search(YEAR_IN_TITLE, title):
            title, year = title[: dated.start()], float(dated[1])
        name = plain_form(title)
        for tier, key in zip(self.tiers, (name, name.replace(" ", ""), _loose(name)), strict=True):
            named = tier.get(key, [])
            if found := [item for item in named if not abs(self.years[item] - year) > 0]:
                return found
        return []

    def why_not(self, title: str, found: list[int]) -> str:
        """Why a title gave no single item."""
        if found:
            return f"could be {self._listed(found)}; add the year"
        if others := self.candidates(re.sub(YEAR_IN_TITLE, "", title)):
            return f"the data has only {self._listed(others)}"
        return "not in the data"

    def find(self, title: str) -> int:
        if len(found := self.candidates(title)) == 1:
            return found[0]
        name = plain_form(re.sub(YEAR_IN_TITLE, "", title))
        exact = self.tiers[0]
        close = [key for key in exact if name in key][:3] or get_close_matches(name, exact)
        hint = f" Close: {self._listed([exact[key][0] for key in close])}." if close else ""
        raise StarcastError(
            f"No single match for {title!r}: {self.why_not(title, found)}.{'' if found else hint}"
        )

    def _listed(self, items: list[int]) -> str:
        def dated(item: int) -> str:
            title, year = self.titles[item], self.years[item]
            complete = np.isnan(year) or re.search(YEAR_IN_TITLE, title)
            return title if complete else f"{title} ({year:.0f})"

        return " or ".join(map(dated, items[:4]))


def _loose(name: str) -> str:
    return ARTICLE_FIRST.sub("", name).replace(" ", "")
