"""Training examples: a scene of voices, music and pauses, as some room and microphone heard it."""

from collections import defaultdict

import numpy as np
from channels import EARLY_SIZE, microphone_gains, room_response, smooth_curve
from corpus import N_SHAPES
from music import tones
from scipy import fft, ndimage
from voices import draw_voice

from fastvc.content.encoder import N_CONTENT
from fastvc.dsp.mfcc import band_corners_hz, mel_powers
from fastvc.dsp.signal import Signal
from fastvc.kernels.network.decoder import N_MASKS
from fastvc.kernels.network.encoder import N_MELS

RATE = 16_000
ROWS = 172  # of 20 ms; with a room's response, they just fit a transform of 65,536
FRAMES, SIZE, FFT_SIZE = 2 * ROWS, 320 * ROWS, 1 << 16
_HZ = fft.rfftfreq(FFT_SIZE, 1 / RATE).astype(np.float32)
_COARSE_HZ = _HZ[::16].astype(np.float64)
_BAND_HZ = band_corners_hz(N_MELS)[1:-1]
_UNEMPHASIS = np.float32(1 / (1.9409 - 1.94 * np.cos(2 * np.pi * _BAND_HZ / RATE) + 0.02))
_QUIETEST_DB = -50
_ROOMS = 200


def _powers(audio):
    return mel_powers(Signal(audio, RATE), N_MELS, 2)[:FRAMES]


def _unit(audio):
    return audio / (audio.std() + 1e-9)


def _fine(gains):
    return np.repeat(np.float32(gains), 16)[: _HZ.size]


