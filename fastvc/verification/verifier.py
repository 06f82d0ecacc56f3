"""The verifier: a background system, and the speakers enrolled in it."""

import os
import unicodedata
from collections.abc import Iterable, Mapping
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from fastvc.batch.mapping import ordered_map, single_threaded_blas, thread_pool
from fastvc.errors import InputError, ModelFileError, SpeechError, check_number, naming
from fastvc.io.atomic import PathLike
from fastvc.io.model_file import (
    ModelData,
    check_features,
    group,
    grouped,
    read_model,
    shaped,
    write_model,
)
from fastvc.io.recordings import Recording, Recordings, list_recordings, list_speakers
from fastvc.verification.mixtures import Speakers
from fastvc.verification.speakers import TAIL_SHARE, Enrolled, VoicePrint, merged, name_key
from fastvc.verification.speech import FRAMES_PER_S, SpeechPiece, is_telephone_band, speech_pieces
from fastvc.verification.system import System

FEATURE_VERSION = 1
FALSE_ACCEPT_RATE = 0.01
MIN_TEST_S, MIN_ENROLMENT_S = 0.6, 3.0
_MIN_VOICED_S = 0.1
_LEAST_FALSE_ACCEPT_RATE = 1e-9
_NOISY_COPIES = 8


def _check_rate(false_accept_rate: float) -> float:
    return check_number(
        "false_accept_rate", false_accept_rate, _LEAST_FALSE_ACCEPT_RATE, TAIL_SHARE
    )


class Decision(NamedTuple):
    """True only if the audio is accepted."""

    speaker: str
    score: float
    threshold: float
    accepted: bool

    def __bool__(self) -> bool:
        return bool(self.accepted)


