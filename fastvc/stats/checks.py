"""Checks on numeric input, which keep bad shapes and values away from the kernels."""

import math
from typing import Any

from numpy.typing import ArrayLike, NDArray

from fastvc.audio import as_array
from fastvc.errors import InputError


def as_numbers(name: str, values: ArrayLike) -> NDArray[Any]:
    array = as_array(name, values)
    if array.dtype.kind not in "fiub":
        raise InputError(f"{name} must hold real numbers; got {array.dtype}")
    return array


def check_finite(name: str, array: NDArray[Any]) -> None:
    # The extremes reveal NaN too, without a mask as large as the data.
    if array.size and not (math.isfinite(array.min()) and math.isfinite(array.max())):
        raise InputError(f"{name} contains NaN or infinity")


def as_rows(
    name: str, values: ArrayLike, *, columns: int | None = None, min_rows: int = 1
) -> NDArray[Any]:
    """Return an array of shape (rows, columns), without copying it."""
    array = as_numbers(name, values)
    if array.ndim != 2 or array.shape[1] == 0:
        raise InputError(
            f"{name} must have shape (rows, features); got {array.shape}. "
            "For a single feature, use reshape(-1, 1)"
        )
    if len(array) < min_rows:
        raise InputError(f"{name} needs at least {min_rows} rows; got {len(array)}")
    if columns not in (None, array.shape[1]):
        raise InputError(f"{name} must have {columns} columns; got {array.shape[1]}")
    return array


def as_matrix(
    name: str, values: ArrayLike, *, columns: int | None = None, min_rows: int = 1
) -> NDArray[Any]:
    """Like `as_rows`, for values that must be finite."""
    check_finite(name, array := as_rows(name, values, columns=columns, min_rows=min_rows))
    return array
