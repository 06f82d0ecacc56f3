"""Feed damaged input to the parsers and to model loading. Only `FastvcError` may come out.

    NUMBA_BOUNDSCHECK=1 python -m benchmarks.quality.fuzz f0|corpus|audio|text
    NUMBA_BOUNDSCHECK=1 python -m benchmarks.quality.fuzz model converter.npz verifier.npz voice.npz

Case n depends on n alone, so `--first n --seconds 0` runs it again.
"""

import argparse
import faulthandler
import io
import json
import random
import re
import sys
import tempfile
import time
import traceback
import warnings
from collections import Counter
from contextlib import suppress
from functools import cache
from pathlib import Path

import av
import numpy as np

import fastvc
from fastvc.demo import AUDIO_FOLDER
from fastvc.io.alignments import read_labels
from fastvc.io.f0_files import read_f0, write_f0
from fastvc.io.recordings import list_recordings, list_speakers
from fastvc.io.transcript_files import read_sentences
from fastvc.io.transcripts import read_corpus
from fastvc.synthesis.text.language import language_named

RATE, SLOW_S = 16_000, 3.0
TOKENS = [
    *"\0\t\n\r \"'\\/|#()[]{}<>=,;:.-+*&%$£€°@_~!?²½٣１éßİ\u0301\ufeff\u2028\x85😀я",
    *["", "0", "-1", "nan", "inf", "1e308", "1e-320", "9" * 30, "9" * 5000, "a" * 5000, "..", "~x"],
    *["1st", "'s", "St.", "No.", "IV", "pm", "km", "1/0", "0:00", "1,000", "www.", "May", "\n\n"],
]
NUMBERS = [0, -1, 1, 2, 0.5, 63, 64, 127, 1e-300, 1e-30, 1e-6, 1e3, 1e9, 1e30, -1e30, 1e300]
JSON_VALUES = [*NUMBERS, None, True, "", "x", "paper", [], [1], [[]], {}, 10**400, float("nan")]
CORPUS = {
    "list.txt": 'a.wav\n"a.wav"\n',
    "kaldi/wav.scp": "a ../a.wav\n",
    "kaldi/segments": "u a 0.1 0.5\nv a 0.2 -1\n",
    "kaldi/utt2spk": "u ann\nv bob\n",
    "kaldi/text": "u Hello there\nv Hello\n",
    "etc/txt.done.data": '( a "Hello \\"there\\"" )\n',
    "metadata.csv": "a|Hello 2|Hello two\n",
    "1-2.trans.txt": "a HELLO THERE\n",
    "lines.tsv": 'name\ttext\na\t"Hello there"\n',
    "a.txt": "Hello there\n",
    "hts.lab": "0 500000 sil\n500000 900000 ax\n",
    "festvox.lab": "separator ;\n#\n0.05 125 pau\n0.09 125 ax\n",
    "words.dict": ";;; mine\nnumba N AH1 M B AH0\nnumba(2) N UW1 M B AH0 # rare\n",
}
TEXTS = [
    "Dr. Lee's co-op paid $1,250.50 (12%) on 3/4/2021 at 9:30 a.m., didn't it?",
    "Henry VIII read 1½ of the 1990s' NASA PDFs; call +1 (555) 010-2345 or a@b.org.",
    "It is -5°C, 3.5 km/h, 2-3 m², 1e5, v1.2.3, the 21st of May 1850, No. 7 & £2m!",
    "1. Numbas\n\n2. “Naïve” — e.g. https://example.org/a_b?c=1... U.S.A., #1, 5'11\"",
]


@cache
def speech():
    return fastvc.read_audio(AUDIO_FOLDER / "john-test.opus")[0]


def mutate_text(rng, text):
    parts = re.findall(r"\w+|\W", text)
    for _ in range(rng.choice([1, 1, 2, 4, 12])):
        start = rng.randrange(len(parts) + 1)
        new = rng.choice([TOKENS, parts or TOKENS])
        parts[start : start + rng.choice([0, 1, 1, 3])] = rng.choices(new, k=rng.randrange(3))
    return "".join(parts)


