"""Make the demo's synthetic speech. Needs `pip install piper-tts huggingface_hub`."""

from pathlib import Path

import numpy as np
import soundfile
import soxr
from huggingface_hub import hf_hub_download
from piper import PiperVoice

FOLDER = Path(__file__).parents[1] / "fastvc" / "demo" / "audio"
RATE = 16_000
PAUSE_S = 0.7
TEST = "The ferry leaves at seven, so bring a warm jacket and something to read."


def speak(voice, sentences):
    parts = []
    for sentence in sentences:
        for chunk in voice.synthesize(sentence.strip()):
            parts.append(soxr.resample(0.6 * chunk.audio_float_array, chunk.sample_rate, RATE))
        parts.append(np.zeros(int(PAUSE_S * RATE), np.float32))
    return np.concatenate(parts[:-1])


if __name__ == "__main__":
    for name in "john", "ljspeech":
        text = (FOLDER / f"{name}-train.txt").read_text("utf-8")
        stem = f"en/en_US/{name}/medium/en_US-{name}-medium.onnx"
        model, config = (
            hf_hub_download("rhasspy/piper-voices", stem + end) for end in ("", ".json")
        )
        voice = PiperVoice.load(model, config)
        for part, sentences in {"train": text.strip().splitlines(), "test": [TEST]}.items():
            audio = speak(voice, sentences)
            soundfile.write(
                FOLDER / f"{name}-{part}.opus",
                audio,
                RATE,
                "OPUS",
                format="OGG",
                compression_level=0.88,
            )
