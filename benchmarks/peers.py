"""The same jobs, done with the fastest tools that people use for them today."""

import numpy as np
import parselmouth
import pysptk
import pyworld
from nnmnkwii import paramgen
from nnmnkwii.preprocessing import delta_features
from parselmouth.praat import call
from sklearn.mixture import GaussianMixture
from sklearn.neighbors import NearestNeighbors

from benchmarks.corpora import RATE

HOP_S = 0.005
WINDOWS = [(0, 0, np.array([1.0])), (1, 1, np.array([-0.5, 0.0, 0.5]))]


def praat_pitch(audio, rate=RATE, floor_hz=75, ceiling_hz=600):
    """The default range is Praat's own, which is quicker than fastvc's."""
    return parselmouth.Sound(audio, rate).to_pitch_ac(HOP_S, floor_hz, pitch_ceiling=ceiling_hz)


def on_grid(pitch, frames):
    """Praat's F0 at multiples of 5 ms."""
    nearest = np.round((np.arange(frames) * HOP_S - pitch.xs()[0]) / HOP_S).astype(int)
    return np.pad(pitch.selected_array["frequency"], 1).take(nearest + 1, mode="clip")


def praat_psola(audio, f0_hz=None):
    """To Manipulation and overlap-add at Praat's defaults, with its own contour or a given one."""
    manipulation = call(parselmouth.Sound(audio, RATE), "To Manipulation", 0.01, 75, 600)
    if f0_hz is not None:
        tier = call("Create PitchTier", "contour", 0, audio.size / RATE)
        for frame in np.flatnonzero(f0_hz):
            call(tier, "Add point", frame * HOP_S, float(f0_hz[frame]))
        call([tier, manipulation], "Replace pitch tier")
    return call(manipulation, "Get resynthesis (overlap-add)").values[0]


def world_analysis(audio, rate=RATE):
    audio = audio.astype(np.float64)
    f0_hz, times = pyworld.dio(audio, rate)
    f0_hz = pyworld.stonemask(audio, f0_hz, times, rate)
    return (
        f0_hz,
        pyworld.cheaptrick(audio, f0_hz, times, rate),
        pyworld.d4c(audio, f0_hz, times, rate),
    )


def world_round_trip(audio, rate=RATE):
    return pyworld.synthesize(*world_analysis(audio, rate), rate)


def cepstral_matrix():
    """SPTK's sp2mc is linear in the log spectrum, and far quicker as a matrix."""
    return np.stack([pysptk.sp2mc(np.exp(row), 24, 0.41) for row in np.eye(513)])


class ClassicalConverter:
    """Whole-voice conversion from pyworld, scikit-learn and nnmnkwii, paired by neighbours."""

    def __init__(self, source, target):
        self.to_cepstra = cepstral_matrix()
        (x, self.source_f0), (y, self.target_f0) = self._frames(source), self._frames(target)
        nearest = NearestNeighbors(n_neighbors=1, algorithm="brute").fit(y - y.mean(axis=0))
        partners = nearest.kneighbors(x - x.mean(axis=0), return_distance=False)[:, 0]
        self.gmm = GaussianMixture(32, max_iter=6, tol=0, random_state=0).fit(
            np.hstack([x, y[partners]])
        )
        self.target_spread = y[:, :24].std(axis=0)

    def _frames(self, sentences):
        frames, log_f0 = [], []
        for audio in sentences:
            f0_hz, envelope, _ = world_analysis(audio)
            power = envelope.mean(axis=1)
            features = delta_features((np.log(envelope) @ self.to_cepstra)[:, 1:], WINDOWS)
            frames.append(features[power > power.mean() / 1000][::2])
            log_f0.append(np.log(f0_hz[f0_hz > 0]))
        log_f0 = np.concatenate(log_f0)
        return np.concatenate(frames), (log_f0.mean(), log_f0.std())

    def convert(self, audio):
        from nnmnkwii.baseline.gmm import MLPG

        f0_hz, envelope, aperiodicity = world_analysis(audio)
        cepstra = np.log(envelope) @ self.to_cepstra
        shapes = MLPG(self.gmm, WINDOWS).transform(delta_features(cepstra[:, 1:], WINDOWS))
        mean = shapes.mean(axis=0)
        cepstra[:, 1:] = mean + (shapes - mean) * self.target_spread / shapes.std(axis=0)
        scores = (np.log(np.maximum(f0_hz, 1)) - self.source_f0[0]) / self.source_f0[1]
        f0_hz = np.exp(self.target_f0[0] + self.target_f0[1] * scores) * (f0_hz > 0)
        return pyworld.synthesize(f0_hz, pysptk.mc2sp(cepstra, 0.41, 1024), aperiodicity, RATE)


def mlpg(means, variances):
    return paramgen.mlpg(means, variances, WINDOWS)
