import shutil
import subprocess

import numpy as np
import parselmouth
import pytest
from parselmouth.praat import call
from signals import RATE, cents

from fastvc import InputError, track_pitch
from fastvc.io.f0_files import read_f0, write_f0

SUFFIXES = ["PitchTier", "lf0", "npy", "csv", "PITCHTIER"]
PRAAT_FORMS = ["text", "short text", "PitchTier spreadsheet", "headerless spreadsheet"]
TIER = 'File type = "ooTextFile"\nObject class = "PitchTier"\n\n'


@pytest.fixture(scope="module")
def f0(her_sentence):
    return track_pitch(her_sentence, RATE)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_round_trip(f0, tmp_path, suffix):
    for contour in f0, 0 * f0, np.where(f0 > 0, f0, np.nan), np.array([123.0]):
        write_f0(tmp_path / f"a.{suffix}", contour)
        found = read_f0(tmp_path / f"a.{suffix}")
        assert (found.dtype, found.shape) == (np.float32, contour.shape)
        np.testing.assert_allclose(found, np.nan_to_num(contour), rtol=1e-5)


def test_praat_opens_our_tiers(f0, tmp_path):
    write_f0(tmp_path / "a.PitchTier", f0)
    tier, frames = parselmouth.read(str(tmp_path / "a.PitchTier")), np.flatnonzero(f0)
    assert call(tier, "Get number of points") == frames.size
    theirs = [call(tier, "Get value at time", frame / 200) for frame in frames[::20]]
    np.testing.assert_allclose(theirs, f0[frames[::20]], rtol=1e-5)
    write_f0(tmp_path / "a.PitchTier", [0])
    assert call(parselmouth.read(str(tmp_path / "a.PitchTier")), "Get number of points") == 0


@pytest.mark.parametrize("form", PRAAT_FORMS)
def test_we_open_the_tiers_of_praats_analysis(her_sentence, f0, tmp_path, form):
    pitch = parselmouth.Sound(her_sentence.astype(float), RATE).to_pitch()
    call(call(pitch, "Down to PitchTier"), f"Save as {form} file", str(tmp_path / "a.PitchTier"))
    ours = read_f0(tmp_path / "a.PitchTier", duration_s=her_sentence.size / RATE)
    theirs = np.nan_to_num([pitch.get_value_at_time(n / 200) for n in range(f0.size)])
    assert ours.shape == theirs.shape
    np.testing.assert_allclose(ours, theirs, rtol=1e-5)


def test_a_drawn_tier_is_joined_as_praat_joins_it(tmp_path):
    tier, path = call("Create PitchTier", "drawn", 0, 1), tmp_path / "a.PitchTier"
    call(tier, "Save as text file", str(path))
    np.testing.assert_array_equal(read_f0(path), np.zeros(201))
    for point in (0.123, 100), (0.5, 240), (0.81, 90):
        call(tier, "Add point", *point)
        call(tier, "Save as text file", str(path))
        theirs = [call(tier, "Get value at time", n / 200) for n in range(201)]
        np.testing.assert_allclose(read_f0(path), theirs, rtol=1e-6)


@pytest.mark.parametrize("step_s", [0.005, 0.01])
@pytest.mark.parametrize("semitones", [0.5, 2, 4])
def test_a_stylised_tier_is_joined_as_praat_joins_it(sentence, tmp_path, step_s, semitones):
    tier = call(
        parselmouth.Sound(sentence.astype(float), RATE).to_pitch(step_s), "Down to PitchTier"
    )
    call(tier, "Stylize", semitones, "Semitones")
    call(tier, "Save as text file", str(tmp_path / "a.PitchTier"))
    ours = read_f0(tmp_path / "a.PitchTier")
    theirs = [call(tier, "Get value at time", n / 200) for n in range(0, ours.size, 7)]
    np.testing.assert_allclose(ours[::7], theirs, rtol=1e-5)


def test_a_point_drawn_among_frames_is_joined_to_them(tmp_path):
    path, contour = (
        tmp_path / "a.PitchTier",
        np.repeat([100.0, 0, 100, 0, 100, 0], [20] * 4 + [1, 9]),
    )
    write_f0(path, contour)
    tier = parselmouth.read(str(path))
    call(tier, "Add point", 0.1512, 200)
    call(tier, "Save as text file", str(path))
    contour[20:40] = [call(tier, "Get value at time", n / 200) for n in range(20, 40)]
    np.testing.assert_allclose(read_f0(path), contour, rtol=1e-5)


@pytest.mark.skipif(not shutil.which("sptk"), reason="Debian's sptk is not installed")
def test_sptk_reads_and_writes_the_same_lf0(her_sentence, f0, tmp_path):
    def sptk(command, data):
        return subprocess.run(["sptk", *command.split()], input=data, capture_output=True).stdout

    samples, path = (32768 * her_sentence).tobytes(), tmp_path / "a.lf0"
    path.write_bytes(sptk("pitch -H 500 -o 2", samples))
    theirs = np.frombuffer(sptk("pitch -H 500 -o 1", samples), np.float32)
    np.testing.assert_allclose(read_f0(path), theirs, rtol=1e-5)
    assert np.median(np.abs(cents(theirs[:1000], f0[:1000]))) < 30
    write_f0(path, f0)
    back = sptk("sopr -magic -1e+10 -EXP -MAGIC 0", path.read_bytes())
    np.testing.assert_allclose(np.frombuffer(back, np.float32), f0, rtol=1e-5)


