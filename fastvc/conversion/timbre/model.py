"""A trained timbre mapping."""

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from fastvc.arrays import Float32, as_contiguous
from fastvc.conversion.frames import Frames, Measurement
from fastvc.conversion.methods import Parameters, describe
from fastvc.conversion.timbre.method import METHODS, TimbreMethod
from fastvc.dsp import envelope
from fastvc.dsp.signal import Signal
from fastvc.errors import InputError, ModelFileError
from fastvc.io.model_file import Arrays, shaped
from fastvc.kernels.conversion.timbre import STRIDE

# The first files say only `true`. It still stands for this, so that a batch knows its model again.
_FIRST_METHOD = {"method": "gmm", "options": {}}
_BAND = "n_points"  # stored beside the method's own arrays


def _in_band(utterances: Sequence[Frames], n_points: int, n_cepstra: int) -> list[Frames]:
    """Level out what lies above the band that the model will have."""
    if n_points == envelope.N_POINTS:
        return [replace(u, n_points=n_points) for u in utterances]
    transform = envelope.cepstral_transform(n_cepstra, n_points)[:-1]
    levelling = (envelope.log_power_basis(n_cepstra) @ transform).astype(np.float32)
    return [replace(u, envelope=u.envelope @ levelling, n_points=n_points) for u in utterances]


@dataclass(frozen=True, eq=False)
class TimbreModel:
    method: TimbreMethod
    parameters: Parameters
    n_points: int  # the band that both speakers' recordings had

    @classmethod
    def fit(
        cls,
        method: TimbreMethod,
        source: Sequence[Frames] | None,
        target: Sequence[Frames],
        n_points: int,
        parallel: bool,
        executor: Executor | None,
    ) -> Self:
        """Learn the band that the envelope's first `n_points` cover."""
        source = None if source is None else _in_band(source, n_points, method.n_cepstra)
        learned = method.fit(
            source, _in_band(target, n_points, method.n_cepstra), parallel, executor
        )
        parameters = {name: np.asarray(array) for name, array in learned.items()}
        if _BAND in parameters:
            raise InputError(f"the {method.name} method must not call an array {_BAND!r}")
        for name, array in parameters.items():
            if array.dtype.kind not in "fiub" or not np.isfinite(array).all():
                raise InputError(f"the {method.name} method's {name} must hold finite numbers")
        return cls(method, parameters, n_points)

    @cached_property
    def prepared(self) -> Any:
        return self.method.prepare(self.parameters)

    def transform(self, n_points: int) -> Float32:
        """The matrix from log powers to the envelope, for audio whose band covers `n_points`."""
        if n_points >= self.n_points:
            return envelope.cepstral_transform(self.method.n_cepstra, self.n_points)
        return self.method.narrow_transform(self.prepared, n_points)

    def hear(self, signal: Signal, tracked: Frames) -> Frames:
        """Add what the method reads to frames that have their pitch."""
        powers = envelope.log_powers(signal, tracked.f0_hz[::STRIDE], STRIDE)
        n_points = envelope.reliable_points(powers, signal.rate, STRIDE)
        transform = self.transform(n_points)
        return replace(
            tracked,
            envelope=envelope.to_cepstra(powers, transform),
            stride=STRIDE,
            n_points=n_points,
            measurement=Measurement(powers, transform),
        )

    def convert(self, heard: Frames, f0_hz: Float32) -> Frames:
        """The frames that are wanted at this new pitch."""
        wanted = Frames(f0_hz, heard.level_db, stride=heard.stride, n_points=self.n_points)
        rows = as_contiguous(self.method.predict(self.prepared, heard, wanted), np.float32)
        if rows.shape != heard.envelope.shape or not np.isfinite(rows).all():
            raise InputError(
                f"the {self.method.name} method must return finite mel-cepstra of shape "
                f"{heard.envelope.shape}; got shape {rows.shape}"
            )
        return replace(wanted, envelope=rows)

    def export(self) -> tuple[dict[str, Any] | bool, Arrays]:
        settings = describe(self.method)
        arrays = self.parameters | {_BAND: np.asarray(self.n_points)}
        return settings == _FIRST_METHOD or settings, arrays

    @classmethod
    def restore(cls, settings: dict[str, Any] | bool, arrays: Arrays) -> Self:
        method = METHODS.restore(settings if isinstance(settings, dict) else _FIRST_METHOD)
        n_points = int(shaped(arrays, _BAND))
        if not 1 <= n_points <= envelope.N_POINTS:
            raise ModelFileError("its bandwidth is out of range")
        model = cls(method, {name: a for name, a in arrays.items() if name != _BAND}, n_points)
        _ = model.prepared  # bad arrays fail here, and not in the middle of a batch
        return model
