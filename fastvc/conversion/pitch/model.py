"""A trained pitch mapping."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from fastvc.arrays import Float32, Float64
from fastvc.audio import FRAME_RATE
from fastvc.conversion.methods import Parameters, describe
from fastvc.conversion.pitch.causal import CausalPitch
from fastvc.conversion.pitch.contour import (
    MIN_SPREAD,
    N_FEATURES,
    OUTLIER_NATS,
    Contour,
    Register,
    mean_log_f0,
)
from fastvc.conversion.pitch.method import METHODS, Paths, PitchMethod
from fastvc.errors import InputError, check_whole
from fastvc.io.model_file import Arrays, bounded, group, grouped
from fastvc.kernels.conversion.running import normalise_pitch

MIN_VOICED_S = 0.5
_IMITATED_FRAMES = 24_000  # two minutes are plenty for the causal form
_PLAUSIBLE_HZ = 15, 6000  # a little beyond any F0 that is taken in


def check_voiced(contours: Sequence[Contour], role: str) -> None:
    seconds = sum(np.count_nonzero(contour.f0_hz) for contour in contours) / FRAME_RATE
    if not seconds:
        raise InputError(
            f"the {role} has no voiced speech; is it silent or whispered, or is it too short?"
        )
    if seconds < MIN_VOICED_S:
        raise InputError(
            f"the {role} is too short: it has {seconds:.2f} s of voiced speech, and pitch needs "
            f"at least {MIN_VOICED_S} s; a minute is good"
        )


@dataclass(frozen=True, eq=False)
class PitchModel:
    method: PitchMethod
    parameters: Parameters
    register: Register  # what the method takes in; for any source, the target's own
    causal: CausalPitch
    any_source: bool
    n_own_features: int  # the width of a user's features that `predict` reads; otherwise 0

    @classmethod
    def fit(
        cls,
        method: PitchMethod,
        source: Sequence[Contour] | None,
        target: Sequence[Contour],
        paths: Paths | None,
        n_own_features: int = 0,
    ) -> Self:
        inputs = target if source is None else source
        learned = method.fit(inputs, target, paths)
        parameters = {name: np.asarray(array) for name, array in learned.items()}
        register = Register.of(inputs)
        spoken = [contour for contour in inputs if register.is_typical(contour).any()]
        spoken = spoken[:: 1 + sum(contour.f0_hz.size for contour in spoken) // _IMITATED_FRAMES]
        outputs = [_predict(method, parameters, contour) for contour in spoken]
        _check_log_hz(method, spoken, outputs)
        return cls(
            method,
            parameters,
            register,
            CausalPitch.imitate(spoken, outputs, register),
            source is None,
            n_own_features if _reads_features(method) else 0,
        )

    @property
    def n_features(self) -> int:
        """The width of the features that the method predicts from, or 0."""
        return (self.n_own_features or N_FEATURES) if _reads_features(self.method) else 0

    @property
    def needs_mfccs(self) -> bool:
        return _reads_features(self.method) and not self.n_own_features

    @property
    def needs_own_mean(self) -> bool:
        """Whether one ratio, from the speaker's mean log F0, holds for a whole recording."""
        return self.any_source and self.method.keeps_intervals

    def convert(
        self, contour: Contour, own_mean: float | None = None
    ) -> tuple[Float64, Float32 | None]:
        """The converted log F0 and, for any source, the speaker's own mean around each frame.

        `own_mean` is the whole recording's, if the contour is only a part of it.
        """
        own_means = None
        if self.any_source:
            log_f0, own_means = (
                self._shifted(contour, own_mean)
                if self.needs_own_mean
                else self._normalised(contour)
            )
            contour = replace(contour, f0_hz=(np.exp(log_f0) * contour.voiced).astype(np.float32))
        if not contour.voiced.any():
            return contour.log_f0, own_means
        return _predict(self.method, self.parameters, contour), own_means

    def _shifted(self, contour: Contour, own_mean: float | None) -> tuple[Float64, Float32]:
        own_mean = own_mean or mean_log_f0([contour.f0_hz]) or self.register.mean
        own_means = np.full(contour.f0_hz.size, own_mean, np.float32)
        return contour.log_f0 + (self.register.mean - own_mean), own_means

    def _normalised(self, contour: Contour) -> tuple[Float64, Float32]:
        frames = contour.f0_hz.size
        own_means, log_f0 = np.empty(frames, np.float32), np.empty(frames)
        normalise_pitch(
            contour.log_f0.astype(np.float32).reshape(-1, 1),
            contour.f0_hz,
            *self.register,
            np.zeros((2, 2, 3)),
            np.zeros((2, frames, 2)),
            np.empty((frames, 1), np.float32),
            own_means,
            log_f0,
        )
        return log_f0, own_means

    def export(self) -> tuple[dict[str, Any], Arrays]:
        settings = describe(self.method) | {"any_source": self.any_source}
        if self.n_own_features:
            settings["n_own_features"] = self.n_own_features
        arrays = grouped("method", self.parameters) | grouped("causal", self.causal._asdict())
        return settings, arrays | {"register": np.array(self.register)}

    @classmethod
    def restore(cls, settings: dict[str, Any], arrays: Arrays) -> Self:
        method = METHODS.restore(settings)
        mean, spread = map(float, bounded(arrays, "register", 10, 2))
        model = cls(
            method,
            group(arrays, "method"),
            Register(mean, min(max(spread, MIN_SPREAD), OUTLIER_NATS)),
            CausalPitch.from_arrays(group(arrays, "causal")),
            bool(settings["any_source"]),
            check_whole("n_own_features", settings.get("n_own_features", 0), 0, 1e5),
        )
        # Only the method knows what shapes it needs, so try it out.
        scores = np.linspace(-1, 1, 30)
        trial = Contour(
            np.exp(model.register.unscore(scores)).clip(*_PLAUSIBLE_HZ).astype(np.float32),
            features=np.outer(scores, np.ones(model.n_features)) if model.n_features else None,
        )
        _check_log_hz(model.method, [trial], [_predict(model.method, model.parameters, trial)])
        return model


def _reads_features(method: PitchMethod) -> bool:
    return method.needs_features and not method.predicts_without_features


def _check_log_hz(
    method: PitchMethod, contours: Sequence[Contour], outputs: Sequence[Float64]
) -> None:
    """Refuse a method that answers the source's own speech in another unit."""
    voiced = [output[contour.voiced] for contour, output in zip(contours, outputs, strict=True)]
    median, (low, high) = np.median(np.concatenate(voiced)), np.log(_PLAUSIBLE_HZ)
    if not low < median < high:
        raise InputError(
            f"the {method.name} method must return the natural log of F0 in Hz, such as 5.3 for "
            f"200 Hz; its median is {median:.4g}"
        )


def _predict(method: PitchMethod, parameters: Parameters, contour: Contour) -> Float64:
    try:
        log_f0 = np.asarray(method.predict(parameters, contour), np.float64)
    except (AttributeError, TypeError, ValueError) as error:
        # Only its failure shows that a method cannot do without them.
        if contour.features is None and _reads_features(method):
            raise InputError(
                f"the {method.name} method needs features like those that it was trained on; "
                "give them to convert_f0"
            ) from error
        raise
    if log_f0.shape == contour.f0_hz.shape:
        log_f0 = np.where(contour.voiced, log_f0, 0.0)
        if math.isfinite(log_f0.sum()):
            return log_f0
    raise InputError(f"the {method.name} method must return a finite log F0 for each frame")
