import os
import signal
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import CancelledError, ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context

import numpy as np
import pytest
import soundfile
from signals import RATE, median_f0

import fastvc
from fastvc import InputError, convert_files
from fastvc.batch.mapping import stop_if_abandoned
from fastvc.conversion.rendering import Renderer

BOOKKEEPING = ".fastvc-journal", ".fastvc-lock"


def contents(folder):
    paths = (path for path in folder.rglob("*") if path.is_file() and path.name not in BOOKKEEPING)
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def statuses(*arguments, **options):
    return "".join(result.status[0] for result in convert_files(*arguments, **options))


@pytest.fixture
def voice(converters):
    return converters["voice"]


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def many(tmp_path, man):
    fastvc.write_audio(tmp_path / "many" / "0.wav", man[: 5 * RATE], RATE)
    for n in range(1, 200):
        os.link(tmp_path / "many" / "0.wav", tmp_path / "many" / f"{n}.wav")
    return tmp_path / "many"


def test_the_tree_is_mirrored_and_bad_files_fail_alone(voice, inputs, out):
    (inputs / "bad.wav").write_text("notes")
    seen = []
    results = convert_files(voice, inputs, out, progress=lambda result, total: seen.append(total))
    assert [r.status for r in results] == ["converted", "converted", "failed", *["converted"] * 3]
    assert list(map(bool, results)) == [True, True, False, True, True, True]
    assert "not a readable audio file" in results[2].error
    assert seen == [6] * 6
    assert contents(out).keys() == {"a.wav", "b.wav", "c.wav", "d.wav", "deep/é f.wav"}
    expected = voice.convert(*fastvc.read_audio(inputs / "c.wav"))
    np.testing.assert_allclose(fastvc.read_audio(out / "c.wav")[0], expected, atol=1e-4)


@pytest.mark.parametrize(
    ("name", "subtype", "options", "expected"),
    [
        ("a.flac", "PCM_24", {}, ("a.flac", "PCM_24", 22_050)),
        ("a.WAV", "FLOAT", {}, ("a.WAV", "FLOAT", 22_050)),
        ("a.mp3", None, {}, ("a.wav", "PCM_16", 22_050)),
        ("a.wav", "FLOAT", {"format": "flac"}, ("a.flac", "PCM_24", 22_050)),
        ("a.wav", "PCM_16", {"format": "ogg"}, ("a.ogg", "VORBIS", 22_050)),
        ("a.wav", "PCM_16", {"format": "opus"}, ("a.opus", "OPUS", 24_000)),
        ("a.wav", "PCM_16", {"rate": 8000, "subtype": "ulaw"}, ("a.wav", "ULAW", 8000)),
    ],
)
def test_formats(voice, sentence, tmp_path, out, name, subtype, options, expected):
    soundfile.write(tmp_path / name, sentence, 22_050, subtype)
    (result,) = convert_files(voice, [tmp_path / name], out, **options)
    info = soundfile.info(result.output)
    assert (os.path.basename(result.output), info.subtype, info.samplerate) == expected
    assert info.duration == pytest.approx(sentence.size / 22_050, abs=1e-3)


def test_only_what_changed_is_done_again(voice, inputs, out, model):
    assert statuses(voice, inputs, out) == "ccccc"
    assert statuses(fastvc.load(model), inputs, out) == "sssss"
    before = (inputs / "a.wav").stat()
    (inputs / "a.wav").write_bytes((inputs / "b.wav").read_bytes())
    os.utime(inputs / "a.wav", ns=(before.st_atime_ns, before.st_mtime_ns))
    (out / "c.wav").unlink()
    assert statuses(voice, inputs, out) == "cscss"


def test_other_peoples_files_are_kept(voice, inputs, out):
    convert_files(voice, inputs, out)
    (out / "b.wav").write_text("my edit")
    assert (
        statuses(
            voice,
            inputs,
            out,
        )
        == "sfsss"
    )
    assert (out / "b.wav").read_text() == "my edit"
    assert statuses(voice, inputs, out, overwrite=True) == "scsss"


def test_a_file_that_appears_during_the_job_is_kept(voice, inputs, out):
    def save_mine(*_):
        (out / "d.wav").write_text("mine")

    assert statuses(voice, inputs, out, progress=save_mine) == "cccfc"
    assert contents(out)["d.wav"] == b"mine"


def test_clashes_are_refused_before_anything_is_written(voice, inputs, out):
    before = contents(inputs)
    with pytest.raises(InputError, match="would also be an output"):
        convert_files(voice, inputs, inputs, overwrite=True)
    with pytest.raises(InputError, match="must be a folder"):
        convert_files(voice, inputs, out / "one.wav")
    with pytest.raises(InputError, match="cannot write"):
        convert_files(voice, inputs, out, format="m4a")
    assert contents(inputs) == before
    (inputs / "a.mp3").touch()
    with pytest.raises(InputError, match=r"a\.mp3 and .*a\.wav would both become"):
        convert_files(voice, inputs, out)
    assert not out.exists()


def test_an_output_folder_inside_the_input_is_not_converted_again(voice, inputs):
    assert [statuses(voice, inputs, inputs / "out") for _ in range(2)] == ["ccccc", "sssss"]


