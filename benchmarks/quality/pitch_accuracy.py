"""Frame error on FDA: voicing wrong, or F0 more than 20% from the laryngograph's."""

import numpy as np

import fastvc
from benchmarks import corpora, peers
from benchmarks.results import markdown

RATE, SNR_DB = 20_000, 10
TRACKERS = {
    "fastvc": lambda audio: fastvc.track_pitch(audio, RATE),
    "Praat": lambda audio: peers.on_grid(peers.praat_pitch(audio, RATE), audio.size // 100 + 1),
    "DIO + StoneMask": lambda audio: fastvc.track_pitch(audio, RATE, tracker="dio", f0_max_hz=600),
}


def errors(tracker, noise_name):
    """The count of wrong frames, and of all frames, in each file."""
    rng, counts = np.random.default_rng(0), []
    noise = (
        noise_name
        and fastvc.read_audio(corpora.root() / "noise" / f"{noise_name}.flac", rate=RATE)[0]
    )
    for path in sorted((corpora.root() / "fda").glob("*.flac")):
        audio, reference = fastvc.read_audio(path)[0], np.loadtxt(path.with_suffix(".f0ref"))
        if noise_name:
            piece = noise[rng.integers(noise.size - audio.size) :][: audio.size]
            audio = audio + piece * np.sqrt(
                np.mean(audio**2) / np.mean(piece**2) / 10 ** (SNR_DB / 10)
            )
        f0_hz = tracker(audio)[::3][: reference.size]
        reference = reference[: f0_hz.size]
        counts.append((np.sum(np.abs(f0_hz - reference) > 0.2 * reference), f0_hz.size))
    return np.array(counts)


if __name__ == "__main__":
    is_untuned = np.arange(50) % 25 % 2 == 1  # every other sentence of each speaker
    rows = []
    for name, tracker in TRACKERS.items():
        conditions = [errors(tracker, noise) for noise in (None, "white", "babble")]
        halves = {"all": slice(None)} | ({"untuned half": is_untuned} if name == "fastvc" else {})
        for label, chosen in halves.items():
            rows.append(
                [
                    name,
                    label,
                    *(f"{c[chosen, 0].sum() / c[chosen, 1].sum():.1%}" for c in conditions),
                ]
            )
    print(markdown(["Tracker", "Files", "Clean", "White, 10 dB", "Babble, 10 dB"], rows))
