"""The encoder and the decoders as a `TimbreMethod`."""

from collections.abc import Sequence
from concurrent.futures import Executor

import numpy as np

from fastvc.arrays import Float32
from fastvc.content import encoder
from fastvc.conversion.frames import Frames
from fastvc.conversion.methods import Parameters
from fastvc.conversion.timbre.content.decoder import N_CEPSTRA, Decoder
from fastvc.conversion.timbre.content.mapping import ContentMapping
from fastvc.conversion.timbre.content.training import fit_decoders
from fastvc.conversion.timbre.method import TimbreMethod
from fastvc.errors import ModelFileError
from fastvc.io.model_file import group, shaped


class ContentTimbre(TimbreMethod):
    name = "content"
    needs_content = True
    n_cepstra = N_CEPSTRA
    resynthesis = "pulses"

    def fit(
        self,
        source: Sequence[Frames] | None,
        target: Sequence[Frames],
        parallel: bool,
        executor: Executor | None,
    ) -> Parameters:
        return fit_decoders(source, target, executor) | {"encoder": np.array(encoder.VERSION)}

    def prepare(self, parameters: Parameters) -> ContentMapping:
        if (version := shaped(parameters, "encoder")) != encoder.VERSION:
            raise ModelFileError(f"it needs content encoder {version:g}; upgrade fastvc")
        source = group(parameters, "source")
        return ContentMapping(
            Decoder.from_arrays(group(parameters, "target")),
            Decoder.from_arrays(source) if source else None,
        )

    def predict(self, parameters: ContentMapping, heard: Frames, wanted: Frames) -> Float32:
        return parameters.convert(heard, wanted.f0_hz)
