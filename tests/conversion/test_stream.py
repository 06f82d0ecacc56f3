import copy
import pickle
import tracemalloc

import numpy as np
import pytest
import soxr
from scipy import signal
from signals import RATE, band_db, cents, level_db, median_f0, noise, vowel

from fastvc import InputError, metrics, track_pitch
from fastvc.content.encoder import encode, encoder_weights
from fastvc.conversion.streams import stream as streams
from fastvc.dsp.signal import Signal
from fastvc.kernels.streams.engine import FRAME


@pytest.fixture(params=["voice", "any", "gmm", "gmm-any", "pitch"])
def converter(request, converters):
    return converters[request.param]


@pytest.fixture(params=["voice", "gmm"])
def voice(request, converters):
    """A converter of each timbre method."""
    return converters[request.param]


def aligned(stream, audio):
    return np.r_[stream.process(audio), stream.flush()][stream.latency :]


@pytest.mark.parametrize("rate", [8000, 11_025, 16_000, 44_100, 48_000])
@pytest.mark.parametrize("delay_ms", [15, 30, 100])
def test_latency_is_the_measured_delay(voice, sentence, rate, delay_ms):
    audio = soxr.resample(sentence, RATE, rate)
    stream = voice.stream(rate, delay_ms=delay_ms, pitch_strength=0, timbre_strength=0)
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
    for name in ("gmm", "gmm-any", "voice", "any"):
        sounds = (
            converters[name].convert(sentence, RATE, resynthesis="psola"),
            aligned(converters[name].stream(RATE), sentence),
            sentence,
        )
        whole, live, source = (metrics.Features.of(sound, RATE) for sound in sounds)
        assert metrics.compare(live, whole).mcd_db < 0.55 * metrics.compare(source, whole).mcd_db


def state_of(stream):
    """The engine, the filter and the method's mapping."""
    return stream._process.args


@pytest.mark.parametrize("seconds", [0.5, 3.5])  # before the engine slides, and after
def test_the_rows_are_those_of_the_causal_file_encoding(converters, sentence, seconds):
    stream, size = converters["voice"].stream(RATE, delay_ms=100), round(seconds * RATE)
    stream.process(sentence[:size])
    engine, _, (encoder, decoder) = state_of(stream)
    heard = np.r_[np.zeros(round(streams._LEAD_IN_S * RATE), np.float32), sentence]
    expected = encode(Signal(heard, RATE), is_causal=True)
    kept, stop = (engine.counters[FRAME] + 2) // 4, encoder.counters[0]
    assert stop == round(50 * seconds) + 1
    first = stop - kept
    np.testing.assert_allclose(encoder.content[:kept], expected.content[first:stop], atol=1e-5)
    np.testing.assert_allclose(
        encoder.cues[: 2 * kept], expected.cues[2 * first : 2 * stop], atol=1e-5
    )
    # Each row but the newest was decoded with both of its neighbours.
    f0_hz = np.zeros(4 * stop, np.float32)
    source_hz, target_hz = engine.contours[:2, : 4 * kept]
    f0_hz[4 * first :] = np.where(target_hz > 0, target_hz, source_hz)
    envelopes = converters["voice"].timbre.prepared.target.decode(expected, f0_hz)[
        2 * first : 2 * stop
    ]
    errors = np.abs(decoder.envelopes[: 2 * kept] - envelopes).max(axis=1)
    assert np.mean(errors < 1e-5) > 0.6  # the F0 of the others was revised later


def test_streams_share_the_weights_and_keep_no_copy(converters):
    stream, trained = converters["voice"].stream(RATE), converters["voice"].timbre.prepared
    encoder, decoder = state_of(stream)[2]
    assert encoder.weights is encoder_weights(is_causal=True)
    assert decoder.weights is trained.target.weights
    weights = list(streams._arrays((encoder.weights, decoder.weights)))
    assert not any(np.shares_memory(a, b) for a, _ in stream._state for b in weights)


