"""Choosing a language by name, and the names that a new one needs."""

from fastvc.errors import check_choice
from fastvc.synthesis.text.english.language import English
from fastvc.synthesis.text.interface import LANGUAGES, Language, Lexicon, Syllable, Word

__all__ = ["English", "Language", "Lexicon", "Syllable", "Word", "language_named"]


def language_named(name: str, lexicon: Lexicon | None = None) -> Language:
    """Make a language, with a user's own pronunciations if there are any.

    >>> [word.text for word in next(language_named("en").sentences("Dr. Lee paid $2."))]
    ['doctor', 'lee', 'paid', 'two', 'dollars']
    """
    return LANGUAGES[check_choice("the language", name, LANGUAGES)](lexicon)
