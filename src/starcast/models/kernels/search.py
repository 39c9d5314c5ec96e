"""What is done with each block of similarities before it is dropped: keep the nearest few.

Ties go to the lower row, so the result never depends on how the work was divided.
"""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from starcast import cluster
from starcast.compiled import kernel
from starcast.models.kernels.all_pairs import all_pairs, all_pairs_steps
from starcast.models.kernels.keys import keep_largest, key_of, row_of, similarity_of, unpacked
from starcast.models.kernels.panels import LANES
from starcast.models.kernels.similarity import Similarity
from starcast.models.kernels.sparse import Rows, grouped
from starcast.parallel import in_threads, parallel_map, spans

# Turns each query's neighbours (weights and values, nearest first, 0 if absent) into a few numbers.
Summary = Callable[[np.ndarray, np.ndarray], np.ndarray]
TASKS = 128
QUERY_CELLS = 2**20  # Neighbours that are summarised at a time.
KEPT_CELLS = 2**24  # Neighbours that are kept at a time.
HEAP_CELLS = 2**27  # And by a search among raters that takes all pairs: a gigabyte.
STRIDE = 64


def top_k(engine: Similarity, rows: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    """The k most similar other rows to each of `rows`, and their similarities, nearest first."""
    keys, lines = _nearest(engine, rows, k)
    return unpacked(keys[lines, ::-1])


def neighbourhoods(
    engine: Similarity,
    row: np.ndarray,
    column: np.ndarray,
    k: int,
    among_raters: bool,
    summary: Summary,
) -> np.ndarray:
    """Summarise, for each query (row, column), what the row's k neighbours hold in that column.

    With `among_raters` they are the most similar of the rows that have the column, if positively
    so. Otherwise they are the most similar of all, and some may not have it. A query with an
    unknown (−1) row or column has no neighbours.
    """
    nobody = np.zeros((1, k), np.float32)
    result = np.repeat(summary(nobody, nobody), len(row), axis=0)
    known = np.flatnonzero((row >= 0) & (column >= 0))
    search = _among_raters if among_raters else _among_all
    for queries, summaries in search(engine, row[known], column[known], k, summary):
        result[known[queries]] = summaries
    return result


def _tasks(engine: Similarity, rows: np.ndarray) -> list[np.ndarray]:
    """Places in `rows` for each task. Rows of like cost go together, the costliest first."""
    order = np.argsort(-engine.steps[rows], kind="stable")
    return [order[span] for span in spans(len(rows), LANES * (1 + len(rows) // (LANES * TASKS)))]


def _suits_all_pairs(engine: Similarity, rows: np.ndarray) -> bool:
    """Whether that costs less than a row at a time. Its shared heaps need one machine."""
    row_by_row = np.minimum(engine.steps[rows], engine.panel_steps / LANES).sum()
    return not cluster.in_use() and all_pairs_steps(engine) < row_by_row


def _nearest(engine: Similarity, rows: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    """Lines of keys, each with its nearest last, and which line belongs to each of `rows`."""
    height = engine.rows.height
    k = min(k, height - 1)
    if not k or not len(rows):
        return np.empty((len(rows), k), np.int64), np.arange(len(rows))
    if _suits_all_pairs(engine, rows):
        everyone = Rows(np.array([0, height]), np.arange(height, dtype=np.uint32), np.zeros(0))
        keys, lines = all_pairs(engine, rows, np.zeros_like(rows), everyone, k, -np.inf)
    else:
        tasks = _tasks(engine, rows)
        work = [rows[places] for places in tasks]
        keys = np.concatenate(parallel_map(partial(_nearest_task, k=k), engine, work, "Neighbours"))
        lines = np.argsort(np.concatenate(tasks))
    in_threads(lambda span: keys[span].sort(), spans(len(keys), 2**13))
    return keys, lines


def _nearest_task(engine: Similarity, rows: np.ndarray, k: int) -> np.ndarray:
    keys, met_by = np.empty((len(rows), k), np.int64), np.full(engine.rows.height, -1, np.int32)
    for span, block in engine.blocks(rows):
        _keep_nearest(block, rows[span], keys[span], met_by)
    return keys


@kernel
def _keep_nearest(block: Rows, rows: np.ndarray, keys: np.ndarray, met_by: np.ndarray) -> None:
    k, height = keys.shape[1], len(met_by)
    nearest, nearness = np.zeros(k, np.int32), np.zeros(k, np.float32)
    for place, row in enumerate(rows):
        first, last = block.starts[place], block.starts[place + 1]
        if last - first == height:
            largest(block.values[first:last], -np.inf, nearness, nearest)
            keys[place] = np.array([key_of(nearness[at], nearest[at]) for at in range(k)])
            continue
        candidates = np.empty(min(last - first + k, height - 1), np.int64)
        met_by[row] = row
        for at in range(first, last):
            candidates[at - first] = key_of(block.values[at], block.columns[at])
            met_by[block.columns[at]] = row
        # Rows with nothing in common have a similarity of 0, and so come before any negative one.
        found, other = last - first, 0
        while found < len(candidates):
            if met_by[other] != row:
                candidates[found] = key_of(0.0, other)
                found += 1
            other += 1
        keep_largest(candidates, k)
        keys[place] = candidates[:k]


def _among_all(
    engine: Similarity, row: np.ndarray, column: np.ndarray, k: int, summary: Summary
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Find each row's neighbours once, and then answer the queries column by column."""

    def answer(keys: np.ndarray, line_of: np.ndarray, queries: np.ndarray) -> tuple:
        weights, values = np.zeros((2, len(queries), k), np.float32)
        lines, height = line_of[row[queries]], engine.rows.height
        _look_up(keys, lines, column[queries], engine.columns, height, weights, values)
        return queries, summary(weights, values)

    asked, by_column = np.flatnonzero(np.bincount(row)), grouped(column, engine.columns.height)[1]
    for span in spans(len(asked), KEPT_CELLS // k):
        line_of = np.full(engine.rows.height, -1)
        keys, line_of[asked[span]] = _nearest(engine, asked[span], k)
        queries = by_column[line_of[row[by_column]] >= 0]
        pieces = [queries[piece] for piece in spans(len(queries), max(1, QUERY_CELLS // k))]
        yield from in_threads(partial(answer, keys, line_of), pieces)


@kernel
def _look_up(
    keys: np.ndarray,
    lines: np.ndarray,
    columns: np.ndarray,
    raters: Rows,
    height: int,
    weights: np.ndarray,
    values: np.ndarray,
) -> None:
    held_in, held = np.full(height, -1, np.int32), np.empty(height, np.float32)
    for query, column in enumerate(columns):
        if query == 0 or column != columns[query - 1]:
            for at in range(raters.starts[column], raters.starts[column + 1]):
                held_in[raters.columns[at]], held[raters.columns[at]] = column, raters.values[at]
        for rank, key in enumerate(keys[lines[query], ::-1]):
            if held_in[row_of(key)] == column:
                weights[query, rank], values[query, rank] = similarity_of(key), held[row_of(key)]


def _among_raters(
    engine: Similarity, row: np.ndarray, column: np.ndarray, k: int, summary: Summary
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    fits = 0 < len(row) * k <= HEAP_CELLS
    at_once = fits and _suits_all_pairs(engine, np.flatnonzero(np.bincount(row)))
    return (_raters_at_once if at_once else _raters_by_row)(engine, row, column, k, summary)


def _raters_at_once(
    engine: Similarity, row: np.ndarray, column: np.ndarray, k: int, summary: Summary
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    raters = engine.columns
    keys, lines = all_pairs(engine, row, column, raters, k, 0.0)

    def answer(queries: np.ndarray) -> tuple:
        places, weights = unpacked(np.sort(keys[lines[queries]])[:, ::-1])
        values = raters.values.take(raters.starts[column[queries], None] + places, mode="clip")
        return queries, summary(weights, np.where(weights > 0, values, 0))

    by_column = grouped(column, raters.height)[1]
    yield from in_threads(
        answer, [by_column[at] for at in spans(len(row), max(1, QUERY_CELLS // k))]
    )


def _raters_by_row(
    engine: Similarity, row: np.ndarray, column: np.ndarray, k: int, summary: Summary
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Answer each row's queries while its similarities are at hand."""
    starts, by_row = grouped(row, engine.rows.height)
    counts = np.diff(starts)
    asked, queries, work = np.flatnonzero(counts), [], []
    for places in _tasks(engine, asked):
        rows = asked[places]
        edges = np.append(0, np.cumsum(counts[rows]))
        offsets = np.repeat(starts[rows] - edges[:-1], counts[rows])
        queries.append(by_row[offsets + np.arange(edges[-1])])
        work.append((rows, edges, column[queries[-1]]))
    answer = partial(_raters_task, k=k, summary=summary)
    yield from zip(queries, parallel_map(answer, engine, work, "Neighbours"), strict=True)


def _raters_task(engine: Similarity, task: tuple, k: int, summary: Summary) -> np.ndarray:
    rows, starts, columns = task
    summaries, scratch = [], np.zeros((2, engine.rows.height), np.float32)
    for span, block in engine.blocks(rows):
        # A popular row can have a million queries, so they too are taken a piece at a time.
        edges = starts[span.start : span.stop + 1]
        for piece in spans(edges[-1] - edges[0], max(1, QUERY_CELLS // k)):
            first, last = edges[0] + piece.start, edges[0] + piece.stop
            weights, values = np.zeros((2, last - first, k), np.float32)
            queries = edges.clip(first, last) - first, columns[first:last]
            _nearest_raters(block, *queries, engine.columns, weights, values, *scratch)
            summaries.append(summary(weights, values))
    return np.concatenate(summaries)


@kernel
def _nearest_raters(
    block: Rows,
    starts: np.ndarray,
    columns: np.ndarray,
    raters: Rows,
    weights: np.ndarray,
    values: np.ndarray,
    spread: np.ndarray,
    candidates: np.ndarray,
) -> None:
    chosen = np.empty(weights.shape[1], np.int32)
    for place in np.flatnonzero(np.diff(starts)):
        line = slice(block.starts[place], block.starts[place + 1])
        similarities, listed = block.values[line], block.columns[:0]
        if len(similarities) < len(spread):
            listed = block.columns[line]
            spread[listed] = similarities
            similarities = spread
        for query in range(starts[place], starts[place + 1]):
            first, last = raters.starts[columns[query]], raters.starts[columns[query] + 1]
            others = raters.columns[first:last]
            for at in range(len(others)):
                candidates[at] = similarities[others[at]]
            for rank in range(largest(candidates[: len(others)], 0.0, weights[query], chosen)):
                values[query, rank] = raters.values[first + chosen[rank]]
        spread[listed] = 0


@kernel
def _head_start(values: np.ndarray, k: int) -> np.float32:
    """A bar that at least k values pass, and few more: just under the k-th of 4k group maxima."""
    maxima = values[: 4 * k].copy()
    for start in range(len(maxima), len(values), len(maxima)):
        stretch = values[start : start + len(maxima)]
        for at in range(len(stretch)):
            maxima[at] = stretch[at] if stretch[at] > maxima[at] else maxima[at]
    return np.nextafter(np.partition(maxima, 3 * k)[3 * k], np.float32(-np.inf))


@kernel
def largest(values: np.ndarray, floor: float, best: np.ndarray, places: np.ndarray) -> int:
    """Fill `best` with the largest values above `floor`, in order, and return how many."""
    k, found, bar = len(best), 0, np.float32(floor)
    if k == 0:
        return 0
    if k >= 20 and len(values) >= STRIDE * k:
        bar = max(bar, _head_start(values, k))
    for start in range(0, len(values), STRIDE):
        stretch = values[start : start + STRIDE]
        above = np.int32(0)
        for at in range(len(stretch)):  # This count vectorises, and is nearly always 0.
            above += np.int32(stretch[at] > bar)
        if not above:
            continue
        for at in range(len(stretch)):
            value = stretch[at]
            if value > bar:
                found = min(found + 1, k)
                slot = found - 1
                while slot > 0 and best[slot - 1] < value:
                    best[slot], places[slot] = best[slot - 1], places[slot - 1]
                    slot -= 1
                best[slot], places[slot] = value, start + at
                if found == k:
                    bar = best[k - 1]
    return found
