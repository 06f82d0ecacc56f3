"""Training a converter, from recordings or from F0 arrays."""

import warnings
from collections.abc import Sequence
from concurrent.futures import Executor
from itertools import chain
from typing import Any

from numpy.typing import ArrayLike

from fastvc import __version__
from fastvc.batch.mapping import ordered_map, single_threaded_blas, thread_pool
from fastvc.batch.workforce import open_workforce
from fastvc.content import encoder
from fastvc.conversion.alignment import align_readings
from fastvc.conversion.analysis import Analysis
from fastvc.conversion.converter import Converter
from fastvc.conversion.frames import Frames
from fastvc.conversion.pitch.contour import Contour
from fastvc.conversion.pitch.method import DEFAULT_METHOD, Paths, PitchMethod, as_method
from fastvc.conversion.pitch.model import PitchModel, check_voiced
from fastvc.conversion.record import TrainingRecord
from fastvc.conversion.screening.screen import Screening, leave_out_unwanted
from fastvc.conversion.selection import Speaker, shared_points, voiceless, wide_enough
from fastvc.conversion.timbre.method import TimbreMethod, as_timbre_method
from fastvc.conversion.timbre.model import TimbreModel
from fastvc.dsp.pitch import F0_MAX_HZ, F0_MIN_HZ, PitchSettings
from fastvc.errors import InputError, RecordingWarning, naming, warn_left_out
from fastvc.io.recordings import Recordings, list_recordings, pair_by_stem, unpaired

_RECORDINGS_PER_TASK = 8


def _check_any_source(method: PitchMethod, parallel: bool) -> None:
    if parallel:
        raise InputError("parallel training needs a source speaker")
    if method.needs_features:
        raise InputError(
            f"the {method.name} method pairs two speakers' frames, so it needs a source speaker"
        )


def _fit_pitch(
    method: PitchMethod,
    source: Sequence[Contour] | None,
    target: Sequence[Contour],
    paths: Paths | None,
    n_own_features: int = 0,
) -> PitchModel:
    if source is not None:
        check_voiced(source, "source")
    check_voiced(target, "target")
    return PitchModel.fit(method, source, target, paths, n_own_features)


def train(
    source: Recordings | None,
    target: Recordings,
    *,
    timbre: bool | str | TimbreMethod = True,
    pitch: str | PitchMethod = DEFAULT_METHOD,
    parallel: bool = False,
    as_is: bool = False,
    tracker: str = "fastvc",
    f0_min_hz: float = F0_MIN_HZ,
    f0_max_hz: float = F0_MAX_HZ,
    workers: int | None = None,
    executor: Executor | Any = None,
) -> Converter:
    """Learn to make `source` sound like `target`, from a few minutes of each.

    Recordings are a folder, a list file, a list of paths or a list of (audio, rate) pairs. The two
    speakers need not say the same things; if they do, in files of the same names, set `parallel`.
    With `source=None`, the converter takes any speaker. `timbre=False` converts pitch alone.

    `pitch` is a method's name or a `PitchMethod`, and `timbre` a method's name, a `TimbreMethod`,
    or True for the default method. Features are extracted on `workers` threads
    (default: every core), or on an `executor` or Dask client. The result is the same either way.

    Music and other talkers are left out, and named in a `LeftOutWarning`, as is a recording that is
    not used. A noisy or echoing target is cleaned, with a `RecordingWarning`. `as_is=True` looks
    for none of these sounds.
    """
    method, settings = as_method(pitch), PitchSettings(tracker, f0_min_hz, f0_max_hz)
    timbre_method = as_timbre_method(timbre)
    if source is None:
        _check_any_source(method, parallel)
    ours = [] if source is None else list_recordings(source, "source")
    theirs = list_recordings(target, "target")
    n_given = len(ours), len(theirs)
    if parallel:
        shared, cause = pair_by_stem(ours, theirs), "the other speaker has no file of this name"
        warn_left_out(f"{recording.label}: {cause}" for recording in unpaired(ours, theirs))
        ours, theirs = map(list, zip(*shared, strict=True))
    # Talkers are told apart by their envelopes, even if only pitch is learned.
    envelope_for = timbre_method or as_timbre_method("gmm")
    analysis = Analysis(settings, parallel or method.needs_features, envelope_for, True)

    with single_threaded_blas():
        with open_workforce(analysis, workers, executor) as workforce:
            recordings = [r if workforce.is_local else r.absolute() for r in (*ours, *theirs)]
            analysed = list(workforce.map(Analysis.__call__, recordings, _RECORDINGS_PER_TASK))
        if parallel:
            analysed = [[Frames.joined(parts)] for parts in analysed]
        screenings = [Screening(Speaker.of("target", theirs, analysed[len(ours) :]))]
        if ours:
            screenings.insert(0, Screening(Speaker.of("source", ours, analysed[: len(ours)])))
        del analysed  # frames that are cut or cleaned are not held twice
        if not as_is:
            leave_out_unwanted(screenings, parallel)
            screenings[-1].clean(is_for_timbre=timbre_method is not None)
        for screening in screenings:
            warn_left_out(screening.left_out)
            for line in screening.advice:
                warnings.warn(line, RecordingWarning, stacklevel=2)

        speakers = [screening.speaker for screening in screenings]
        sources, targets = speakers[0].utterances, speakers[-1].utterances
        with thread_pool(workers) as pool:
            paths = None
            if parallel:
                pairs = ((a.mfccs, b.mfccs) for a, b in zip(sources, targets, strict=True))
                paths = list(ordered_map(lambda pair: align_readings(*pair), pairs, pool))
            pitch_model = _fit_pitch(
                method,
                [u.contour() for u in sources] if ours else None,
                [u.contour() for u in targets],
                paths,
            )
            warn_left_out(line for speaker in speakers for line in voiceless(speaker))
            timbre_model, n_narrow = None, [0, 0]
            if timbre_method is not None:
                n_points = shared_points(speakers)
                wide, narrow = wide_enough(speakers, n_points, parallel)
                warn_left_out(chain(*narrow))
                n_narrow = list(map(len, narrow))
                timbre_model = TimbreModel.fit(
                    timbre_method, wide[0] if ours else None, wide[-1], n_points, parallel, pool
                )
    record = TrainingRecord(
        __version__,
        encoder.VERSION,
        bool(parallel),
        bool(as_is),
        screenings[0].record(n_given[0], n_narrow[0]) if ours else None,
        screenings[-1].record(n_given[-1], n_narrow[-1]),
    )
    return Converter(settings, pitch_model, timbre_model, record)


