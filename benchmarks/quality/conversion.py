"""Score converted audio with third-party tools: `quality.py SCORER.py SUITE...`.

SCORER.py is not part of fastvc, and runs in this interpreter. It defines
`judge(output, target, source, only=[...])` over three folders, and `pitch(path)`.
docs/quality.md says what it measures.
"""

import argparse
import runpy
import tempfile
from pathlib import Path

import numpy as np

import fastvc
from benchmarks import corpora
from benchmarks.corpora import HELD_OUT, MAIN_PAIRS, RATE
from benchmarks.results import markdown

VOICE_MEASURES = ["similarity", "wer", "mos", "mcd"]
OTHER_PAIRS = {
    "Held-out VCC speakers": [("SF2", "TM1"), ("TM1", "SF2")],
    "ARCTIC, 25 + 25 sentences": [("rms", "clb"), ("clb", "bdl"), ("bdl", "rms"), ("slt", "clb")],
}


class Bench:
    def __init__(self, scorer, scratch):
        self.scorer, self.scratch = runpy.run_path(scorer), Path(scratch)

    def render(self, source, convert):
        folder = Path(tempfile.mkdtemp(dir=self.scratch))
        for path in corpora.files(source, "eval"):
            fastvc.write_audio(folder / f"{path.stem}.wav", convert(*fastvc.read_audio(path)), RATE)
        return folder

    def score(self, folder, source, target, measures):
        references = (corpora.files(name, "eval")[0].parent for name in (target, source))
        return self.scorer["judge"](folder, *references, only=measures)

    def voice_row(self, label, make, pairs=MAIN_PAIRS, measures=VOICE_MEASURES):
        scores = [self.score(self.render(pair[0], make(*pair)), *pair, measures) for pair in pairs]
        print(
            "|",
            " | ".join([label, *(f"{np.mean([s[m] for s in scores]):.3f}" for m in measures)]),
            "|",
            flush=True,
        )

    def praat_f0(self, paths):
        return [self.scorer["pitch"](path) for path in sorted(paths)]


def trained(source, target, parallel=False, **options):
    return fastvc.train(
        *corpora.training_files(source, target, parallel), parallel=parallel, **options
    )


def live(converter, delay_ms):
    stream = converter.stream(RATE, delay_ms=delay_ms)
    return lambda audio, _: np.r_[stream.process(audio), stream.flush()][stream.latency :]


def first_seconds(paths, seconds):
    return [
        (np.concatenate([fastvc.read_audio(path)[0] for path in paths])[: seconds * RATE], RATE)
    ]


def voice(bench):
    bench.voice_row("Non-parallel", lambda *pair: trained(*pair).convert)
    bench.voice_row("Parallel", lambda *pair: trained(*pair, parallel=True).convert)
    bench.voice_row(
        "Any source", lambda _, target: fastvc.train(None, corpora.files(target, "target")).convert
    )


def amount(bench):
    for seconds in (15, 30, 90):
        bench.voice_row(
            f"{seconds} s of each",
            lambda *pair, s=seconds: (
                fastvc.train(*(first_seconds(f, s) for f in corpora.training_files(*pair))).convert
            ),
        )


def others(bench):
    for label, pairs in OTHER_PAIRS.items():
        bench.voice_row(f"{label}, unchanged", lambda *_: lambda audio, _: audio, pairs)
        bench.voice_row(label, lambda *pair: trained(*pair).convert, pairs)


def stream(bench):
    for delay_ms in (15, 20, 30, 50):
        bench.voice_row(f"Live, {delay_ms} ms", lambda *pair, d=delay_ms: live(trained(*pair), d))


def stream_pitch(_):
    for delay_ms in (15, 20, 30, 50):
        cents = []
        for pair in MAIN_PAIRS:
            converter = trained(*pair, pitch="meanvar")
            for sound in map(fastvc.read_audio, corpora.files(pair[0], "eval")):
                a, b = (
                    fastvc.track_pitch(f(*sound), RATE)
                    for f in (converter.convert, live(converter, delay_ms))
                )
                cents.extend(1200 * np.log2(a[a * b > 0] / b[a * b > 0]))
        print(
            f"Live, {delay_ms} ms: {np.mean(np.abs(cents) < 100):.1%} within 100 cents of a file's"
        )


