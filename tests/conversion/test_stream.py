import copy
import pickle
import tracemalloc

import numpy as np
import pytest
import soxr
from scipy import signal
from signals import RATE, band_db, cents, level_db, median_f0, noise, vowel

from fastvc import InputError, metrics, track_pitch


def aligned(stream, audio):
    return np.r_[stream.process(audio), stream.flush()][stream.latency :]


@pytest.mark.parametrize("rate", [8000, 11_025, 16_000, 44_100, 48_000])
@pytest.mark.parametrize("delay_ms", [15, 30, 100])
def test_latency_is_the_measured_delay(converters, sentence, rate, delay_ms):
    audio = soxr.resample(sentence, RATE, rate)
    stream = converters["voice"].stream(
        rate, delay_ms=delay_ms, pitch_strength=0, timbre_strength=0
    )
    assert delay_ms - 5 < 1000 * stream.latency / rate <= delay_ms
    np.testing.assert_allclose(aligned(stream, audio), audio, atol=1e-5)


def test_converted_speech_is_as_late_as_latency_says(converter, sentence):
    outputs = aligned(converter.stream(RATE), sentence), converter.convert(sentence, RATE)
    a, b = (np.convolve(np.abs(out), np.hanning(320)) for out in outputs)
    assert abs(signal.correlate(a, b).argmax() - (b.size - 1)) < 0.002 * RATE


@pytest.mark.parametrize(("rate", "delay_ms"), [(RATE, 30), (44_100, 15)])
def test_any_split_into_blocks_gives_the_same_samples(converter, sentence, rate, delay_ms):
    audio, stream = soxr.resample(sentence, RATE, rate), converter.stream(rate, delay_ms=delay_ms)
    expected = stream.process(audio)
    stream.reset()
    sizes = np.random.default_rng(0).choice([0, 1, 1, 1, 7, 160, 480, 5000], 300)
    np.testing.assert_array_equal(
        np.concatenate([stream.process(b) for b in np.split(audio, sizes.cumsum())]), expected
    )


def test_pitch_and_timbre_agree_with_file_conversion(converters, sentence):
    live, whole = (
        aligned(converters["meanvar"].stream(RATE), sentence),
        converters["meanvar"].convert(sentence, RATE),
    )
    assert np.mean(np.abs(cents(track_pitch(live, RATE), track_pitch(whole, RATE))) < 100) > 0.93
    for name in ("voice", "any"):
        sounds = (
            converters[name].convert(sentence, RATE),
            aligned(converters[name].stream(RATE), sentence),
            sentence,
        )
        whole, live, source = (metrics.Features.of(sound, RATE) for sound in sounds)
        assert metrics.compare(live, whole).mcd_db < 0.55 * metrics.compare(source, whole).mcd_db


def test_other_layouts_and_in_place_output(converters, sentence):
    integers = np.round(sentence * 32767).astype(np.int16)
    plain = integers / np.float32(32768)
    expected = converters["voice"].stream(RATE).process(plain)
    stereo = np.empty((plain.size, 2))
    assert converters["voice"].stream(RATE).process(np.c_[integers, integers], out=stereo) is stereo
    np.testing.assert_array_equal(stereo, np.c_[expected, expected])
    converters["voice"].stream(RATE).process(plain, out=plain)
    np.testing.assert_array_equal(plain, expected)
    with pytest.raises(InputError, match="out must be"):
        converters["voice"].stream(RATE).process(plain, out=plain[1:])


def test_an_inverted_channel_is_turned_over_for_any_split(converters, sentence, her_sentence):
    stream, channels = converters["pitch"].stream(RATE), np.c_[sentence, -sentence]
    expected = stream.process(sentence)
    stream.reset()
    np.testing.assert_array_equal(stream.process(channels), expected)
    channels[:, 1] += np.resize(her_sentence, sentence.size)  # near the limit, so it wavers
    outputs = []
    for count in 1, 77:
        stream.reset()
        outputs.append(np.concatenate([*map(stream.process, np.array_split(channels, count))]))
    np.testing.assert_array_equal(*outputs)


@pytest.mark.parametrize("channels", [(), (2,)])
def test_process_allocates_no_buffers(converter, sentence, channels):
    stream, block = converter.stream(48_000), np.resize(sentence, (4000, *channels))
    out = np.empty_like(block)
    tracemalloc.start()
    for _ in range(50):
        stream.process(block, out=out)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4000  # a few array views; one buffer of this length would be 16,000 bytes


def test_streams_are_independent(converter, sentence, her_sentence):
    expected = converter.stream(RATE).process(sentence)
    first, second, parts = converter.stream(RATE), converter.stream(RATE, semitones=5), []
    for block in np.array_split(sentence, 50):
        parts.append(first.process(block))
        second.process(her_sentence[: block.size])
    np.testing.assert_array_equal(np.concatenate(parts), expected)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("value", [np.nan, np.inf, 1e30])
