import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from signals import RATE, median_f0

import fastvc
from fastvc.kernels import cache


@pytest.mark.parametrize(
    ("encoding", "dtype", "scale", "channels"), [("s16le", "<i2", 32768, 1), ("f32le", "<f4", 1, 2)]
)
@pytest.mark.parametrize("name", ["voice", "gmm"])
def test_raw_pipe(cli, converters, sentence, tmp_path, name, encoding, dtype, scale, channels):
    converters[name].save(model := tmp_path / "model.npz")
    samples = (sentence * scale).astype(dtype)
    done = cli(
        "live",
        model,
        "--raw",
        "--rate",
        RATE,
        "--encoding",
        encoding,
        "--channels",
        channels,
        input=samples.repeat(channels).tobytes(),
    )
    stream = converters[name].stream(RATE)
    expected = np.r_[stream.process(samples), stream.flush()][stream.latency :]
    np.testing.assert_allclose(
        np.frombuffer(done.stdout, dtype) / scale, expected.repeat(channels), atol=1e-4
    )


def test_raw_pipe_errors(cli, model):
    assert b"--rate" in cli("live", model, "--raw", input=b"").stderr
    assert b"within a sample" in cli("live", model, "--raw", "--rate", RATE, input=b"abc").stderr
    assert b"need --raw" in cli("live", model, "--encoding", "f32le", input=b"").stderr
    assert b"no --duration-s" in cli("live", model, "--raw", "--duration-s", 1, input=b"").stderr


@pytest.fixture
def pulse(tmp_path):
    """A private PulseAudio server, in which a null sink's monitor is the microphone."""
    if not (shutil.which("pulseaudio") and shutil.which("paplay")):
        pytest.skip("PulseAudio is not installed")
    (tmp_path / ".asoundrc").write_text("pcm.virtual { type pulse }\n")
    environment = os.environ | {
        "HOME": str(tmp_path),
        "XDG_RUNTIME_DIR": str(tmp_path),
        "PULSE_SERVER": f"unix:{tmp_path}/socket",
        "PULSE_SOURCE": "microphone.monitor",
        "PULSE_SINK": "speakers",
        "NUMBA_CACHE_DIR": str(cache.FOLDER.parents[1]),
    }
    modules = [
        f"module-null-sink sink_name={name} norewinds=1" for name in ("microphone", "speakers")
    ]
    modules.append(f"module-native-protocol-unix auth-anonymous=1 socket={tmp_path}/socket")
    command = [
        "pulseaudio",
        "-n",
        "--exit-idle-time=-1",
        *(f"--load={module}" for module in modules),
    ]
    with subprocess.Popen(command, env=environment, stderr=subprocess.DEVNULL) as server:
        for _ in range(200):
            time.sleep(0.05 * (not (tmp_path / "socket").exists()))
        yield server, environment
        server.kill()


def start_live(model, environment, *options):
    command = [
        sys.executable,
        "-m",
        "fastvc",
        "live",
        model,
        "--input-device",
        "virtual",
        "--output-device",
        "virtual",
        *options,
    ]
    process = subprocess.Popen(
        command,
        env=environment,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    assert any("Converting" in line for line in process.stderr)
    return process


def test_microphone_to_speakers(pulse, model, converters, sentence, tmp_path, cli):
    environment = pulse[1]
    assert "virtual" in cli("live", "--list-devices", env=environment).stdout
    fastvc.write_audio(tmp_path / "speech.wav", sentence, RATE)
    with (
        start_live(model, environment, "--duration-s", "7", "--block-ms", "20") as live,
        (tmp_path / "heard").open("wb") as heard,
    ):
        record = [
            "parec",
            "-d",
            "speakers.monitor",
            "--format=float32le",
            f"--rate={RATE}",
            "--channels=1",
            "--latency-msec=50",
        ]
        with subprocess.Popen(record, env=environment, stdout=heard) as recorder:
            subprocess.run(
                ["paplay", "-d", "microphone", tmp_path / "speech.wav"], env=environment, timeout=60
            )
            last_line = live.stderr.read()
            recorder.terminate()
    assert live.returncode == 0
    assert "latency 30+" in last_line
    assert "dropouts" in last_line
    found = fastvc.track_pitch(np.fromfile(tmp_path / "heard", np.float32), RATE)
    assert np.count_nonzero(found) > 300
    assert median_f0(found) == pytest.approx(
        median_f0(converters["voice"].predict_f0(sentence, RATE)), rel=0.12
    )


def test_missing_and_unplugged_devices(pulse, model, cli):
    server, environment = pulse
    done = cli("live", model, "--input-device", "no such microphone", env=environment)
    assert done.returncode == 1
    assert "no such microphone" in done.stderr
    assert "--list-devices" in done.stderr
    with start_live(model, environment, "--duration-s", "30") as live:
        server.kill()
        assert "was it unplugged?" in live.stderr.read()
    assert live.returncode == 1


@pytest.mark.parametrize("is_interrupted", [True, False])
def test_a_frozen_sound_server_does_not_hold_the_command(pulse, model, is_interrupted):
    server, environment = pulse
    with start_live(model, environment) as live:
        try:
            server.send_signal(signal.SIGSTOP)
            time.sleep(0.5)
            if is_interrupted:
                live.send_signal(signal.SIGINT)
            assert live.wait(10) == (0 if is_interrupted else 1)
            assert ("has stopped" in live.stderr.read()) != is_interrupted
        finally:
            live.kill()


def test_the_callback_example_of_the_manual(pulse, model, sentence, tmp_path):
    environment = pulse[1]
    page = (Path(__file__).parents[2] / "docs" / "streaming.md").read_text("utf-8")
    example = page.split("```py\n")[1].split("```")[0]
    (tmp_path / ".asoundrc").write_text("pcm.!default { type pulse }\n")
    shutil.copy(model, tmp_path / "model.npz")
    fastvc.write_audio(tmp_path / "speech.wav", np.tile(sentence, 20), RATE)
    with subprocess.Popen(
        ["paplay", "-d", "microphone", "speech.wav"], env=environment, cwd=tmp_path
    ) as player:
        script = example.replace("out=out)", "out=out); print(abs(out).max())")
        peaks = subprocess.check_output(
            [sys.executable, "-c", script], env=environment, cwd=tmp_path, text=True, timeout=200
        )
        player.kill()
    assert max(map(float, peaks.split())) > 0.05