@pytest.mark.parametrize(
    "text",
    [
        "0,0\n0.005,100.5\n0.01,110\n0.015,0",
        "\ufeffTime (s);F0 (Hz)\r\n0;\r\n0,005;100,5\r\n\r\n0,01;110\r\n0,015;NA\r\n;\r\n",
        'Take 1\n\n"f0","time"\n"nan","0"\n"100.5","0.005"\n"110","0.01"\n,"0.015"\n',
        "Time_s   F0_Hz\n0   --undefined--\n0.005   100.5\n0.01   110\n0.015   --undefined--\n",
        ",time,frequency,confidence\n0,0,,0\n1,0.005,100.5,1\n2,0.01,110,1\n3,0.015,,0\n",
        "# made by hand\ntime_ms\tpitch\n0\t\n5\t100.5\n# the peak\n10\t110\n15\t\n",
        "timeMs,f0Hz\n0,0\n5,100.5\n10,110\n15,0",
        "TIMEMS|PITCH\n0|0\n5|100,5\n10|110\n15|0",
        "# time_ms f0\n0 0\n5 100.5\n10 110\n15 0",
        "Time (\u00b5s) F0 (Hz)\n0 0\n5000 100.5\n10000 110\n15000 0",
        "2024 takes\nRate,16000\ntime,f0\nms,\n0,0\n5,100.5\n10,110\n15,0",
        "file,frameTime,F1_Hz,pitch_midi,pitch_hz\nx,0,1,1,0\nx,.005,1,1,100.5\nx,.01,1,1,110\n"
        "x,.015,1,1,0",
        "# time f0\n0 0\n5e-3 1.005e2\n1e-2 110\n1.5e-2 0\n",
    ],
)
def test_tables_as_people_save_them(tmp_path, text):
    (tmp_path / "a.csv").write_bytes(text.encode())
    assert read_f0(tmp_path / "a.csv").tolist() == [0, 100.5, 110, 0]


def test_other_steps_are_put_on_the_grid_and_not_joined_across_gaps(tmp_path):
    (tmp_path / "a.csv").write_text("0.02,100\n0.04,120\n0.06,140\n0.12,300\n0.14,300\n")
    rise = [100, 100, *range(100, 141, 5), 140, 140]
    expected = [0, 0, *rise, *[0] * 7, *[300] * 9, 0, 0]
    assert read_f0(tmp_path / "a.csv", duration_s=0.16).tolist() == expected


def test_arrays_as_other_tools_save_them(tmp_path):
    for array in np.array([[np.nan], [100], [110]]), np.array([0, 100, 110], ">i2"):
        np.save(tmp_path / "a.npy", array)
        assert read_f0(tmp_path / "a.npy").tolist() == [0, 100, 110]
    for array, message in (np.array([print]), "not a NumPy array"), (np.ones((2, 9)), "shape"):
        np.save(tmp_path / "a.npy", array)
        with pytest.raises(InputError, match=message):
            read_f0(tmp_path / "a.npy")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", "0,100", "must be PitchTier, lf0, npy or csv"),
        ("a.csv", "", "no rows"),
        ("a.csv", "100\n110\n", "one column of seconds"),
        ("a.csv", "frame,f0\n0,100\n1,110\n", "one column of seconds"),
        ("a.csv", "time,f0_source,f0_target\n0,100,200\n", "one column of seconds"),
        ("a.csv", "time,f0\n0,100\n0,005,100,5\n", "line 3: expected 2 columns"),
        ("a.csv", "0,100\n0.01,high\n", "line 2: expected a number"),
        ("a.csv", "0.2,100\n0.1,100\n", "0.1 s follows 0.2 s"),
        ("a.csv", "time_frames,f0\n0,100\n1,110\n", "unit of 'time_frames' is not clear"),
        ("a.csv", "time,f0\nsamples,Hz\n0,100\n80,110\n", "unit of 'time samples' is not clear"),
        ("a.csv", "time,pitchMidi\n0,60\n", "'pitchMidi' is not in Hz"),
        ("a.csv", "time,f0\ns,cents\n0,900\n", "'f0 cents' is not in Hz"),
        ("a.csv", "time,F1_Hz\n0,500\n", "one column of seconds"),
        ("a.csv", "0,4.6\n", "must be in Hz"),
        ("a.csv", "1e9,100\n", "a time in seconds"),
        ("a.PitchTier", TIER + "0\n1\n2\n0.1\n100\n", "cut off"),
        ("a.PitchTier", TIER + "0\n1e9\n0\n", "length in seconds"),
        ("a.PitchTier", TIER.replace("PitchTier", "Pitch 1"), "Down to PitchTier"),
        ("a.lf0", "", "empty"),
        ("a.lf0", "4.605", "cut off"),
        ("a.lf0", np.float32([100, 110]).tobytes(), "floats of log Hz"),
        ("a.lf0", np.log([100, 110]).tobytes(), "32-bit floats"),
        ("a.npy", "100 110", "not a NumPy array"),
    ],
)
def test_bad_files(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    with pytest.raises(InputError, match=f"{name}: .*{message}"):
        read_f0(tmp_path / name)


def test_bad_contours_write_nothing(tmp_path):
    for name, contour in ("a.csv", []), ("a.lf0", [4.6]), ("a.npy", [[1], []]), ("a.wav", [100]):
        with pytest.raises(InputError, match=name):
            write_f0(tmp_path / name, contour)
    assert not list(tmp_path.iterdir())
