import itertools
import tracemalloc
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context

import numpy as np
import pytest
import soxr
from signals import RATE, band_db, cents, level_db, median_f0, noise, vowel

import fastvc
from fastvc import InputError, metrics, track_pitch


@pytest.mark.parametrize("resynthesis", ["psola", "world"])
def test_output_has_the_predicted_pitch_and_the_same_loudness(converter, sentence, resynthesis):
    out = converter.convert(sentence, RATE, resynthesis=resynthesis)
    assert (out.shape, out.dtype) == (sentence.shape, np.float32)
    assert (
        np.mean(np.abs(cents(track_pitch(out, RATE), converter.predict_f0(sentence, RATE))) < 50)
        > 0.93
    )
    assert level_db(out) == pytest.approx(level_db(sentence), abs=1.5)


def test_controls(converter, sentence, her_sentence):
    def pitch(**controls):
        return track_pitch(converter.convert(sentence, RATE, **controls), RATE)

    source = track_pitch(sentence, RATE)
    np.testing.assert_array_equal(
        converter.convert(sentence, RATE, pitch_strength=0, timbre_strength=0), sentence
    )
    assert np.median(cents(pitch(semitones=-3), pitch())) == pytest.approx(-300, abs=5)
    assert np.median(np.abs(cents(pitch(pitch_strength=0, resynthesis="psola"), source))) < 10
    assert np.median(np.abs(cents(pitch(pitch_strength=0), source))) < 15  # new pulses are steadier
    assert np.median(cents(pitch(pitch_strength=0.5), source)) == pytest.approx(
        np.median(cents(pitch(), source)) / 2, rel=0.05
    )
    if converter.timbre:
        target = fastvc.mel_cepstra(her_sentence, RATE)
        outputs = (converter.convert(sentence, RATE, timbre_strength=s) for s in (0, 0.4, 1))
        assert (
            np.diff([metrics.mcd(fastvc.mel_cepstra(out, RATE), target) for out in outputs]) < -0.1
        ).all()


def test_array_forms_give_the_same_result(converters, sentence):
    integers = np.round(sentence * 32767).astype(np.int16)
    plain = integers / np.float32(32768)
    forms = [
        integers,
        integers.astype(np.int32) << 16,
        integers.astype(">i2"),
        plain.astype(np.float64),
        np.repeat(plain, 2)[::2],
        np.frombuffer(plain.tobytes(), np.float32),
        np.c_[plain, plain],
        np.c_[2 * plain, 0 * plain],
        plain.tolist(),
    ]
    expected = converters["voice"].convert(plain, RATE)
    for form in forms:
        np.testing.assert_array_equal(converters["voice"].convert(form, RATE), expected)


@pytest.mark.parametrize("rate", [8000, 11_025, 22_050, 44_100, 48_000, 96_000])
def test_any_rate_gives_the_same_conversion(converter, sentence, rate):
    audio, expected = soxr.resample(sentence, RATE, rate), converter.convert(sentence, RATE)
    out = converter.convert(audio, rate)
    assert out.shape == audio.shape
    assert (
        np.median(np.abs(cents(track_pitch(out, rate)[:1000], track_pitch(expected, RATE)[:1000])))
        < 10
    )
    back = soxr.resample(out, rate, RATE)
    for band in [(200, 600), (600, 1500), (1500, 3000)]:
        assert band_db(back, RATE, *band) == pytest.approx(band_db(expected, RATE, *band), abs=3)


def test_the_top_octaves_are_kept(converter, sentence):
    audio = soxr.resample(sentence, RATE, 48_000)
    audio += noise(audio.size, 0.002)
    assert band_db(converter.convert(audio, 48_000), 48_000, 12_000, 20_000) == pytest.approx(
        band_db(audio, 48_000, 12_000, 20_000), abs=1.5
    )


def test_upsampled_telephone_speech_gets_no_hiss(converter, sentence):
    audio = (
        soxr.resample(soxr.resample(sentence, RATE, 8000), 8000, RATE)
        + noise(sentence.size, 1e-5)[: sentence.size]
    )
    out = converter.convert(audio, RATE, resynthesis="psola")
    assert level_db(out) == pytest.approx(level_db(audio), abs=2)
    assert band_db(out, RATE, 4500, 8000) < band_db(out, RATE, 0, 4000) - 40


def test_pauses_are_not_boosted_and_silence_stays_silent(converter, sentence):
    audio = np.r_[np.zeros(RATE), noise(RATE, 0.002), sentence, np.zeros(RATE)].astype(np.float32)
    out = converter.convert(audio, RATE)
    assert np.abs(out[: RATE - 400]).max() == np.abs(out[-RATE + 800 :]).max() == 0
    np.testing.assert_allclose(out[RATE : RATE + 9000], audio[RATE : RATE + 9000], atol=1e-6)


