"""How well training finds music, other talkers, noise and echo. It takes about a minute.

    python -m benchmarks.quality.screening [--tuning] [sounds] [talkers] [splits] [cleaning]

Without `--tuning`, it reports on speakers on whom no threshold was chosen. Run it again after any
change to the encoder.
"""

import sys
from functools import cache

import numpy as np
from scipy.signal import lfilter, oaconvolve

import fastvc
from benchmarks import corpora
from benchmarks.corpora import RATE
from fastvc.conversion.analysis import Analysis
from fastvc.conversion.screening.cleaning import Damage, cleaned
from fastvc.conversion.screening.sounds import ROW_RATE, music_rows, spoken_rows
from fastvc.conversion.screening.unwanted import find_unwanted
from fastvc.conversion.selection import Speaker
from fastvc.conversion.timbre.method import as_timbre_method
from fastvc.dsp.pitch import PitchSettings
from fastvc.io.recordings import Recording
from recipes.encoder.channels import room_response

IS_TUNING = "--tuning" in sys.argv
ANALYSIS = Analysis(PitchSettings(), timbre=as_timbre_method("gmm"), with_encoding=True)
STUDIO_SEXES = {"rms": "m", "bdl": "m", "clb": "f", "slt": "f"}
ROW = RATE // ROW_RATE  # samples


def table(path):
    return dict(line.split() for line in (corpora.root() / path).read_text().splitlines())


@cache
def speakers():
    """The corpus, the sex and the files of each speaker."""
    found = {
        name: (corpus, STUDIO_SEXES.get(name, name[1].lower()), corpora.files(name, "parallel"))
        for corpus, names in corpora.SPEAKERS.items()
        for name in names
    }
    sexes = table("librispeech/spk2gender")
    for folder in sorted((corpora.root() / "librispeech" / "enroll").iterdir()):
        found[folder.name] = "librispeech", sexes[folder.name], sorted(folder.glob("*.opus"))
    sexes = table("children/spk2gender")
    return found | {n: ("children", sexes[n], paths) for n, paths in corpora.children().items()}


def chosen(*wanted):
    """Half of LibriSpeech and of the children, and the usual studio speakers, are held out."""
    for corpus in wanted or ("vcc2016", "arctic", "librispeech", "children"):
        names = [name for name, (own, *_) in speakers().items() if own == corpus]
        held_out = corpora.HELD_OUT if corpus in corpora.SPEAKERS else names[1::2]
        yield from (name for name in names if (name in held_out) != IS_TUNING)


