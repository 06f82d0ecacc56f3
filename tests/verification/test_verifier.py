import numpy as np
import pytest
import soxr
from signals import RATE, noise

import fastvc
from fastvc.verification.features import NORMALIZERS


@pytest.fixture
def verifier(verifier_file):
    return fastvc.load(verifier_file)


def test_it_accepts_the_speaker_and_rejects_the_other(verifier, sentence, her_sentence):
    assert verifier.verify("john", sentence, RATE).accepted
    assert not verifier.verify("linda", sentence, RATE).accepted
    assert verifier.identify(her_sentence, RATE)[::3] == ("linda", True)
    verifier.remove("linda")
    assert verifier.identify(her_sentence, RATE)[::3] == ("john", False)


def test_a_decision_is_true_only_if_it_accepts(verifier, sentence):
    assert verifier.verify("john", sentence, RATE)
    assert not verifier.verify("linda", sentence, RATE)
    verifier.remove("john")
    assert not verifier.identify(sentence, RATE)


def test_it_holds_up_in_noise(verifier, sentence):
    noisy = sentence + noise(sentence.size, sentence.std() * 10 ** (-5 / 20))
    assert verifier.identify(noisy, RATE)[::3] == ("john", True)


@pytest.mark.parametrize("normalize", NORMALIZERS)
def test_the_papers_system(background, man, woman, sentence, normalize):
    verifier = fastvc.train_verifier(
        background[::3], preset="paper", normalize=normalize, n_mixtures=32
    )
    verifier.enroll("john", [(man, RATE)])
    verifier.enroll("linda", [(woman, RATE)])
    scores = verifier.score(sentence, RATE)
    assert scores["john"] > max(scores["linda"], 0)


def test_scores_do_not_depend_on_level_rate_layout_or_silence(verifier, sentence):
    expected = verifier.score(sentence, RATE)["john"]
    stereo = (np.c_[sentence, 0 * sentence] * 32767).astype(np.int16)
    for audio, rate, tolerance in [
        (0.01 * sentence, RATE, 0.01),
        (stereo, RATE, 0.05),
        (soxr.resample(sentence, RATE, 44_100), 44_100, 0.15),
        (np.pad(sentence, 5 * RATE), RATE, 0.15),
    ]:
        assert verifier.score(audio, rate)["john"] == pytest.approx(expected, rel=tolerance)


