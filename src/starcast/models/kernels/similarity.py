"""Exact similarities between the rows of a sparse matrix, a block of rows at a time.

Each measure is made of a few sums over the columns that two rows x and y share:

    cosine     Σ x·y / (|x| |y|), times n / (n + shrinkage) for n shared columns
    pearson    Σ x·y / √(Σ x² · Σ y²), times (n − 1) / (n − 1 + shrinkage)

A row is scattered through the transpose, which takes a step for each entry that it shares with
another row. Rows that share very many go through a panel instead. Both add in the order of the
columns, so the choice is one of speed alone.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from starcast.compiled import in_order, kernel
from starcast.errors import unknown
from starcast.models.kernels.panels import LANES, add_up, fill, lines
from starcast.models.kernels.sparse import Rows
from starcast.parallel import spans

MEASURES = ("cosine", "pearson")
BLOCK_CELLS = 2**24
STRETCH = 16  # Rows that meet a panel at a time: a cache line of each of its rows' results.
# Costs are counted in steps of the scatter. An entry costs this many when it meets a panel,
PANEL_STEPS = 3.0
# and as many again for every so many columns in common use, as the panel outgrows the cache.
CACHED_COLUMNS = 20_000


class Formula(NamedTuple):
    """How sums become a similarity. There is 1 sum if Σ xy is enough, and otherwise 4."""

    sums: int
    pearson: bool
    shrinkage: np.float32
    scales: np.ndarray  # 1 / |x| for each row.


class Similarity:
    def __init__(self, rows: Rows, width: int, measure: str, shrinkage: float = 0.0) -> None:
        if measure not in MEASURES:
            raise unknown("similarity measure", measure, MEASURES)
        self.columns = rows.transposed(width)
        self.rows = rows if _is_sorted(rows) else self.columns.transposed(rows.height)
        self.steps, scales = _steps_and_scales(rows, np.diff(self.columns.starts))
        sums = 4 if measure == "pearson" or shrinkage else 1
        self.formula = Formula(sums, measure == "pearson", np.float32(shrinkage), scales)
        self.block_rows = LANES * int(np.clip(BLOCK_CELLS // (LANES * rows.height), 1, 4))
        common_columns = len(rows.values) ** 2 / max(1, self.steps.sum())
        self.entry_steps = PANEL_STEPS * (1 + common_columns / CACHED_COLUMNS)
        self.panel_steps = self.entry_steps * len(rows.values) + LANES * rows.height

    def blocks(self, rows: np.ndarray) -> Iterator[tuple[slice, Rows]]:
        """The similarities of `rows` to every row, in blocks that each overwrite the last.

        A line of a block either lists the other rows that share a column with its own, or is full:
        it has a value for every row in order, −∞ for its own, and its `columns` mean nothing.
        """
        height, cells = self.rows.height, min(LANES, len(rows)) * self.rows.height
        others, values = np.empty(cells, np.uint32), np.empty(cells, np.float32)
        sums, panel = np.zeros((height, self.formula.sums), np.float32), None
        met = np.zeros(height, np.bool_)
        for span in spans(len(rows), LANES):
            members = rows[span]
            block = Rows(np.arange(len(members) + 1) * height, others, values)
            if self.steps[members].sum() > self.panel_steps:
                panel = lines(self.columns.height) if panel is None else panel
                _by_panel(block, members, self.rows, self.formula, panel)
            else:
                scratch = self.steps[members] > height, sums, met
                _by_scatter(block, members, self.rows, self.columns, self.formula, *scratch)
            yield span, block

    def block(self, rows: np.ndarray) -> np.ndarray:
        """The same as a dense matrix. About `block_rows` at a time is best."""
        dense = np.zeros((len(rows), self.rows.height), np.float32)
        for span, block in self.blocks(rows):
            _spread(block, dense[span])
        dense[np.arange(len(rows)), rows] = -np.inf
        return dense


@kernel
def _spread(block: Rows, dense: np.ndarray) -> None:
    for place, line in enumerate(dense):
        first, last = block.starts[place], block.starts[place + 1]
        for at in range(first, last):
            line[at - first if last - first == len(line) else block.columns[at]] = block.values[at]


@kernel
def _is_sorted(rows: Rows) -> bool:
    for row in range(len(rows.starts) - 1):
        for at in range(rows.starts[row] + 1, rows.starts[row + 1]):
            if rows.columns[at] < rows.columns[at - 1]:
                return False
    return True


@kernel
def _steps_and_scales(rows: Rows, column_counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    height = len(rows.starts) - 1
    steps, scales = np.zeros(height, np.int64), np.zeros(height, np.float32)
    for row in range(height):
        entries = slice(rows.starts[row], rows.starts[row + 1])
        steps[row] = column_counts[rows.columns[entries]].sum()
        squares = np.sum(rows.values[entries] ** 2)
        scales[row] = 1 / np.sqrt(squares) if squares > 0 else 0
    return steps, scales


@in_order
def _cosine(xy: float, x_scale: float, y_scale: float) -> float:
    return xy * (x_scale * y_scale)  # So that it rounds alike for both rows.


@in_order
def _shrunk(similarity: float, n: float, shrinkage: float) -> float:
    return similarity * n / (n + shrinkage)


@in_order
def _pearson(xy: float, n: float, xx: float, yy: float, shrinkage: float) -> Any:
    free, norms = n - np.float32(1), np.sqrt(xx * yy)
    value = xy * free / (norms * (free + shrinkage))
    return value if (free > 0) & (norms > 0) else np.float32(0)


@kernel
def _by_scatter(
    block: Rows,
    members: np.ndarray,
    rows: Rows,
    columns: Rows,
    formula: Formula,
    full: np.ndarray,
    sums: np.ndarray,
    met: np.ndarray,
) -> None:
    """`sums` and `met` are all zeros before and after: a row wipes only what it wrote."""
    count, pearson, shrinkage, scales = formula
    for place, row in enumerate(members):
        first = last = block.starts[place]
        met[row] = True
        for at in range(rows.starts[row], rows.starts[row + 1]):
            shared = slice(columns.starts[rows.columns[at]], columns.starts[rows.columns[at] + 1])
            _scatter(sums, rows.values[at], columns.columns[shared], columns.values[shared])
            if not full[place]:
                for other in columns.columns[shared]:
                    block.columns[last] = other
                    last += not met[other]
                    met[other] = True
        block.starts[place + 1] = last = first + len(scales) if full[place] else last
        for at in range(first, last):
            j = np.uint32(at - first) if full[place] else block.columns[at]
            if count == 1:
                block.values[at] = _cosine(sums[j, 0], scales[row], scales[j])
                sums[j, 0] = 0
            else:
                xy, n, xx, yy = sums[j, 0], sums[j, 1], sums[j, 2], sums[j, 3]
                if pearson:
                    block.values[at] = _pearson(xy, n, xx, yy, shrinkage)
                else:
                    block.values[at] = _shrunk(_cosine(xy, scales[row], scales[j]), n, shrinkage)
                sums[j, 0] = sums[j, 1] = sums[j, 2] = sums[j, 3] = 0
            met[j] = False
        sums[row], met[row] = 0, False
        if full[place]:
            block.values[first + row] = -np.inf


@in_order
def _scatter(sums: np.ndarray, x: float, others: np.ndarray, ys: np.ndarray) -> None:
    cells = sums.ravel()
    if sums.shape[1] == 1:
        for at in range(len(others)):
            cells[others[at]] += x * ys[at]
    else:
        for at in range(len(others)):
            cell, y = 4 * others[at], ys[at]
            cells[cell] += x * y
            cells[cell + 1] += np.float32(1)
            cells[cell + 2] += x * x
            cells[cell + 3] += y * y


@kernel
def _by_panel(
    block: Rows, members: np.ndarray, rows: Rows, formula: Formula, panel: np.ndarray
) -> None:
    height, own_scales = len(formula.scales), lines(1)[0]
    own_scales[: len(members)] = formula.scales[members]
    sums, found = lines(4), lines(STRETCH)
    result = block.values[: len(members) * height].reshape(len(members), height)
    fill(panel, rows, members, False)
    for first in range(0, height, STRETCH):
        stretch = min(STRETCH, height - first)
        against_panel(found, panel, own_scales, rows, first, stretch, formula, sums)
        for lane in range(len(members)):
            for at in range(stretch):
                result[lane, np.uint64(first + at)] = found[at, lane]
    fill(panel, rows, members, True)
    for lane, row in enumerate(members):
        result[lane, row] = -np.inf


@kernel
def against_panel(
    found: np.ndarray,
    panel: np.ndarray,
    own_scales: np.ndarray,
    rows: Rows,
    first: int,
    stretch: int,
    formula: Formula,
    sums: np.ndarray,
) -> None:
    """Set a line of `found` for each of a stretch of rows: its similarity to every lane."""
    count, is_pearson, shrinkage, scales = formula
    for at in range(stretch):
        scale = scales[first + at]
        if count == 1:
            add_up(1, sums, panel, rows, first + at)
            for lane in range(found.shape[1]):
                found[at, lane] = _cosine(sums[0, lane], own_scales[lane], scale)
        elif is_pearson:
            add_up(4, sums, panel, rows, first + at)
            for lane in range(found.shape[1]):
                squares = sums[2, lane], sums[3, lane]
                found[at, lane] = _pearson(sums[0, lane], sums[1, lane], *squares, shrinkage)
        else:
            add_up(2, sums, panel, rows, first + at)
            for lane in range(found.shape[1]):
                plain = _cosine(sums[0, lane], own_scales[lane], scale)
                found[at, lane] = _shrunk(plain, sums[1, lane], shrinkage)
