"""What a language must provide, and the words that it gives."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from fastvc.io.atomic import PathLike

Lexicon = PathLike | Mapping[str, str | Sequence[str]]  # a file, or each word's phones
LANGUAGES: dict[str, type["Language"]] = {}


class Syllable(NamedTuple):
    phones: tuple[str, ...]  # exactly one is a vowel
    stress: int  # 0 none, 1 primary, 2 secondary


class Word(NamedTuple):
    text: str
    syllables: tuple[Syllable, ...]
    word_class: str
    punctuation: str  # the break after it: "", ",", ".", "?" or "!"


class Language(ABC):
    """Subclass this with a `name`, and voices and their files can use it."""

    name: str
    phones: tuple[str, ...]  # without silence
    vowels: frozenset[str]
    phone_classes: Mapping[str, frozenset[str]]  # decision trees' questions; no single phones
    word_classes: tuple[str, ...]  # the first is "content"

    def __init_subclass__(cls) -> None:
        if "name" in vars(cls):
            LANGUAGES[cls.name] = cls

    def __init__(self, lexicon: Lexicon | None = None) -> None:
        self.lexicon = lexicon

    @abstractmethod
    def sentences(self, text: str) -> Iterator[list[Word]]:
        """The text's sentences, made as they are asked for. None is empty.

        A sentence ends in ".", "?" or "!", or in "," where one that was too long has been split.
        Text that cannot be spoken raises `InputError` before the first sentence.
        """
