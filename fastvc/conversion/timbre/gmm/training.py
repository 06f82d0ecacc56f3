"""Learning the mixture and its corrections."""

from collections.abc import Sequence
from concurrent.futures import Executor

import numpy as np

from fastvc.arrays import Float32, Float64, Floats
from fastvc.conversion.frames import Frames
from fastvc.conversion.timbre.gmm.mapping import GmmMapping
from fastvc.conversion.timbre.gmm.mixture import MAX_COMPONENTS, JointMixture
from fastvc.conversion.timbre.gmm.pairing import Pairs, pair_freely, pair_in_time
from fastvc.conversion.timbre.gmm.speech import Speech, speech_seconds, training_frames, with_deltas
from fastvc.dsp import envelope
from fastvc.errors import InputError
from fastvc.kernels.conversion.timbre import N_CEPSTRA
from fastvc.stats.regression import ridge

MIN_SPEECH_S = 8.0
MAX_FRAMES = 45_000  # of each speaker: seven and a half minutes of speech, pauses not counted
_EM_ROUNDS = 6
_CALIBRATION_FRAMES = 16_000
_MAX_VARIANCE_GAIN = 4.0
_RESTORED_POWER = 0.9  # the source's quick fluctuations pass the filter, and supply the rest
_WARP_SPREAD = 0.05  # the error expected of a warp that is guessed from pitch
_DISGUISE = 1.15  # noise, against each coefficient's own spread, from the twelfth on


def _check_amount(utterances: Sequence[Frames], role: str) -> None:
    if (seconds := speech_seconds(utterances)) < MIN_SPEECH_S:
        raise InputError(
            f"the {role} is too short: it has {seconds:.1f} s of speech, and timbre needs at least "
            f"{MIN_SPEECH_S:g} s; a few minutes are best. Pitch alone needs less"
        )


def _disguised(target: Speech, rng: np.random.Generator) -> Float32:
    """The target as a normalised unknown speaker would look: warped, with other fine detail."""
    centred = target.cepstra - target.cepstra[target.voiced].mean(axis=0)
    spreads = centred[target.loud_frames].std(axis=0) * (np.arange(N_CEPSTRA) / 12).clip(0.2, 2)
    taps = np.hanning(15)
    noise = rng.standard_normal((len(centred) + taps.size - 1, N_CEPSTRA), np.float32)
    smooth = sum(
        tap * noise[n:][: len(centred)] for n, tap in enumerate(taps / np.linalg.norm(taps))
    )
    for start in range(0, len(centred), 400):
        alpha = round(_WARP_SPREAD * rng.normal(), 2)
        centred[start : start + 400] @= envelope.warping_matrix(N_CEPSTRA, alpha).astype(np.float32)
    return (centred + _DISGUISE * spreads * smooth).astype(np.float32)


def _global_variance(
    mixture: JointMixture, inputs: Floats, source: Speech, target: Speech, executor: Executor | None
) -> tuple[Float64, Float64]:
    """The scales and offsets that give converted speech the target's means and variances."""
    rows = np.arange(len(inputs))
    rows = rows[rows // 400 % -(-len(rows) // _CALIBRATION_FRAMES) == 0]
    is_loud = np.isin(rows, source.loud_frames)
    converted, wanted = (
        mixture.convert(inputs[rows, 1:], executor)[is_loud],
        target.cepstra[target.loud_frames, 1:],
    )
    scales = np.minimum(wanted.std(axis=0) / (converted.std(axis=0) + 1e-9), _MAX_VARIANCE_GAIN)
    scales **= _RESTORED_POWER
    return np.r_[0, scales], np.r_[0, wanted.mean(axis=0) - scales * converted.mean(axis=0)]


def _level_weights(source: Speech, target: Speech, pairs: Pairs) -> Float64:
    """How much louder, in nats, the target makes each kind of sound, at the same overall power."""
    i, j = pairs[0][::4], pairs[1][::4]
    x = np.c_[np.ones(i.size), source.cepstra[i, 1:]]
    weights = ridge(x, (target.relative_db[j] - source.relative_db[i]) * np.log(10) / 20, 0.01)
    powers = 10 ** (source.relative_db[i] / 10)
    weights[0] -= 0.5 * np.log(np.average(np.exp(2 * x @ weights), weights=powers))
    return weights


def fit_mapping(
    source: Sequence[Frames] | None,
    target: Sequence[Frames],
    parallel: bool,
    executor: Executor | None,
) -> GmmMapping:
    sides = {"target": target} if source is None else {"source": source, "target": target}
    for role, side in sides.items():
        _check_amount(side, role)
    shares = {
        role: min(1, MAX_FRAMES / sum(training_frames(u).size for u in side))
        for role, side in sides.items()
    }
    speech = {
        role: Speech(side, min(shares.values()) if parallel else shares[role])
        for role, side in sides.items()
    }
    theirs = speech["target"]
    ours = speech.get("source", theirs)

    if source is None:
        rng = np.random.default_rng(0)
        mean = theirs.cepstra[theirs.voiced].mean(axis=0)
        inputs, level_weights = theirs.cepstra - mean, np.zeros(N_CEPSTRA)
        x = np.concatenate(
            [with_deltas(_disguised(theirs, rng)[:, 1:], theirs.frames + k) for k in (0, 1)]
        )
        partners = np.r_[theirs.frames, theirs.frames + 1]
    else:
        pairs = (pair_in_time if parallel else pair_freely)(ours, theirs, executor)
        mean = ours.cepstra[ours.voiced].mean(axis=0)
        inputs, level_weights = ours.cepstra, _level_weights(ours, theirs, pairs)
        x, partners = with_deltas(inputs[:, 1:], pairs[0]), pairs[1]
    mixture = JointMixture.fit(
        x, with_deltas(theirs.cepstra[:, 1:], partners), MAX_COMPONENTS, _EM_ROUNDS, executor
    )
    scales, offsets = _global_variance(mixture, inputs, ours, theirs, executor)
    covariance = np.cov(ours.cepstra[ours.frames], rowvar=False)
    return GmmMapping(mixture, scales, offsets, level_weights, mean.astype(np.float64), covariance)
