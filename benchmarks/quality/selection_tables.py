"""Reproduce Tables II and III of the paper on child speech synthesis, and test its claim.

    python -m benchmarks.quality.selection_tables [SCORER.py]

With the scorer that `quality.py` describes, each adapted pair also speaks to a recogniser.
"""

import argparse
import itertools
import runpy
import tempfile
import warnings
from pathlib import Path

import numpy as np
from scipy.stats import spearmanr

import fastvc
from benchmarks.corpora import SPEAKERS, children, root
from benchmarks.results import markdown
from fastvc.synthesis.selection import story_sentences

SENTENCES_HEARD = 10  # for each child and pair; the children take turns through the stories
PAPER = {
    "bdl": (2.94, 55),
    "rms": (2.54, 76),
    "clb": (2.12, 14),
    "slt": (2.79, 18),
    "bdl + rms": (2.11, 68),
    "bdl + clb": (2.22, 31),
    "bdl + slt": (2.36, 36),
    "clb + rms": (1.79, 45),
    "rms + slt": (2.01, 47),
    "clb + slt": (2.05, 16),
}


def arctic(name):
    return sorted(root().glob(f"arctic/*/{name}/*"))


def error_rates(judge, pair):
    """For each child, the recogniser's WER of the pair's adapted voice."""
    voice, rates = fastvc.train_voice([arctic(name) for name in pair]), []
    stories = itertools.cycle(story_sentences())
    for paths in children().values():
        child = voice.adapt(paths)
        with tempfile.TemporaryDirectory() as scratch:
            folder, lines = Path(scratch), list(itertools.islice(stories, SENTENCES_HEARD))
            for n, text in enumerate(lines):
                fastvc.write_audio(folder / f"{n}.wav", child.say(text), child.rate)
            (folder / "text").write_text("".join(f"{n}\t{text}\n" for n, text in enumerate(lines)))
            rates.append(judge(folder, folder, text=folder / "text", only=["wer"])["wer"])
    return rates


def tables(scorer):
    corpora = [arctic(name) for name in SPEAKERS["arctic"]]
    rankings = [fastvc.rank_speakers(corpora, paths, pairs=True) for paths in children().values()]
    found = {
        name: np.array([one[2:] for ranking in rankings for one in ranking if one.name == name])
        for name in PAPER
    }
    pairs = [name for name in PAPER if "+" in name] if scorer else []
    judge = scorer and runpy.run_path(scorer)["judge"]
    heard = {name: error_rates(judge, name.split(" + ")) for name in pairs}
    rows = [
        [
            name,
            f"{found[name][:, 0].mean():.2f} ({distortion:.2f})",
            f"{found[name][:, 1].mean():.0f} ({cents})",
            f"{np.mean(heard[name]):.1f}" if name in heard else "",
        ]
        for name, (distortion, cents) in PAPER.items()
    ]
    print(markdown(["Speakers", "MCD (dB)", "F0 RMSE (cents)", "WER"], rows))
    print("Recommended:", *(" + ".join(ranking.recommended) + ";" for ranking in rankings))
    if heard:
        distortions, rates = (
            np.array([found[name][:, 0] for name in heard]),
            np.array([*heard.values()]),
        )
        overall = spearmanr(distortions.mean(axis=1), rates.mean(axis=1))
        within = [spearmanr(a, b).statistic for a, b in zip(distortions.T, rates.T, strict=True)]
        print(f"MCD against WER, Spearman: {overall.statistic:.2f} (p = {overall.pvalue:.2f}) over")
        print(f"the pairs' means, and {np.nanmean(within):.2f} on average within a child.")


def screen():
    folder, rows = root() / "librispeech" / "enroll", []
    for paths in children().values():
        full, quick = fastvc.rank_speakers(folder, paths), fastvc.screen_speakers(folder, paths)
        places = [[one.name for one in quick].index(one.name) for one in full]
        by_sex = [[one.name for one in quick if one.sexes == sex][:3] for sex in "mf"]
        kept = np.mean([name in by_sex[0] + by_sex[1] for name in full.recommended])
        rows.append((spearmanr(range(len(places)), places).statistic, kept))
    (mean, kept), least = np.mean(rows, axis=0), min(rows)[0]
    print(f"The screen against the full method, {len(full)} speakers: Spearman {mean:.2f} (least")
    print(f"{least:.2f}); {kept:.0%} of the recommended are among the screen's three of their sex.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scorer", nargs="?")
    warnings.simplefilter("ignore", fastvc.LeftOutWarning)
    tables(parser.parse_args().scorer)
    screen()
