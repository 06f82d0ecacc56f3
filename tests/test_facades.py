"""Whatever an array's shape, type and length, the result has its stated form or is refused."""

from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from signals import RATE

import fastvc
from fastvc import InputError, metrics

rates = st.sampled_from([8000, 11_025, 44_100, 192_000]) | st.integers(8000, 8400)
sizes = st.sampled_from([0, 1, 79, 80, 81]) | st.integers(0, 6000)
layouts = st.sampled_from(
    [
        lambda a: a,
        lambda a: np.repeat(a, 2)[::2],
        lambda a: np.frombuffer(b"\0" + a.tobytes(), a.dtype, offset=1),  # read-only, unaligned
        lambda a: np.c_[a, a].astype(a.dtype),
        lambda a: np.broadcast_to(a, (4, a.size)).T,
    ]
)
dtypes = st.sampled_from(["f2", "f4", ">f4", "f8", "i1", "u1", "i2", ">i2", "i4"])
junk = arrays.arrays(
    st.sampled_from(["f2", "f4", ">f8", "i2", "u1", "i8", "?", "c8", "U1"]),
    arrays.array_shapes(min_dims=0, max_dims=3, min_side=0, max_side=4),
) | st.sampled_from([None, "a.wav", [[1.0], []], {}])


def stored_as(dtype, audio):
    """The audio must lie on the grid of 8 bits, which every type holds exactly."""
    dtype = np.dtype(dtype)
    scale = 1 if dtype.kind == "f" else 2.0 ** (8 * dtype.itemsize - 1)
    return ((audio + (dtype.kind == "u")) * scale).astype(dtype)


def coarse(audio):
    return np.round(audio * 128) / np.float32(128)


@pytest.fixture(scope="module")
def facades(converters, tmp_path_factory):
    """Each takes audio and a rate. The number is the columns of a frame; None means samples."""
    voice, path = converters["voice"], tmp_path_factory.mktemp("facades") / "a.wav"

    def contour(audio, rate):
        return 0 * fastvc.track_pitch(audio, rate) + 150

    def through_a_file(audio, rate):
        fastvc.write_audio(path, audio, rate)
        return fastvc.read_audio(path)[0]

    return {
        "track_pitch": (fastvc.track_pitch, ()),
        "predict_f0": (converters["any"].predict_f0, ()),
        "mfcc": (fastvc.mfcc, (13,)),
        "mel_cepstra": (fastvc.mel_cepstra, (25,)),
        "spectral_envelope": (partial(fastvc.spectral_envelope, n_bins=9), (9,)),
        "band_aperiodicity": (fastvc.band_aperiodicity, (8,)),
        "change_pitch": (lambda a, rate: fastvc.change_pitch(a, rate, contour(a, rate)), None),
        "convert": (converters["any"].convert, None),
        "impose": (lambda a, rate: voice.convert(a, rate, f0_hz=contour(a, rate)), None),
        "convert_many": (lambda *pair: next(voice.convert_many([pair], workers=1)), None),
        "stream": (lambda a, rate: voice.stream(rate).process(a), None),
        "write_audio": (through_a_file, None),
    }


