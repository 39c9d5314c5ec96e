"""A neighbour as one integer, its key: the similarity in the high half, and the row in the low.

A larger key is nearer or, in a tie, a lower row. So the k largest keys are the k nearest rows,
whatever the order in which they were met.
"""

from typing import Any

import numpy as np

from starcast.compiled import kernel

LAST_ROW = 2**31 - 1


@kernel
def key_of(similarity: float, row: int) -> Any:
    bits = np.int64(np.float32(similarity).view(np.int32))
    ordered = bits if bits >= 0 else -(bits & 0x7FFFFFFF)
    return (ordered << 32) + LAST_ROW - np.int64(row)


@kernel
def similarity_of(key: int) -> np.float32:
    size = np.int32(abs(key >> 32)).view(np.float32)
    return size if key >= 0 else -size


@kernel
def row_of(key: int) -> int:
    return LAST_ROW - (key & LAST_ROW)


@kernel
def keep_largest(keys: np.ndarray, k: int) -> None:
    """Quickselect: move the k largest of distinct keys to the front, the least of them last."""
    low, high = np.int64(0), np.int64(len(keys) - 1)
    while low < high:
        middle = (low + high) // 2
        pivot, keys[middle] = keys[middle], keys[high]
        edge = np.uint64(low)
        for at in range(np.uint64(low), np.uint64(high)):  # Always swapping is faster than asking.
            key = keys[at]
            keys[at], keys[edge] = keys[edge], key
            edge += np.uint64(key > pivot)
        keys[high], keys[edge] = keys[edge], pivot
        if np.int64(edge) >= k - 1:
            high = np.int64(edge) - 1
        if np.int64(edge) <= k - 1:
            low = np.int64(edge) + 1


@kernel
def replace_least(heaps: np.ndarray, line: int, key: int) -> int:
    """Put a key into one of the heaps, if it beats the least there. Return the new least."""
    if key > heaps[line, 0]:
        one, last = np.uint64(1), np.uint64(heaps.shape[1] - 1)
        at, child = np.uint64(0), one
        while child <= last:
            child += np.uint64(heaps[line, min(child + one, last)] < heaps[line, child])
            if key < heaps[line, child]:
                break
            heaps[line, at] = heaps[line, child]
            at, child = child, child + child + one
        heaps[line, at] = key
    return heaps[line, 0]


@kernel
def unpacked(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows and the similarities in a matrix of keys."""
    rows, similarities = np.empty(keys.shape, np.int32), np.empty(keys.shape, np.float32)
    for at, key in np.ndenumerate(keys):
        rows[at], similarities[at] = row_of(key), similarity_of(key)
    return rows, similarities
