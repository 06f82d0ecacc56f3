"""What a model file holds, in words.

It reads the file and builds no model, so it needs neither an extra nor a user's own method.
"""

import math
from collections.abc import Mapping
from typing import Any

from fastvc.audio import ANALYSIS_RATE
from fastvc.conversion.record import SpeakerRecord, TrainingRecord
from fastvc.dsp.envelope import N_POINTS, NYQUIST_HZ, POINTS_HZ
from fastvc.io.atomic import PathLike
from fastvc.io.model_file import ModelData, bounded, shaped
from fastvc.loading import opened

Facts = dict[str, str]


def _method(settings: Mapping[str, Any]) -> str:
    options = ", ".join(f"{name}={value!r}" for name, value in dict(settings["options"]).items())
    return f"{settings['method']}{options and f' ({options})'}"


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def _listed(*parts: tuple[float, str], otherwise: str) -> str:
    return "; ".join(text for amount, text in parts if amount) or otherwise


def _speaker(role: str, record: SpeakerRecord) -> Facts:
    n_unused = record.n_recordings - record.n_used
    return {
        role: f"{_count(record.n_recordings, 'recording')}; {record.speech_s:.0f} s of speech "
        f"used; median pitch {record.median_f0_hz:.0f} Hz",
        f"{role} left out": _listed(
            (n_unused, _count(n_unused, "whole recording")),
            (record.music_s, f"{record.music_s:.1f} s of music or noise"),
            (record.other_talkers_s, f"{record.other_talkers_s:.1f} s of other talkers"),
            (record.n_narrow, f"the timbre of {_count(record.n_narrow, 'narrow-band recording')}"),
            otherwise="nothing",
        ),
    }


def _training(record: TrainingRecord) -> Facts:
    target = record.target
    return {
        "Trained by": f"fastvc {record.fastvc_version}, encoder {record.encoder_version}"
        + ", on parallel readings" * record.parallel
        + ", on the recordings as they are" * record.as_is,
        **(_speaker("Source", record.source) if record.source else {}),
        **_speaker("Target", target),
        "Target's sound": _listed(
            (target.n_noisy, f"noise in {_count(target.n_noisy, 'recording')}"),
            (target.n_echoing, f"echo in {_count(target.n_echoing, 'recording')}"),
            otherwise="not checked" if record.as_is else "clean",
        ),
    }


def _converter(model: ModelData) -> Facts:
    pitch, timbre, analysis = (model.settings[name] for name in ("pitch", "timbre", "analysis"))
    mean, spread = bounded(model.arrays, "pitch/register", 10, 2)
    facts = {
        "Takes": "any speaker" if pitch["any_source"] else "the source speaker",
        "Tracker": f"{analysis['tracker']}, {analysis['f0_min_hz']:g} to "
        f"{analysis['f0_max_hz']:g} Hz",
        "Pitch method": _method(pitch),
        "Register": f"{math.exp(mean):.0f} Hz, with a spread of {12 * spread / math.log(2):.1f} "
        f"semitones (the {'target' if pitch['any_source'] else 'source'}'s)",
        "Timbre method": "none",
    }
    if timbre:
        n_points = int(shaped(model.arrays, "timbre/n_points"))
        band_hz = NYQUIST_HZ if n_points == N_POINTS else POINTS_HZ[n_points - 1]
        facts["Timbre method"] = "gmm" if timbre is True else _method(timbre)
        if "timbre/encoder" in model.arrays:
            facts["Content encoder"] = f"version {shaped(model.arrays, 'timbre/encoder'):g}"
        facts["Band"] = f"up to {band_hz / 1000:.1f} kHz"
    if stored := model.settings.get("training"):
        return facts | _training(TrainingRecord.restore(stored))
    return facts | {"Trained on": "not recorded in this file"}


def _verifier(model: ModelData) -> Facts:
    front_end, names = model.settings["front_end"], model.settings["speakers"]
    n_mixtures, n_features = model.arrays["system/means"].shape
    return {
        "Preset": f"{front_end['preset_name']}, normalize={front_end['normalize']!r}",
        "Band": "telephone" if front_end["telephone"] else f"up to {NYQUIST_HZ / 1000:.1f} kHz",
        "Background": f"{_count(n_mixtures, 'mixture')} of {n_features} features",
        "Calibration": f"{_count(len(model.arrays['system/cohort']), 'cohort model')}; "
        f"{_count(len(model.arrays['system/impostor_lengths']), 'impostor clip')}",
        "Speakers": f"{len(names)}: {', '.join(names)}" if names else "none",
    }


def _voice(model: ModelData) -> Facts:
    settings, arrays = model.settings, model.arrays
    streams = [name.removesuffix("/roots") for name in arrays if name.endswith("/roots")]
    log_f0 = bounded(arrays, "variance/centre", 1e4, len(arrays["variance/centre"]))[-1]
    return {
        "Language": f"{settings['language']}, {_count(len(settings['phones']), 'phone')}",
        "Lexicon": _count(len(settings.get("lexicon") or ()), "word"),
        "Band": f"up to {ANALYSIS_RATE / 2000:.1f} kHz",
        "Register": f"{math.exp(log_f0):.0f} Hz",
        **{
            f"{name.capitalize()} model": f"{_count(len(arrays[f'{name}/roots']), 'tree')}, "
            f"{_count(len(arrays[f'{name}/means']), 'Gaussian')}"
            for name in streams
        },
    }


_KINDS = {"converter": _converter, "verifier": _verifier, "voice": _voice}


def describe(path: PathLike) -> Facts:
    """Headings, and a line of text for each."""
    with opened(path) as model:
        versions = f"format {model.format_version}, features {model.settings['feature_version']}"
        return {"Kind": model.kind, "Versions": versions, **_KINDS[model.kind](model)}
