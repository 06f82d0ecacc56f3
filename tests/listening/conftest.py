import itertools
import re
import signal
import subprocess
import sys

import pytest
import soundfile
from listeners import RATE, SENTENCE_STEP_HZ, SENTENCES, SYSTEM_HZ, tone

from fastvc import listening


@pytest.fixture
def folders(tmp_path, monkeypatch):
    """A working directory with a folder for each system, and `sentences.tsv`."""
    monkeypatch.chdir(tmp_path)
    for system, hz in SYSTEM_HZ.items():
        (tmp_path / system).mkdir()
        for n, stem in enumerate(SENTENCES):
            soundfile.write(f"{system}/{stem}.wav", tone(hz + n * SENTENCE_STEP_HZ), RATE)
    (tmp_path / "sentences.tsv").write_text("".join(f"{s}\t{t}\n" for s, t in SENTENCES.items()))
    return tmp_path


@pytest.fixture
def make_test(folders):
    materials = {
        "abx": {"target": "human"},
        "mos": {"natural": "human"},
        "transcription": {"text": "sentences.tsv"},
    }
    numbers = itertools.count()

    def make(kind, systems=("alpha", "bravo"), **options):
        folder = folders / f"test{next(numbers)}"
        listening.create(kind, systems, folder, **materials.get(kind, {}) | {"seed": 1} | options)
        return folder

    return make


@pytest.fixture
def start_server():
    """Runs `fastvc listen serve`, and returns its process and its URL."""
    processes = []

    def start(folder, port=0):
        command = [sys.executable, "-m", "fastvc", "listen", "serve", folder, "--port", str(port)]
        process = subprocess.Popen(
            command,
            stderr=subprocess.PIPE,
            text=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        processes.append(process)
        line = process.stderr.readline()
        url = re.search(r"http://127\.0\.0\.1:\d+/", line)
        assert url, line
        return process, url[0]

    yield start
    for process in processes:
        process.kill()
        process.communicate()
