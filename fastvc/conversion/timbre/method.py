"""The interface of timbre methods, and their registry."""

import dataclasses
from abc import abstractmethod
from collections.abc import Sequence
from concurrent.futures import Executor
from typing import Any, ClassVar

from fastvc.arrays import Float32, Floats
from fastvc.conversion.frames import Frames
from fastvc.conversion.methods import Method, Parameters, Registry
from fastvc.dsp.envelope import cepstral_transform
from fastvc.kernels.conversion.timbre import N_CEPSTRA

METHODS: Registry["TimbreMethod"] = Registry("timbre method")
DEFAULT_METHOD = "content"


@dataclasses.dataclass(frozen=True)
class TimbreMethod(Method):
    """Subclass this with a `name`, and `train(..., timbre=name)` and `load` can use it.

    A method holds only options, as dataclass fields of JSON types. What it learns is a dictionary
    of arrays, which the model file stores.
    """

    needs_content: ClassVar[bool] = False  # whether `predict` reads `Frames.encoding`
    n_cepstra: ClassVar[int] = (
        N_CEPSTRA  # in the envelopes that it reads and writes: 16, 32, 48 or 64
    )
    resynthesis: ClassVar[str] = "psola"  # the generator, unless the user names one

    def __init_subclass__(cls) -> None:
        METHODS.add(cls)

    @abstractmethod
    def fit(
        self,
        source: Sequence[Frames] | None,
        target: Sequence[Frames],
        parallel: bool,
        executor: Executor | None,
    ) -> Parameters:
        """Learn from both speakers' utterances, or for any source from the target's alone.

        If `parallel`, `source[n]` and `target[n]` hold the same words. `executor` has threads.
        """

    @abstractmethod
    def predict(self, parameters: Any, heard: Frames, wanted: Frames) -> Floats:
        """The wanted envelope, of the shape of `heard.envelope`. `wanted` has the new F0.

        Each frame keeps its power, but for the nats by which its c0 differs from the heard one.
        """

    def prepare(self, parameters: Parameters) -> Any:
        """Check the arrays, and derive from them, once, what `predict` is given as `parameters`."""
        return parameters

    def narrow_transform(self, parameters: Any, n_points: int) -> Float32:
        """The matrix from log powers to the envelope, for a band narrower than the model's.

        By default, the envelope stays level above the band.
        """
        return cepstral_transform(self.n_cepstra, n_points)


def as_timbre_method(timbre: bool | str | TimbreMethod | None) -> TimbreMethod | None:
    if isinstance(timbre, TimbreMethod):
        return timbre
    if timbre in (True, False, None):
        return METHODS.create(DEFAULT_METHOD) if timbre else None
    return METHODS.create(str(timbre))
