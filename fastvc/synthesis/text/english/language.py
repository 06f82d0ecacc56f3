"""English: from tokens to phrases of pronounced words."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import chain

from fastvc.errors import InputError
from fastvc.synthesis.text.english import function_words, homographs, unknown_words
from fastvc.synthesis.text.english.dictionary import Phones, look_up
from fastvc.synthesis.text.english.normalization import refuse_other_scripts, spoken_tokens
from fastvc.synthesis.text.english.phones import (
    PHONE_CLASSES,
    PHONES,
    VOWELS,
    parse_phones,
    syllabify,
)
from fastvc.synthesis.text.interface import Language, Lexicon, Syllable, Word
from fastvc.synthesis.text.lexicon import read_lexicon
from fastvc.synthesis.text.phrasing import join_phrases, split_phrases


@lru_cache(maxsize=1024)
def _syllables_of(symbols: str) -> tuple[Syllable, ...]:
    return syllabify(symbols.split())


@lru_cache(maxsize=1 << 15)
def _pronounce(token: str) -> tuple[Syllable, ...]:
    if token in homographs.USUAL:
        return _syllables_of(homographs.USUAL[token])
    if token.islower():
        return syllabify(look_up(token) or unknown_words.pronounce_unknown(token))
    letters = token.lower()
    possessive = unknown_words.attach_clitic(letters, unknown_words.spell)
    return syllabify(possessive or unknown_words.spell(letters))


class English(Language):
    name = "en"
    phones = PHONES
    vowels = VOWELS
    phone_classes = PHONE_CLASSES
    word_classes = function_words.WORD_CLASSES

    def __init__(self, lexicon: Lexicon | None = None) -> None:
        self._own = {} if lexicon is None else read_lexicon(lexicon, parse_phones)
        super().__init__(self._own or None)  # as read, whatever becomes of the file

    def sentences(self, text: str) -> Iterator[list[Word]]:
        if not isinstance(text, str):
            raise InputError(f"the text must be a string; got {type(text).__name__}")
        if not text.strip():
            raise InputError("the text is empty")
        refuse_other_scripts(text, self._own)
        phrases = split_phrases(spoken_tokens(text, self._own), function_words.break_score)
        if (first := next(phrases, None)) is None:
            raise InputError(f"the text has no words or numbers to say: {text.strip()[:30]!r}")
        return join_phrases(self._phrase(*phrase) for phrase in chain([first], phrases))

    def _own_phones(self, word: str) -> Phones:
        return self._own.get(word, ())

    def _from_lexicon(self, token: str) -> Phones:
        """The lexicon's word, or a regular form of one that CMUdict does not know better."""
        known = self._own_phones
        if found := known(token) or unknown_words.attach_clitic(token, known):
            return found
        is_safe = len(token) > 4 and token.endswith("s") and known(token[:-1])
        return unknown_words.derive(token, known, 2) if is_safe or not look_up(token) else ()

    def _phrase(self, tokens: list[str], mark: str) -> list[Word]:
        words: list[Word] = []  # from last to first, since weak forms depend on what follows
        for position, token in reversed(list(enumerate(tokens))):
            before_vowel = bool(words) and words[-1].syllables[0].phones[0] in VOWELS
            weak = function_words.weak_form(token, is_last=not words, before_vowel=before_vowel)
            if self._own and (own := self._from_lexicon(token)):
                syllables = syllabify(own)
            elif weak:
                syllables = _syllables_of(weak)
            elif token in homographs.HOMOGRAPHS:
                syllables = _syllables_of(homographs.choose_reading(tokens, position))
            else:
                syllables = _pronounce(token)
            word_class = function_words.CLASS_OF.get(token, "content")
            words.append(Word(token, syllables, word_class, "" if words else mark))
        return words[::-1]
