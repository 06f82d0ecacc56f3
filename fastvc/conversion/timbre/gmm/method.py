"""The joint mixture as a `TimbreMethod`."""

from collections.abc import Sequence
from concurrent.futures import Executor

from fastvc.arrays import Float32
from fastvc.conversion.frames import Frames
from fastvc.conversion.methods import Parameters
from fastvc.conversion.timbre.gmm.mapping import GmmMapping
from fastvc.conversion.timbre.gmm.training import fit_mapping
from fastvc.conversion.timbre.method import TimbreMethod


class GmmTimbre(TimbreMethod):
    name = "gmm"

    def fit(
        self,
        source: Sequence[Frames] | None,
        target: Sequence[Frames],
        parallel: bool,
        executor: Executor | None,
    ) -> Parameters:
        return fit_mapping(source, target, parallel, executor).export()

    def prepare(self, parameters: Parameters) -> GmmMapping:
        return GmmMapping.restore(parameters)

    def predict(self, parameters: GmmMapping, heard: Frames, wanted: Frames) -> Float32:
        return parameters.convert(heard)

    def narrow_transform(self, parameters: GmmMapping, n_points: int) -> Float32:
        return parameters.narrow_transform(n_points)