def test_every_executor_writes_the_same_samples(voice, inputs, man, tmp_path):
    fastvc.write_audio(inputs / "long.wav", man, RATE)
    with (
        ThreadPoolExecutor(2) as threads,
        ProcessPoolExecutor(2, get_context("spawn")) as processes,
    ):
        for n, options in enumerate(
            [{"workers": 1}, {"workers": 3}, {"executor": threads}, {"executor": processes}]
        ):
            assert statuses(voice, inputs, tmp_path / str(n), **options) == "cccccc"
            assert contents(tmp_path / str(n)) == contents(tmp_path / "0")
    expected = voice.convert(*fastvc.read_audio(inputs / "long.wav"))
    np.testing.assert_allclose(
        fastvc.read_audio(tmp_path / "1" / "long.wav")[0], expected, atol=1e-4
    )


def wait_for_outputs(folder, count):
    deadline = time.monotonic() + 120
    while len(list(folder.glob("*.wav"))) < count:
        assert time.monotonic() < deadline
        time.sleep(0.005)


@pytest.mark.parametrize("interruption", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_job_is_finished_by_the_same_command(
    voice, model, many, out, cli, interruption
):
    command = [sys.executable, "-m", "fastvc", "convert", model, many, "-o", out]
    process = subprocess.Popen(
        command,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    wait_for_outputs(out, 5)
    process.send_signal(interruption)
    assert "Traceback" not in process.communicate(timeout=30)[1]
    finished = len(list(out.glob("*.wav")))
    assert process.returncode != 0
    assert finished < 200
    assert f"{200 - finished} converted, {finished} already done" in cli(*command[3:]).stderr
    assert len(contents(out)) == 200
    assert len(set(contents(out).values())) == 1


@pytest.mark.parametrize("format_", ["wav", "flac"])
def test_a_write_that_runs_out_of_room_leaves_nothing(model, inputs, out, cli, format_):
    resource = pytest.importorskip("resource")
    arguments = "convert", model, inputs, "-o", out, "--format", format_
    done = cli(
        *arguments, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000))
    )
    assert done.returncode == 1
    assert "File too large" in done.stderr
    assert not contents(out)
    assert "5 converted" in cli(*arguments).stderr


def test_a_dask_cluster_that_loses_a_worker(voice, model, many, out, cli, tmp_path):
    distributed = pytest.importorskip("distributed")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    address, dask = f"tcp://127.0.0.1:{port}", [sys.executable, "-m", "dask"]
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    commands = [[*dask, "scheduler", "--port", str(port), *local]] + [
        [*dask, "worker", address, "--no-nanny", "--nthreads", "1", *local]
    ] * 2
    processes = [
        subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL) for command in commands
    ]
    try:
        with distributed.Client(address, timeout=60) as client:
            client.wait_for_workers(2, timeout=60)
            remote, here = (
                fastvc.train(None, sorted(many.iterdir())[:20], as_is=True, executor=e)
                for e in (client.get_executor(), None)
            )
            np.testing.assert_equal(remote.export().arrays, here.export().arrays)
        with ThreadPoolExecutor(1) as background:
            running = background.submit(
                cli, "convert", model, many, "-o", out, "--scheduler", address
            )
            wait_for_outputs(out, 10)
            processes[1].kill()
            assert len(list(out.glob("*.wav"))) < 200
            assert "200 converted" in running.result().stderr
    finally:
        for process in processes:
            process.kill()
            process.wait()
    convert_files(voice, many / "0.wav", tmp_path / "local.wav")
    assert len(contents(out)) == 200
    assert set(contents(out).values()) == {(tmp_path / "local.wav").read_bytes()}


@pytest.mark.parametrize("is_borrowed", [False, True])
def test_an_abandoned_job_frees_its_threads_and_leaves_no_scratch(
    voice, man, tmp_path, out, monkeypatch, is_borrowed
):
    fastvc.write_audio(tmp_path / "in" / "a.wav", man[:RATE], RATE)
    fastvc.write_audio(tmp_path / "in" / "b.wav", man[: 2 * RATE], RATE)
    has_started, ends, render = threading.Event(), [], Renderer.__call__

    def render_until_stopped(self, segment):
        if segment.audio.size > RATE:
            has_started.set()
            with pytest.raises(CancelledError):
                for _ in range(1000):
                    time.sleep(0.01)
                    stop_if_abandoned()
            ends.append("stopped")
        return render(self, segment)

    def interrupt(*_):
        assert has_started.wait(60)
        raise KeyboardInterrupt

    monkeypatch.setattr(Renderer, "__call__", render_until_stopped)
    with ThreadPoolExecutor(1) as pool:
        options = {"executor": pool} if is_borrowed else {"workers": 2}
        with pytest.raises(KeyboardInterrupt):
            convert_files(voice, tmp_path / "in", out, progress=interrupt, **options)
        assert pool.submit(voice.convert, man[:RATE], RATE).result().size == RATE
    assert ends == ["stopped"]
    assert contents(out).keys() == {"a.wav"}


def test_the_command_and_the_function_take_f0_files_alike(voice, model, inputs, tmp_path, cli):
    fastvc.write_f0(contour := tmp_path / "b.csv", np.full(201, 200))
    cli("convert", model, inputs / "b.wav", "-o", tmp_path / "1.wav", "--f0-files", contour)
    convert_files(voice, inputs / "b.wav", tmp_path / "2.wav", f0_files=contour)
    for name in "1.wav", "2.wav":
        found = fastvc.track_pitch(*fastvc.read_audio(tmp_path / name))
        assert median_f0(found) == pytest.approx(200, abs=1)
