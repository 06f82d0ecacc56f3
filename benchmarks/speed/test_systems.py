"""Training, streams, batches and the command line, as wholes. These use both cores."""

import os
import shutil
import subprocess
import sys
import time

import numpy as np
import pytest
import soundfile
import soxr

import fastvc
from benchmarks.corpora import RATE, sentences
from benchmarks.results import duration

# The child reports its own peak. `ru_maxrss` would include this process's, from before the exec.
_PEAK = (
    "import atexit; atexit.register("
    "lambda: print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0]))"
)
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


def seconds(function):
    start = time.perf_counter()
    function()
    return time.perf_counter() - start


def command(*arguments, **environment):
    """Run `fastvc`, and return its wall time and its peak memory."""
    script = f"{_PEAK}; from fastvc.cli import main; main()"
    start = time.perf_counter()
    done = subprocess.run(
        [sys.executable, "-c", script, *map(str, arguments)],
        env=os.environ | environment,
        capture_output=True,
        text=True,
        check=True,
    )
    return time.perf_counter() - start, f"{int(done.stdout.split()[-1]) / 1000:.0f} MB"


def folder_of(path, arrays, count=None):
    """WAV files of the arrays; beyond them, links to the same files."""
    path.mkdir()
    for n in range(count or len(arrays)):
        if n < len(arrays):
            soundfile.write(path / f"{n}.wav", arrays[n], RATE)
        else:
            os.link(path / f"{n % len(arrays)}.wav", path / f"{n}.wav")
    return path


@pytest.fixture
def scratch(tmp_path):
    yield tmp_path
    shutil.rmtree(tmp_path)


@pytest.fixture
def model(converters, scratch):
    converters["whole voice"].save(scratch / "model.npz")
    return scratch / "model.npz"


def three_second_files(path, count):
    speech = np.concatenate(sentences("source", 81))
    return folder_of(path, list(speech[: 60 * 3 * RATE].reshape(60, -1)), count)


@pytest.mark.parametrize(("count", "timbre"), [(50, False), (81, True), (810, True)])
def test_training(record, scratch, converters, count, timbre):
    folders = [
        folder_of(scratch / part, sentences(part, min(count, 81)), count)
        for part in ("source", "target")
    ]
    best_s = min(
        seconds(lambda: fastvc.train(*folders, timbre=timbre, workers=2)) for _ in range(2)
    )
    whole_s, peak = command(
        "train",
        *folders,
        "-o",
        scratch / "m.npz",
        "--workers",
        2,
        *([] if timbre else ["--pitch-only"]),
    )
    label = (
        f"Training, {'whole voice' if timbre else 'pitch only'}, {count} + {count} files, two cores"
    )
    record(label, f"{duration(best_s)}; as a command {duration(whole_s)}, {peak}")


def test_training_on_the_target_alone(record, scratch, converters):
    audio = np.concatenate(sentences("target", 120))[: 300 * RATE]
    folder = folder_of(scratch / "target", np.array_split(audio, 100))
    best_s = min(seconds(lambda: fastvc.train(None, folder, workers=2)) for _ in range(2))
    whole_s, peak = command("train", "--any-source", folder, "-o", scratch / "m.npz")
    record(
        "Training, whole voice, five minutes of the target alone, two cores",
        f"{duration(best_s)}; as a command {duration(whole_s)}, {peak}",
    )


def test_stream(record, converters):
    """An hour in 10 ms blocks."""
    blocks = soxr.resample(np.concatenate(sentences("source", 40)), RATE, 48_000)[
        : 9000 * 480
    ].reshape(-1, 480)
    stream, out, times = (
        converters["whole voice"].stream(48_000),
        np.empty(480, np.float32),
        np.empty(360_000),
    )
    for n in range(times.size):
        block, start = blocks[n % len(blocks)], time.thread_time()
        stream.process(block, out=out)
        times[n] = time.thread_time() - start
    speeds = [0.01 / part.mean() for part in (times, times[:36_000], times[-36_000:])]
    record(
        "Stream, whole voice, 48 kHz, 10 ms blocks: an hour; its first and last 6 min",
        "{:.0f}x real time; {:.0f}x, {:.0f}x".format(*speeds),
    )
    record(
        "Stream, CPU time per block: 99.9th percentile; first block",
        f"{100 * np.percentile(times, 99.9):.1%}; {100 * times[0]:.1%} of the block",
    )


