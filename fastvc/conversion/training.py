"""Training a converter, from recordings or from F0 arrays."""

from collections.abc import Sequence
from concurrent.futures import Executor
from typing import Any

from numpy.typing import ArrayLike

from fastvc.batch.mapping import ordered_map, single_threaded_blas, thread_pool
from fastvc.batch.workforce import open_workforce
from fastvc.conversion.alignment import align_readings
from fastvc.conversion.analysis import Analysis
from fastvc.conversion.converter import Converter
from fastvc.conversion.frames import Frames
from fastvc.conversion.pitch.contour import Contour
from fastvc.conversion.pitch.method import DEFAULT_METHOD, Paths, PitchMethod, as_method
from fastvc.conversion.pitch.model import PitchModel, check_voiced
from fastvc.conversion.selection import Speaker, shared_points, voiceless, wide_enough
from fastvc.conversion.timbre.method import TimbreMethod, as_timbre_method
from fastvc.conversion.timbre.model import TimbreModel
from fastvc.dsp.pitch import F0_MAX_HZ, F0_MIN_HZ, PitchSettings
from fastvc.errors import InputError, naming, warn_left_out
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
    A recording that is not used is named in a `LeftOutWarning`.
    """
    method, settings = as_method(pitch), PitchSettings(tracker, f0_min_hz, f0_max_hz)
    timbre_method = as_timbre_method(timbre)
    if source is None:
        _check_any_source(method, parallel)
    ours = [] if source is None else list_recordings(source, "source")
    theirs = list_recordings(target, "target")
    if parallel:
        shared, cause = pair_by_stem(ours, theirs), "the other speaker has no file of this name"
        warn_left_out(f"{recording.label}: {cause}" for recording in unpaired(ours, theirs))
        ours, theirs = map(list, zip(*shared, strict=True))
    analysis = Analysis(settings, parallel or method.needs_features, timbre_method, True)

    with single_threaded_blas():
        with open_workforce(analysis, workers, executor) as workforce:
            recordings = [r if workforce.is_local else r.absolute() for r in (*ours, *theirs)]
            analysed = list(workforce.map(Analysis.__call__, recordings, _RECORDINGS_PER_TASK))
        if parallel:
            analysed = [[Frames.joined(parts)] for parts in analysed]
        speakers = [
            Speaker.of(ours, analysed[: len(ours)]),
            Speaker.of(theirs, analysed[len(ours) :]),
        ]
        sources, targets = (speaker.utterances for speaker in speakers)
        with thread_pool(workers) as pool:
            paths = None
            if parallel:
                pairs = ((a.mfccs, b.mfccs) for a, b in zip(sources, targets, strict=True))
                paths = list(ordered_map(lambda pair: align_readings(*pair), pairs, pool))
            pitch_model = _fit_pitch(
                method,
                [u.contour() for u in sources] or None,
                [u.contour() for u in targets],
                paths,
            )
            warn_left_out(line for speaker in speakers for line in voiceless(speaker))
            timbre_model = None
            if timbre_method is not None:
                n_points = shared_points(speakers)
                (own, wanted), left_out = wide_enough(speakers, n_points, parallel)
                warn_left_out(left_out)
                timbre_model = TimbreModel.fit(
                    timbre_method, own if ours else None, wanted, n_points, parallel, pool
                )
    return Converter(settings, pitch_model, timbre_model)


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
