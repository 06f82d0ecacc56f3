"""Enrolled speakers, and joining the changes that two programs make to them."""

import math
import unicodedata
from typing import NamedTuple

import numpy as np

from fastvc.arrays import Int8
from fastvc.errors import InputError

TAIL_SHARE = 0.1  # of the impostors' scores, to which an exponential tail is fitted


def name_key(name: str) -> str:
    """Names that look the same are one: macOS stores the accents in folders' names apart."""
    return unicodedata.normalize("NFC", name).strip()


class VoicePrint(NamedTuple):
    shifts: Int8
    tail_start: float  # the score that a tenth of impostors pass
    tail_scale: float  # and by how much, on average

    def threshold(self, false_accept_rate: float) -> float:
        return self.tail_start + self.tail_scale * math.log(TAIL_SHARE / false_accept_rate)


Enrolled = dict[str, VoicePrint]


def _are_same(one: VoicePrint | None, other: VoicePrint | None) -> bool:
    if one is None or other is None:
        return one is other
    return np.array_equal(one.shifts, other.shifts)


def merged(start: Enrolled, ours: Enrolled, theirs: Enrolled) -> Enrolled:
    """`theirs`, with the changes that led from `start` to `ours`."""
    result, spellings = dict(theirs), {name_key(name): name for name in theirs}
    for name in start | ours:
        before, after = start.get(name), ours.get(name)
        if _are_same(before, after):
            continue
        spelling = spellings.get(name_key(name), name)
        found = result.get(spelling)
        if not (_are_same(found, before) or _are_same(found, after)):
            raise InputError(
                f"{name!r} has been changed there too in the meantime; load the file again"
            )
        if after is None:
            result.pop(spelling, None)
        else:
            result[spelling if found else name] = after
    return result