def mutate_bytes(rng, data):
    data = bytearray(data)
    for _ in range(rng.choice([1, 2, 8])):
        near = rng.randrange(min(len(data), rng.choice([64, 512, len(data)])))
        start = rng.choice([near, near, len(data) - 1 - near])  # indexes lie at either end
        new = rng.choice([rng.randbytes(1), rng.randbytes(4), bytes(4), b"\xff\xff\xff\x7f"])
        data[start : start + len(new)] = new
    return data[: rng.randrange(len(data))] if rng.random() < 0.1 else data


def mutate_file(rng, path, is_text):
    if is_text and rng.random() < 0.9:
        path.write_bytes(mutate_text(rng, path.read_text("utf-8")).encode())
    else:
        path.write_bytes(mutate_bytes(rng, path.read_bytes()))


def mutate_array(rng, array):
    number = rng.choice(NUMBERS)
    is_chosen = np.arange(array.size).reshape(array.shape) == rng.randrange(array.size or 1)
    rows = np.atleast_1d(array)
    changes = [
        lambda: np.where(is_chosen, np.float64(number), array),
        lambda: np.where(is_chosen, np.float64(number), array).astype(array.dtype),
        lambda: np.full(array.shape, float(number)),
        lambda: array * np.float64(number),
        lambda: array.astype(rng.choice(["?", "u1", "i1", "u8", "i8", "f2", "f4", ">f8", "g"])),
        lambda: rows[: rng.choice([0, 1, -1])],
        lambda: rows[..., : rng.choice([0, 1, -1])],
        lambda: rng.choice([array[None], array[..., None], array.T, array.ravel(), array.sum()]),
        lambda: rng.choice([rows[::-1], np.r_[rows, rows], np.asfortranarray(rows)]),
    ]
    with np.errstate(all="ignore"):
        return rng.choice(changes)()


def mutate_json(rng, node):
    key = rng.choice(list(node) if isinstance(node, dict) else range(len(node)))
    if isinstance(node[key], dict | list) and node[key] and rng.random() < 0.8:
        mutate_json(rng, node[key])
    elif rng.random() < 0.2:
        del node[key]
    else:
        node[key] = json.loads(json.dumps(rng.choice(JSON_VALUES)))


def check_finite(values):
    assert np.isfinite(values).all(), "the result is not finite"


def fuzz_f0(rng, folder):
    path = folder / rng.choice(["a.csv", "a.PitchTier", "a.lf0", "a.npy"])
    write_f0(path, [0, 100, 110.5, 0, 0, 220, 230])
    mutate_file(rng, path, path.suffix in (".csv", ".PitchTier"))
    check_finite(read_f0(path))


def fuzz_corpus(rng, folder):
    name = rng.choice(list(CORPUS))
    fastvc.write_audio(folder / "a.wav", speech()[:RATE], RATE)
    for own in CORPUS:
        if Path(own).parts[0] == Path(name).parts[0]:
            (folder / own).parent.mkdir(exist_ok=True)
            (folder / own).write_text(CORPUS[own], "utf-8")
    mutate_file(rng, path := folder / name, is_text=True)
    if name == "list.txt":
        list_recordings(path, "list")[0].load()
    elif name.startswith("kaldi"):
        list_speakers(path.parent)
        read_corpus(path.parent, "corpus").utterances[0].recording.load()
    elif path.suffix == ".lab":
        read_labels(path)
    elif path.suffix == ".dict":
        list(language_named("en", path).sentences(TEXTS[-1]))
    elif path.suffix == ".tsv":
        read_sentences(path)
    else:
        read_corpus(folder, "corpus")


@cache
def container(suffix):
    format_, codec = {"m4a": ("mp4", "aac"), "webm": ("webm", "libopus")}[suffix]
    with av.open(data := io.BytesIO(), "w", format_) as file:
        stream = file.add_stream(codec, RATE, layout="mono")
        frame = av.AudioFrame.from_ndarray(speech()[None, :4000], "fltp", "mono")
        frame.rate, frame.pts = RATE, 0
        file.mux([*stream.encode(frame), *stream.encode(None)])
    return data.getvalue()


