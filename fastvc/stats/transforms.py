"""Linear transforms between a speaker's frames and a model's Gaussians (Gales, 1998).

A transform is a matrix [A | b] of shape (dims, dims + 1). Frames are (rows, windows, dims): a value
and its deltas. All windows share A and only the first takes b, so deltas stay deltas.
"""

import math
from typing import NamedTuple, Self

import numpy as np

from fastvc.arrays import Float32, Float64, Floats, as_float64

_ROUNDS = 6
_BLOCK_ROWS = 2048


def affine(matrix: Floats, source_mean: Floats, target_mean: Floats) -> Float64:
    """The transform with this matrix that takes one mean to the other."""
    return np.c_[matrix, target_mean - matrix @ source_mean].astype(np.float64)


def inverse(transform: Float64) -> Float64:
    matrix = np.linalg.inv(transform[:, :-1])
    return np.c_[matrix, -matrix @ transform[:, -1]]


def chain(*steps: Float64) -> Float64:
    """The transform that applies these in turn."""
    last_row = np.eye(1, len(steps[0]) + 1, len(steps[0]))
    return np.linalg.multi_dot([np.vstack([step, last_row]) for step in reversed(steps)])[:-1]


def apply(transform: Float64, frames: Floats) -> Float32:
    """Transform rows of one or more windows, side by side."""
    dims, single = len(transform), transform.astype(np.float32)
    out = (frames.reshape(-1, dims) @ single[:, :-1].T).reshape(frames.shape)
    out.reshape(len(out), math.prod(out.shape[1:]))[:, :dims] += single[:, -1]
    return np.asarray(out, np.float32)


class Regression(NamedTuple):
    """The normal equations of each row of a transform, weighted by that dimension's precisions."""

    grams: Float64  # (dims, dims + 1, dims + 1)
    crosses: Float64  # (dims, dims + 1)
    n_rows: float  # of frames times windows

    @classmethod
    def of(cls, inputs: Floats, targets: Floats, precisions: Floats, weights: Floats) -> Self:
        rows, windows, dims = inputs.shape
        extended = np.zeros((rows, windows, dims + 1), np.float32)
        extended[..., :dims], extended[:, 0, dims] = inputs, 1
        x = np.ascontiguousarray(extended.reshape(-1, dims + 1).T)
        weighted = (precisions * weights[:, None, None]).reshape(-1, dims).astype(np.float32)
        # Only the upper triangle of each row's products is formed.
        upper = np.zeros((dims + 1, dims + 1, dims))
        for start in range(0, len(weighted), _BLOCK_ROWS):
            block, factors = (
                x[:, start : start + _BLOCK_ROWS],
                weighted[start : start + _BLOCK_ROWS],
            )
            for i in range(dims + 1):
                upper[i, i:] += (block[i:] * block[i]) @ factors
        grams = upper.transpose(2, 0, 1) + np.tril(upper.T, -1)
        crosses = (x @ (weighted * targets.reshape(-1, dims))).T.astype(np.float64)
        return cls(grams, crosses, windows * float(weights.sum()))

    def plus(self, other: Self) -> Self:
        return type(self)(*(a + b for a, b in zip(self, other, strict=True)))  # type: ignore[operator]

    def with_prior(self, transform: Float64, precisions: Floats) -> Self:
        """Add a Gaussian prior about `transform`, with a precision for each element."""
        grams = self.grams + precisions[:, :, None] * np.eye(precisions.shape[1])
        return type(self)(grams, self.crosses + precisions * transform, self.n_rows)

    def unconstrained(self) -> Float64:
        """MLLR: the inputs are the model's means, and the targets are the frames."""
        return as_float64(np.linalg.solve(self.grams, self.crosses[:, :, None])[:, :, 0])

    def constrained(self, start: Float64) -> Float64:
        """Constrained MLLR: the inputs are the frames, so the Jacobian counts. Row by row."""
        transform, inverses = start.copy(), np.linalg.inv(self.grams)
        plain = (inverses @ self.crosses[:, :, None])[:, :, 0]
        for _ in range(_ROUNDS):
            undo = np.linalg.inv(transform[:, :-1])
            for i, row in enumerate(transform):
                cofactors = undo[:, i].copy()
                direction = inverses[i, :, :-1] @ cofactors
                a, b = direction[:-1] @ cofactors, plain[i, :-1] @ cofactors
                # Of the two roots, this one keeps the determinant's sign.
                new = plain[i] + direction * ((b * b + 4 * a * self.n_rows) ** 0.5 - b) / (2 * a)
                change = (new - row)[:-1] @ undo
                undo -= cofactors[:, None] * (change / (1 + change[i]))
                transform[i] = new
        return transform
