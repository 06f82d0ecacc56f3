"""The tracker's errors on FDA, in noise, through poor channels, and on whispers.

A frame is wrong if its voicing is, or if its F0 is more than 20% from the reference.
"""

from itertools import compress

import numpy as np
import pyworld
import soxr
from scipy import linalg, signal

import fastvc
from benchmarks import corpora, peers
from benchmarks.results import markdown
from fastvc.dsp.vocoder import vocode

FDA_RATE, RATE, SNR_DB = 20_000, corpora.RATE, 10
FDA_STRIDE = 3  # its references come every 15 ms
TRACKERS = {
    "fastvc": lambda audio: fastvc.track_pitch(audio, FDA_RATE),
    "Praat": lambda audio: peers.on_grid(peers.praat_pitch(audio, FDA_RATE), audio.size // 100 + 1),
    "DIO + StoneMask": lambda audio: fastvc.track_pitch(
        audio, FDA_RATE, tracker="dio", f0_max_hz=600
    ),
}
IS_UNTUNED = np.arange(50) % 25 % 2 == 1  # every other sentence of each of FDA's speakers


def read(path, rate=RATE):
    return fastvc.read_audio(path, rate=rate)[0]


def fda(rate):
    paths = sorted((corpora.root() / "fda").glob("*.flac"))
    return [(read(path, rate), np.loadtxt(path.with_suffix(".f0ref"))) for path in paths]


def paired(f0_hz, reference):
    size = min(f0_hz.size, reference.size)
    return np.array([f0_hz[:size], reference[:size]])


def frame_error(pairs):
    f0_hz, reference = np.hstack(pairs)
    return f"{np.mean(np.abs(f0_hz - reference) > 0.2 * reference):.1%}"


def in_noise(tracker, noise_name):
    """Each FDA file's F0 and reference."""
    rng = np.random.default_rng(0)
    noise = noise_name and read(corpora.root() / "noise" / f"{noise_name}.flac", FDA_RATE)
    for audio, reference in fda(FDA_RATE):
        if noise_name:
            piece = noise[rng.integers(noise.size - audio.size) :][: audio.size]
            audio = audio + piece * np.sqrt(
                np.mean(audio**2) / np.mean(piece**2) / 10 ** (SNR_DB / 10)
            )
        yield paired(tracker(audio)[::FDA_STRIDE], reference)


def noise_table():
    rows = []
    for name, tracker in TRACKERS.items():
        conditions = [list(in_noise(tracker, noise)) for noise in (None, "white", "babble")]
        rows.append([name, "all", *map(frame_error, conditions)])
        if name == "fastvc":
            halves = (list(compress(pairs, IS_UNTUNED)) for pairs in conditions)
            rows.append([name, "untuned half", *map(frame_error, halves)])
    return markdown(["Tracker", "Files", "Clean", "White, 10 dB", "Babble, 10 dB"], rows)


def telephone(audio):
    return signal.sosfilt(
        signal.ellip(5, 0.5, 50, (300, 3400), "band", fs=RATE, output="sos"), audio
    )


def low_cut(audio, order, hz):
    return signal.sosfilt(signal.butter(order, hz, "high", fs=RATE, output="sos"), audio)


def in_room(audio, response):
    direct = np.argmax(np.abs(response))
    return signal.oaconvolve(audio, response)[direct : direct + audio.size]


def channel_table():
    rooms = [read(path) for path in sorted((corpora.root() / "rooms").glob("*.flac"))]
    channels = {
        "Telephone, 16 kHz": lambda audio, _: (telephone(audio), RATE),
        "Telephone, 8 kHz": lambda audio, _: (soxr.resample(telephone(audio), RATE, 8000), 8000),
        "Thin microphone": lambda audio, _: (low_cut(audio, 3, 250), RATE),
        "Room": lambda audio, i: (in_room(audio, rooms[i % len(rooms)]), RATE),
    }
    adults = [path for name in sorted(corpora.HELD_OUT) for path in corpora.files(name, "eval")]
    children = [path for paths in list(corpora.children().values())[1::2] for path in paths]
    groups = {"FDA": (FDA_STRIDE, list(compress(fda(RATE), IS_UNTUNED)))}
    for name, paths in (("Adults", adults), ("Children", children)):
        groups[name] = 1, [(audio, fastvc.track_pitch(audio, RATE)) for audio in map(read, paths)]
    rows = []
    for channel, degrade in channels.items():
        for group, (stride, takes) in groups.items():
            pairs = [
                paired(fastvc.track_pitch(*degrade(audio, i))[::stride], reference)
                for i, (audio, reference) in enumerate(takes)
            ]
            f0_hz, reference = np.hstack(pairs)
            ratios = f0_hz[reference > 0] / reference[reference > 0]
            faults = ratios == 0, ratios > 1.2, f0_hz[reference == 0] > 0
            rows.append([channel, group, frame_error(pairs), *(f"{f.mean():.1%}" for f in faults)])
    return markdown(["Channel", "Speech", "Wrong", "Lost", "Too high", "Falsely voiced"], rows)


def lpc_whisper(audio, order=18, size=400):
    """Noise through each frame's linear predictor. Pre-emphasis takes out the glottal slope."""
    rng, window = np.random.default_rng(0), signal.get_window("hann", size)
    emphasised, out = signal.lfilter([1, -0.95], 1, audio), np.zeros(audio.size)
    for start in range(0, audio.size - size, size // 2):
        spectrum = np.fft.rfft(window * emphasised[start : start + size], 2 * size)
        lags = np.fft.irfft(np.abs(spectrum) ** 2 + 1e-12)[: order + 1]
        predictor = linalg.solve_toeplitz(lags[:-1], lags[1:])
        gain = np.sqrt((lags[0] - predictor @ lags[1:]) / size)
        rung = signal.lfilter([gain], np.r_[1, -predictor], rng.normal(size=2 * size))
        out[start : start + size] += np.sqrt(window) * rung[size:]
    return out


def world_whisper(audio):
    f0_hz = fastvc.track_pitch(audio, RATE).astype(np.float64)
    envelope = pyworld.cheaptrick(
        audio.astype(np.float64), f0_hz, np.arange(f0_hz.size) / 200, RATE
    )
    return pyworld.synthesize(0 * f0_hz, envelope, np.ones_like(envelope), RATE)


def vocoder_whisper(audio):
    cepstra = fastvc.mel_cepstra(audio, RATE)
    return vocode(np.zeros(len(cepstra), np.float32), cepstra, np.zeros((len(cepstra), 8)), "fft")


def whisper_table():
    speech = [read(p) for name in sorted(corpora.HELD_OUT) for p in corpora.files(name, "eval")[:6]]
    channels = np.asarray, lambda audio: low_cut(audio, 4, 400), telephone
    makers = {"LPC": lpc_whisper, "WORLD": world_whisper, "fastvc's vocoder": vocoder_whisper}
    rows = []
    for name, make in makers.items():
        whispers = [make(audio) for audio in speech]
        contours = (np.hstack([fastvc.track_pitch(c(w), RATE) for w in whispers]) for c in channels)
        rows.append([name, *(f"{np.mean(f0_hz > 0):.1%}" for f0_hz in contours)])
    return markdown(["Whisper made by", "Full band", "Cut below 400 Hz", "Telephone"], rows)


if __name__ == "__main__":
    print(noise_table(), channel_table(), whisper_table(), sep="\n\n")
