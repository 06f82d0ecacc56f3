"""Reproduce Tables 1 to 3 of the histogram enhancement paper, and measure the default verifier.

python -m benchmarks.quality.verification_tables [--default-only]
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np

import fastvc
from benchmarks.corpora import MAIN_PAIRS, SPEAKERS, files, root, training_files
from benchmarks.results import markdown
from fastvc.metrics import eer

NOISES, SNRS_DB = ("white", "volvo", "babble"), (5, 10, 15, 20)
NORMALIZERS = "none", "cmn", "mvn", "gaussian", "laplacian", "uniform", "beta"
# Table 1: difference of means and sum of variances, men then women. Table 2: clean EER of men and
# of women. Table 3: EER in white, car and babble noise.
PAPER = {
    "none": ((0.5997, 0.0943, 0.5044, 0.0614), (6.41, 7.47), (39.43, 19.34, 22.16)),
    "gaussian": ((0.2326, 0.0132, 0.1885, 0.0095), (7.76, 7.63), (28.61, 8.43, 10.79)),
    "laplacian": ((0.2065, 0.0115, 0.1660, 0.0078), (9.08, 8.40), (30.08, 9.83, 12.46)),
    "uniform": ((0.2951, 0.0174, 0.2450, 0.0135), (6.27, 6.55), (27.38, 8.25, 10.32)),
    "beta": ((0.2762, 0.0152, 0.2310, 0.0115), (6.0, 6.43), (28.87, 7.86, 10.34)),
}


def decode(source, folder):
    """Opus takes longer to decode than to score, so it is decoded once."""
    for path in source.rglob("*.opus"):
        output = folder / path.relative_to(source).with_suffix(".wav")
        fastvc.write_audio(output, *fastvc.read_audio(path), subtype="FLOAT")


def conditions(verifier, test):
    results = {"clean": fastvc.evaluate_verifier(verifier, test)}
    for noise in NOISES:
        for snr_db in SNRS_DB:
            path = root() / "noise" / f"{noise}.flac"
            results[noise, snr_db] = fastvc.evaluate_verifier(
                verifier, test, noise=path, snr_db=snr_db
            )
    return results


def librispeech(folder, **options):
    verifier = fastvc.train_verifier(folder / "background", **options)
    verifier.enroll_folders(folder / "enroll")
    return verifier, conditions(verifier, folder / "test")


def other_speakers(verifier, folder):
    """VCC 2016's and ARCTIC's speakers, on whom nothing was chosen: whole sentences as tests."""
    for name in verifier.speakers:
        verifier.remove(name)
    for name in SPEAKERS["vcc2016"] + SPEAKERS["arctic"]:
        verifier.enroll(name, files(name, "parallel")[:20])
        for path in files(name, "eval"):
            fastvc.write_audio(folder / name / f"{path.stem}.wav", *fastvc.read_audio(path))
    return conditions(verifier, folder)


def converted_speech(verifier):
    """How often the main pairs' sentences pass for each speaker. Both must be enrolled."""
    shares = {"Unconverted": [], "Pitch only": [], "Whole voice": []}
    for source, target in MAIN_PAIRS:
        clips = [fastvc.read_audio(path) for path in files(source, "eval")]
        for label, own in shares.items():
            outputs = clips
            if label != "Unconverted":
                speech = training_files(source, target)
                converter = fastvc.train(*speech, timbre=label == "Whole voice")
                outputs = [(converter.convert(*clip), clip[1]) for clip in clips]
            own.append([*fastvc.acceptance(verifier, outputs, [target, source]).values()])
    rows = [[name, *(f"{x:.0%}" for x in np.mean(own, axis=0))] for name, own in shares.items()]
    return markdown(["Speech", "Accepted as the target", "As the source"], rows)


