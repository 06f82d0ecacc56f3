"""Train on two synthetic voices, convert a sentence, and write what there is to hear and see."""

import shutil
import time
from pathlib import Path

from fastvc.conversion.training import train
from fastvc.demo import AUDIO_FOLDER
from fastvc.errors import check_free
from fastvc.evaluation.plots import sentence_figure
from fastvc.io.atomic import replacing
from fastvc.io.reading import read_audio
from fastvc.io.writing import write_audio

FILES = {
    "source.wav": "a man's voice, before conversion",
    "output.wav": "the same recording, converted",
    "target.wav": "the woman's own reading, to compare with",
    "contours.png": "spectrograms and pitch contours of all three",
    "model.npz": "the converter",
    "README.txt": "where the synthetic voices come from",
}


def run_demo(folder: Path, overwrite: bool) -> float:
    """Fill `folder` with FILES, and return how many times faster than real time conversion was."""
    for name in FILES:
        check_free(folder / name, overwrite)
    converter = train(AUDIO_FOLDER / "john-train.opus", AUDIO_FOLDER / "ljspeech-train.opus")
    audio, rate = read_audio(AUDIO_FOLDER / "john-test.opus")
    converter.convert(audio, rate)  # loads the kernels, which is not conversion time
    start = time.perf_counter()
    output = converter.convert(audio, rate)
    speed = audio.size / rate / (time.perf_counter() - start)
    sounds = {
        "source": (audio, rate),
        "output": (output, rate),
        "target": read_audio(AUDIO_FOLDER / "ljspeech-test.opus"),
    }
    figure = sentence_figure(sounds)
    # Writing comes last, so that Ctrl-C during the compiling leaves nothing behind.
    converter.save(folder / "model.npz")
    for role, sound in sounds.items():
        write_audio(folder / f"{role}.wav", *sound)
    with replacing(folder / "contours.png") as scratch:
        figure.savefig(scratch, format="png", dpi=110)
    with replacing(folder / "README.txt") as scratch:
        shutil.copyfile(AUDIO_FOLDER / "README.txt", scratch)
    return speed
