"""Generators, which make audio from the heard frames, the wanted frames and the input."""

from collections.abc import Callable
from functools import partial

from fastvc.arrays import Float32
from fastvc.conversion.frames import Frames
from fastvc.conversion.generators.filtering import shift_and_filter
from fastvc.conversion.generators.pulses import pulse_and_filter
from fastvc.dsp.resynthesis import RESYNTHESES
from fastvc.dsp.signal import Signal

# After the audio come the timbre's strength, and whether this is a recording's first segment.
# The result has the signal's margins, and the length of the wanted frames' time map.
Generator = Callable[[Frames, Frames, Signal, float, bool], Float32]
GENERATORS: dict[str, Generator] = {
    "pulses": pulse_and_filter,
    **{name: partial(shift_and_filter, name) for name in RESYNTHESES},
}
