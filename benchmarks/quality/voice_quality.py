"""Score synthetic voices with third-party tools, and check alignments against given labels.

    python -m benchmarks.quality.voice_quality SCORER.py [slt] [adults] [children] [methods]

The scorer is the one that `quality.py` describes; here its `judge` also gets `text`, a file of
names and sentences.
"""

import argparse
import difflib
import runpy
import shutil
import tempfile
from functools import cache
from pathlib import Path

import numpy as np

import fastvc
from benchmarks.corpora import children, root
from benchmarks.results import markdown
from fastvc.io.alignments import read_labels
from fastvc.io.transcript_files import read_sentences

MEASURES = ["wer", "similarity", "mos"]


def corpus(name):
    return root() / "arctic-tts" / f"cmu_us_{name}_arctic"


def texts():
    return root() / "arctic-tts" / "test.tsv"


@cache
def average_voice():
    return fastvc.train_voice([corpus("slt"), corpus("bdl")])


def speak(voice, folder, **options):
    for stem, text in read_sentences(texts()).items():
        fastvc.write_audio(folder / f"{stem}.wav", voice.say(text, **options), voice.rate)
    return folder


def row(judge, label, folder, speaker):
    scores = judge(folder, root() / "arctic" / "train" / speaker, text=texts(), only=MEASURES)
    return [label, f"{scores['wer']:.1f}", f"{scores['similarity']:.3f}", f"{scores['mos']:.2f}"]


def boundary_errors_s(voice):
    """Of every labelled phone's end. One without a counterpart takes the nearest boundary."""
    labels = sorted((corpus("slt") / "lab").iterdir())
    found = {one.stem: one.phones for one in voice.align(corpus("slt"))}
    errors = []
    for path in labels:
        theirs, ours = read_labels(path), found[path.stem]
        ends = np.array([phone.end_s for phone in ours])
        own = [ends[np.abs(ends - phone.end_s).argmin()] for phone in theirs]
        names = ([phone.label for phone in side] for side in (theirs, ours))
        for _, i, stop, j, other_stop in difflib.SequenceMatcher(None, *names, False).get_opcodes():
            if stop - i == other_stop - j:
                own[i:stop] = ends[j:other_stop]
        errors += [end - phone.end_s for end, phone in zip(own, theirs, strict=True)][:-1]
    return np.array(errors)


def slt(judge, scratch):
    voice = fastvc.train_voice(corpus("slt"))
    errors = boundary_errors_s(voice)
    print(
        f"{np.mean(np.abs(errors) <= 0.025 + 1e-9):.1%} of {errors.size} boundaries within 25 ms; "
        f"the median error is {1000 * np.median(errors):+.0f} ms"
    )
    paper = fastvc.train_voice(corpus("slt"), preset="paper")
    return [
        row(judge, "slt", speak(voice, scratch), "slt"),
        row(judge, "slt, `paper` and `mlsa`", speak(paper, scratch / "p", filter="mlsa"), "slt"),
        row(judge, "slt, `mlsa`", speak(voice, scratch / "m", filter="mlsa"), "slt"),
    ]


def adapted_row(judge, scratch, name, method):
    held_out = read_sentences(texts())
    paths = [p for p in sorted(root().glob(f"arctic/*/{name}/*")) if p.stem not in held_out]
    folder = speak(average_voice().adapt(paths, method=method), scratch / name / method)
    return row(judge, f"slt + bdl, adapted to {name}, `{method}`", folder, name)


def adults(judge, scratch):
    return [adapted_row(judge, scratch, name, "csmaplr+map") for name in ("rms", "clb")]


def methods(judge, scratch):
    return [adapted_row(judge, scratch, "rms", name) for name in ("csmaplr", "mllr+map", "map")]


def median_f0_hz(paths):
    f0_hz = np.concatenate([fastvc.track_pitch(*fastvc.read_audio(path)) for path in paths])
    return np.median(f0_hz[f0_hz > 0])


def child_voices(judge, scratch):
    """Fifteen sentences adapt the voice, and the other five stand for the child."""
    for name, paths in children().items():
        for n, path in enumerate(paths):
            folder = scratch / name / ("own" if n < 15 else "held-out")
            folder.mkdir(parents=True, exist_ok=True)
            shutil.copy(path, folder)

    def similarity(folder, name):
        return judge(folder, scratch / name / "held-out", only=["similarity"])["similarity"]

    unadapted, rows = speak(average_voice(), scratch / "unadapted"), []
    for name, paths in children().items():
        folder = speak(average_voice().adapt(paths[:15]), scratch / name / "voice")
        to_each = {other: similarity(folder, other) for other in children()}
        rows.append(
            [
                judge(folder, scratch / name / "held-out", text=texts(), only=["wer"])["wer"],
                similarity(unadapted, name),
                to_each[name],
                similarity(scratch / name / "own", name),
                12 * np.log2(median_f0_hz(folder.iterdir()) / median_f0_hz(paths)),
                max(to_each, key=to_each.get) == name,
            ]
        )
    cells = [
        [label, *map(format, values, [".1f", ".3f", ".3f", ".3f", "+.1f", ".0%"])]
        for label, values in zip([*children(), "Mean"], [*rows, np.mean(rows, axis=0)], strict=True)
    ]
    headings = "WER", "Similarity: unadapted", "Adapted", "Own speech", "F0 (semitones)", "Nearest"
    print(markdown(["Child", *headings], cells), flush=True)
    return []


SUITES = {"slt": slt, "adults": adults, "children": child_voices, "methods": methods}


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("scorer")
    parser.add_argument("suites", nargs="+", choices=SUITES)
    arguments = parser.parse_args()
    judge = runpy.run_path(arguments.scorer)["judge"]
    for suite in arguments.suites:
        with tempfile.TemporaryDirectory() as scratch:
            if rows := SUITES[suite](judge, Path(scratch)):
                print(markdown(["Voice", "WER", "Similarity", "MOS"], rows), flush=True)


if __name__ == "__main__":
    main()