def test_a_bad_block_is_silence_and_is_counted(converter, sentence, value, dtype):
    blocks = np.array_split(sentence.astype(dtype), 100)
    clean, spoiled = converter.stream(RATE), converter.stream(RATE)
    for n, block in enumerate(blocks):
        bad = np.where(np.arange(block.size) == 5, value, block).astype(dtype)
        np.testing.assert_allclose(
            spoiled.process(bad if n == 8 else block),
            clean.process(0 * block if n == 8 else block),
            atol=0.02 * (n >= 8),
        )
    assert (spoiled.bad_blocks, clean.bad_blocks) == (1, 0)


def test_controls_glide_without_clicks(converters):
    audio, stream, parts = vowel(120, 3)[0], converters["voice"].stream(RATE), []
    settings = [
        {},
        {"semitones": 7},
        {"timbre_strength": 0},
        {"pitch_strength": 0, "semitones": 0},
        {"timbre_strength": 1},
        {"pitch_strength": 1},
    ]
    for block, controls in zip(np.array_split(audio, 6), settings, strict=True):
        stream.set(**controls)
        parts.append(stream.process(block))
    pitches = [median_f0(track_pitch(part[4000:], RATE)) for part in parts]
    assert pitches[1] > 1.25 * pitches[0]
    assert pitches[3] == pytest.approx(120, rel=0.01)
    # A click would stand out in the third difference.
    roughness = np.abs(np.diff(np.concatenate(parts), 3, prepend=[0] * 3)).reshape(6, -1)
    assert roughness[1:, :2400].max() < 1.5 * roughness[:, 4000:].max()


@pytest.mark.parametrize("level", [0, 0.003])
def test_minutes_of_silence_or_noise_change_little(converter, man, sentence, level):
    outputs, speech = [], sentence + noise(sentence.size, level, seed=1)
    for pause_s in (1, 120):
        stream = converter.stream(RATE)
        stream.process(man[: 8 * RATE])
        stream.process(noise(pause_s * RATE, level))
        outputs.append(aligned(stream, speech))
    assert np.median(np.abs(cents(*(track_pitch(out, RATE)[:300] for out in outputs)))) < 40
    assert level_db(outputs[1]) == pytest.approx(level_db(outputs[0]), abs=0.5)


def test_no_drift_over_ten_minutes(converters, sentence):
    piece = soxr.resample(
        np.r_[sentence, np.zeros(7 * RATE - sentence.size, np.float32)], RATE, 11_025
    )
    stream = converters["voice"].stream(11_025)
    envelopes = [
        np.sqrt(np.square(stream.process(piece)).reshape(-1, 225).mean(axis=1)) for _ in range(86)
    ]
    assert np.corrcoef(envelopes[2], envelopes[-1])[0, 1] > 0.99


def test_loud_and_offset_input(converter, sentence):
    out = aligned(converter.stream(RATE), (8 * sentence).clip(-1, 1))
    assert np.abs(out).max() <= 1
    plain, offset = (
        aligned(converter.stream(RATE), np.r_[np.zeros(RATE), sentence] + dc) - dc
        for dc in (0, 0.2)
    )
    assert level_db(offset) == pytest.approx(level_db(plain), abs=0.5)


def test_bad_options(converters):
    with pytest.raises(InputError, match="delay_ms"):
        converters["pitch"].stream(RATE, delay_ms=5)
    with pytest.raises(InputError, match="timbre_strength"):
        converters["pitch"].stream(RATE).set(timbre_strength=2)


def test_upsampled_telephone_audio_streams_as_it_would_at_its_own_rate(converters, sentence):
    narrow = soxr.resample(sentence, RATE, 8000)
    expected = soxr.resample(converters["voice"].stream(8000).process(narrow), 8000, RATE)[RATE:]
    out = converters["voice"].stream(RATE).process(soxr.resample(narrow, 8000, RATE))[RATE:]
    assert band_db(out, RATE, 5000, 8000) < band_db(out, RATE, 300, 3400) - 45
    for band_hz in (300, 1000), (1000, 2000), (2000, 3400):
        assert band_db(out, RATE, *band_hz) == pytest.approx(
            band_db(expected, RATE, *band_hz), abs=1.5
        )


@pytest.mark.parametrize(
    "duplicate", [copy.copy, copy.deepcopy, lambda stream: pickle.loads(pickle.dumps(stream))]
)
def test_a_copy_goes_on_from_the_same_point_alone(converter, sentence, duplicate):
    stream, unforked = (converter.stream(RATE, delay_ms=40) for _ in range(2))
    for one in stream, unforked:
        one.set(semitones=2)
        one.process(sentence[:25_000])
    twin, expected = duplicate(stream), unforked.process(sentence[25_000:])
    for one in twin, stream:
        np.testing.assert_array_equal(one.process(sentence[25_000:]), expected)
    for one in twin, unforked:
        one.reset()
    np.testing.assert_array_equal(twin.process(sentence), unforked.process(sentence))
