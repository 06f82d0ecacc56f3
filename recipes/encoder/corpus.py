"""The labelled clips in memory, with all that the encoder learns to predict of them."""

from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.cluster import MiniBatchKMeans

import fastvc
from fastvc.content.encoder import N_CONTENT
from fastvc.dsp.envelope import warping_matrix

RATE, ROW_SAMPLES = 16_000, 320
N_SHAPES, N_UNITS = 20, 256
_SAMPLED_SHARDS = 12
_WARPS = np.linspace(-0.16, 0.16, 17)
_WHITENING = 0.25  # 0 keeps the teacher's variances, and 1 makes them equal


class Clip(NamedTuple):
    audio: np.ndarray
    content: np.ndarray  # every 20 ms
    units: np.ndarray
    shapes: np.ndarray  # every 10 ms: mel-cepstra without the speaker's mean and tract length
    f0_hz: np.ndarray  # every 5 ms


def _analysed(shard):
    """Each clip's audio, teacher's features, F0, and cepstra less their loud frames' mean."""
    with np.load(shard) as arrays:
        rows, audio, teacher = (arrays[name] for name in ("rows", "audio", "teacher"))
    for first, stop in pairwise(np.r_[0, np.cumsum(rows)]):
        clip = audio[first * ROW_SAMPLES : stop * ROW_SAMPLES]
        f0_hz = fastvc.track_pitch(clip, RATE)
        cepstra = fastvc.mel_cepstra(clip, RATE, order=31, f0_hz=f0_hz)[:-1:2]
        cepstra -= np.average(cepstra, 0, np.exp(cepstra[:, 0]))
        yield clip, teacher[first:stop].astype(np.float32), f0_hz, cepstra


def _unwarped(cepstra, expected):
    """At the vocal-tract length that best fits what an average speaker would make of the words."""
    tries = np.array([cepstra @ warping_matrix(32, a)[:, 1 : N_SHAPES + 1] for a in _WARPS])
    errors = (tries[:, ::2] - expected)[:, cepstra[::2, 0] > -1]
    return tries[np.argmin(errors.var(axis=1).sum(axis=1))]


def _build(shards):
    sample = [clip for shard in shards[:_SAMPLED_SHARDS] for clip in _analysed(shard)]
    teacher = np.concatenate([clip[1] for clip in sample])
    variances, axes = (a[..., ::-1] for a in np.linalg.eigh(teacher.T @ teacher / len(teacher)))
    axes = axes[:, :N_CONTENT] * variances[:N_CONTENT] ** (-_WHITENING / 2)
    axes /= (teacher @ axes).std()
    content = teacher @ axes
    units = MiniBatchKMeans(N_UNITS, batch_size=4096, n_init=1, random_state=0).fit(content)

    def with_ones(rows):
        return np.c_[rows, np.ones(len(rows))]

    shapes = [clip[3][:, 1 : N_SHAPES + 1] for clip in sample]
    for _ in range(2):
        wanted = np.concatenate([rows[::2] for rows in shapes])
        average = np.linalg.lstsq(with_ones(content), wanted)[0]
        shapes = [_unwarped(c[3], with_ones(c[1] @ axes) @ average) for c in sample]
    scales = wanted.std(axis=0) ** -0.5
    scales /= (wanted * scales).std()
    for shard in shards:
        for audio, teacher, f0_hz, cepstra in _analysed(shard):
            content = teacher @ axes
            shapes = _unwarped(cepstra, with_ones(content) @ average) * scales
            yield Clip(
                audio, np.float16(content), units.predict(content), np.float16(shapes), f0_hz
            )


def load_clips(store):
    """The first call prepares the store's shards, which takes a minute."""
    prepared = Path(store, "prepared.npz")
    if not prepared.exists():
        clips = list(_build(sorted(Path(store).glob("[0-9]*.npz"))))
        columns = {name: [getattr(clip, name) for clip in clips] for name in Clip._fields}
        sizes = [list(map(len, column)) for column in columns.values()]
        np.savez(prepared, sizes=sizes, **{k: np.concatenate(v) for k, v in columns.items()})
    with np.load(prepared) as arrays:
        columns = [
            np.split(arrays[name], np.cumsum(sizes)[:-1])
            for name, sizes in zip(Clip._fields, arrays["sizes"], strict=True)
        ]
    return list(map(Clip, *columns))
