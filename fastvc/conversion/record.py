"""What a converter was trained on. It holds numbers only, and so names no file and no person."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from typing import Any, Self

from fastvc.errors import check_number, check_whole


@dataclass(frozen=True)
class SpeakerRecord:
    n_recordings: int = 0  # that were given
    n_used: int = 0
    n_narrow: int = 0  # of those: left out of timbre, wholly or in part, for their band
    n_noisy: int = 0
    n_echoing: int = 0
    speech_s: float = 0.0  # that was used
    music_s: float = 0.0  # that was left out
    other_talkers_s: float = 0.0
    median_f0_hz: float = 0.0

    @classmethod
    def restore(cls, stored: Mapping[str, Any]) -> Self:
        values: dict[str, Any] = {
            f.name: (check_whole if f.type is int else check_number)(f.name, stored[f.name], 0)
            for f in fields(cls)
        }
        return cls(**values)


@dataclass(frozen=True)
class TrainingRecord:
    fastvc_version: str
    encoder_version: int
    parallel: bool
    as_is: bool  # if so, nothing was looked for in the recordings
    source: SpeakerRecord | None
    target: SpeakerRecord

    def export(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def restore(cls, stored: Mapping[str, Any]) -> Self:
        return cls(
            str(stored["fastvc_version"]),
            check_whole("encoder_version", stored["encoder_version"], 1),
            bool(stored["parallel"]),
            bool(stored["as_is"]),
            SpeakerRecord.restore(stored["source"]) if stored["source"] else None,
            SpeakerRecord.restore(stored["target"]),
        )
