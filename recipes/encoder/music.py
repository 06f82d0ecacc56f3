"""Sounds that are not speech: random tunes on sampled instruments, and synthetic tones.

    python recipes/encoder/music.py SOUNDFONT FOLDER

renders the tunes, and needs FluidSynth. The tones are made as training asks for them.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import mido
import numpy as np

RATE = 16_000
TUNES, PARTS_PER_TUNE, PART_S = 12, 40, 5
_SCALE = np.array([0, 2, 4, 5, 7, 9, 11])
_VOICE_PROGRAMS = (52, 53, 54, 85, 91)  # choirs are singing
_DRUM_CHANNEL = 9


def tones(size, rng):
    """Beeps, keypad tones, chords and melodies, on plain waveforms."""
    out, start = np.zeros(size, np.float32), 0
    harmonics = np.arange(1, rng.choice([1, 2, 4, 8, 16, 40]) + 1)
    gains = harmonics ** -rng.uniform(0, 2) * np.where(harmonics % 2, 1, rng.choice([0, 1, 1]))
    wave = np.sin(2 * np.pi * np.outer(np.arange(2048) / 2048, harmonics)) @ gains
    base_hz = 55 * 2 ** rng.uniform(0, 4.5 if harmonics.size < 8 else 2.5)
    note_s, decay = 2 ** rng.uniform(-3, 2), rng.choice([0, rng.uniform(0, 8)])
    voices, vibrato = rng.choice([1, 1, 2, 3]), rng.choice([0, 0, 0.01])
    gap = int(RATE * rng.choice([0, rng.uniform(0, 0.3)]))
    while start < size:
        times = np.arange(min(int(note_s * rng.choice([1, 2]) * RATE), size - start)) / RATE
        for hz in base_hz * 2 ** (rng.integers(0, 13, voices) / 12):
            turns = hz * (times + vibrato * np.sin(35 * times) / 35)
            note = wave[(turns % 1 * 2048).astype(int)] * np.exp(-decay * times)
            out[start : start + times.size] += note
        start += times.size + gap
    return out


def _part(start_s, rng):
    """(seconds, message) for a few instruments that play in one key."""
    key, beat_s = rng.integers(12), rng.uniform(0.12, 0.6)
    channels = [*range(rng.choice([1, 1, 2, 3, 4])), *[_DRUM_CHANNEL] * (rng.random() < 0.35)]
    for channel in channels:
        program = int(rng.choice(np.setdiff1d(np.arange(116), _VOICE_PROGRAMS)))
        program *= channel != _DRUM_CHANNEL
        yield start_s, mido.Message("program_change", channel=channel, program=program)
        degree, chord, time_s = rng.integers(18, 40), rng.choice([1, 1, 3]), start_s
        while time_s < start_s + PART_S - 0.05:
            end_s = min(time_s + beat_s * rng.choice([1, 1, 2, 4]), start_s + PART_S)
            degree = np.clip(degree + rng.integers(-3, 4), 16, 46)
            for step in degree + 2 * np.arange(chord):
                note = key + 12 * (step // 7) + _SCALE[step % 7]
                note = int(rng.integers(35, 52) if channel == _DRUM_CHANNEL else note)
                for at_s, velocity in (time_s, int(rng.integers(60, 120))), (end_s - 0.01, 0):
                    yield (
                        at_s,
                        mido.Message("note_on", channel=channel, note=note, velocity=velocity),
                    )
            time_s = end_s


def render(soundfont, path, rng):
    events = [event for n in range(PARTS_PER_TUNE) for event in _part(n * PART_S, rng)]
    track, last_tick = mido.MidiTrack(), 0
    for time_s, message in sorted(events, key=lambda event: event[0]):
        tick = mido.second2tick(time_s, 480, 500_000)
        track.append(message.copy(time=tick - last_tick))
        last_tick = tick
    with tempfile.NamedTemporaryFile(suffix=".mid") as score:
        mido.MidiFile(tracks=[track]).save(score.name)
        command = ["fluidsynth", "-niq", "-r", "22050", "-F", path, soundfont, score.name]
        subprocess.run(command, check=True, timeout=60)  # a note that never ends fills the disk


if __name__ == "__main__":
    if len(sys.argv) != 3:
        raise SystemExit(__doc__)
    Path(sys.argv[2]).mkdir(parents=True, exist_ok=True)
    for seed in range(TUNES):
        render(sys.argv[1], Path(sys.argv[2], f"{seed}.wav"), np.random.default_rng(seed))
