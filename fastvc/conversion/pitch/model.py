"""A trained pitch mapping."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from fastvc.arrays import Float32, Float64
from fastvc.audio import FRAME_RATE
from fastvc.conversion.pitch.causal import CausalPitch
from fastvc.conversion.pitch.contour import MIN_SPREAD, OUTLIER_NATS, Contour, Register
from fastvc.conversion.pitch.method import METHODS, Parameters, Paths, PitchMethod
from fastvc.errors import InputError, ModelFileError
from fastvc.io.model_file import Arrays, bounded, group, grouped
from fastvc.kernels.running import normalise_pitch

MIN_VOICED_S = 0.5
_IMITATED_FRAMES = 24_000  # two minutes are plenty for the causal form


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

    @classmethod
    def fit(
        cls,
        method: PitchMethod,
        source: Sequence[Contour] | None,
        target: Sequence[Contour],
        paths: Paths | None,
    ) -> Self:
        inputs = target if source is None else source
        learned = method.fit(inputs, target, paths)
        parameters = {name: np.asarray(array) for name, array in learned.items()}
        register = Register.of(inputs)
        spoken = [contour for contour in inputs if register.is_typical(contour).any()]
        spoken = spoken[:: 1 + sum(contour.f0_hz.size for contour in spoken) // _IMITATED_FRAMES]
        outputs = [_predict(method, parameters, contour) for contour in spoken]
        return cls(
            method,
            parameters,
            register,
            CausalPitch.imitate(spoken, outputs, register),
            source is None,
        )

    def convert(self, contour: Contour) -> tuple[Float64, Float32 | None]:
        """The converted log F0 and, for any source, the speaker's own mean around each frame."""
        own_means = None
        if self.any_source:
            contour, own_means = self._normalised(contour)
        if not contour.voiced.any():
            return contour.log_f0, own_means
        return _predict(self.method, self.parameters, contour), own_means

    def _normalised(self, contour: Contour) -> tuple[Contour, Float32]:
        frames = contour.f0_hz.size
        own_means, log_f0 = np.empty(frames, np.float32), np.empty(frames)
        normalise_pitch(
            contour.log_f0.astype(np.float32).reshape(-1, 1),
            contour.f0_hz,
            *self.register,
            self.method.keeps_intervals,
            np.zeros((2, 2, 3)),
            np.zeros((2, frames, 2)),
            np.empty((frames, 1), np.float32),
            own_means,
            log_f0,
        )
        return Contour(
            (np.exp(log_f0) * contour.voiced).astype(np.float32), contour.level_db
        ), own_means

    def export(self) -> tuple[dict[str, Any], Arrays]:
        settings = {
            "method": self.method.name,
            "options": self.method.options,
            "any_source": self.any_source,
        }
        arrays = grouped("method", self.parameters) | grouped("causal", self.causal._asdict())
        return settings, arrays | {"register": np.array(self.register)}

    @classmethod
    def restore(cls, settings: dict[str, Any], arrays: Arrays) -> Self:
        if settings["method"] not in METHODS:
            raise ModelFileError(
                f"it uses the pitch method {settings['method']!r}; "
                "import the module that defines it first"
            )
        mean, spread = map(float, bounded(arrays, "register", 10, 2))
        model = cls(
            METHODS[settings["method"]](**settings["options"]),
            group(arrays, "method"),
            Register(mean, min(max(spread, MIN_SPREAD), OUTLIER_NATS)),
            CausalPitch.from_arrays(group(arrays, "causal")),
            bool(settings["any_source"]),
        )
        # Only the method knows what shapes it needs, so try it out.
        _predict(
            model.method, model.parameters, Contour(np.linspace(100, 200, 30, dtype=np.float32))
        )
        return model


def _predict(method: PitchMethod, parameters: Parameters, contour: Contour) -> Float64:
    log_f0 = np.asarray(method.predict(parameters, contour), np.float64)
    if log_f0.shape == contour.f0_hz.shape:
        log_f0 = np.where(contour.voiced, log_f0, 0.0)
        if math.isfinite(log_f0.sum()):
            return log_f0
    raise InputError(f"the {method.name} method must return a finite log F0 for each frame")