def read(path):
    audio = fastvc.read_audio(path)[0]
    return 0.05 * audio[: audio.size // ROW * ROW] / audio.std()


def first_seconds(clips, seconds):
    kept, left = [], round(seconds * RATE)
    for clip in clips:
        kept.append(clip[:left])
        if (left := left - clip.size) < RATE:
            break
    return kept


@cache
def speech(name):
    return first_seconds(map(read, speakers()[name][2]), 60)


def analysed(clips):
    recordings = [Recording(str(n), "", (clip, RATE)) for n, clip in enumerate(clips)]
    return Speaker.of("target", recordings, list(map(ANALYSIS, recordings)))


def in_room(clip, response):
    echoing = oaconvolve(clip, response)[np.abs(response).argmax() :][: clip.size]
    return echoing * clip.std() / echoing.std()


def in_simulated_room(clips, seed):
    response = room_response(np.random.default_rng(seed))
    return [in_room(clip, response) for clip in clips]


def in_noise(clip, noise, snr_db):
    noise = np.resize(np.roll(noise, clip.size), clip.size)
    return clip + noise * clip.std() / noise.std() * 10 ** (-snr_db / 20)


def noise_file(name):
    return read(corpora.root() / "noise" / f"{name}.flac")


def shares_cut(clips, is_unwanted, kind):
    """Of the voiced frames: the share of the unwanted that is cut, and that of the wanted."""
    speaker = analysed(clips)
    cut = np.concatenate(getattr(find_unwanted(speaker), kind))
    voiced = np.concatenate([u.voiced[::4] for u in speaker.utterances])
    truth = np.concatenate([np.r_[rows, rows[-1]] for rows in is_unwanted])
    return cut[voiced & truth].mean(), cut[voiced & ~truth].mean()


def interleaved(ours, theirs, is_one_file):
    """The clips in turns, and which of their rows are theirs."""
    turns = sorted(
        ((n + 0.5) / len(side), is_theirs, n)
        for is_theirs, side in ((False, ours), (True, theirs))
        for n in range(len(side))
    )
    clips = [(ours, theirs)[is_theirs][n] for _, is_theirs, n in turns]
    truth = [np.full(clip.size // ROW, turn[1]) for clip, turn in zip(clips, turns, strict=True)]
    return ([np.concatenate(clips)], [np.concatenate(truth)]) if is_one_file else (clips, truth)


def sounds():
    times = np.arange(20 * RATE) / RATE
    notes_hz = 110 * 2 ** (np.random.default_rng(0).integers(0, 24, 50) / 12)
    melody = 0.1 * (np.cumsum(notes_hz[(2.5 * times).astype(int)]) / RATE % 1 - 0.5)
    others = {"tone": 0.1 * np.sin(2 * np.pi * 220 * times), "melody": melody}
    others |= {name: noise_file(name) for name in ("music", "white", "volvo", "cafe", "babble")}
    print("| Alone | Taken for speech, s | Refused |\n|---|---|---|")
    for name, audio in others.items():
        speaker, is_refused = analysed([audio]), False
        try:
            find_unwanted(speaker)
        except fastvc.InputError:
            is_refused = True
        print(f"| {name} | {spoken_rows(speaker.utterances[0]).sum() / ROW_RATE} | {is_refused} |")
    print("\n| Between phrases | Its voiced frames cut | The speech's cut |\n|---|---|---|")
    for name in "melody", "music":
        pieces = np.split(others[name][: 12 * RATE], 3)
        cases = (interleaved(first_seconds(speech(n), 20), pieces, True) for n in chosen())
        theirs, ours = np.mean([shares_cut(*case, "music") for case in cases], axis=0)
        print(f"| {name} | {theirs:.1%} | {ours:.2%} |")
    utterances = [u for name in chosen() for u in analysed(speech(name)).utterances]
    cut = np.concatenate([music_rows(u)[u.voiced[::4]] for u in utterances])
    print(f"| nothing | | {cut.mean():.2%} |\n")


def pairs(is_same_sex):
    """Up to two partners for each speaker, from the same corpus."""
    known, names = speakers(), list(chosen())
    for name in names:
        corpus, sex, _ = known[name]
        offered = corpora.SPEAKERS.get(corpus, names[names.index(name) :] + names)
        partners = [
            other
            for other in dict.fromkeys(offered)
            if other != name and known[other][0] == corpus
            if (known[other][1] == sex) == is_same_sex
            if not (IS_TUNING and other in corpora.HELD_OUT)
        ]
        yield from ((name, other) for other in partners[: 1 + (corpus in corpora.SPEAKERS)])


def one_speaker(name, seed):
    clips = speech(name)
    yield "A minute", clips
    yield "A minute in a room", in_simulated_room(clips, seed)
    yield "Ten seconds", first_seconds(clips, 10)
    yield "Ten seconds", first_seconds(clips[::-1], 10)
    raised = [fastvc.change_pitch(c, RATE, 1.26 * fastvc.track_pitch(c, RATE)) for c in clips[::3]]
    yield "A third raised by 4 semitones", clips[1::3] + clips[2::3] + raised
    thin = [lfilter([1, -0.9], [1, -0.3], clip) for clip in clips[::3]]
    yield "A third on another microphone", clips[1::3] + clips[2::3] + thin
    echoing = in_simulated_room(clips[::3], seed)
    yield "A third in an echoing room", clips[1::3] + clips[2::3] + echoing
    if others := sorted((corpora.root() / "librispeech" / "test" / name).glob("*.opus")):
        yield "With LibriSpeech's test clips", clips + list(map(read, others))


def talkers():
    print(
        "| Another talker for 30% of a minute | Found | Theirs cut | Ours cut |\n|---|---|---|---|"
    )
    for is_same_sex, is_one_file in ((a, b) for a in (False, True) for b in (False, True)):
        results = {"adults": [], "children": []}
        for seed, (ours, theirs) in enumerate(pairs(is_same_sex)):
            turns = np.concatenate(first_seconds(speech(theirs)[::-1], 18))
            turns = np.split(turns, np.arange(1, 4) * (turns.size // ROW // 4) * ROW)
            clips, truth = interleaved(first_seconds(speech(ours), 42), turns, is_one_file)
            # Every other pair is put in one room.
            clips = in_simulated_room(clips, seed) if seed % 2 else clips
            age = "children" if speakers()[ours][0] == "children" else "adults"
            results[age].append(shares_cut(clips, truth, "others"))
        for age, shares in results.items():
            found = sum(theirs > 0.8 and ours < 0.1 for theirs, ours in shares)
            theirs, ours = np.mean(shares, axis=0)
            print(
                f"| {age}, {'same' if is_same_sex else 'other'} sex, "
                f"{'one file' if is_one_file else 'own files'} | {found} of {len(shares)} | "
                f"{theirs:.0%} | {ours:.1%} |"
            )
    print()


def splits():
    print("| One speaker | Split | Who |\n|---|---|---|")
    cases = {}
    for seed, name in enumerate(chosen()):
        for case, clips in one_speaker(name, seed):
            is_split = any(rows.any() for rows in find_unwanted(analysed(clips)).others)
            cases.setdefault(case, []).append(name if is_split else None)
    for case, names in cases.items():
        split = list(filter(None, names))
        print(f"| {case} | {len(split)} of {len(names)} | {' '.join(split)} |")
    print()


def distortion_db(utterances, references):
    errors = [
        (u.envelope - reference.envelope)[reference.speech, 1:25]
        for u, reference in zip(utterances, references, strict=True)
    ]
    return 10 / np.log(10) * np.sqrt(2) * np.linalg.norm(np.concatenate(errors), axis=1).mean()


def cleaning():
    print(
        "| Recordings | Lost: 5% to 95% | Noise: 5% to 95% | Called noisy | Called echoing | "
        "MCD, dB | Cleaned |\n|---|---|---|---|---|---|---|"
    )

    def report(name, utterances, references=None):
        damages = list(map(Damage.of, utterances))
        ranges = ("{:.2f} to {:.2f}".format(*q) for q in np.quantile(damages, [0.05, 0.95], 0).T)
        calls = np.array([(damage.is_noisy, damage.is_echoing) for damage in damages])
        cells = [name, *ranges, *(f"{count} of {len(calls)}" for count in calls.sum(axis=0))]
        after = [cleaned(u) if c.any() else u for u, c in zip(utterances, calls, strict=True)]
        cells += [f"{distortion_db(u, references):.2f}" for u in (utterances, after) if references]
        print("|", " | ".join(cells), "|")

    for corpus in "vcc2016", "arctic", "librispeech", "children":
        report(corpus, [u for name in chosen(corpus) for u in analysed(speech(name)).utterances])
    rng = np.random.default_rng(0)
    rumble = lfilter([1], [1, -0.9], rng.normal(size=10 * RATE))
    rooms = [read(path) for path in sorted((corpora.root() / "rooms").glob("*.flac"))]
    cafe = noise_file("cafe")
    conditions = {
        "Simulated rooms": lambda clip: in_room(clip, room_response(rng)),
        "Steady noise at 20 dB": lambda clip: in_noise(clip, rumble, 20),
        "Steady noise at 10 dB": lambda clip: in_noise(clip, rumble, 10),
        "Recorded rooms": lambda clip: in_room(clip, rooms[rng.integers(len(rooms))]),
        "Cafe at 15 dB": lambda clip: in_noise(clip, cafe, 15),
    }
    clips = [clip for name in chosen(*corpora.SPEAKERS) for clip in speech(name)[:10]]
    references = analysed(clips).utterances
    for name, spoil in conditions.items():
        report(name, analysed(list(map(spoil, clips))).utterances, references)


if __name__ == "__main__":
    parts = [sounds, talkers, splits, cleaning]
    for part in [part for part in parts if part.__name__ in sys.argv] or parts:
        part()
