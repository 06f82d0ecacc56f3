"""The interface of pitch methods, and their registry."""

import dataclasses
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar

from numpy.typing import NDArray

from fastvc.arrays import Float64, Int64
from fastvc.conversion.pitch.contour import Contour
from fastvc.errors import check_choice

Parameters = dict[str, NDArray[Any]]
Paths = Sequence[tuple[Int64, Int64]]
METHODS: dict[str, type["PitchMethod"]] = {}
DEFAULT_METHOD = "intonation"


@dataclasses.dataclass(frozen=True)
class PitchMethod(ABC):
    """Subclass this with a `name`, and `train(..., pitch=name)` and `load` can use it.

    A method holds only options, as dataclass fields of JSON types. What it learns is a dictionary
    of arrays, which the model file stores.
    """

    name: ClassVar[str]
    needs_features: ClassVar[bool] = False  # whether it reads `Contour.features`
    predicts_without_features: ClassVar[bool] = False  # if so, only `fit` is given them
    keeps_intervals: ClassVar[bool] = False  # if so, an unknown source is only shifted

    def __init_subclass__(cls) -> None:
        if "name" in vars(cls):
            METHODS[cls.name] = cls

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

    @property
    def options(self) -> dict[str, Any]:
        return dataclasses.asdict(self)


def as_method(method: str | PitchMethod) -> PitchMethod:
    if isinstance(method, PitchMethod):
        return method
    return METHODS[check_choice("the pitch method", method, METHODS)]()
