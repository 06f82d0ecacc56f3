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
ABSENT = 1e3  # the cost of a state that has no candidate
NO_LEVEL_DB = -200.0
BASS_LAGS = 16  # from FIRST_LAG up; every range has at least these

# The columns of `cues`, in dB up to LASTING_PEAK. SUSTAINED is the correlation that long lags
# bear out, and BASS is the share of the power that lies below a telephone's band.
N_CUES = 8
LEVEL, LOPSIDED, PEAK, FLOOR, LASTING_PEAK, CORRELATION, SUSTAINED, BASS = range(N_CUES)
# The rows of `peaks`: the correlation around a whole lag, that lag, and what is fitted to them.
N_PEAK_ROWS = 6
LEFT, MIDDLE, RIGHT, WHOLE_LAG, COST, LAG = range(N_PEAK_ROWS)
# The `followers`, which carry the levels and the recent sound from one call to the next.
N_FOLLOWERS = 7
LAST_PEAK, LAST_DECAY, LAST_FLOOR, LAST_LASTING_PEAK = range(4)
RECENT_OCTAVES, RECENT_SUSTAINED, RECENT_BASS = range(4, N_FOLLOWERS)


class PathCosts(NamedTuple):
    """The weights that depend on how well the voice is heard, in units of correlation."""

    voicing_threshold: float
    voicing_switch: float
    per_octave_down: float  # a slight preference for the shortest period that fits
    per_octave_jump: float
    per_octave_unusual: float  # doubtful peaks far from the recent pitch are likely noise
    per_db_lopsided: float  # a window that only reaches into a vowel is not centred on one


class Costs(NamedTuple):
    """The search's weights, in units of correlation."""

    clear: PathCosts
    obscured: PathCosts  # for a voice that has lost its bass, or its periodicity in a room
    peak_decay_db: float  # per frame
    peak_margin_db: float  # frames further below the nearby peak lean to unvoiced...
    per_db_below_peak: float
    floor_rise_db: float  # per frame
    floor_margin_db: float  # ...and so do frames nearer than this to the noise floor
    per_db_near_floor: float
    clear_correlation: float  # above this, a frame earns a bonus, however quiet
    clear_bonus: float
    peak_forgetting_db: float  # the decay grows by this each frame, so a quiet talker soon counts
    full_bass: float  # recent sound is clear with this share of bass, and obscured...
    no_bass: float  # ...with this
    full_sustain: float  # likewise for the correlation that it sustains
    poor_sustain: float
    whisper_doubt: float  # per unit of recent shortfall from `full_sustain`, and of the frame's own


class Tracker(NamedTuple):
    costs: Costs
    min_lag: float
    max_lag: float
    long_lag: float  # every period in the range has a multiple between this and `max_lag`
    bass_weights: Float32  # of the correlation at BASS_LAGS lags, then at lag 0
    rumble_filter: Float32  # from a hop and the filter's delays to the filtered hop and new delays
    rumble_state: Float32  # the second vector of that product
    hop_sums: Float32  # (WINDOW_HOPS, 2, lags / 2): the latest hops' products at even and odd lags
    hop_energies: Float32  # of the hop that ends at each sample
    inverse_norms: Float32  # of the window that ends at each sample
    correlation: Float32  # (BLOCK_FRAMES, lags + 16)
    peaks: Float32  # (BLOCK_FRAMES, N_PEAK_ROWS, lags / 2 + 16): each frame's local maxima
    peak_counts: Int64
    followers: Float64
    path_costs: Float32  # (STATES,): of the best path into each state of the latest frame
    path_log_lags: Float32  # (STATES,): where those paths end
    log_lags: Float32  # (frames, STATES)
    state_costs: Float32  # (frames, STATES)
    cues: Float32  # (frames, N_CUES)
    came_from: Float32  # (frames, STATES)