@pytest.mark.parametrize("kind", ["whole voice", "pitch only"])
def test_batch_overhead(record, scratch, converters, kind):
    inputs, converter = three_second_files(scratch / "in", 300), converters[kind]

    def bare(output):
        output.mkdir()
        for path in inputs.iterdir():
            audio, rate = soundfile.read(path, dtype="float32")
            soundfile.write(output / path.name, converter.convert(audio, rate), rate)

    rounds = [
        (
            seconds(
                lambda n=n: fastvc.convert_files(converter, inputs, scratch / f"a{n}", workers=1)
            ),
            seconds(lambda n=n: bare(scratch / f"b{n}")),
        )
        for n in range(5)
    ]
    ours, theirs = np.min(rounds, axis=0)
    record(
        f"`convert_files` on 3 s WAVs, {kind}, one worker, over bare reads, `convert` and writes",
        f"{ours / theirs:.2f}x the time",
    )


def test_two_workers(record, scratch, model):
    inputs = three_second_files(scratch / "in", 600)
    script = (
        "import sys, time, fastvc; m, i, o, w = sys.argv[1:]; m = fastvc.load(m); "
        "m.convert(*fastvc.read_audio(i + '/0.wav')); print(flush=True); input(); "
        "t = time.perf_counter(); "
        "fastvc.convert_files(m, i, o, workers=int(w)); print(time.perf_counter() - t)"
    )

    def files_per_second(name, processes, workers):
        children = [
            subprocess.Popen(
                [
                    sys.executable,
                    "-c",
                    script,
                    model,
                    inputs,
                    scratch / f"{name}-{n}",
                    str(workers),
                ],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                bufsize=0,
            )
            for n in range(processes)
        ]
        for child in children:
            child.stdout.readline()
        for child in children:
            child.stdin.write(b"\n")
        return 600 * processes / max(float(child.communicate()[0]) for child in children)

    setups = (1, 1), (1, 2), (2, 1)
    one, threads, processes = np.max(
        [[files_per_second(f"{n}{setup}", *setup) for setup in setups] for n in range(3)], axis=0
    )
    record(
        "Speed-up of two workers; of two separate processes",
        f"{threads / one:.2f}x; {processes / one:.2f}x ({threads / processes:.0%})",
    )


def test_dask(record, scratch, converters):
    distributed = pytest.importorskip("distributed")
    inputs, converter = three_second_files(scratch / "in", 18_000), converters["whole voice"]
    local_s = seconds(lambda: fastvc.convert_files(converter, inputs, scratch / "out", workers=2))
    shutil.rmtree(scratch / "out")
    with distributed.Client(n_workers=2, threads_per_worker=1, dashboard_address=None) as client:
        dask_s = seconds(
            lambda: fastvc.convert_files(converter, inputs, scratch / "out", executor=client)
        )
    record(
        f"Two Dask workers against two threads, on {duration(local_s)} of work",
        f"{local_s / dask_s:.0%} of the speed",
    )


def test_memory_of_many_files(record, scratch, model):
    inputs = folder_of(
        scratch / "in",
        [audio[RATE : RATE + RATE // 10] for audio in sentences("source", 10) * 3],
        100_000,
    )
    wall_s, peak = command("convert", model, inputs, "-o", scratch / "out", "--workers", 2)
    record("`fastvc convert`, 100,000 files of 0.1 s, two cores", f"{duration(wall_s)}, {peak}")


def test_memory_of_a_long_file(record, scratch, model):
    minute = soxr.resample(np.concatenate(sentences("source", 30))[: 60 * RATE], RATE, 48_000)
    with soundfile.SoundFile(scratch / "long.wav", "w", 48_000, 1) as file:
        for _ in range(180):
            file.write(minute)
    wall_s, peak = command(
        "convert", model, scratch / "long.wav", "-o", scratch / "out", "--workers", 2
    )
    record("`fastvc convert`, one 3 h file at 48 kHz, two cores", f"{duration(wall_s)}, {peak}")


def test_start_up(record, scratch, model):
    inputs = three_second_files(scratch / "in", 1)
    convert_s = min(
        command("convert", model, inputs, "-o", scratch / f"out{n}")[0] for n in range(5)
    )
    record("`fastvc convert`, one 3 s file, whole process", duration(convert_s))
    import_s = min(
        seconds(lambda: subprocess.run([sys.executable, "-c", "import fastvc"], check=True))
        for _ in range(5)
    )
    record(
        "`import fastvc`; `fastvc --help`, whole process",
        f"{duration(import_s)}; {duration(min(command('--help')[0] for _ in range(5)))}",
    )
    record(
        "`fastvc demo`, compiling included",
        duration(
            command("demo", "-o", scratch / "demo", NUMBA_CACHE_DIR=str(scratch / "cache"))[0]
        ),
    )