class Verifier:
    """Tells whether speech is an enrolled speaker's. Get one from `train_verifier` or `load`.

    It does not detect converted, synthetic or replayed speech.
    """

    KIND = "verifier"

    def __init__(self, system: System, enrolled: Enrolled | None = None) -> None:
        self._system = system
        self._enrolled = enrolled or {}  # replaced, never changed, so that threads can share it
        self._packed: tuple[Enrolled, Speakers] | None = None
        self._when_stored: dict[str, Enrolled] = {}  # by real path: ours, at its last load or save

    def __repr__(self) -> str:
        front_end = self._system.front_end
        return (
            f"Verifier(preset={front_end.preset_name!r}, normalize={front_end.normalize!r}, "
            f"telephone={front_end.telephone}, speakers={len(self._enrolled)})"
        )

    @property
    def speakers(self) -> list[str]:
        return list(self._enrolled)

    def _pieces(self, recording: Recording) -> list[SpeechPiece]:
        front_end = self._system.front_end
        pieces = list(speech_pieces(recording, front_end.preset.n_mels, front_end.preset.piece_s))
        if pieces and not front_end.telephone and is_telephone_band(pieces):
            raise SpeechError(
                f"{recording.label}: this audio is narrow-band, but the verifier needs 7 kHz; "
                "train a telephone verifier"
            )
        return pieces

    def _model_of(self, speaker: tuple[str, Recordings]) -> VoicePrint:
        name, recordings = speaker
        pieces = [p for r in list_recordings(recordings, "speaker") for p in self._pieces(r)]
        frames = (len(self._system.front_end(piece.powers)) for piece in pieces)
        with naming(name):
            _check_amount(pieces, frames, MIN_ENROLMENT_S)
        shifts = self._system.adapt(pieces, _NOISY_COPIES)
        scores = np.sort(self._system.impostor_scores(shifts))
        start = float(np.quantile(scores, 1 - TAIL_SHARE))
        return VoicePrint(shifts, start, float(scores[scores >= start].mean()) - start)

    def _add(self, speakers: Mapping[str, Recordings], replace: bool, workers: int | None) -> None:
        spellings, chosen = {name_key(name): name for name in self._enrolled}, {}
        for given, recordings in speakers.items():
            if not (isinstance(given, str) and given.strip() and _is_one_line(given)):
                raise InputError(f"a speaker's name must be a line of text; got {given!r}")
            name = spellings.setdefault(name_key(given), given)
            if name in chosen:
                raise InputError(f"two speakers are named {name!r}; rename one")
            if name in self._enrolled and not replace:
                raise InputError(f"{name!r} is already enrolled; allow replacing, or rename them")
            chosen[name] = recordings
        with single_threaded_blas(), thread_pool(workers) as pool:
            models = list(ordered_map(self._model_of, chosen.items(), pool))
        self._enrolled = self._enrolled | dict(zip(chosen, models, strict=True))

    def enroll(self, name: str, recordings: Recordings, *, replace: bool = False) -> None:
        """Add a speaker, from a minute or so of speech. `replace` allows a name that is taken."""
        self._add({name: recordings}, replace, 1)

    def enroll_folders(
        self, folder: PathLike, *, replace: bool = False, workers: int | None = None
    ) -> None:
        """Add each subfolder's speaker, or each one in `utt2spk`. If one fails, none is added."""
        self._add(list_speakers(folder), replace, workers)

    def check_enrolled(self, name: str) -> str:
        """The name as it was enrolled, however its accents are encoded."""
        if name in self._enrolled:
            return name
        key = name_key(name) if isinstance(name, str) else None
        for enrolled in self._enrolled:
            if name_key(enrolled) == key:
                return enrolled
        some = ", ".join(map(repr, self.speakers[:5])) + ", ..." * (len(self._enrolled) > 5)
        raise InputError(f"{name!r} is not enrolled; the verifier has {some or 'nobody'}")

    def remove(self, name: str) -> None:
        name = self.check_enrolled(name)
        self._enrolled = {key: value for key, value in self._enrolled.items() if key != name}

    def score(self, audio: ArrayLike, rate: int) -> dict[str, float]:
        """Every enrolled speaker's score; higher is more alike.

        Raises `SpeechError` for silence, noise alone, too little speech or too narrow a band.
        """
        return self.score_recording(Recording("the audio", "", (audio, rate)))

    def score_recording(self, recording: Recording) -> dict[str, float]:
        enrolled, packed, system = self._enrolled, self._packed, self._system
        if not enrolled:
            raise InputError("the verifier has no speakers; enroll one first")
        if packed is None or packed[0] is not enrolled:
            packed = self._packed = enrolled, Speakers([one.shifts for one in enrolled.values()])
        pieces = self._pieces(recording)
        clips = [system.background.align(system.front_end(piece.powers)) for piece in pieces]
        with naming(recording.label):
            _check_amount(pieces, (len(clip.x) for clip in clips), MIN_TEST_S)
        return dict(zip(enrolled, system.scores(clips, packed[1]).tolist(), strict=True))

    def threshold(self, name: str, false_accept_rate: float = FALSE_ACCEPT_RATE) -> float:
        """The score that about this share of impostors reach as `name`, from 1e-9 to 0.1."""
        return self._enrolled[self.check_enrolled(name)].threshold(_check_rate(false_accept_rate))

    def decide(
        self,
        scores: dict[str, float],
        name: str | None = None,
        false_accept_rate: float = FALSE_ACCEPT_RATE,
    ) -> Decision:
        """Judge the claim to be `name`, or else to be whoever has the highest of the `scores`."""
        rate = _check_rate(false_accept_rate)
        if name is None:  # a stranger has a chance with every speaker
            name, rate = max(scores, key=scores.__getitem__), rate / len(scores)
        name = self.check_enrolled(name)
        threshold = self._enrolled[name].threshold(rate)
        return Decision(name, scores[name], threshold, scores[name] > threshold)

    def verify(
        self,
        name: str,
        audio: ArrayLike,
        rate: int,
        *,
        false_accept_rate: float = FALSE_ACCEPT_RATE,
    ) -> Decision:
        """Accept or reject the claim that the audio is `name`'s."""
        name = self.check_enrolled(name)
        return self.decide(self.score(audio, rate), name, false_accept_rate)

    def identify(
        self, audio: ArrayLike, rate: int, *, false_accept_rate: float = FALSE_ACCEPT_RATE
    ) -> Decision:
        """The likeliest enrolled speaker. The audio is not accepted if it may be a stranger's."""
        return self.decide(self.score(audio, rate), None, false_accept_rate)

    def export(self) -> ModelData:
        front_end, arrays = self._system.export()
        enrolled = self._enrolled
        settings = {
            "feature_version": FEATURE_VERSION,
            "front_end": front_end,
            "speakers": list(enrolled),
        }
        shifts = np.array([one.shifts for one in enrolled.values()], np.int8)
        speakers = {
            "shifts": shifts.reshape(-1, *arrays["means"].shape),
            "tails": np.array([one[1:] for one in enrolled.values()]).reshape(-1, 2),
        }
        return ModelData(self.KIND, settings, grouped("system", arrays) | speakers)

    @classmethod
    def restore(cls, model: ModelData) -> Self:
        check_features(model.settings, FEATURE_VERSION)
        system = System.restore(model.settings["front_end"], group(model.arrays, "system"))
        names = model.settings["speakers"]
        if not all(isinstance(name, str) for name in names):
            raise ModelFileError("the model file is damaged: a speaker's name is not text")
        shape = system.background.gaussians.means.shape
        shifts = shaped(model.arrays, "shifts", len(names), *shape).astype(np.int8, copy=False)
        tails = shaped(model.arrays, "tails", len(names), 2).tolist()
        enrolled = {name: VoicePrint(shifts[n], *tails[n]) for n, name in enumerate(names)}
        verifier = cls(system, enrolled)
        if model.real_path is not None:
            verifier._when_stored = {model.real_path: enrolled}
        return verifier

    def _stored_speakers(self, path: PathLike) -> Enrolled:
        stored = read_model(path)
        # Voice prints are shifts from these means, and are meaningless with any others.
        if not np.array_equal(
            stored.arrays.get("system/means", ()), self._system.export()[1]["means"]
        ):
            raise InputError(
                "another model has been saved there in the meantime; name another file"
            )
        return self.restore(stored)._enrolled

    def save(self, path: PathLike) -> None:
        """Write one `.npz` file. A crash leaves the file that was there whole.

        If this verifier was loaded from that file or has been saved to it, whoever was enrolled or
        removed there in the meantime stays so. A speaker changed on both sides is an `InputError`.
        """
        from filelock import FileLock

        real_path, ours = os.path.realpath(os.path.expanduser(path)), self._enrolled
        if real_path in self._when_stored and os.path.exists(real_path):
            folder, name = os.path.split(real_path)
            with FileLock(os.path.join(folder, f".{name}.lock")), naming(path):
                both = merged(self._when_stored[real_path], ours, self._stored_speakers(path))
                Verifier(self._system, both)._write(path)
        else:
            Verifier(self._system, ours)._write(path)
        self._when_stored = self._when_stored | {real_path: ours}

    def _write(self, path: PathLike) -> None:
        write_model(path, self.export(), private=True)


def _is_one_line(name: str) -> bool:
    """Unlike `str.isprintable`, this allows the spaces and joiners of other scripts."""
    return {"Cc", "Cs", "Zl", "Zp"}.isdisjoint(map(unicodedata.category, name))


def _check_amount(pieces: list[SpeechPiece], frames: Iterable[int], least_s: float) -> None:
    if sum(piece.voiced_s for piece in pieces) < _MIN_VOICED_S:
        raise SpeechError("no speech was found; is it silence, noise alone, or too short?")
    if (speech_s := sum(frames) / FRAMES_PER_S) < least_s:
        raise SpeechError(f"too little speech: {speech_s:.1f} s, where {least_s:g} s is needed")
