"""Analysis, conversion and training, on real speech."""

import librosa
import numpy as np
import pysptk
import pytest
import pyworld
import soundfile
import soxr

import fastvc
from benchmarks import peers
from benchmarks.corpora import RATE, sentences

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


def sizes(floor):
    """Six sentences, one call each, and then one long recording."""
    return pytest.mark.parametrize(
        "is_long", [pytest.param(False, marks=pytest.mark.floor(floor)), True]
    )


def clips(is_long):
    """A description, and the arrays."""
    if is_long:
        return "one 2 min recording", [
            np.concatenate(sentences("source", 30) + sentences("target", 30))[: 120 * RATE]
        ]
    chosen = sentences("source", 3) + sentences("target", 3)
    return f"6 sentences, {sum(map(len, chosen)) / RATE:.0f} s", chosen


def race_on(race, is_long, operation, ours, peer, theirs):
    size, arrays = clips(is_long)
    race(
        operation,
        size,
        lambda: [ours(a) for a in arrays],
        peer,
        lambda: [theirs(a) for a in arrays],
    )


@sizes(floor=15)
def test_track_pitch(race, is_long):
    race_on(
        race,
        is_long,
        "`track_pitch`",
        lambda a: fastvc.track_pitch(a, RATE),
        "Praat",
        peers.praat_pitch,
    )


@pytest.mark.parametrize(
    ("peer", "theirs"),
    [
        ("Praat, 50-1100 Hz", lambda audio: peers.praat_pitch(audio, RATE, 50, 1100)),
        ("SPTK's RAPT", lambda audio: pysptk.rapt(audio * 32768, RATE, 80, min=60, max=600)),
    ],
)
def test_track_pitch_against_others(race, peer, theirs):
    race_on(race, False, "`track_pitch`", lambda a: fastvc.track_pitch(a, RATE), peer, theirs)


@sizes(floor=2)
def test_mfcc(race, is_long):
    def theirs(audio):
        return librosa.feature.mfcc(
            y=audio, sr=RATE, n_mfcc=13, n_fft=512, win_length=400, hop_length=80, n_mels=26
        )

    race_on(race, is_long, "`mfcc`", lambda a: fastvc.mfcc(a, RATE), "librosa", theirs)


@sizes(floor=5)
def test_spectral_envelope(race, is_long):
    contours = {a.size: fastvc.track_pitch(a, RATE).astype(np.float64) for a in clips(is_long)[1]}

    def theirs(audio):
        f0_hz = contours[audio.size]
        return pyworld.cheaptrick(
            audio.astype(np.float64), f0_hz, np.arange(f0_hz.size) * 0.005, RATE
        )

    def ours(audio):
        return fastvc.spectral_envelope(audio, RATE, f0_hz=contours[audio.size])

    race_on(race, is_long, "`spectral_envelope`", ours, "CheapTrick", theirs)


@sizes(floor=8)
def test_convert_pitch(race, converters, is_long):
    convert = converters["pitch only"].convert
    race_on(
        race,
        is_long,
        "`convert`, pitch only",
        lambda a: convert(a, RATE),
        "Praat's PSOLA",
        peers.praat_psola,
    )


def race_world(race, is_long, operation, converter):
    def ours(audio):
        return converter.convert(audio, RATE)

    race_on(race, is_long, operation, ours, "WORLD's round trip", peers.world_round_trip)


@sizes(floor=12)
def test_convert_voice(race, converters, is_long):
    race_world(race, is_long, "`convert`, whole voice", converters["whole voice"])


@sizes(floor=30)
def test_convert_by_gmm(race, converters, is_long):
    race_world(race, is_long, "`convert`, `gmm`", converters["gmm"])


def test_convert_voice_at_48_khz(race, converters):
    size, arrays = clips(False)
    arrays = [soxr.resample(audio, RATE, 48_000) for audio in arrays]
    race(
        "`convert`, whole voice, 48 kHz",
        size,
        lambda: [converters["whole voice"].convert(a, 48_000) for a in arrays],
        "WORLD's round trip",
        lambda: [peers.world_round_trip(a, 48_000) for a in arrays],
    )


def test_mel_cepstra(race):
    to_cepstra = peers.cepstral_matrix()

    def theirs(audio):
        audio = audio.astype(np.float64)
        f0_hz, times = pyworld.dio(audio, RATE)
        return np.log(pyworld.cheaptrick(audio, f0_hz, times, RATE)) @ to_cepstra

    race_on(
        race,
        False,
        "`mel_cepstra`",
        lambda a: fastvc.mel_cepstra(a, RATE),
        "DIO, CheapTrick",
        theirs,
    )


def test_change_pitch(race):
    contours = {a.size: 1.3 * fastvc.track_pitch(a, RATE) for a in clips(False)[1]}

    def ours(audio):
        return fastvc.change_pitch(audio, RATE, contours[audio.size])

    race_on(race, False, "`change_pitch`", ours, "Praat's PSOLA", peers.praat_psola)


@pytest.mark.parametrize("seconds", [3, 120])
def test_reading_and_writing(race, tmp_path, seconds):
    """fastvc uses soundfile, so this shows what its checks and its atomic writes cost."""
    audio, path = clips(True)[1][0][: seconds * RATE], tmp_path / "a.wav"

    def ours():
        fastvc.write_audio(path, audio, RATE)
        fastvc.read_audio(path)

    def theirs():
        soundfile.write(path, audio, RATE)
        soundfile.read(path, dtype="float32")

    race("`write_audio`, `read_audio`", f"{seconds} s of WAV", ours, "soundfile", theirs)


def test_mcd(race):
    from nnmnkwii.metrics import melcd

    a, b = (fastvc.mel_cepstra(sentences(part, 1)[0], RATE) for part in ("source", "target"))

    def theirs():
        i, j = librosa.sequence.dtw(a[:, 1:].T, b[:, 1:].T)[1].T
        return melcd(a[i, 1:], b[j, 1:])

    race(
        "`metrics.mcd`",
        "one sentence",
        lambda: fastvc.metrics.mcd(a, b),
        "librosa, nnmnkwii",
        theirs,
    )


def test_classical_pipeline(race, converters):
    source, target, trained = sentences("source", 81), sentences("target", 81), []
    pairs = [[(audio, RATE) for audio in side] for side in (source, target)]
    peer = "pyworld, scikit-learn"
    race(
        "`train`, `gmm`",
        "81 + 81 sentences",
        lambda: fastvc.train(*pairs, timbre="gmm", workers=1),
        peer,
        lambda: trained.append(peers.ClassicalConverter(source, target)),
    )
    assert np.isfinite(trained[0].convert(source[0])).all()
