"""Cut a folder of speech into clips, and store each with the teacher's features.

    python recipes/encoder/label.py SPEECH STORE

Running it again goes on where it stopped, and several runs may share the work.
"""

import sys
from pathlib import Path

import numpy as np
import torch
from filelock import FileLock, Timeout
from teacher import HOP, Teacher

import fastvc
from fastvc.io.listing import find_audio

RATE = 16_000
LONGEST_S, SHORTEST_S = 7, 1.5
FILES_PER_SHARD = 50


def clips_of(path):
    audio = fastvc.read_audio(path, rate=RATE)[0]
    count = -(-len(audio) // (LONGEST_S * RATE))
    size = len(audio) // count // (8 * HOP) * (8 * HOP)  # few sizes, so PyTorch reuses its plans
    is_usable = size >= SHORTEST_S * RATE and audio.any()
    return list(audio[: count * size].reshape(count, size)) if is_usable else []


def label(teacher, paths, shard):
    clips = [clip for path in paths for clip in clips_of(path)]
    with shard.with_suffix(".part").open("wb") as file:
        np.savez(
            file,
            rows=[len(clip) // HOP for clip in clips],
            audio=np.concatenate(clips, dtype=np.float16),
            teacher=np.concatenate([teacher(clip)[:-1] for clip in clips], dtype=np.float16),
        )
    shard.with_suffix(".part").replace(shard)


def main(speech, store):
    torch.set_num_threads(1)
    teacher, paths = Teacher(), [entry.path for entry in find_audio(speech)]
    np.random.default_rng(0).shuffle(paths)  # so that any share of the shards is a fair sample
    store.mkdir(parents=True, exist_ok=True)
    for first in range(0, len(paths), FILES_PER_SHARD):
        shard = store / f"{first:06}.npz"
        try:
            with FileLock(shard.with_suffix(".lock"), blocking=False):
                if not shard.exists():
                    label(teacher, paths[first : first + FILES_PER_SHARD], shard)
        except Timeout:
            continue


if __name__ == "__main__":
    if len(sys.argv) != 3:
        raise SystemExit(__doc__)
    main(*map(Path, sys.argv[1:]))