def one_to_ten(results, sex):
    """For each clip of this sex, its target trial and ten impostor trials of the same sex."""
    lines = (root() / "librispeech" / "spk2gender").read_text().lower().splitlines()
    sexes = dict(line.split() for line in lines)
    width = len({trial.speaker for trial in results.trials})
    scores, is_target = (a.reshape(-1, width) for a in (results.scores, results.is_target))
    is_of_sex = np.array([sexes[trial.speaker] == sex for trial in results.trials[:width]])
    rng, targets, impostors = np.random.default_rng(0), [], []
    for row, own in zip(scores, is_target, strict=True):
        if is_of_sex[own].any():
            targets.extend(row[own])
            impostors.extend(rng.permutation(row[is_of_sex & ~own])[:10])
    return np.array(targets), np.array(impostors)


def paper_figures(results):
    def sex_eers(condition):
        return [100 * eer(*one_to_ten(results[condition], sex)) for sex in "mf"]

    spreads = []
    for sex in "mf":
        targets, impostors = (s[np.isfinite(s)] for s in one_to_ten(results["clean"], sex))
        spreads += [targets.mean() - impostors.mean(), targets.var() + impostors.var()]
    noisy = [np.mean([sex_eers((noise, snr_db)) for snr_db in SNRS_DB]) for noise in NOISES]
    return spreads, sex_eers("clean"), noisy


def paper_table(figures, number, headings, digits):
    rows = []
    for name, tables in figures.items():
        ours, theirs = list(tables[number]), list(PAPER[name][number]) if name in PAPER else []
        if number:
            ours, theirs = ([*side, np.mean(side)] if side else [] for side in (ours, theirs))
        cells = [f"{value:.{digits}f}" for value in ours]
        notes = [f" ({value:.{digits}f})" for value in theirs] or [""] * len(cells)
        rows.append([name, *map(str.__add__, cells, notes)])
    return f"Table {number + 1}\n\n" + markdown(["`normalize`", *headings], rows)


def summary(name, results):
    clean, noisy = results["clean"], [r for key, r in results.items() if key != "clean"]
    found = clean.detection
    by_noise = [np.mean([results[n, snr].detection.eer for snr in SNRS_DB]) for n in NOISES]
    return [
        name,
        "{:.2f} ({:.1f} to {:.1f})".format(*100 * np.r_[found.eer, found.eer_interval]),
        f"{found.min_dcf:.3f}",
        *(f"{100 * value:.1f}" for value in by_noise),
        f"{100 * np.mean(by_noise):.2f}",
        f"{100 * clean.false_accepts:.1f} / {100 * clean.false_rejects:.1f}",
        "{:.1f} / {:.1f}".format(
            *100 * np.mean([(r.false_accepts, r.false_rejects) for r in noisy], axis=0)
        ),
        sum(len(r.refusals) for r in results.values()),
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--default-only", action="store_true")
    only_default = parser.parse_args().default_only
    with tempfile.TemporaryDirectory() as scratch:
        folder, figures = Path(scratch), {}
        decode(root() / "librispeech", folder)
        verifier, results = librispeech(folder)
        rows = [summary("Default", results)]
        rows.append(summary("Default, other speakers", other_speakers(verifier, folder / "others")))
        print(converted_speech(verifier) + "\n")
        if not only_default:
            rows.append(summary("Default, `cmn`", librispeech(folder, normalize="cmn")[1]))
            rows.append(summary("Default, telephone", librispeech(folder, telephone=True)[1]))
            for name in NORMALIZERS:
                results = librispeech(folder, preset="paper", normalize=name)[1]
                rows.append(summary(f"Paper, `{name}`", results))
                figures[name] = paper_figures(results)
    headings = "System", "Clean EER", "minDCF", "White", "Car", "Babble", "Noisy EER"
    print(markdown([*headings, "FA / FR, clean", "FA / FR, noisy", "Refused"], rows))
    if figures:
        spreads = [f"{sex}: {what}" for sex in ("Men", "Women") for what in ("gap", "variance")]
        print("\n" + paper_table(figures, 0, spreads, 3))
        print("\n" + paper_table(figures, 1, ["Men", "Women", "Mean"], 1))
        print("\n" + paper_table(figures, 2, ["White", "Car", "Babble", "Mean"], 1))


if __name__ == "__main__":
    main()
