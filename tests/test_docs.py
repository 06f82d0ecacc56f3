"""The manual's Python examples run as they are written."""

import re
import shutil
from pathlib import Path

import pytest
from signals import RATE

import fastvc

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page):
    return re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=lambda page: page.name)
def test_examples(
    page, tmp_path, monkeypatch, model, man, woman, sentence, her_sentence, readings, background
):
    monkeypatch.chdir(tmp_path)
    shutil.copy(model, "model.npz")
    sounds = {
        "alice/1": woman[: 20 * RATE],
        "bob/2": man[: 20 * RATE],
        "take": sentence,
        "bob-readings/a": sentence,
    }
    for name, audio in (sounds | {"in/a": her_sentence, "out/a": sentence}).items():
        fastvc.write_audio(f"{name}.wav", audio, RATE)
    for n, recording in enumerate(background[::2]):
        fastvc.write_audio(f"background/{n}.wav", *recording)
    for folder, own in {
        "rms": readings["john"][:12],
        "clb": readings["ljspeech"][:12],
        "child": readings["ljspeech"][12:],
    }.items():
        for n, (audio, rate, text) in enumerate(own):
            fastvc.write_audio(f"{folder}/{n}.wav", audio, rate)
            Path(f"{folder}/{n}.txt").write_text(text)
    exec("\n".join(examples(page)), {"__name__": __name__})


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CONTRIBUTING.md"], ids=lambda page: page.name)
def test_links(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            words = (re.sub(r"[^\w -]", "", heading.lower()) for heading in headings)
            assert anchor in [text.replace(" ", "-") for text in words]
