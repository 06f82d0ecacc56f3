"""Files as FFmpeg and recorders leave them: whole ones are read whole, and cut ones refused."""

import io
import os
import subprocess
import sys
from types import SimpleNamespace

import av
import numpy as np
import pytest
import soundfile
from signals import RATE, level_db

from fastvc import InputError, read_audio, write_audio
from fastvc.io import framing, writing
from fastvc.io.reading import open_audio
from fastvc.io.recordings import Recording

CODECS = {
    "wav": "pcm_s16le", "aiff": "pcm_s16be", "au": "pcm_s16be", "caf": "pcm_s16le",
    "w64": "pcm_s16le", "flac": "flac", "mp3": "libmp3lame", "adts": "aac", "ogg": "libopus",
    "webm": "libopus", "matroska": "flac", "mp4": "aac", "avi": "libmp3lame", "flv": "aac",
}  # fmt: skip


def encode(format_, *tracks, is_piped=False, rate=RATE, video_s=0, default=0):
    data = io.BytesIO()
    flags = {"movflags": "frag_keyframe+empty_moov"} if format_ == "mp4" else {}
    sink = SimpleNamespace(write=data.write) if is_piped else data
    with av.open(sink, "w", format_, container_options=flags if is_piped else {}) as container:
        options = {"abr": "1"} if format_ == "mp3" else {}  # a varying bit rate hides the length
        streams = [
            container.add_stream(CODECS[format_], rate, options, layout="mono") for _ in tracks
        ]
        streams[default].disposition = av.stream.Disposition.default
        if video_s:
            video = container.add_stream("mpeg4", 1, width=16, height=16)
            for _ in range(video_s):
                container.mux(video.encode(av.VideoFrame(16, 16, "yuv420p")))
            container.mux(video.encode(None))
        for stream, audio in zip(streams, tracks, strict=True):
            frame = av.AudioFrame.from_ndarray(audio[None], "fltp", "mono")
            frame.rate, frame.pts = rate, 0
            container.mux([*stream.encode(frame), *stream.encode(None)])
    return data.getvalue()


@pytest.fixture
def speech(man):
    return man[: 6 * RATE]


@pytest.fixture
def saved(tmp_path):
    def save(data, name="a.wav"):
        (tmp_path / name).write_bytes(data)
        return tmp_path / name

    return save


def assert_is(path, speech):
    audio = read_audio(path, rate=RATE)[0]
    assert audio.size == pytest.approx(speech.size, abs=0.2 * RATE)
    assert level_db(audio) == pytest.approx(level_db(speech), abs=1)
    assert Recording(str(path), "").duration_s() == pytest.approx(audio.size / RATE, abs=1e-3)


@pytest.mark.parametrize("is_piped", [False, True])
@pytest.mark.parametrize("format_", CODECS)
def test_the_content_picks_the_decoder_and_no_length_is_needed(saved, speech, format_, is_piped):
    data = encode(format_, speech, is_piped=is_piped)
    for name in "a.wav", "a.m4a", "a.mp3", "a.raw":
        assert_is(saved(data, name), speech)