def psola(bench):
    """Both resynthesisers are given the default method's contour."""
    from benchmarks import peers

    for label in ("fastvc", "Praat"):
        hits = []

        def make(*pair, label=label, hits=hits):
            converter = trained(*pair, timbre=False)

            def convert(audio, rate):
                wanted = converter.predict_f0(audio, rate)
                out = (
                    converter.convert(audio, rate)
                    if label == "fastvc"
                    else peers.praat_psola(audio, wanted)
                )
                found = peers.on_grid(peers.praat_pitch(out), wanted.size)[wanted > 0]
                hits.extend(
                    np.c_[np.abs(np.log2(found / wanted[wanted > 0] + 1e-9)) < 50 / 1200, found > 0]
                )
                return out

            return convert

        bench.voice_row(label, make)
        right, voiced = np.sum(hits, axis=0)
        print(
            f"{label}: within 50 cents in {right / len(hits):.1%} of frames, "
            f"{right / voiced:.1%} of those found voiced"
        )


def pitch_scores(bench, source, target, **options):
    folder = bench.render(source, trained(source, target, timbre=False, **options).convert)
    scores = bench.score(folder, source, target, ["f0"])
    outputs, sources = (
        bench.praat_f0(folder.iterdir()),
        bench.praat_f0(corpora.files(source, "eval")),
    )
    ours, theirs = (
        np.log(np.concatenate([f0[f0 > 0] for f0 in side]))
        for side in (outputs, bench.praat_f0(corpora.files(target, "eval")))
    )
    own = np.mean(
        [fastvc.metrics.f0_correlation(*pair) for pair in zip(outputs, sources, strict=True)]
    )
    semitones = abs(ours.mean() - theirs.mean()) * 12 / np.log(2)
    return scores["f0_corr"], own, scores["voiced"], semitones, ours.std() / theirs.std()


def pitch(bench):
    rows = []
    for label, options in {
        "meanvar": {"pitch": "meanvar"},
        "intonation": {},
        "intonation, parallel": {"parallel": True},
    }.items():
        scores = [
            {pair: pitch_scores(bench, *pair, **options) for pair in corpora.all_pairs(corpus)}
            for corpus in corpora.SPEAKERS
        ]

        def mean(is_chosen, scores=scores):
            return np.mean(
                [
                    np.mean([s for pair, s in corpus.items() if is_chosen(pair)], axis=0)
                    for corpus in scores
                ],
                axis=0,
            )

        overall, table = mean(bool), np.array([s for corpus in scores for s in corpus.values()])
        split = [
            mean(lambda pair, held=held: bool(HELD_OUT & set(pair)) == held)[0]
            for held in (False, True)
        ]
        rows.append(
            [
                label,
                *(f"{value:.3f}" for value in (overall[0], *split)),
                f"{overall[1]:.2f} ({table[:, 1].min():.2f})",
                f"{overall[2]:.1%}",
                f"{overall[3]:.2f} ({table[:, 3].max():.2f})",
                f"{overall[4]:.2f} ({table[:, 4].min():.2f}-{table[:, 4].max():.2f})",
            ]
        )
    headings = [
        "Method",
        "All pairs",
        "Tuning pairs",
        "Held-out pairs",
        "With the source (least)",
        "Voicing kept",
        "Mean off, semitones (most)",
        "Spread (range)",
    ]
    print(markdown(headings, rows))


if __name__ == "__main__":
    suites = {
        suite.__name__: suite
        for suite in (pitch, psola, voice, amount, others, stream, stream_pitch)
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scorer")
    parser.add_argument("suites", nargs="+", choices=suites)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(arguments.scorer, scratch)
        for name in arguments.suites:
            suites[name](bench)
