"""The nearest rows for many queries at once, with each pair of rows computed once for both.

The longer row of a pair sits in a panel, so the pair costs only the entries of the shorter. Rows
are cut into bands by length, and pairs of bands with none in common are worked side by side.
"""

from typing import NamedTuple

import numpy as np

from starcast.compiled import kernel
from starcast.models.kernels.keys import key_of, replace_least, similarity_of
from starcast.models.kernels.panels import LANES, fill, lines
from starcast.models.kernels.similarity import STRETCH, Formula, Similarity, against_panel
from starcast.models.kernels.sparse import Rows, grouped
from starcast.parallel import in_threads, progress, spans

BAND_ROWS = 2048
LEAST_BANDS = 8


class Queries(NamedTuple):
    """Those of the row in place p lie from `starts[p]` up to `starts[p + 1]`.

    Each has a list of candidates, a heap of the nearest so far, and a bar for the next to pass.
    """

    starts: np.ndarray
    lists: np.ndarray
    heaps: np.ndarray
    bars: np.ndarray


class Candidates(NamedTuple):
    """The members of list l that are in one band lie from `starts[l]` up to `starts[l + 1]`."""

    starts: np.ndarray
    places_in_band: np.ndarray
    places_in_list: np.ndarray


def all_pairs_steps(engine: Similarity) -> float:
    """What `all_pairs` would cost, in the engine's steps."""
    lengths = np.sort(np.diff(engine.rows.starts))[::-1]
    shorter_entries = lengths @ np.arange(len(lengths), dtype=float)
    return engine.entry_steps * (1 + shorter_entries) / LANES + len(lengths) ** 2 / 2


def all_pairs(
    engine: Similarity, row: np.ndarray, listed: np.ndarray, lists: Rows, k: int, floor: float
) -> tuple[np.ndarray, np.ndarray]:
    """For each query, the k rows of `lists[listed]` that are nearest to `row`, if above `floor`.

    Returns lines of keys, in no order, and which line is each query's. A key names its row by the
    place in that list. A line with too few is filled up with keys at the floor.
    """
    height = engine.rows.height
    longest_first = np.argsort(-np.diff(engine.rows.starts), kind="stable")
    place_of = np.argsort(longest_first).astype(np.int32)
    starts, order = grouped(place_of[row], height)
    heaps = np.full((len(row), k), key_of(floor, 0))
    bars = np.full(len(row), max(floor + np.finfo("f4").tiny, np.finfo("f4").min), np.float32)
    queries = Queries(starts, listed[order].astype(np.int32), heaps, bars)
    size = min(BAND_ROWS, -(-height // LEAST_BANDS))
    bands = spans(height, size)
    candidates = _by_band(lists, place_of, size, len(bands))

    def meet(pair: tuple[int, int]) -> None:
        longer, shorter = pair
        # A little padding keeps the lines of a tile from competing for one place in the cache.
        forth = np.empty((size, size + STRETCH), np.float32)
        back = forth if longer == shorter else np.empty_like(forth)
        members = longest_first[bands[longer]], longest_first[bands[shorter]]
        _compare(*members, engine.rows, engine.columns.height, engine.formula, forth, back)
        _offer(queries, bands[longer].start, forth[: len(members[0])], candidates[shorter])
        if longer != shorter:
            _offer(queries, bands[shorter].start, back[: len(members[1])], candidates[longer])

    for pairs in progress(_rounds(len(bands)), "Neighbours"):
        in_threads(meet, pairs)
    return heaps, np.argsort(order)


def _by_band(lists: Rows, place_of: np.ndarray, size: int, bands: int) -> list[Candidates]:
    band, in_band = np.divmod(place_of[lists.columns], size)
    listed = lists.row_of_entries()
    starts, order = grouped(band * lists.height + listed, bands * lists.height)
    in_list = order - lists.starts.astype(np.int32)[listed[order]]
    in_band = in_band.astype(np.uint16)[order]
    return [Candidates(starts[band * lists.height :], in_band, in_list) for band in range(bands)]


def _rounds(bands: int) -> list[list[tuple[int, int]]]:
    """Every pair of bands once, in rounds where no band comes twice.

    Rows of like length tend to be near. They meet first, so that later rows seldom pass the bar.
    """
    rounds = [[(band, band) for band in range(bands)]]
    for gap in range(1, bands):
        for turn in (0, 1):
            rounds.append([(a, a + gap) for a in range(bands - gap) if a // gap % 2 == turn])
    return rounds


@kernel
def _packed(rows: Rows, members: np.ndarray) -> Rows:
    """A copy of these rows, end to end, which is read faster than they are."""
    starts = np.zeros(len(members) + 1, np.int64)
    for place, row in enumerate(members):
        starts[place + 1] = starts[place] + rows.starts[row + 1] - rows.starts[row]
    columns, values = np.empty(starts[-1], np.uint32), np.empty(starts[-1], np.float32)
    for place, row in enumerate(members):
        for at in range(starts[place], starts[place + 1]):
            source = at - starts[place] + rows.starts[row]
            columns[at], values[at] = rows.columns[source], rows.values[source]
    return Rows(starts, columns, values)


@kernel
def _compare(
    longer: np.ndarray,
    shorter: np.ndarray,
    rows: Rows,
    width: int,
    formula: Formula,
    forth: np.ndarray,
    back: np.ndarray,
) -> None:
    """Fill `forth` with the similarities of one band to another, and `back` with its transpose."""
    count, pearson, shrinkage, scales = formula
    others, formula = _packed(rows, shorter), Formula(count, pearson, shrinkage, scales[shorter])
    panel, sums, found, own_scales = lines(width), lines(4), lines(STRETCH), lines(1)[0]
    is_one_band = longer[0] == shorter[0]
    for first in range(0, len(longer), LANES):
        members = longer[first : first + LANES]
        own_scales[: len(members)] = scales[members]
        fill(panel, rows, members, False)
        for other in range(first if is_one_band else 0, len(shorter), STRETCH):
            stretch = min(STRETCH, len(shorter) - other)
            against_panel(found, panel, own_scales, others, other, stretch, formula, sums)
            for at in range(stretch):
                for lane in range(len(members)):
                    back[np.uint64(other + at), np.uint64(first + lane)] = found[at, lane]
            for lane in range(len(members)):
                for at in range(stretch):
                    forth[np.uint64(first + lane), np.uint64(other + at)] = found[at, lane]
        fill(panel, rows, members, True)
    if is_one_band:
        for place in range(len(longer)):
            forth[place, place] = -np.inf


@kernel
def _offer(queries: Queries, first: int, tile: np.ndarray, candidates: Candidates) -> None:
    """Offer one band's rows to the queries of another, which starts at place `first`."""
    starts, in_band, in_list = candidates
    heaps = queries.heaps
    for line in range(len(tile)):
        for query in range(queries.starts[first + line], queries.starts[first + line + 1]):
            listed, bar = queries.lists[query], queries.bars[query]
            for at in range(np.uint64(starts[listed]), np.uint64(starts[listed + 1])):
                similarity = tile[line, in_band[at]]
                if similarity >= bar:
                    least = replace_least(heaps, query, key_of(similarity, in_list[at]))
                    bar = max(bar, similarity_of(least))
            queries.bars[query] = bar
