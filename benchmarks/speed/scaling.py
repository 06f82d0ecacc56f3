"""Time every public function and command on a tiny, a usual and a tenfold input.

    python -m benchmarks.speed.scaling [NAME...]

Growth is the large input's time over the usual one's.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import soxr

import fastvc
from benchmarks.corpora import RATE, root, sentences
from benchmarks.results import duration, markdown
from fastvc.io.transcripts import read_corpus
from fastvc.stats.mlpg import append_deltas
from fastvc.synthesis.selection import story_sentences


def best_s(function):
    times = []
    while len(times) < 200 and sum(times) < 0.3:
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
    return min(times)


class Jobs:
    """Each table maps a name to a function that prepares a job, from a size and a rate."""

    def __init__(self, scratch):
        self.scratch, self.made = scratch, 0
        speakers = self.clips(81, RATE), self.clips(81, RATE, "target")
        self.voice_converter = fastvc.train(*speakers)
        self.pitch_converter = fastvc.train(*speakers, timbre=False)
        self.verifier = fastvc.train_verifier(speakers[0] + speakers[1])
        self.verifier.enroll("ann", speakers[0][:20])
        self.verifier.enroll("bob", speakers[1][:20])
        self.corpus = read_corpus(root() / "arctic-tts" / "cmu_us_slt_arctic", "corpus").utterances
        self.voice = fastvc.train_voice(self.readings(100, RATE))
        for name in "voice_converter", "verifier", "voice":
            getattr(self, name).save(scratch / f"{name}.npz")

    def path(self, suffix=""):
        self.made += 1
        return self.scratch / f"{self.made}{suffix}"

    def clips(self, count, rate, part="source"):
        return [(soxr.resample(audio, RATE, rate), rate) for audio in sentences(part, count)]

    def audio(self, seconds, rate):
        speech = np.resize(
            np.concatenate(sentences("source", 81))[RATE // 2 :], int(seconds * RATE)
        )
        return soxr.resample(speech, RATE, rate), rate

    def readings(self, count, rate):
        loaded = ((one.recording.load()[0], one.text) for one in self.corpus[:count])
        return [(soxr.resample(audio, RATE, rate), rate, text) for audio, text in loaded]

    def folder(self, clips, folder=None):
        folder = folder or self.path()
        for n, (audio, rate, *text) in enumerate(clips):
            fastvc.write_audio(folder / f"{n}.wav", audio, rate)
            if text:
                (folder / f"{n}.txt").write_text(text[0])
        return folder

    def command(self, *arguments):
        """`...` stands for an output that does not exist yet."""

        def run():
            given = [self.path(".wav") if one is ... else one for one in arguments]
            command = [sys.executable, "-m", "fastvc", *map(str, given)]
            done = subprocess.run(command, capture_output=True, text=True)
            if done.returncode and "rejected" not in done.stdout:
                raise SystemExit(done.stderr)

        return run

    def on_audio(self):
        def call(function):
            return lambda *size: lambda given=self.audio(*size): function(*given)  # noqa: B008

        def with_f0(function):
            def prepare(*size):
                audio, rate = self.audio(*size)
                f0_hz = 1.2 * fastvc.track_pitch(audio, rate)
                return lambda: function(audio, rate, f0_hz)

            return prepare

        def write_and_read(audio, rate):
            fastvc.write_audio(self.scratch / "a.wav", audio, rate)
            fastvc.read_audio(self.scratch / "a.wav")

        def stream(audio, rate):
            self.voice_converter.stream(rate).process(audio)

        analyses = "track_pitch", "mfcc", "mel_cepstra", "spectral_envelope", "band_aperiodicity"
        return {
            **{f"`{name}`": call(getattr(fastvc, name)) for name in analyses},
            "`change_pitch`": with_f0(fastvc.change_pitch),
            "`write_audio`, `read_audio`": call(write_and_read),
            "`convert`, pitch only": call(self.pitch_converter.convert),
            "`convert`, whole voice": call(self.voice_converter.convert),
            "`stream`": call(stream),
            "`Verifier.score`": call(self.verifier.score),
            "`fastvc pitch`": lambda *size: self.command(
                "pitch",
                self.folder([self.audio(*size)]) / "0.wav",
                "-o",
                self.path(".csv"),
                "--overwrite",
            ),
            "`fastvc convert`": lambda *size: self.command(
                "convert",
                self.scratch / "voice_converter.npz",
                self.folder([self.audio(*size)]) / "0.wav",
                "-o",
                ...,
            ),
            "`fastvc verify score`": lambda *size: self.command(
                "verify", "score", self.scratch / "verifier.npz", self.folder([self.audio(*size)])
            ),
        }

    def on_frames(self):
        def call(function):
            def prepare(seconds, rate):
                x = fastvc.mel_cepstra(*self.audio(seconds, rate))[:, 1:]
                x += np.random.default_rng(0).normal(0, 0.01, x.shape)
                return lambda: function(x)

            return prepare

        return {
            "`GaussianMixture.fit`": call(fastvc.GaussianMixture(8, max_iter=10, tol=0).fit),
            "`nearest_neighbors` (quadratic)": call(
                lambda x: fastvc.nearest_neighbors(x[::2], x[1::2])
            ),
            "`dtw` (quadratic)": call(lambda x: fastvc.dtw(x[::2], x[1::2])),
            "`mlpg`": call(lambda x: fastvc.mlpg(append_deltas(x), np.ones(48))),
            "`HistogramEqualizer`": call(
                lambda x: fastvc.HistogramEqualizer().fit(x[:, 0], x[:, 1]).transform(x)
            ),
        }

    def on_sentences(self):
        def call(function, *makers):
            def prepare(count, rate):
                folders = [self.folder(make(count, rate)) for make in makers]
                return lambda: function(*folders)

            return prepare

        def run(*before, after=()):
            return lambda *folders: self.command(*before, *folders, *after)()

        def ours(count, rate):
            return self.clips(count, rate)

        def theirs(count, rate):
            return self.clips(count, rate, "target")

        def trials(count, rate):
            folder = self.path()
            self.folder(ours(count // 2, rate), folder / "ann")
            self.folder(theirs(count // 2, rate), folder / "bob")
            return self.command("verify", "evaluate", self.scratch / "verifier.npz", folder)

        def say(count, _):
            text = " ".join(np.resize(story_sentences(), count))
            return self.command("tts", "say", self.scratch / "voice.npz", text, "-o", ...)

        def listen(a, b):
            test = self.path()
            self.command("listen", "create", "preference", a, b, "-o", test)()

        read, model = self.readings, ("-o", ...)
        voice = self.scratch / "voice.npz"
        return {
            "`fastvc train`": call(run("train", after=("-o", ...)), ours, theirs),
            "`convert_files`": call(
                lambda a: fastvc.convert_files(self.voice_converter, a, self.path()), ours
            ),
            "`evaluate`": call(fastvc.evaluate, ours, theirs),
            "`fastvc verify train`": call(run("verify", "train", after=("-o", ...)), ours),
            "`Verifier.enroll`": call(lambda a: self.verifier.enroll("x", a, replace=True), ours),
            "`fastvc verify evaluate`": trials,
            "`fastvc tts train`": call(run("tts", "train", after=model), read),
            "`fastvc tts adapt`": call(run("tts", "adapt", voice, after=model), read),
            "`Voice.align`": call(self.voice.align, read),
            "`fastvc tts say`": say,
            "`screen_speakers`": call(fastvc.screen_speakers, ours, theirs),
            "`fastvc listen create`": call(listen, ours, theirs),
        }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="Time only the rows whose names hold these.")
    wanted, scratch = parser.parse_args().names, Path(tempfile.mkdtemp())
    warnings.simplefilter("ignore", fastvc.LeftOutWarning)
    jobs = Jobs(scratch)
    for table, unit, sizes, rates in [
        (jobs.on_audio(), "s", (1, 30, 300), (RATE, 48_000)),
        (jobs.on_frames(), "s of frames", (1, 30, 300), (RATE,)),
        (jobs.on_sentences(), "sentences", (14, 40, 400), (RATE, 48_000)),
    ]:
        rows = []
        for name, prepare in table.items():
            if not wanted or any(part in name for part in wanted):
                times = [[best_s(prepare(size, rate)) for rate in rates] for size in sizes]
                growth = np.divide(times[2], times[1]).max()
                rows.append(
                    [name, *(" / ".join(map(duration, t)) for t in times), f"{growth:.1f}x"]
                )
        headings = " / ".join(f"{rate // 1000}" for rate in rates) + " kHz"
        print(
            markdown([headings, *(f"{size} {unit}" for size in sizes), "Growth"], rows),
            "\n",
            flush=True,
        )
    shutil.rmtree(scratch)


if __name__ == "__main__":
    main()
