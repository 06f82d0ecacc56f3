"""The pitch tracker's state, which `candidates` and `search` advance.

Their kernels take frames `first` to `stop`, so a file is one call and a stream is one per frame.
"""

from typing import NamedTuple

from fastvc.arrays import Float32, Float64, Int64
from fastvc.audio import FRAME_RATE

LOW_BAND_RATE = 4000
LOW_BAND_HOP = LOW_BAND_RATE // FRAME_RATE
WINDOW_HOPS = 4
STATES = 8  # one vector: the unvoiced state, then the candidates
BLOCK_FRAMES = 12
FIRST_LAG = 2
RUMBLE_DELAYS = 6
LOWEST_HZ, HIGHEST_HZ = 40.0, 1300.0  # of any range, and of any converted pitch
LEVEL, CORRELATION, PEAK, FLOOR, LOPSIDED, LASTING_PEAK = range(6)  # the columns of `levels`
ABSENT = 1e3  # the cost of a state that has no candidate


class Costs(NamedTuple):
    """The search's weights, in units of correlation."""

    voicing_threshold: float
    per_octave_down: float  # a slight preference for the shortest period that fits
    per_octave_jump: float
    voicing_switch: float
    peak_decay_db: float  # per frame
    peak_margin_db: float  # frames further below the nearby peak lean to unvoiced...
    per_db_below_peak: float
    floor_rise_db: float  # per frame
    floor_margin_db: float  # ...and so do frames nearer than this to the noise floor
    per_db_near_floor: float
    per_db_lopsided: float  # a window that only reaches into a vowel is not centred on one
    clear_correlation: float  # above this, a frame earns a bonus, however quiet
    clear_bonus: float
    per_octave_unusual: float  # doubtful peaks far from the recent pitch are likely noise
    peak_forgetting_db: float  # the decay grows by this each frame, so a quiet talker soon counts


class Tracker(NamedTuple):
    costs: Costs
    min_lag: float
    max_lag: float
    rumble_filter: Float32  # from a hop and the filter's delays to the filtered hop and new delays
    rumble_state: Float32  # the second vector of that product
    hop_sums: Float32  # (WINDOW_HOPS, 2, lags / 2): the latest hops' products at even and odd lags
    energies: Float32  # (2, samples): of the hop that ends at each, and its window's inverse norm
    correlation: Float32  # (BLOCK_FRAMES, lags + 16)
    peaks: Float32  # (BLOCK_FRAMES, 6, lags / 2 + 16): each frame's local maxima
    peak_counts: Int64
    followers: Float64  # peak, its decay, floor, lasting peak, recent octaves below 200 Hz
    path_costs: Float32  # (2, STATES): the cost and the log lag of each state's best path
    log_lags: Float32  # (frames, STATES)
    state_costs: Float32  # (frames, STATES)
    levels: Float32  # (frames, 6), in dB but for the best correlation
    came_from: Float32  # (frames, STATES)