@pytest.mark.parametrize("format_", CODECS)
def test_a_cut_file_is_refused(saved, speech, format_):
    data = encode(format_, speech)
    with pytest.raises(InputError, match=r"a\.wav: .*cut off"):
        read_audio(saved(data[: len(data) * 3 // 5]))


def test_a_cut_between_two_packets_is_refused(tmp_path, saved, speech):
    with (
        av.open(saved(encode("mp4", speech))) as source,
        av.open(tmp_path / "a.mp4", "w", container_options={"movflags": "faststart"}) as copy,
    ):
        stream = copy.add_stream_from_template(source.streams[0])
        for packet in filter(lambda packet: packet.size, source.demux()):
            packet.stream = stream
            copy.mux(packet)
    with av.open(tmp_path / "a.mp4") as container:
        position = [packet.pos for packet in container.demux()][50]
    with pytest.raises(InputError, match="cut off"):
        read_audio(saved((tmp_path / "a.mp4").read_bytes()[:position]))


@pytest.mark.parametrize("format_", ["wav", "flac", "mp3", "adts", "ogg"])
def test_a_tag_at_the_end_is_no_cut(saved, speech, format_):
    data = encode(format_, speech, is_piped=format_ != "wav")
    assert_is(saved(data + b"TAG" + bytes(125)), speech)


@pytest.mark.parametrize("format_", ["flac", "mp3", "ogg"])
def test_joined_files_are_read_to_the_end(saved, speech, format_):
    audio = read_audio(saved(encode(format_, speech) + encode(format_, speech)), rate=RATE)[0]
    assert audio.size / RATE == pytest.approx(12, abs=0.3)


def test_both_decoders_give_the_same_mp3(saved, speech):
    data = encode("mp3", speech)
    np.testing.assert_allclose(
        read_audio(saved(data))[0], read_audio(saved(data + bytes(9)))[0], atol=1e-4
    )


def test_many_channels_through_ffmpeg(tmp_path, saved, speech):
    write_audio(whole := tmp_path / "whole.wav", speech[:, None] * ([1, -1] * 6), RATE)
    data = whole.read_bytes()
    np.testing.assert_allclose(
        read_audio(saved(data[:40] + bytes(4) + data[44:]))[0], speech, atol=1e-4
    )


def test_a_change_of_rate_keeps_the_timing(saved, speech):
    data = encode("mp3", speech) + encode("mp3", speech, rate=2 * RATE)
    assert read_audio(saved(data), rate=RATE)[0].size / RATE == pytest.approx(9, abs=0.3)


def test_an_ogg_that_was_never_closed(saved, speech):
    data = encode("ogg", speech)
    assert read_audio(saved(data[: data.rindex(b"OggS")]), rate=RATE)[0].size > 4.9 * RATE


def test_a_flac_that_understates_its_length_or_is_damaged(saved, speech):
    data = encode("flac", speech)
    short = read_audio(saved(data[:22] + RATE.to_bytes(4, "big") + data[26:]))[0]
    np.testing.assert_array_equal(short, read_audio(saved(data))[0])
    with pytest.raises(InputError, match="damaged"):
        read_audio(saved(data[:40_000] + bytes(99) + data[40_099:]))


@pytest.mark.parametrize("size", [0, 0x7FFF_F000, 0x8000_0000, 0xFFFF_FFFF, 1000])
def test_a_wav_runs_on_past_a_placeholder(tmp_path, saved, speech, size, monkeypatch):
    monkeypatch.setattr(framing, "_PLACEHOLDERS", (*framing._PLACEHOLDERS, [1000]))  # for 2 GiB
    write_audio(whole := tmp_path / "whole.wav", speech, RATE)
    data, stated = whole.read_bytes(), size.to_bytes(4, "little")
    path = saved(data[:4] + stated + data[8:40] + stated + data[44:])
    np.testing.assert_array_equal(read_audio(path)[0], read_audio(whole)[0])


@pytest.mark.parametrize("format_", ["mp4", "matroska"])
def test_a_video_gives_its_default_track_and_may_outlast_it(saved, speech, format_):
    assert_is(saved(encode(format_, speech / 9, speech, video_s=9, default=1)), speech)


@pytest.mark.parametrize("format_", ["wav", "flac", "mp3", "webm", "ogg"])
def test_spans_of_a_file_that_states_no_length(saved, speech, format_):
    path = saved(encode(format_, np.r_[speech, 0 * speech], is_piped=True))
    whole, rate = read_audio(path)
    for start_s in 3, 11:
        with open_audio(path) as reader:
            reader.restrict(start_s, start_s + 1)
            np.testing.assert_allclose(
                reader.read_rest(), whole[start_s * rate :][:rate], atol=0.01
            )
    with pytest.raises(InputError, match="passes the end"), open_audio(path) as reader:
        reader.restrict(11, 14)
        reader.read_rest()


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.wav", "ffconcat version 1.0\nfile b.mp3\n"),
        ("a.m3u8", "#EXTM3U\n#EXT-X-TARGETDURATION:6\n#EXTINF:6,\nb.mp3\n#EXT-X-ENDLIST\n"),
    ],
)
def test_a_playlist_opens_no_other_file(saved, speech, name, text):
    saved(encode("mp3", speech), "b.mp3")
    with av.open(path := saved(text.encode(), name)) as unguarded:
        assert unguarded.streams.audio
    with pytest.raises(InputError, match="not a readable audio"):
        read_audio(path)


def test_a_named_pipe_is_refused_without_waiting(tmp_path):
    os.mkfifo(tmp_path / "a.wav")
    with pytest.raises(InputError, match="pipe"):
        read_audio(tmp_path / "a.wav")


def test_plain_files_do_not_load_ffmpeg(tmp_path, speech):
    paths = [
        tmp_path / f"a.{suffix}" for suffix in ("wav", "flac", "aiff", "sph", "caf", "opus", "mp3")
    ]
    for path in paths:
        write_audio(path, speech, RATE)
    script = (
        "import sys, fastvc; [*map(fastvc.read_audio, sys.argv[1:])]; print('av' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script, *paths]).strip() == b"False"


def test_past_4_gib_a_wav_is_rf64_and_an_aiff_is_refused(tmp_path, speech, monkeypatch):
    with pytest.raises(InputError, match=r"4 GiB.*flac"):
        write_audio(tmp_path / "a.aiff", np.broadcast_to(np.float32(0), (1 << 30, 2)), RATE)
    monkeypatch.setattr(writing, "MAX_BYTES", 1000)
    with pytest.raises(InputError, match="4 GiB"):  # when the length is not known beforehand
        writing.write_channels(tmp_path / "b", [[speech]], RATE, writing.choose_encoding("wav"))
    write_audio(tmp_path / "a.wav", speech, RATE)
    assert soundfile.info(tmp_path / "a.wav").format == "RF64"
    assert_is(tmp_path / "a.wav", speech)
