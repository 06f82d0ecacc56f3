"""The trained converter."""

import dataclasses
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import ArrayLike

from fastvc.arrays import Float32
from fastvc.audio import as_f0, check_layout, check_rate, count_frames
from fastvc.batch.mapping import count_workers, ordered_map, thread_pool
from fastvc.conversion.controls import Controls
from fastvc.conversion.imposing import check_length
from fastvc.conversion.pitch.contour import Contour
from fastvc.conversion.pitch.model import PitchModel
from fastvc.conversion.record import TrainingRecord
from fastvc.conversion.rendering import Renderer
from fastvc.conversion.timbre.model import TimbreModel
from fastvc.dsp.pitch import PitchSettings
from fastvc.dsp.segments import CONTEXT_S, SEGMENT_S, assemble, count_output, split_array
from fastvc.errors import InputError, naming
from fastvc.io.atomic import PathLike
from fastvc.io.model_file import ModelData, check_features, group, grouped, write_model
from fastvc.stats.checks import as_rows

if TYPE_CHECKING:
    from fastvc.conversion.streams.stream import Stream

FEATURE_VERSION = 1


@dataclass(frozen=True, eq=False, repr=False)
class Converter:
    """Makes speech sound like a target speaker's. Get one from `train` or `load`.

    It never changes, so threads and processes can share it.
    """

    KIND = "converter"

    settings: PitchSettings
    pitch: PitchModel
    timbre: TimbreModel | None
    training: TrainingRecord | None = None  # `train_f0` and the first files have none

    def __repr__(self) -> str:
        timbre = self.timbre.method.name if self.timbre else False
        any_source = self.pitch.any_source
        return f"Converter(pitch={self.pitch.method.name!r}, {timbre=}, {any_source=})"

    def renderer(self, controls: Controls) -> Renderer:
        if controls.resynthesis is None:
            own = self.timbre.method.resynthesis if self.timbre else "psola"
            controls = dataclasses.replace(controls, resynthesis=own)
        elif controls.resynthesis == "pulses" and not (
            self.timbre and self.timbre.method.needs_content
        ):
            raise InputError("resynthesis by pulses needs a converter with the content method")
        return Renderer(self.settings, self.pitch, self.timbre, controls)

    def convert(
        self,
        audio: ArrayLike,
        rate: int,
        *,
        f0_hz: ArrayLike | None = None,
        semitones: float = 0.0,
        pitch_strength: float = 1.0,
        timbre_strength: float = 1.0,
        speed: float = 1.0,
        resynthesis: str | None = None,
        workers: int | None = 1,
    ) -> Float32:
        """Return converted mono audio at the same rate, and at `speed=1` of the same length.

        The strengths run from 0, which leaves that side of the voice as it is, to 1. `semitones`
        is added on top. `resynthesis` is "pulses", "psola" or "world"; by default, the timbre
        method's own. Audio of over 33 seconds is spread over `workers` threads (None: every
        core); the samples do not depend on that.

        `speed`, from 0.5 to 2, gives `round(len(audio) / speed)` samples at the same pitch.

        `f0_hz`, in Hz for every 5 ms of the input, takes the place of the model's pitch. The audio
        decides what is voiced: where the contour is 0 or NaN, it is interpolated.
        """
        array, rate = check_layout(audio), check_rate(rate)
        render = self.renderer(
            Controls(semitones, pitch_strength, timbre_strength, resynthesis, speed)
        )
        workers = count_workers(workers)
        if f0_hz is not None:
            check_length(f0_hz := as_f0(f0_hz), count_frames(len(array), rate))
        segments = partial(split_array, array, rate)
        with thread_pool(workers if len(array) > (SEGMENT_S + CONTEXT_S) * rate else 1) as pool:
            spread = partial(ordered_map, executor=pool, ahead=workers + 1)
            blocks = render.audio(segments(), segments, f0_hz, spread)
            return assemble(blocks, count_output(len(array), render.controls.speed))

    def convert_many(
        self,
        recordings: Iterable[tuple[ArrayLike, int]],
        *,
        workers: int | None = None,
        semitones: float = 0.0,
        pitch_strength: float = 1.0,
        timbre_strength: float = 1.0,
        speed: float = 1.0,
        resynthesis: str | None = None,
    ) -> Iterator[Float32]:
        """Convert (audio, rate) pairs lazily and in order, on `workers` threads or every core.

        Only a few are read ahead. Inside a DataLoader's worker, pass `workers=1`.
        """
        controls = dataclasses.asdict(
            Controls(semitones, pitch_strength, timbre_strength, resynthesis, speed)
        )
        workers = count_workers(workers)

        def run(item: tuple[int, tuple[ArrayLike, int]]) -> Float32:
            with naming(f"recording {item[0]}"):
                if not isinstance(item[1], tuple | list) or len(item[1]) != 2:
                    raise InputError("expected an (audio, rate) pair")
                return self.convert(*item[1], **controls)

        def results() -> Iterator[Float32]:
            with thread_pool(workers) as pool:
                yield from ordered_map(run, enumerate(recordings), pool, 2 * workers)

        return results()

    def predict_f0(
        self, audio: ArrayLike, rate: int, *, semitones: float = 0.0, pitch_strength: float = 1.0
    ) -> Float32:
        """The contour that `convert` would give this audio, in Hz every 5 ms."""
        render = self.renderer(Controls(semitones, pitch_strength))
        segments = partial(split_array, check_layout(audio), check_rate(rate))
        return np.concatenate(list(render.contour(segments(), segments)))

    def convert_f0(
        self,
        f0_hz: ArrayLike,
        *,
        level_db: ArrayLike | None = None,
        features: ArrayLike | None = None,
        semitones: float = 0.0,
        pitch_strength: float = 1.0,
    ) -> Float32:
        """Convert a contour in Hz on the 5 ms grid. Unvoiced frames, 0 or NaN, come out as 0.

        `features`, of shape (frames, dims), are for a method whose `predict` reads them.
        """
        contour, width = Contour.checked(f0_hz, features, level_db), self.pitch.n_features
        if width and contour.features is not None:
            as_rows("features", contour.features, columns=width, min_rows=0)
        return self.renderer(Controls(semitones, pitch_strength)).target_pitch(contour)[0]

    def stream(
        self,
        rate: int,
        *,
        delay_ms: float = 30.0,
        semitones: float = 0.0,
        pitch_strength: float = 1.0,
        timbre_strength: float = 1.0,
    ) -> "Stream":
        """Open a live conversion whose latency is at most `delay_ms`, from 15 to 100."""
        from fastvc.conversion.streams.stream import Stream

        return Stream(
            self.renderer(Controls(semitones, pitch_strength, timbre_strength)), rate, delay_ms
        )

    def export(self) -> ModelData:
        pitch_settings, pitch_arrays = self.pitch.export()
        timbre_settings, timbre_arrays = self.timbre.export() if self.timbre else (False, {})
        settings = {
            "feature_version": FEATURE_VERSION,
            "analysis": dataclasses.asdict(self.settings),
            "pitch": pitch_settings,
            "timbre": timbre_settings,
        }
        if self.training:  # without it, the settings are those that earlier batches know
            settings["training"] = self.training.export()
        return ModelData(
            self.KIND, settings, grouped("pitch", pitch_arrays) | grouped("timbre", timbre_arrays)
        )

    @classmethod
    def restore(cls, model: ModelData) -> Self:
        settings = model.settings
        check_features(settings, FEATURE_VERSION)
        timbre = settings["timbre"]
        return cls(
            PitchSettings(**settings["analysis"]),
            PitchModel.restore(settings["pitch"], group(model.arrays, "pitch")),
            TimbreModel.restore(timbre, group(model.arrays, "timbre")) if timbre else None,
            TrainingRecord.restore(settings["training"]) if "training" in settings else None,
        )

    def save(self, path: PathLike) -> None:
        """Write one `.npz` file, which appears whole or not at all."""
        write_model(path, self.export())
