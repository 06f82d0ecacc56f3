"""What the shape of a phrase says about each of its frames."""

import numpy as np

from fastvc.arrays import Float32
from fastvc.conversion.pitch.contour import Contour, Register
from fastvc.kernels.conversion import prosody
from fastvc.kernels.conversion.prosody import N_SCALES, ONE_SIDE

N_FEATURES = 2 * ONE_SIDE + 5
SCORE, CONSTANT = 2 * ONE_SIDE, 2 * ONE_SIDE + 4  # columns
IS_PITCH = np.isin(np.arange(N_FEATURES), np.r_[:N_SCALES, ONE_SIDE : ONE_SIDE + N_SCALES, SCORE])


def levels_db(contour: Contour) -> Float32:
    """Where levels are unknown, voiced frames count as equally loud and the rest as quiet."""
    if contour.level_db is not None:
        return contour.level_db
    return np.where(contour.voiced, np.float32(0), np.float32(-20))


def phrase_features(contour: Contour, register: Register, two_sided: bool = True) -> Float32:
    """Shape (frames, N_FEATURES); `fastvc.kernels.conversion.prosody` describes the columns."""
    frames = contour.f0_hz.size
    out = np.empty((frames, N_FEATURES), np.float32)
    prosody.describe(
        register.score(contour.log_f0).astype(np.float32),
        contour.f0_hz,
        levels_db(contour),
        two_sided,
        np.zeros((frames + 1, 2), np.float32),
        np.zeros((3, prosody.STATE_SIZE), np.float32),
        out,
    )
    return out
