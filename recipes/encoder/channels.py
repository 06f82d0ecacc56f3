"""Simulated rooms, microphones and telephones. None comes from a recording."""

from itertools import product

import numpy as np
from scipy import fft

RATE = 16_000
RESPONSE_SIZE = 9600
EARLY_SIZE = 400  # what arrives within 25 ms is heard as part of the voice
_SOUND_M_PER_S = 343
_IMAGES = np.array(list(product(range(-5, 6), repeat=3)))
_BANDS_HZ = 0, 250, 700, 2000, 4500, 8000


def room_response(rng):
    """Image sources in a box, which give way to a diffuse tail. Each band has its own decay."""
    sides = rng.uniform([2, 2, 2.2], [7, 6, 3.5]) * rng.choice([1, 1, 1, 1.8])
    talker, microphone = rng.uniform(0.08, 0.92, (2, 3)) * sides
    microphone = talker + (microphone - talker) * rng.uniform(0.1, 1)
    images = _IMAGES * sides + np.where(_IMAGES % 2, sides - talker, talker)
    metres = np.linalg.norm(images - microphone, axis=1) + 0.1
    delays = ((metres - metres.min()) * RATE / _SOUND_M_PER_S).astype(int)
    strengths = rng.lognormal(0, 0.4, len(metres)) * rng.choice([1, 1, -1], len(metres)) / metres
    echoes = np.bincount(delays, strengths * (delays > 0), RESPONSE_SIZE)[:RESPONSE_SIZE]
    times = np.arange(RESPONSE_SIZE) / RATE
    diffuse = np.minimum(times / rng.uniform(0.02, 0.08), 1)
    tail_level = np.sqrt(4 * np.pi * _SOUND_M_PER_S / RATE / sides.prod())
    echoes = echoes * np.sqrt(1 - diffuse) + rng.normal(0, tail_level, times.size) * diffuse**0.5

    hz = fft.rfftfreq(RESPONSE_SIZE, 1 / RATE)
    shapes = np.array([np.interp(hz, _BANDS_HZ, row) for row in np.eye(len(_BANDS_HZ))])
    decays_s = rng.uniform(0.12, 0.75) * np.exp(rng.normal(np.linspace(0.15, -0.3, 6), 0.15))
    bands = fft.irfft(fft.rfft(echoes) * shapes) * 1000 ** (-times / decays_s[:, None])
    response = rng.lognormal(0, 0.35, 6) @ bands * rng.uniform(0.4, 1.3)
    response[0] += 1 / metres.min()
    return (response / np.linalg.norm(response)).astype(np.float32)


def smooth_curve(hz, rng, spread_db):
    """Amplitudes of a random equaliser."""
    knots = rng.integers(3, 14)
    mels = np.log1p(hz / 300) / np.log1p(RATE / 2 / 300)
    return 10 ** (np.interp(mels, np.linspace(0, 1, knots), rng.normal(0, spread_db, knots)) / 20)


def microphone_gains(hz, rng):
    """Amplitudes of a microphone's colour and band limits, or of a telephone's."""
    gains, kind = smooth_curve(hz, rng, rng.uniform(0, 6)), rng.random()
    if kind < 0.2:
        low_hz, high_hz = rng.uniform(120, 420), rng.uniform(3000, 3900)
        gains = gains * (hz < 4000)
    elif kind < 0.6:
        low_hz, high_hz = rng.uniform(40, 400), rng.choice([20_000, rng.uniform(4000, 8000)])
    elif kind < 0.64:  # muffled
        low_hz, high_hz = 30, rng.uniform(800, 3000)
    else:
        return gains
    below, above = low_hz / (hz + 1), hz / high_hz
    return gains / np.sqrt((1 + below ** rng.uniform(2, 14)) * (1 + above ** rng.uniform(6, 24)))