@pytest.mark.parametrize("name", ["voice", "any"])
def test_tones_between_phrases_pass_unchanged(converters, sentence, name):
    times = np.arange(2 * RATE) / RATE
    note = sum(0.05 / k**2 * np.sin(2 * np.pi * 220 * k * times) for k in range(1, 6))
    stream = converters[name].stream(RATE, semitones=2)
    out = aligned(stream, np.r_[sentence, note, sentence])
    np.testing.assert_allclose(
        out[sentence.size :][RATE : -RATE // 10 + note.size], note[RATE : -RATE // 10], atol=1e-5
    )
    before, after = (
        median_f0(track_pitch(part, RATE)) for part in (out[: sentence.size], out[-sentence.size :])
    )
    assert before > 1.5 * median_f0(track_pitch(sentence, RATE))
    assert after == pytest.approx(before, rel=0.1)


def test_phrases_are_converted_from_their_first_voiced_frames(converters, man):
    audio = man[: 30 * RATE]
    source_hz = track_pitch(audio, RATE)
    frames = np.flatnonzero(source_hz)
    onsets = frames[np.diff(frames, prepend=-100) >= 100]  # after half a second without a voice
    early = (onsets[:, None] + np.arange(10)).ravel()
    shifted = {}
    for name in "voice", "pitch":
        out_hz = track_pitch(aligned(converters[name].stream(RATE), audio), RATE)
        shifted[name] = np.mean(cents(out_hz[early], source_hz[early]) > 300)
    assert onsets.size >= 5
    assert shifted["voice"] > shifted["pitch"] - 0.1 > 0.6


def test_a_whisper_gets_the_timbre_and_no_pitch(converters, sentence):
    spectra = signal.stft(sentence, nperseg=96)[2]  # too short to hold the harmonics
    phases = np.random.default_rng(0).uniform(0, 2 * np.pi, spectra.shape)
    whisper = signal.istft(np.abs(spectra) * np.exp(1j * phases))[1]
    whisper = signal.sosfilt(signal.butter(4, 400, "high", fs=RATE, output="sos"), whisper)
    out = aligned(converters["voice"].stream(RATE), whisper)
    assert level_db(out - whisper) > level_db(whisper) - 6
    assert np.mean(track_pitch(out, RATE) > 0) < 0.1


def test_controls_take_hold_in_the_middle_of_speech(voice, sentence):
    stream, half = voice.stream(RATE), sentence.size // 2
    stream.process(sentence[:half])
    stream.set(pitch_strength=0, timbre_strength=0)
    settled = RATE // 2
    np.testing.assert_allclose(
        aligned(stream, sentence[half:])[settled:], sentence[half + settled :], atol=1e-5
    )


def test_other_layouts_and_in_place_output(voice, sentence):
    integers = np.round(sentence * 32767).astype(np.int16)
    plain = integers / np.float32(32768)
    expected = voice.stream(RATE).process(plain)
    stereo = np.empty((plain.size, 2))
    assert voice.stream(RATE).process(np.c_[integers, integers], out=stereo) is stereo
    np.testing.assert_array_equal(stereo, np.c_[expected, expected])
    voice.stream(RATE).process(plain, out=plain)
    np.testing.assert_array_equal(plain, expected)
    with pytest.raises(InputError, match="out must be"):
        voice.stream(RATE).process(plain, out=plain[1:])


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
    audio, stream, parts = vowel(120, 3)[0], converters["gmm"].stream(RATE), []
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


def test_no_drift_over_ten_minutes(voice, sentence):
    piece = soxr.resample(
        np.r_[sentence, np.zeros(7 * RATE - sentence.size, np.float32)], RATE, 11_025
    )
    stream = voice.stream(11_025)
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


def test_upsampled_telephone_audio_streams_as_it_would_at_its_own_rate(voice, sentence):
    narrow = soxr.resample(sentence, RATE, 8000)
    expected = soxr.resample(voice.stream(8000).process(narrow), 8000, RATE)[RATE:]
    out = voice.stream(RATE).process(soxr.resample(narrow, 8000, RATE))[RATE:]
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
