"""The two presets, and the features that each makes of a piece of speech."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from fastvc.arrays import Float32
from fastvc.dsp.mfcc import cepstra_of
from fastvc.errors import check_choice
from fastvc.stats.histogram import REFERENCES, match_reference
from fastvc.verification.speech import centres_hz, floor_and_top_db, power_weights

_TELEPHONE_HZ = 300, 3400
_SLOPE_REACH = 3  # frames on either side
_KEPT_OF_NOISE = 0.2  # spectral subtraction leaves at least this share of a band


class Preset(NamedTuple):
    n_mels: int
    n_cepstra: int
    n_slopes: int
    exponent: float  # of the mel powers; 0 takes their log
    piece_s: float
    range_db: float  # frames this far below the loud ones are not speech
    normalize: str
    is_robust: bool  # subtracts noise, learns from noisy copies, and normalises its scores


PRESETS = {
    "robust": Preset(64, 30, 20, 0.05, 3.0, 50.0, "none", is_robust=True),
    "paper": Preset(26, 13, 0, 0.0, 10.0, 30.0, "uniform", is_robust=False),
}
NORMALIZERS: dict[str, Callable[[Float32], Float32]] = {
    "none": lambda x: x,
    "cmn": lambda x: x - x.mean(axis=0),
    "mvn": lambda x: (x - x.mean(axis=0)) / (x.std(axis=0) + 1e-6),
    **{name: partial(match_reference, reference=name) for name in REFERENCES},
}


def _slopes(x: Float32) -> Float32:
    """Each column's regression over neighbouring frames."""
    steps = np.arange(-_SLOPE_REACH, _SLOPE_REACH + 1, dtype=np.float32)
    around = x.take(np.arange(len(x))[:, None] + steps.astype(int), axis=0, mode="clip")
    return steps / (steps @ steps) @ around


@dataclass(frozen=True)
class FrontEnd:
    preset_name: str
    normalize: str
    telephone: bool

    def __post_init__(self) -> None:
        check_choice("preset", self.preset_name, PRESETS)
        check_choice("normalize", self.normalize, NORMALIZERS)

    @property
    def preset(self) -> Preset:
        return PRESETS[self.preset_name]

    @cached_property
    def _bands(self) -> slice:
        if not self.telephone:
            return slice(0, self.preset.n_mels)
        return slice(*np.searchsorted(centres_hz(self.preset.n_mels), _TELEPHONE_HZ))

    @cached_property
    def _n_cepstra(self) -> int:
        return min(self.preset.n_cepstra, 22 if self.telephone else 64)

    @property
    def dims(self) -> int:
        return self._n_cepstra + self.preset.n_slopes

    def __call__(self, powers: Float32) -> Float32:
        """The features of the frames that hold speech. They do not depend on the level."""
        preset = self.preset
        weights = power_weights(preset.n_mels, 110, 4500)[self._bands]
        powers = powers[:, self._bands]
        energies = powers @ weights
        levels_db = 10 * np.log10(energies)
        floor_db, top_db = floor_and_top_db(levels_db)
        is_speech = levels_db >= max(top_db - preset.range_db, min(floor_db + 2, top_db))
        if preset.is_robust:
            quietest = np.argpartition(levels_db, len(powers) // 7)[: len(powers) // 7 + 1]
            powers = np.maximum(powers - powers[quietest].mean(axis=0), _KEPT_OF_NOISE * powers)
            x = cepstra_of(powers / energies[is_speech].mean(), self._n_cepstra, preset.exponent)
            x = np.hstack([x, _slopes(x[:, : preset.n_slopes])])
        else:
            x = cepstra_of(powers, self._n_cepstra)
            x[:, 0] = np.log(energies / energies.max())  # in place of c0, as in HTK
        return np.ascontiguousarray(NORMALIZERS[self.normalize](x[is_speech]), np.float32)