def _contours(
    role: str, f0s: Sequence[ArrayLike], features: Sequence[ArrayLike] | None
) -> list[Contour]:
    if features is not None and len(features) != len(f0s):
        raise InputError(f"the {role} has {len(f0s)} contours, but {len(features)} feature arrays")
    contours = []
    for n, f0_hz in enumerate(f0s):
        with naming(f"{role} utterance {n}"):
            contours.append(Contour.checked(f0_hz, None if features is None else features[n]))
    return contours


def train_f0(
    source_f0: Sequence[ArrayLike] | None,
    target_f0: Sequence[ArrayLike],
    *,
    pitch: str | PitchMethod = DEFAULT_METHOD,
    source_features: Sequence[ArrayLike] | None = None,
    target_features: Sequence[ArrayLike] | None = None,
    parallel: bool = False,
) -> Converter:
    """Train a pitch-only converter on lists of F0 contours: Hz every 5 ms, 0 or NaN if unvoiced.

    `gmm`, `triframe` and `parallel=True` pair frames by features, such as MFCCs: one array of
    shape (frames, dims) for each contour. Use the result's `convert_f0`, or convert audio with it.
    """
    method = as_method(pitch)
    if source_f0 is None:
        _check_any_source(method, parallel)
    source = None if source_f0 is None else _contours("source", source_f0, source_features)
    target, paths = _contours("target", target_f0, target_features), None
    width = 0
    if source is not None and (parallel or method.needs_features):
        ours, theirs = (
            [c.features for c in side if c.features is not None] for side in (source, target)
        )
        if not (ours and theirs) or len({array.shape[1] for array in ours + theirs}) > 1:
            raise InputError(
                "pairing frames needs source_features and target_features, of one width"
            )
        if parallel and (len(ours) != len(theirs) or not all(map(len, ours + theirs))):
            raise InputError(
                f"parallel training needs a target for each source, none empty; "
                f"got {len(theirs)} for {len(ours)}"
            )
        paths = list(map(align_readings, ours, theirs)) if parallel else None
        width = ours[0].shape[1]
    with single_threaded_blas():
        return Converter(PitchSettings(), _fit_pitch(method, source, target, paths, width), None)
