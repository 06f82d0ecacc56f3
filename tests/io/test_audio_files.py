import av
import numpy as np
import pytest
import soundfile
import soxr
from signals import RATE, level_db, median_f0, vowel

from fastvc import InputError, read_audio, track_pitch, write_audio
from fastvc.audio import as_audio
from fastvc.io.reading import open_audio

LOSSLESS = [
    *[
        ("a.wav", "WAV", subtype)
        for subtype in ("PCM_U8", "PCM_16", "PCM_24", "PCM_32", "FLOAT", "ULAW")
    ],
    ("a.WAV", "WAVEX", "PCM_16"),
    ("a.flac", "FLAC", "PCM_16"),
    ("a.aiff", "AIFF", "PCM_16"),
    ("a.sph", "NIST", "PCM_16"),
]
LOSSY = ["a.ogg", "a.opus", "a.mp3", "a.M4A", "a.webm", "a.mp4", "a.aac"]


def write_lossy(path, audio):
    if path.suffix in (".ogg", ".opus", ".mp3"):
        return write_audio(path, audio, RATE)
    with av.open(str(path), "w") as container:
        stream = container.add_stream(
            "libopus" if path.suffix == ".webm" else "aac", 48_000, layout="stereo"
        )
        frame = av.AudioFrame.from_ndarray(
            np.tile(soxr.resample(audio, RATE, 48_000), (2, 1)), "fltp", "stereo"
        )
        frame.rate, frame.pts = 48_000, 0
        container.mux([*stream.encode(frame), *stream.encode(None)])


@pytest.mark.parametrize(("name", "format_", "subtype"), LOSSLESS)
def test_lossless_formats_read_alike_and_not_when_cut_off(
    tmp_path, sentence, name, format_, subtype
):
    path = tmp_path / name
    soundfile.write(path, sentence, RATE, subtype, format=format_)
    audio, rate = read_audio(path)
    assert (rate, audio.dtype) == (RATE, np.float32)
    np.testing.assert_allclose(
        audio, sentence, atol=0.02 if subtype in ("PCM_U8", "ULAW") else 4e-5
    )
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(InputError, match=f"{name}.*cut off"):
        read_audio(path)


@pytest.mark.parametrize("name", LOSSY)
def test_lossy_formats_read_alike_and_not_when_cut_off(tmp_path, sentence, name):
    path = tmp_path / name
    write_lossy(path, sentence)
    audio, rate = read_audio(path, rate=RATE)
    assert audio.size == pytest.approx(sentence.size, abs=0.06 * RATE)
    assert level_db(audio) == pytest.approx(level_db(sentence), abs=1)
    assert median_f0(track_pitch(audio, rate)) == pytest.approx(
        median_f0(track_pitch(sentence, RATE)), rel=0.03
    )
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(InputError, match=f"{name}.*cut off"):
        read_audio(path)


def test_channels_are_mixed(tmp_path, sentence):
    soundfile.write(tmp_path / "a.wav", np.c_[sentence, 0 * sentence], RATE, "FLOAT")
    np.testing.assert_array_equal(read_audio(tmp_path / "a.wav")[0], sentence / 2)


@pytest.mark.parametrize("signs", [(1, -1), (1, 1, -1), (1, -1, -1, 1)])
def test_an_inverted_channel_does_not_cancel_the_speech(tmp_path, man, signs):
    channels = man[:, None] * np.float32(signs)
    np.testing.assert_allclose(as_audio(channels + 0.1 * np.abs(signs)).std(), man.std(), 0.01)
    np.testing.assert_allclose(as_audio((channels * 127 + 128.5).astype(np.uint8)), man, atol=0.02)
    soundfile.write(tmp_path / "a.wav", channels, RATE, "FLOAT")
    np.testing.assert_allclose(read_audio(tmp_path / "a.wav")[0], man, atol=1e-6)


def test_two_talkers_are_only_averaged(man, woman):
    channels = np.c_[man[: 40 * RATE], woman[: 40 * RATE]]
    np.testing.assert_array_equal(as_audio(channels), channels.mean(axis=1))


