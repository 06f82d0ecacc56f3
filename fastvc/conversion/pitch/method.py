"""The interface of pitch methods, and their registry."""

import dataclasses
from abc import abstractmethod
from collections.abc import Sequence
from typing import ClassVar

from fastvc.arrays import Float64, Int64
from fastvc.conversion.methods import Method, Parameters, Registry
from fastvc.conversion.pitch.contour import Contour

Paths = Sequence[tuple[Int64, Int64]]
METHODS: Registry["PitchMethod"] = Registry("pitch method")
DEFAULT_METHOD = "intonation"


@dataclasses.dataclass(frozen=True)
class PitchMethod(Method):
    """Subclass this with a `name`, and `train(..., pitch=name)` and `load` can use it.

    A method holds only options, as dataclass fields of JSON types. What it learns is a dictionary
    of arrays, which the model file stores.
    """

    needs_features: ClassVar[bool] = False  # whether it reads `Contour.features`
    predicts_without_features: ClassVar[bool] = False  # if so, only `fit` is given them
    keeps_intervals: ClassVar[bool] = False  # if so, an unknown source is only shifted

    def __init_subclass__(cls) -> None:
        METHODS.add(cls)

    @abstractmethod
    def fit(
        self, source: Sequence[Contour], target: Sequence[Contour], paths: Paths | None
    ) -> Parameters:
        """Learn from both speakers' utterances.

        With parallel data, `paths[n]` holds the paired frames of `source[n]` and `target[n]`.
        """

    @abstractmethod
    def predict(self, parameters: Parameters, contour: Contour) -> Float64:
        """The natural log of every frame's converted F0 in Hz. Unvoiced frames are ignored."""


def as_method(method: str | PitchMethod) -> PitchMethod:
    return method if isinstance(method, PitchMethod) else METHODS.create(method)
