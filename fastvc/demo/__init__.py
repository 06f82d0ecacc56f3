"""The demo, and its synthetic speech."""

from pathlib import Path

AUDIO_FOLDER = Path(__file__).parent / "audio"
