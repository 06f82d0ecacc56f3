"""What can be changed at conversion time."""

import math
from dataclasses import dataclass, field

from fastvc.conversion.generators import GENERATORS
from fastvc.dsp.timing import MAX_SPEED, MIN_SPEED
from fastvc.errors import check_choice, check_number

MAX_SEMITONES = 24


@dataclass(frozen=True)
class Controls:
    semitones: float = 0.0
    pitch_strength: float = 1.0
    timbre_strength: float = 1.0
    resynthesis: str | None = None  # a converter puts its own choice in place of None
    speed: float = field(default=1.0, repr=False)  # batch journals hold digests of the repr

    def __post_init__(self) -> None:
        if self.resynthesis is not None:
            check_choice("resynthesis", self.resynthesis, GENERATORS)
        ranges = {
            "semitones": (-MAX_SEMITONES, MAX_SEMITONES),
            "pitch_strength": (0, 1),
            "timbre_strength": (0, 1),
            "speed": (MIN_SPEED, MAX_SPEED),
        }
        for name, limits in ranges.items():
            object.__setattr__(self, name, check_number(name, getattr(self, name), *limits))

    @property
    def log_ratio(self) -> float:
        return self.semitones * math.log(2) / 12