def fuzz_audio(rng, folder):
    suffix = rng.choice("wav flac ogg opus mp3 aiff sph au caf w64 m4a webm".split())  # noqa: SIM905
    path = folder / f"a.{suffix}"
    if suffix in ("m4a", "webm"):
        path.write_bytes(container(suffix))
    else:
        fastvc.write_audio(path, speech()[:4000], RATE)
    mutate_file(rng, path, is_text=False)
    check_finite(fastvc.read_audio(path)[0])


def fuzz_text(rng, folder):
    language = language_named("en")
    for words in language.sentences(mutate_text(rng, rng.choice(TEXTS))):
        assert words and all(word.syllables for word in words), "a word or sentence is empty"
        phones = {phone for word in words for part in word.syllables for phone in part.phones}
        assert phones <= set(language.phones), "a phone is unknown"


def use(model):
    if isinstance(model, fastvc.Converter):
        for rate in RATE, 8000:
            check_finite(model.convert(speech()[:RATE], rate))
        check_finite(model.stream(RATE).process(speech()[:RATE]))
    elif isinstance(model, fastvc.Verifier):
        model.enroll("new", [(speech(), RATE)])
        check_finite([*model.score(speech(), RATE).values(), model.threshold("new")])
    else:
        check_finite(model.say("Hello, is it you?"))
        text = (AUDIO_FOLDER / "john-train.txt").read_text("utf-8").splitlines()[0]
        with suppress(fastvc.InputError):  # a small voice may take the text for a wrong one
            model.align([(speech(), RATE, text)], workers=1)


def fuzz_model(rng, folder, *models):
    path, original = folder / "a.npz", rng.choice(models)
    if rng.random() < 0.1:
        path.write_bytes(mutate_bytes(rng, original.read_bytes()))
    else:
        with np.load(original) as file:
            arrays = dict(file)
        header = json.loads(arrays.pop("fastvc").item())
        for name in rng.sample(sorted(arrays), rng.choice([0, 1, 1, 1, 2])) or [None]:
            if name is None:
                mutate_json(rng, header)
            else:
                arrays[name] = mutate_array(rng, arrays[name])
        np.savez(path, fastvc=json.dumps(header), **arrays)
    use(fastvc.load(path))


TARGETS = {
    "f0": fuzz_f0,
    "corpus": fuzz_corpus,
    "audio": fuzz_audio,
    "text": fuzz_text,
    "model": fuzz_model,
}


def run_case(target, case, models):
    """`accepted`, `refused`, or the place and the kind of a fault, with its message."""
    start_s = time.process_time()
    with tempfile.TemporaryDirectory() as folder:
        try:
            target(random.Random(case), Path(folder), *models)
            outcome = "accepted"
        except fastvc.FastvcError:
            outcome = "refused"
        except Exception as error:
            frames = traceback.extract_tb(error.__traceback__)
            place = [frame for frame in frames if "site-packages" not in frame.filename][-1]
            return f"{Path(place.filename).name}:{place.lineno} {type(error).__name__}", str(error)
    taken_s = time.process_time() - start_s
    return ("slow", f"{taken_s:.0f} s") if taken_s > SLOW_S else (outcome, None)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("target", choices=TARGETS)
    parser.add_argument("models", nargs="*", type=Path)
    parser.add_argument("--seconds", type=float, default=120)
    parser.add_argument("--first", type=int, default=0)
    options = parser.parse_args()
    if bool(options.models) != (options.target == "model"):
        parser.error("the model target takes model files, and the others take none")
    faulthandler.enable()
    warnings.simplefilter("error", RuntimeWarning)
    warnings.simplefilter("ignore", fastvc.LeftOutWarning)
    for path in options.models:  # compiles the kernels, outside the time limit
        use(fastvc.load(path))
    counts, end_s = Counter(), time.monotonic() + options.seconds
    while not counts or time.monotonic() < end_s:
        case = options.first + counts.total()
        outcome, message = run_case(TARGETS[options.target], case, options.models)
        if message is not None and outcome not in counts:
            print(f"case {case}: {outcome}: {message[:100]!r}", flush=True)
        counts[outcome] += 1
    print(f"{counts.total()} cases: {dict(counts)}")
    sys.exit(bool(counts.keys() - {"accepted", "refused"}))


if __name__ == "__main__":
    main()