@pytest.mark.parametrize("resynthesis", ["psola", "world"])
@pytest.mark.parametrize("size", [0, 1, 160, 1440])
def test_short_audio_keeps_its_length(converter, sentence, size, resynthesis):
    out = converter.convert(sentence[6000 : 6000 + size], RATE, resynthesis=resynthesis)
    assert out.shape == (size,)
    assert np.isfinite(out).all()


def test_odd_sounds_give_finite_output_within_full_scale(converter):
    times = np.arange(RATE) / RATE
    tone = np.sin(2 * np.pi * 200 * times)
    for audio in (
        tone,
        np.sign(tone),
        noise(RATE, 0.2),
        np.ones(RATE),
        1e-20 * tone,
        30 * tone,
        vowel(1050)[0],
        vowel(52)[0],
    ):
        out = converter.convert(audio, RATE)
        assert np.abs(out).max() <= 1
        assert level_db(out) < level_db(audio) + 7


@pytest.mark.parametrize(("gain", "offset"), [(10**-2.5, 0), (1, 0.2)])
def test_level_and_offset_do_not_matter(converter, sentence, gain, offset):
    expected, out = (
        converter.convert(sentence, RATE),
        (converter.convert(gain * sentence + offset, RATE) - offset) / gain,
    )
    assert median_f0(track_pitch(out, RATE)) == pytest.approx(
        median_f0(track_pitch(expected, RATE)), rel=0.02
    )
    assert level_db(out) == pytest.approx(level_db(expected), abs=0.5)


def test_any_source_adapts_to_each_speaker(converters, man, woman):
    child = soxr.resample(woman[: 20 * RATE], 1.4 * RATE, RATE)
    out = converters["any"].convert(np.r_[man[: 12 * RATE], np.zeros(RATE), child], RATE)
    for part in (out[: 12 * RATE], out[13 * RATE :]):
        assert median_f0(track_pitch(part, RATE)) == pytest.approx(
            median_f0(track_pitch(woman, RATE)), rel=0.08
        )


def test_long_audio_has_bounded_memory_no_drift_and_the_same_samples_on_threads(
    converters, sentence
):
    piece = np.r_[sentence, np.zeros(7 * RATE - sentence.size, np.float32)]
    audio = np.tile(piece, 90)
    tracemalloc.start()
    out = converters["voice"].convert(audio, RATE)
    extra = tracemalloc.get_traced_memory()[1] - out.nbytes
    tracemalloc.stop()
    assert extra < 40e6
    np.testing.assert_array_equal(converters["voice"].convert(audio, RATE, workers=3), out)
    envelopes = np.sqrt(np.square(out).reshape(90, -1, 320).mean(axis=2))
    assert np.corrcoef(envelopes)[0].min() > 0.97


def test_threads_and_processes_share_a_converter(converters, sentence):
    convert = converters["voice"].convert
    expected = convert(sentence, RATE)
    for pool in (
        ThreadPoolExecutor(4),
        *(ProcessPoolExecutor(2, get_context(how)) for how in ("fork", "spawn")),
    ):
        with pool:
            for out in pool.map(convert, [sentence] * 6, [RATE] * 6):
                np.testing.assert_array_equal(out, expected)


@pytest.mark.parametrize("workers", [1, 3])
def test_convert_many_is_lazy_and_ordered(converters, sentence, workers):
    sizes = itertools.count(4000, 100)
    results = converters["voice"].convert_many(
        ((sentence[:size], RATE) for size in sizes), workers=workers
    )
    assert [out.size for out in itertools.islice(results, 5)] == [4000, 4100, 4200, 4300, 4400]
    assert next(sizes) <= 4500 + 100 * 2 * workers


@pytest.mark.parametrize(
    ("audio", "rate", "options", "message"),
    [
        ([0, np.inf], RATE, {}, "NaN or infinity"),
        (np.zeros((2, 1000)), RATE, {}, "Transpose"),
        (np.full(9, 20_000.0), RATE, {}, "32768"),
        ([1, 2], RATE, {}, "64-bit"),
        ([0.0], 16, {}, "sample rate"),
        ([0.0], RATE, {"pitch_strength": 50}, "from 0 to 1"),
        ([0.0], RATE, {"semitones": np.nan}, "semitones"),
    ],
)
def test_bad_input(converters, audio, rate, options, message):
    with pytest.raises(InputError, match=message):
        converters["pitch"].convert(audio, rate, **options)