@settings(max_examples=12)
@given(size=sizes, rate=rates, dtype=dtypes, layout=layouts)
def test_every_form_of_audio_gives_the_result_of_float32(
    facades, sentence, size, rate, dtype, layout
):
    plain = coarse(sentence[6000 : 6000 + size])
    given_form = layout(stored_as(dtype, plain))
    before = given_form.copy()
    for name, (run, columns) in facades.items():
        out = run(given_form, rate)
        shape = (size,) if columns is None else (size * 200 // rate + 1, *columns)
        assert (out.shape, out.dtype) == (shape, np.float32), name
        assert np.isfinite(out).all(), name
        np.testing.assert_array_equal(out, run(plain, rate), name)
    np.testing.assert_array_equal(given_form, before)


@given(audio=junk)
def test_any_array_is_audio_or_is_refused(facades, audio):
    for name, (run, _) in facades.items():
        try:
            out = run(audio, RATE)
        except InputError:
            continue
        assert np.isfinite(out).all(), name


@pytest.mark.parametrize(
    ("audio", "rate", "message"),
    [
        (np.broadcast_to(np.float32(0), 10**10), 7999, "sample rate"),
        (np.broadcast_to(np.float32(0), 10**10), 192_001, "sample rate"),
        (np.broadcast_to(np.float32(0), (10**10, 65)), RATE, "64 channels"),
        (np.zeros(9), 16_000.5, "whole number"),
    ],
)
def test_limits_are_checked_before_any_work(facades, audio, rate, message):
    for run, _ in facades.values():
        with pytest.raises(InputError, match=message):
            run(audio, rate)


@settings(max_examples=6)
@given(dtype=dtypes, layout=layouts)
def test_every_form_is_scored_and_aligned_alike(verifier_file, voice_file, readings, dtype, layout):
    audio, _, text = readings["john"][3]
    verifier, voice = fastvc.load(verifier_file), fastvc.load(voice_file)
    plain = coarse(audio)
    other = layout(stored_as(dtype, plain))
    assert verifier.score(other, RATE) == verifier.score(plain, RATE)
    ours, theirs = (voice.align([(a, RATE, text)], workers=1) for a in (other, plain))
    assert ours[0].phones == theirs[0].phones


@given(audio=junk)
def test_nothing_learns_from_or_scores_a_few_samples(verifier_file, voice_file, audio):
    verifier, voice = fastvc.load(verifier_file), fastvc.load(voice_file)
    for run in [
        lambda: fastvc.train(None, [(audio, RATE)], workers=1),
        lambda: fastvc.train_verifier([(audio, RATE)], workers=1),
        lambda: verifier.enroll("ann", [(audio, RATE)]),
        lambda: verifier.score(audio, RATE),
        lambda: fastvc.train_voice([(audio, RATE, "Hello.")], workers=1),
        lambda: voice.adapt([(audio, RATE, "Hello.")], workers=1),
    ]:
        with pytest.raises(InputError):
            run()


@given(
    f0=arrays.arrays(
        st.sampled_from(["f4", ">f8"]),
        st.integers(0, 300),
        elements=st.sampled_from([0, np.nan]) | st.floats(20, 5000, width=32),
    )
)
def test_converted_contours_keep_their_length_and_voicing(converters, f0):
    for converter in converters.values():
        out = converter.convert_f0(f0[::-1])
        assert out.dtype == np.float32
        np.testing.assert_array_equal(out > 0, f0[::-1] > 0)


def fitted(kind):
    return lambda a, b: (
        fastvc.GaussianMixture(2, covariance_type=kind, tol=0, max_iter=2).fit(a).score_samples(b)
    )


STATISTICS = {
    "full": fitted("full"),
    "diag": fitted("diag"),
    "nearest_neighbors": fastvc.nearest_neighbors,
    "dtw": fastvc.dtw,
    "mlpg": fastvc.mlpg,
    "histogram": lambda a, b: fastvc.HistogramEqualizer().fit(a, b).transform(a),
    "mcd": metrics.mcd,
    "eer": metrics.eer,
    "min_dcf": metrics.min_dcf,
    "train_f0": lambda a, b: fastvc.train_f0([a], [b]),
}


@pytest.mark.parametrize("name", STATISTICS)
@settings(max_examples=40)
@given(a=junk, b=junk)
def test_statistics_give_finite_numbers_or_refuse(name, a, b):
    for pair in (a, b), (a, a):
        try:
            out = STATISTICS[name](*pair)
        except InputError:
            continue
        assert np.isfinite(out).all()


@given(
    dtype=st.sampled_from(["f2", "f4", ">f8", "u1", "i2", "i8"]),
    order=st.sampled_from("CF"),
    rows=st.integers(2, 40),
    pairs=st.integers(1, 9),
)
def test_statistics_take_any_type_and_order(dtype, order, rows, pairs):
    plain = np.random.default_rng(rows).integers(1, 250, (2, rows, 2 * pairs)).astype(float)
    other = plain.astype(dtype, order=order)
    other.flags.writeable = False
    for name in sorted(STATISTICS.keys() - {"histogram", "train_f0"}):
        np.testing.assert_allclose(
            STATISTICS[name](*other), STATISTICS[name](*plain), 1e-5, 0, err_msg=name
        )
