"""The four kinds of test: what each plays, asks and accepts."""

from typing import NamedTuple

TARGET, NATURAL = "target", "natural"  # the names under which human speech is stored
FIRST, SECOND, SAME = "a", "b", "same"
MAX_ANSWER_CHARS = 1000


class Kind(NamedTuple):
    title: str
    players: tuple[str, ...]  # a label for each sample of a trial
    choices: dict[str, str]  # each answer's label; none if the answer is typed
    question: str
    instructions: str

    @property
    def is_paired(self) -> bool:
        return SAME in self.choices

    @property
    def is_typed(self) -> bool:
        return not self.choices


KINDS = {
    "abx": Kind(
        "ABX test",
        ("Target", "A", "B"),
        {FIRST: "Sample A", SECOND: "Sample B", SAME: "No difference"},
        "Which sample sounds more like the target?",
        "Each question has a recording of a target speaker, and two samples, A and B. "
        "Play all three, as often as you like, and choose the sample that is more like the target.",
    ),
    "preference": Kind(
        "Preference test",
        ("A", "B"),
        {FIRST: "Sample A", SECOND: "Sample B", SAME: "Sounds the same"},
        "Which sample do you prefer?",
        "Each question has two samples, A and B. "
        "Play both, as often as you like, and choose the one that you prefer.",
    ),
    "mos": Kind(
        "Mean opinion score test",
        ("Play",),
        {
            "1": "Completely unnatural",
            "2": "Unnatural",
            "3": "Slightly natural",
            "4": "Natural",
            "5": "Completely natural",
        },
        "How natural does this sample sound?",
        "Each question has one sample. Play it, as often as you like, and rate it from 1 to 5.",
    ),
    "transcription": Kind(
        "Transcription test",
        ("Play",),
        {},
        "Type the words that you hear.",
        "Each question has one sentence, which plays only once. Type what you hear, with "
        "numbers as words, and guess where you are unsure. Capitals and punctuation do not matter.",
    ),
}
