"""Guessing a word's phones from its spelling, with a small network trained on CMUdict.

Each letter makes one *sound*: no phone, one or two. Letters are read from last to first, because
English stress is counted from the end. A letter's sound depends on the letters around it and on
the sounds chosen so far. `recipes/letter_to_sound.py` trains and scores the network.
"""

import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from fastvc.arrays import Float32
from fastvc.synthesis.text.english.dictionary import Phones

WEIGHTS_FILE = Path(__file__).with_name("letter_to_sound.npz")
LETTERS = " 'abcdefghijklmnopqrstuvwxyz"
_REACH = 6  # letters seen on either side
_MEMORY = 3  # sounds remembered
_MAX_COUNT = 5
_BEAM = 4
_VOWEL_GROUP = re.compile("[aeiouy]+")
_N_SPELLING_INPUTS = (2 * _REACH + 1) * len(LETTERS) + _MAX_COUNT + 1


class History(NamedTuple):
    """What has been chosen for the letters to the right. Sound 0 is silence."""

    sounds: tuple[int, ...] = (0,) * _MEMORY  # the nearest first, without the silent
    stresses: str = ""  # a digit for each vowel, the nearest first

    def after(self, index: int, sound: str) -> "History":
        if not sound:
            return self
        digits = "".join(filter(str.isdigit, sound))
        return History((index, *self.sounds), digits + self.stresses)

    def inputs(self, n_sounds: int) -> list[int]:
        count = min(len(self.stresses), _MAX_COUNT)
        since_primary = min(self.stresses.find("1") + 1, _MAX_COUNT)
        values = [count, since_primary, *self.sounds[:_MEMORY]]
        return [_N_SPELLING_INPUTS + n * n_sounds + value for n, value in enumerate(values)]


def count_inputs(n_sounds: int) -> int:
    return _N_SPELLING_INPUTS + (2 + _MEMORY) * n_sounds


def spelling_inputs(word: str) -> list[list[int]]:
    """For each letter, the inputs that are on: its neighbours, and the syllables before it."""
    codes = [LETTERS.index(letter) for letter in word.center(len(word) + 2 * _REACH)]
    return [
        [
            *(n * len(LETTERS) + codes[position + n] for n in range(2 * _REACH + 1)),
            _N_SPELLING_INPUTS - 1 - min(len(_VOWEL_GROUP.findall(word, 0, position)), _MAX_COUNT),
        ]
        for position in range(len(word))
    ]


@cache
def _network() -> tuple[list[str], list[Float32]]:
    """The sounds, and three layers' weights. The first layer's inputs stand in for biases."""
    with np.load(WEIGHTS_FILE) as file:
        return file["sounds"].tolist(), [file[f"steps{n}"] * file[f"scale{n}"] for n in range(3)]


def guess_phones(word: str) -> Phones:
    """The likeliest phones with one primary stress, for a word made of `LETTERS`."""
    sounds, (first, second, third) = _network()
    is_primary = np.array(["1" in sound for sound in sounds])
    beam, scores = [History()], np.zeros(1)
    for spelling in first[np.array(spelling_inputs(word))].sum(axis=1)[::-1]:
        hidden = spelling + first[np.array([h.inputs(len(sounds)) for h in beam])].sum(axis=1)
        logits = np.maximum(np.maximum(hidden, 0) @ second, 0) @ third
        logits -= logits.max(axis=1, keepdims=True)
        totals = logits + (scores - np.log(np.exp(logits).sum(axis=1)))[:, None]
        totals[np.outer(["1" in h.stresses for h in beam], is_primary)] = -np.inf
        best = np.argsort(-totals, axis=None)[:_BEAM]
        choices = [divmod(index, len(sounds)) for index in best.tolist()]
        beam, scores = [beam[row].after(n, sounds[n]) for row, n in choices], totals.flat[best]
    winner = next((history for history in beam if "1" in history.stresses), beam[0])
    return tuple(" ".join(sounds[n] for n in winner.sounds).split())
