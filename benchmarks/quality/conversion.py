"""Score converted audio with third-party tools.

SCORER is not part of fastvc, and runs in this interpreter. It defines
`judge(output, target, source, only=[...])` over three folders, `pitch(path)`, and
`recogniser(name)`, a transformers pipeline. docs/quality.md says what it measures.
"""

import argparse
import runpy
import tempfile
from functools import cache
from pathlib import Path

import numpy as np

import fastvc
from benchmarks import corpora
from benchmarks.corpora import HELD_OUT, MAIN_PAIRS, RATE
from benchmarks.results import markdown

VOICE_MEASURES = ["likeness", "leak", "misheard", "naturalness"]
ALL_MEASURES = [*VOICE_MEASURES, "similarity", "wer", "mos", "mcd"]
CROSS_PAIRS = MAIN_PAIRS[2:]
CONDITIONS = "mic", "room", "cafe", "phone", "laptop"
HELD_OUT_PAIRS = [("SF2", "TM1"), ("TM1", "SF2")]
ARCTIC_PAIRS = [("rms", "clb"), ("clb", "bdl")]


class Bench:
    def __init__(self, scorer, scratch, recordings):
        self.scorer, self.scratch, self.recordings = runpy.run_path(scorer), scratch, recordings

    def render(self, source, convert, condition=None):
        folder, paths = Path(tempfile.mkdtemp(dir=self.scratch)), corpora.files(source, "eval")
        for path in (
            sorted((self.recordings / source / condition).iterdir()) if condition else paths
        ):
            fastvc.write_audio(folder / f"{path.stem}.wav", convert(*fastvc.read_audio(path)), RATE)
        return folder

    def score(self, folder, source, target, measures):
        references = (corpora.files(name, "eval")[0].parent for name in (target, source))
        return self.scorer["judge"](folder, *references, only=measures)

    def voice_row(self, label, make, pairs=MAIN_PAIRS, measures=VOICE_MEASURES, condition=None):
        folders = {pair: self.render(pair[0], make(*pair), condition) for pair in pairs}
        scores = [self.score(folder, *pair, measures) for pair, folder in folders.items()]
        cells = (
            f"{m} {np.mean([s[m] for s in scores]):.3f} {[s[m] for s in scores]}" for m in measures
        )
        print(f"{label}: {'; '.join(cells)}", flush=True)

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


@cache
def any_source(target):
    return fastvc.train(None, corpora.files(target, "target"))


def to_target(_, target):
    return any_source(target).convert


def voice(bench):
    bench.voice_row("Any source", to_target)


def source(bench):
    bench.voice_row("With a source", lambda *pair: trained(*pair).convert, measures=ALL_MEASURES)


def gmm(bench):
    def make(*pair):
        return trained(*pair, timbre="gmm").convert

    bench.voice_row("gmm, with a source", make, measures=ALL_MEASURES)


def conditions(bench, pairs=CROSS_PAIRS, names=CONDITIONS):
    for name in names:
        bench.voice_row(f"{name} {pairs}", to_target, pairs, condition=name)


def amount(bench):
    def make(_, target):
        return fastvc.train(None, first_seconds(corpora.files(target, "target"), 15)).convert

    bench.voice_row("15 s of the target", make)


def others(bench):
    bench.voice_row("Held-out VCC speakers", to_target, HELD_OUT_PAIRS)
    bench.voice_row("ARCTIC, from 25 sentences", to_target, ARCTIC_PAIRS)
    conditions(bench, HELD_OUT_PAIRS, ["laptop"])


def languages(bench):
    """Characters that change between the recogniser's readings of a sentence and its conversion."""
    import jiwer

    recognise = bench.scorer["recogniser"]("openai/whisper-base")
    for language in ("de", "nl"):
        paths = sorted((bench.recordings / language).iterdir())[:12]
        sounds = [fastvc.read_audio(path, rate=RATE)[0] for path in paths]
        options = {"language": language, "num_beams": 1, "max_new_tokens": 120}

        def read(sounds, options=options):
            joined = (np.concatenate(sounds[n : n + 4]) for n in range(0, len(sounds), 4))
            return [recognise(audio, generate_kwargs=options)["text"].lower() for audio in joined]

        source = read(sounds)
        for timbre in ("content", "gmm"):
            converter = fastvc.train(None, corpora.files("TM3", "target"), timbre=timbre)
            rate = jiwer.cer(source, read([converter.convert(audio, RATE) for audio in sounds]))
            print(f"{language}, {timbre}: {rate:.1%} of characters", flush=True)


def anonymity(_):
    """How often fastvc's own verifier still names the source of a converted clip."""
    root, rng = corpora.root() / "librispeech", np.random.default_rng(0)
    verifier = fastvc.train_verifier(root / "background")
    speakers = sorted(path.name for path in (root / "enroll").iterdir())[:12]
    for name in speakers:
        verifier.enroll(name, root / "enroll" / name)
    named = []
    for name in speakers:
        for path in sorted((root / "test" / name).iterdir())[:5]:
            converter = any_source(str(rng.choice(corpora.SPEAKERS["vcc2016"])))
            scores = verifier.score(converter.convert(*fastvc.read_audio(path)), RATE)
            named.append(max(scores, key=scores.get) == name)
    print(f"{sum(named)} of {len(named)} named; chance is {len(named) / len(speakers):g}")


def stream(bench):
    bench.voice_row("Live", lambda _, target: live(any_source(target), 30), CROSS_PAIRS)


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

        bench.voice_row(label, make, measures=["similarity", "wer", "mos"])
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
    timbres = voice, source, gmm, conditions, amount, others, languages, anonymity, stream
    suites = {suite.__name__: suite for suite in (pitch, psola, *timbres)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scorer")
    parser.add_argument("suites", nargs="+", choices=suites)
    parser.add_argument(
        "--recordings",
        type=Path,
        help="holds SPEAKER/CONDITION/, degraded copies of test sentences, and de/ and nl/",
    )
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(arguments.scorer, scratch, arguments.recordings)
        for name in arguments.suites:
            suites[name](bench)
