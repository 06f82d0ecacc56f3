import io

import numpy as np
import pytest
from signals import noise

from fastvc.dsp.segments import assemble, map_segments, split, split_array

RATE = 8000


@pytest.mark.parametrize("seconds", [0, 33, 63, 93])
@pytest.mark.parametrize("extra", [-1, 0, 1])
def test_arrays_and_files_are_cut_alike_and_join_again(seconds, extra):
    audio = noise(abs(seconds * RATE + extra))
    file = io.BytesIO(audio.tobytes())
    segments = list(split_array(audio, RATE))
    read = split(lambda count: np.frombuffer(file.read(4 * count), np.float32), RATE)
    np.testing.assert_equal(list(map(tuple, read)), list(map(tuple, segments)))
    blocks = map_segments(lambda segment: segment.audio, segments)
    np.testing.assert_array_equal(assemble(blocks, audio.size), audio)
