"""Systems that a script can tell apart by ear, and a scripted listener."""

import io

import numpy as np
import soundfile

RATE = 16_000
# A sample is a tone whose frequency gives its system and its sentence.
SYSTEM_HZ = {"alpha": 400, "bravo": 600, "carol": 800, "human": 1000}
SENTENCE_STEP_HZ = 20
SENTENCES = {
    "line0": "The grey cat sat.",
    "line1": "Don't go, Tom!",
    "line2": "It is all right.",
    "line3": "A well-known story.",
    "line4": "Once upon a time.",
    "line5": "They lived happily ever after.",
}


def tone(hz, seconds=0.15, level=0.1, rate=RATE):
    return level * np.sin(2 * np.pi * hz * np.arange(round(seconds * rate)) / rate)


def recognise(wav):
    """The system and the sentence of a served sample."""
    audio, rate = soundfile.read(io.BytesIO(wav))
    hz = np.abs(np.fft.rfft(audio, rate)).argmax() + SENTENCE_STEP_HZ // 2
    system = max((name for name in SYSTEM_HZ if SYSTEM_HZ[name] <= hz), key=SYSTEM_HZ.get)
    return system, f"line{(hz - SYSTEM_HZ[system]) // SENTENCE_STEP_HZ}"


class Listener:
    """Takes a test through Flask's test client."""

    def __init__(self, app):
        self.client = app.test_client()
        self.state = self.client.post("/start", json={}).json

    @property
    def path(self):
        return f"/trials/{self.state['trial']['token']}"

    def hear(self):
        players = range(len(self.state["players"]))
        return [recognise(self.client.get(f"{self.path}/samples/{n}").data) for n in players]

    def answer(self, answer):
        reply = self.client.post(f"{self.path}/answer", json={"answer": answer})
        assert reply.status_code == 200
        self.state = reply.json

    def take(self, judge, trials=None):
        """Answer with `judge(*heard)`, to the end or for some trials."""
        for _ in range(trials or self.state["total"]):
            self.answer(judge(*self.hear()))
