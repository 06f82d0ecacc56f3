"""Leaving out what is not the speaker's speech, and cleaning the rest."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import compress

import numpy as np

from fastvc.conversion.record import SpeakerRecord
from fastvc.conversion.screening.cleaning import Damage, cleaned
from fastvc.conversion.screening.sounds import spoken_rows
from fastvc.conversion.screening.unwanted import find_unwanted, name_stretches, seconds
from fastvc.conversion.selection import Speaker

_NAMED_MUSIC_S = 1.0  # shorter sounds are cut without a word


@dataclass
class Screening:
    """A speaker's frames on their way to the methods, and what was found in them."""

    speaker: Speaker
    left_out: list[str] = field(default_factory=list)  # a line for each recording and cause
    advice: list[str] = field(default_factory=list)
    findings: SpeakerRecord = field(default_factory=SpeakerRecord)

    def cut_unwanted(self) -> list[bool]:
        """Cut out music and other talkers. Return whether each utterance is still of use."""
        speaker, (music, others, doubt) = self.speaker, find_unwanted(self.speaker)
        utterances, is_useful, their_speech = [], [], []
        for utterance, own_music, own_others in zip(speaker.utterances, music, others, strict=True):
            kept, spoken = ~(own_music | own_others), spoken_rows(utterance)
            utterances.append(utterance if kept.all() else utterance.cut(kept))
            is_useful.append(bool(kept.all() or spoken[kept].any()))
            their_speech.append(spoken & own_others)
        useful = set(compress(speaker.labels, is_useful))
        least_s = dict.fromkeys(useful, _NAMED_MUSIC_S)
        self.left_out += name_stretches(speaker, music, "music or noise", least_s)
        self.left_out += name_stretches(speaker, others, "another talker", {})
        self.advice += filter(None, [doubt])
        self.findings = replace(
            self.findings, music_s=seconds(music), other_talkers_s=seconds(their_speech)
        )
        self.speaker = speaker._replace(utterances=utterances)
        return is_useful

    def clean(self, is_for_timbre: bool) -> None:
        """Note noise and echo and, if an envelope is to be learned, take them out of it."""
        speaker = self.speaker
        damages = [Damage.of(utterance) for utterance in speaker.utterances]
        noisy = set(compress(speaker.labels, (damage.is_noisy for damage in damages)))
        echoing = set(compress(speaker.labels, (damage.is_echoing for damage in damages)))
        self.findings = replace(self.findings, n_noisy=len(noisy), n_echoing=len(echoing))
        if not (is_for_timbre and (noisy or echoing)):
            return
        self.speaker = speaker._replace(
            utterances=[
                cleaned(utterance) if damage.is_noisy or damage.is_echoing else utterance
                for utterance, damage in zip(speaker.utterances, damages, strict=True)
            ]
        )
        self.advice.append(_advice(speaker, noisy, echoing))

    def record(self, n_given: int, n_narrow: int) -> SpeakerRecord:
        """Once the speaker is known to have voiced frames."""
        utterances, labels = self.speaker.utterances, self.speaker.labels
        return replace(
            self.findings,
            n_recordings=n_given,
            n_used=len(set(compress(labels, (u.voiced.any() for u in utterances)))),
            n_narrow=n_narrow,
            speech_s=seconds([spoken_rows(utterance) for utterance in utterances]),
            median_f0_hz=round(
                float(np.median(np.concatenate([u.f0_hz[u.voiced] for u in utterances]))), 1
            ),
        )


def _advice(speaker: Speaker, noisy: set[str], echoing: set[str]) -> str:
    labels = list(dict.fromkeys(speaker.labels))
    faults = [
        (f"{fault} in {len(found)}", remedy)
        for found, fault, remedy in [
            (noisy, "noise", "in a quiet place, away from fans, traffic and other voices"),
            (echoing, "echo or other voices", "in a small room with soft furnishings"),
        ]
        if found
    ]
    causes, remedies = (" and ".join(parts) for parts in zip(*faults, strict=True))
    example = next(label for label in labels if label in noisy or label in echoing)
    return (
        f"the {speaker.role} has {causes} of {len(labels)} recordings, such as {example}. They "
        f"were cleaned as far as they can be; for a better voice, record {remedies}, with the "
        "microphone about 20 cm from the mouth"
    )


def leave_out_unwanted(screenings: Sequence[Screening], parallel: bool) -> None:
    """If `parallel`, a reading of which nothing is left takes its partner with it."""
    uses = [screening.cut_unwanted() for screening in screenings]
    for screening, is_useful in zip(screenings, uses, strict=True):
        speaker = screening.speaker
        is_kept = [all(pair) for pair in zip(*uses, strict=True)] if parallel else is_useful
        screening.left_out += [
            f"{label}: the other speaker's file of this name is left out"
            for label, useful, kept in zip(speaker.labels, is_useful, is_kept, strict=True)
            if useful and not kept
        ]
        screening.speaker = speaker.only(is_kept)
