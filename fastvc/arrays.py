"""Array types, and buffers laid out for vector loops."""

import ctypes
import math
from collections.abc import Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

Float32 = NDArray[np.float32]
Float64 = NDArray[np.float64]
Int64 = NDArray[np.int64]
Int8 = NDArray[np.int8]
UInt8 = NDArray[np.uint8]
Mask = NDArray[np.bool_]
Floats = NDArray[np.floating]
Item = TypeVar("Item")

_CACHE_LINE_FLOATS = 16


def as_contiguous(values: ArrayLike, dtype: type[np.floating]) -> NDArray[Any]:
    """The one layout that kernels are compiled for: contiguous, aligned and writable."""
    array = np.asarray(values, dtype, order="C")
    return array if array.flags.carray else array.copy()


def as_float64(values: ArrayLike) -> Float64:
    return as_contiguous(values, np.float64)


def evenly(items: Sequence[Item], most: int) -> list[Item]:
    """At most this many of the items, spread over them all."""
    count = min(len(items), most)
    return [items[n * len(items) // count] for n in range(count)]


def thinned(rows: NDArray[Any], most: int) -> NDArray[Any]:
    """A view of every n-th row, so that at most this many remain."""
    return rows[:: -(-len(rows) // most)]


def round_up(count: int, multiple: int) -> int:
    return -(-count // multiple) * multiple


def aligned_empty(*shape: int) -> Float32:
    """Memory that starts on a cache line, so that no vector load straddles two."""
    size = math.prod(shape)
    memory = np.empty(size + _CACHE_LINE_FLOATS, np.float32)
    start = -(ctypes.addressof(ctypes.c_char.from_buffer(memory.data)) // 4) % _CACHE_LINE_FLOATS
    return memory[start : start + size].reshape(shape)


def aligned_zeros(*shape: int) -> Float32:
    zeros = aligned_empty(*shape)
    zeros.fill(0)
    return zeros


def with_margins(size: int, margin: int) -> Float32:
    """Room for `size` samples, not cleared, between two margins of zeros."""
    padded = np.empty(size + 2 * margin, np.float32)
    padded[:margin] = padded[size + margin :] = 0
    return padded


def pad_columns(values: Floats, multiple: int = 16, fill: float = 0.0) -> Float32:
    """Copy to aligned float32, with the last axis filled up to a whole number of vectors."""
    columns = values.shape[-1]
    padded = aligned_empty(*values.shape[:-1], round_up(columns, multiple))
    padded[..., :columns] = values
    padded[..., columns:] = fill
    return padded
