"""Sums over shared columns, between a panel of 64 rows and any other row.

A panel holds its rows densely, with a line of 64 numbers for each column. Every entry of the other
row then costs a few SIMD instructions, which serve the whole panel.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from starcast.compiled import kernel
from starcast.models.kernels.sparse import Rows

LANES = 64
AS_WRITTEN = ["arcp"]  # Any flag stops Numba adding its own. This one concerns only division.
MINUS_ZERO = np.int32(-(2**31))
_intrinsic: Any = intrinsic(prefer_literal=True)  # Callers leave out the first argument.


@kernel
def fill(panel: np.ndarray, rows: Rows, members: np.ndarray, wipe: bool) -> None:
    """Write rows into an empty panel, or wipe them. 0 goes in as −0, to tell it from no entry."""
    panel_bits, bits = panel.view(np.int32), rows.values.view(np.int32)
    for lane, row in enumerate(members):
        for at in range(rows.starts[row], rows.starts[row + 1]):
            panel_bits[rows.columns[at], lane] = 0 if wipe else bits[at] or MINUS_ZERO


@kernel
def lines(count: int) -> np.ndarray:
    """Lines of zeros that start on a 64-byte boundary, so that no load straddles two in cache."""
    cells = np.zeros(count * LANES + 16, np.float32)
    skip = -np.int64(cells.ctypes.data) % 64 // 4
    return cells[skip : skip + count * LANES].reshape(count, LANES)


@_intrinsic
def add_up(_: Any, count: Any, sums: Any, panel: Any, rows: Any, other: Any) -> tuple:
    """Set the first `count` lines of `sums` to Σ xy, n, Σ x² and Σ y². `count` is a constant.

    x is each lane of the panel, and y is the row `other`:

        for column, y in rows[other]:
            x = panel[column]
            sums += x * y, has(x), x * x, has(x) * y * y

    Numba would send the sums to memory at every step, which takes two or three times as long.
    Written for LLVM they stay in registers, of whatever width the processor has.
    """

    def write(context: Any, code: Any, signature: Any, given: list) -> None:
        def data(kind: Any, array: Any) -> Any:
            return context.make_array(kind)(context, code, array).data

        def read(array: Any, *at: Any) -> Any:
            return code.load(code.gep(array, at), align=4)

        # The sums may take half of the registers, so the lanes are done a share at a time.
        is_wide = "+avx512f" in context.codegen().magic_tuple()[2]
        shares = 1 if is_wide else count.literal_value
        numbers = ir.VectorType(ir.FloatType(), LANES // shares)
        bits = ir.VectorType(ir.IntType(32), LANES // shares)
        results = code.bitcast(data(sums, given[1]), numbers.as_pointer())
        cells = code.bitcast(data(panel, given[2]), ir.ArrayType(numbers, shares).as_pointer())
        starts, columns, values = map(data, rows, cgutils.unpack_tuple(code, given[3]))
        first, last = (read(starts, code.add(given[4], given[4].type(step))) for step in (0, 1))
        for share in range(shares):
            totals = [cgutils.alloca_once(code, numbers) for _ in range(count.literal_value)]
            for total in totals:
                code.store(numbers(None), total)
            with cgutils.for_range(code, last, first) as entry:
                column = code.zext(read(columns, entry.index), ir.IntType(64))
                x = read(cells, column, bits.element(share))
                y = code.insert_element(numbers(None), read(values, entry.index), bits.element(0))
                y = code.shuffle_vector(y, y, bits(None))
                has_x = code.icmp_unsigned("!=", code.bitcast(x, bits), bits(None))
                xy, xx, yy = (code.fmul(*two, flags=AS_WRITTEN) for two in ((x, y), (x, x), (y, y)))
                n, yy = (code.select(has_x, each, numbers(None)) for each in (numbers(1.0), yy))
                for total, term in zip(totals, (xy, n, xx, yy), strict=False):
                    code.store(code.fadd(code.load(total), term, flags=AS_WRITTEN), total)
            for line, total in enumerate(totals):
                place = code.gep(results, [bits.element(line * shares + share)])
                code.store(code.load(total), place, align=4)

    return types.void(count, sums, panel, rows, types.intp), write