def test_what_is_not_speech_is_refused(verifier, sentence, man, woman):
    times = np.arange(3 * RATE) / RATE
    babble = sum(voice[n * RATE :][: 3 * RATE] for voice in (man, woman) for n in range(0, 48, 3))
    beeps = np.sin(2 * np.pi * 440 * times) * (times % 0.5 < 0.25) + noise(times.size, 0.01)
    gusts = noise(times.size) * (1.1 + np.sin(20 * times))
    for audio in np.zeros(0), np.zeros(1), 0 * times, noise(times.size), babble, beeps, gusts:
        with pytest.raises(fastvc.SpeechError, match="no speech"):
            verifier.score(audio, RATE)
    with pytest.raises(fastvc.SpeechError, match="too little speech"):
        verifier.score(np.pad(sentence[RATE // 2 : RATE], RATE), RATE)
    with pytest.raises(fastvc.SpeechError, match="ann: too little speech"):
        verifier.enroll("ann", [(sentence[: 2 * RATE], RATE)])


def test_telephone_audio_needs_a_telephone_verifier(verifier, background, man, woman, sentence):
    narrow = soxr.resample(sentence, RATE, 8000)
    for audio, rate in (narrow, 8000), (soxr.resample(narrow, 8000, 48_000), 48_000):
        with pytest.raises(fastvc.SpeechError, match="narrow-band"):
            verifier.score(audio, rate)
    calls = [(soxr.resample(audio, rate, 8000), 8000) for audio, rate in background]
    telephone = fastvc.train_verifier(calls, n_mixtures=32)
    telephone.enroll("john", [(man[: 30 * RATE], RATE)])
    telephone.enroll("linda", [(woman[: 30 * RATE], RATE)])
    assert telephone.identify(narrow, 8000)[::3] == ("john", True)


def test_speakers_are_added_replaced_and_removed(verifier, woman, her_sentence, tmp_path):
    before = verifier.score(her_sentence, RATE)
    hers = [(woman[: 30 * RATE], RATE)]
    with pytest.raises(fastvc.InputError, match="already enrolled"):
        verifier.enroll("john", hers)
    verifier.enroll("john", hers, replace=True)
    verifier.remove("linda")
    verifier.enroll("Zoë/2", hers)
    verifier.save(tmp_path / "v.npz")
    after = fastvc.load(tmp_path / "v.npz")
    assert after.score(her_sentence, RATE) == {"john": before["linda"], "Zoë/2": before["linda"]}
    assert after.threshold("john") == verifier.threshold("john") < after.threshold("john", 0.001)
    with pytest.raises(fastvc.InputError, match="'linda' is not enrolled"):
        after.verify("linda", her_sentence, RATE)


def test_names_that_look_the_same_are_one_speaker(verifier, woman, her_sentence):
    composed, decomposed, hers = "Zo\u00eb", "Zoe\u0308", [(woman[: 10 * RATE], RATE)]
    verifier.enroll(decomposed, hers)
    assert verifier.verify(composed, her_sentence, RATE)[::3] == (decomposed, True)
    with pytest.raises(fastvc.InputError, match="already enrolled"):
        verifier.enroll(f"{composed} ", hers)
    verifier.enroll(composed, hers, replace=True)
    assert verifier.speakers == ["john", "linda", decomposed]
    verifier.remove(composed)
    assert verifier.speakers == ["john", "linda"]


def test_a_name_is_any_one_line(verifier, woman):
    hers = [(woman[: 10 * RATE], RATE)]
    verifier.enroll("山田\u3000花子", hers)
    assert verifier.speakers[-1] == "山田\u3000花子"
    for name in "", " ", "a\nb", 7:
        with pytest.raises(fastvc.InputError, match="a line of text"):
            verifier.enroll(name, hers)


def test_decisions_take_every_rate_that_thresholds_do(verifier):
    scores = {"john": 1.0, "linda": 0.0}
    assert verifier.decide(scores, "john", 1e-6).threshold == verifier.threshold("john", 1e-6)
    assert verifier.decide(scores, None, 1e-6).threshold == verifier.threshold("john", 5e-7)


def test_saving_keeps_what_others_changed_meanwhile(verifier, man, woman, tmp_path, monkeypatch):
    path, his, hers = tmp_path / "v.npz", [(man[: 9 * RATE], RATE)], [(woman[: 9 * RATE], RATE)]
    verifier.save(path)
    monkeypatch.chdir(tmp_path)
    other = fastvc.load("v.npz")
    verifier.enroll("Zo\u00eb", hers)
    verifier.remove("john")
    verifier.save(path)
    other.enroll("bob", his)
    other.save(path)
    verifier.save(path)
    assert fastvc.load(path).speakers == ["linda", "Zo\u00eb", "bob"]
    assert fastvc.load(path).threshold("bob") == other.threshold("bob")
    other.enroll("Zoe\u0308", his)
    with pytest.raises(fastvc.InputError, match="has been changed there too"):
        other.save(path)
    assert fastvc.load(path).threshold("Zo\u00eb") == verifier.threshold("Zo\u00eb")


def test_saving_replaces_another_file_but_not_a_successor(verifier_file, background, tmp_path):
    path, first = tmp_path / "v.npz", fastvc.load(verifier_file)
    first.remove("john")
    first.save(path)
    fastvc.load(verifier_file).save(path)  # as in going back to a backup
    assert fastvc.load(path).speakers == ["john", "linda"]
    fastvc.train_verifier(background[::4], n_mixtures=16).save(path)
    with pytest.raises(fastvc.InputError, match="another model has been saved there"):
        first.save(path)


def test_a_failed_save_leaves_the_file_whole(verifier, tmp_path, monkeypatch):
    verifier.save(tmp_path / "v.npz")
    verifier.remove("john")

    def crash(file, **_):
        file.write(b"PK half a file")
        raise KeyboardInterrupt

    monkeypatch.setattr(np, "savez", crash)
    with pytest.raises(KeyboardInterrupt):
        verifier.save(tmp_path / "v.npz")
    assert fastvc.load(tmp_path / "v.npz").speakers == ["john", "linda"]


def test_training_does_not_depend_on_the_workers(background):
    one, two = (
        fastvc.train_verifier(background[::4], n_mixtures=16, workers=n).export() for n in (1, 2)
    )
    for name, array in one.arrays.items():
        np.testing.assert_array_equal(array, two.arrays[name])


def test_a_background_without_speech_is_refused():
    with pytest.raises(fastvc.InputError, match="0 s of usable speech"):
        fastvc.train_verifier([(noise(40 * RATE), RATE)])