def test_the_channels_that_are_given_are_written(tmp_path, man):
    channels = np.c_[man, -man, man[::-1]] / 2
    write_audio(tmp_path / "a.flac", channels, RATE)
    np.testing.assert_allclose(soundfile.read(tmp_path / "a.flac")[0], channels, atol=4e-5)


@pytest.mark.parametrize(
    ("name", "rate", "expected"),
    [("a.opus", 44_100, 48_000), ("a.opus", 22_050, 24_000), ("a.mp3", 96_000, 48_000)],
)
def test_a_codec_gets_a_rate_that_it_has(tmp_path, sentence, name, rate, expected):
    write_audio(tmp_path / name, np.c_[sentence, sentence], rate)
    info = soundfile.info(tmp_path / name)
    assert (info.samplerate, info.channels) == (expected, 2)
    assert info.duration == pytest.approx(sentence.size / rate, abs=1e-3)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.wav", b"", "empty"),
        ("a.wav", b"some notes\n" * 9, "not a readable audio"),
        ("a.wav", None, "No such file"),
    ],
)
def test_files_that_are_not_audio(tmp_path, name, content, message):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=f"{name}: .*{message}"):
        read_audio(tmp_path / name)


def test_nan_in_a_file(tmp_path):
    soundfile.write(tmp_path / "a.wav", [0, np.nan], RATE, "FLOAT")
    with pytest.raises(InputError, match=r"a\.wav: .*NaN"):
        read_audio(tmp_path / "a.wav")


def test_writing_limits_peaks_and_does_not_touch_the_array(tmp_path):
    audio = 10 * vowel(150)[0]
    write_audio(tmp_path / "a.wav", audio, RATE)
    assert np.corrcoef(read_audio(tmp_path / "a.wav")[0], audio)[0, 1] > 0.995
    assert audio.max() > 2


def test_a_failed_write_leaves_the_old_file(tmp_path):
    (tmp_path / "a.mp3").write_text("old")
    with pytest.raises(InputError, match="3 channel"):
        write_audio(tmp_path / "a.mp3", np.zeros((99, 3)), 44_100)
    assert [(p.name, p.read_text()) for p in tmp_path.iterdir()] == [("a.mp3", "old")]


def test_a_container_with_odd_tags_is_read_and_an_unknown_codec_is_named(tmp_path, sentence):
    write_lossy(path := tmp_path / "a.webm", sentence)
    data, expected = path.read_bytes(), read_audio(path)[0]
    path.write_bytes(data.replace(b"Lavf", b"Lav\xe9"))
    np.testing.assert_array_equal(read_audio(path)[0], expected)
    path.write_bytes(data.replace(b"A_OPUS", b"A_WHAT"))
    with pytest.raises(InputError, match="unknown codec"):
        read_audio(path)


def test_an_mp3_decodes_in_blocks_and_spans_as_it_does_whole(tmp_path, man):
    write_audio(path := tmp_path / "a.mp3", man[: 20 * RATE], RATE)
    with open_audio(path) as reader:
        blocks = [reader.read(RATE) for _ in range(20)]
    whole = soundfile.read(path)[0]
    np.testing.assert_allclose(np.concatenate(blocks), whole, atol=1e-5)
    for start_s in range(19):
        with open_audio(path) as reader:
            reader.restrict(start_s, start_s + 1)
            np.testing.assert_allclose(reader.read_rest(), blocks[start_s], atol=1e-6)


@pytest.mark.parametrize("name", ["a.wav", "a.flac", "a.aiff"])
def test_sixteen_bits_round_to_the_nearest_step(tmp_path, name):
    steps = np.array([-32768, -2.6, -0.4, 0, 0.4, 0.6, 32766.7, 32768])
    write_audio(tmp_path / name, steps / 32768, RATE)
    expected = [-32768, -3, 0, 0, 0, 1, 32767, 32767]
    assert soundfile.read(tmp_path / name, dtype="int16")[0].tolist() == expected
    assert (read_audio(tmp_path / name)[0] * 32768).tolist() == expected