class Scenes:
    def __init__(self, clips, music, noises, rng, room_share):
        self.clips, self.music, self.noises, self.rng = clips, music, noises, rng
        self.room_share = room_share
        self.rooms = [self._new_room() for _ in range(_ROOMS)]
        self.babble = sum(
            np.resize(
                np.concatenate([_unit(np.float32(self._clip().audio)) for _ in range(60)]), 1 << 22
            )
            for _ in range(4)
        )

    def _new_room(self):
        """Its spectrum, and the power that its early part gives each band."""
        response = room_response(self.rng)
        early = ndimage.uniform_filter1d(np.abs(fft.rfft(response[:EARLY_SIZE], 2048)) ** 2, 16)
        return fft.rfft(response, FFT_SIZE), np.interp(_BAND_HZ, _HZ[::32], early)

    def _clip(self):
        return self.clips[self.rng.integers(len(self.clips))]

    def _excerpt(self, audio, size):
        return _unit(audio[self.rng.integers(len(audio) - size) :][:size])

    def _other_sound(self, size, shares=(0.5, 0.25, 0.1, 0.15)):
        kind = self.rng.choice(4, p=shares)
        if kind == 1:
            return _unit(tones(size, self.rng))
        return self._excerpt(self.noises if kind == 2 else self.music, size) * (kind < 3)

    def _noise(self):
        rng, kind = self.rng, self.rng.random()
        if kind < 0.4:
            return sum(self._excerpt(self.babble, SIZE) for _ in range(rng.integers(1, 4)))
        if kind < 0.7:
            return self._excerpt(self.noises if kind < 0.6 else self.music, SIZE)
        return rng.standard_normal(SIZE, np.float32)

    def _scene(self):
        """The dry sound, and what is said in each 10 ms of it."""
        rng, audio, start = self.rng, np.zeros(SIZE, np.float32), 0
        truth = {
            "content": np.zeros((FRAMES, N_CONTENT), np.float32),
            "shapes": np.zeros((FRAMES, N_SHAPES), np.float32),
            "units": np.zeros(FRAMES, np.int64),
            "f0_hz": np.zeros(FRAMES, np.float32),
            "is_voice": np.zeros(FRAMES, bool),
        }
        while start < FRAMES:
            if rng.random() < (0.4 if start else 0.13) or start > FRAMES - 30:
                count = min(rng.integers(40, 480), FRAMES - start)
                sound = self._other_sound(160 * count) * 10 ** (rng.uniform(-15, 6) / 20)
            else:
                clip = self._clip()
                most = SIZE * 13 // 10 if rng.random() < 0.9 else rng.integers(RATE, SIZE)
                voice = draw_voice(clip, most, rng)
                count = min(len(voice.audio) // 160, FRAMES - start)
                sound = _unit(voice.audio) * 10 ** (rng.uniform(-4, 4) / 20)
                frames, span = voice.frames[: 2 * count : 2], slice(start, start + count)
                rows = np.minimum([frames // 4, frames // 4 + 1], len(clip.content) - 1)
                before, after = clip.content[rows].astype(np.float32)
                truth["content"][span] = before + np.float32(frames % 4 / 4)[:, None] * (
                    after - before
                )
                truth["units"][span] = clip.units[np.where(frames % 4 < 2, *rows)]
                truth["shapes"][span] = clip.shapes[np.minimum(frames // 2, len(clip.shapes) - 1)]
                truth["f0_hz"][span], truth["is_voice"][span] = voice.f0_hz[: 2 * count : 2], True
            audio[160 * start : 160 * (start + count)] = sound[: 160 * count]
            start += count
        return audio, truth

    def _recorded(self, dry):
        """The audio that a microphone gives, and the power gain of the direct sound's bands."""
        rng, spectrum, direct = self.rng, fft.rfft(dry, FFT_SIZE), np.ones(N_MELS)
        if rng.random() < self.room_share:
            index = rng.integers(_ROOMS)
            room, direct = self.rooms[index]
            spectrum *= room
            if rng.random() < 0.1:
                self.rooms[index] = self._new_room()
        if rng.random() < 0.5:
            noise = fft.rfft(self._noise(), FFT_SIZE)
            tilt = (1 + _COARSE_HZ / 200) ** -rng.uniform(-0.2, 0.8)
            noise *= _fine(smooth_curve(_COARSE_HZ, rng, 4) * tilt)
            if rng.random() < 0.5:
                noise *= self.rooms[rng.integers(_ROOMS)][0]
            level = np.sqrt(SIZE * FFT_SIZE / 2) * 10 ** (-rng.uniform(5, 35) / 20)
            spectrum += noise * np.float32(level / (np.linalg.norm(noise) + 1e-9))
        gains = microphone_gains(_COARSE_HZ, rng)
        audio = fft.irfft(spectrum * _fine(gains))[:SIZE]
        if rng.random() < 0.04:
            audio = audio.clip(*np.quantile(audio[::16], [0.02, 0.98]))
        if rng.random() < 0.7:  # the converter's own steps
            audio += rng.standard_normal(SIZE, np.float32) * 10 ** (-rng.uniform(35, 80) / 20)
        return audio, direct * np.interp(_BAND_HZ, _COARSE_HZ, gains) ** 2

    def example(self):
        dry, truth = self._scene()
        audio, direct = self._recorded(dry)
        heard, clean = _powers(audio), _powers(dry)
        power = clean @ _UNEMPHASIS * truth["is_voice"] + 1e-9
        level_db = 10 * np.log10(power)
        level_db -= np.average(level_db, weights=np.sqrt(power))
        level_db = np.where(truth["is_voice"], level_db.clip(_QUIETEST_DB), _QUIETEST_DB)
        kept, whole = (p.reshape(FRAMES, N_MASKS, -1).sum(2) for p in (clean * direct, heard))
        return truth | {
            "powers": heard * np.float32(1e-3),
            "level_db": np.float32(level_db),
            "masks": np.float32(np.sqrt(np.minimum(kept / whole, 1))),
            "is_speech": ndimage.maximum_filter1d(level_db > -28, 13) & truth["is_voice"],
        }

    def batch(self, count):
        columns = defaultdict(list)
        for _ in range(count):
            for name, values in self.example().items():
                columns[name].append(values)
        return {name: np.stack(values) for name, values in columns.items()}
