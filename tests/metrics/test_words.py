import jiwer
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fastvc import InputError
from fastvc.metrics.words import WordScorer, split_words, word_error_rate

WORDS = st.sampled_from(["a", "cat", "sat", "on", "mat"])
SENTENCES = st.tuples(st.lists(WORDS, min_size=1, max_size=9), st.lists(WORDS, max_size=9))


@given(st.lists(SENTENCES, min_size=1, max_size=4))
def test_the_rate_agrees_with_jiwer(pairs):
    references, hypotheses = ([" ".join(pair[side]) for pair in pairs] for side in (0, 1))
    assert word_error_rate(references, hypotheses) == jiwer.wer(references, hypotheses)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Don\u2019t, DON'T; don\u00b4t!", "dont dont dont"),
        ("well-known\u2014so\u2026yes,no", "well known so yes no"),
        ("CAFE\u0301 Stra\u00dfe \ufb01ne", "caf\u00e9 strasse fine"),
        ("1,000\u00a0so\u00adfas", "1000 sofas"),
        ("नमस्ते दुनिया।", "नमस्ते दुनिया"),
        (" ?! ", ""),
    ],
)
def test_case_and_punctuation_are_forgiven(text, words):
    assert split_words(text) == words.split()


@pytest.mark.parametrize(
    ("reference", "hypothesis", "expected"),
    [
        ("The grey cat.", "the GRAY cat", (0, 3)),
        ("The gray cat.", "the grey", (1, 3)),
        ("It is all right.", "it is alright", (0, 4)),
        ("It is alright.", "it is all right", (0, 3)),
        ("It is all right.", "it is all night", (1, 4)),
        ("Greyhounds ran.", "grayhounds ran", (1, 2)),
    ],
)
def test_variants_are_forgiven_and_leave_the_word_count(reference, hypothesis, expected):
    scorer = WordScorer([["Grey", "gray"], ["alright", "all right"]])
    assert scorer.count(reference, hypothesis) == expected


def test_bad_arguments():
    with pytest.raises(InputError, match="2 references but 1"):
        word_error_rate(["a", "b"], ["a"])
    with pytest.raises(InputError, match="no words"):
        word_error_rate("...", "a")
    with pytest.raises(InputError, match="must be groups"):
        word_error_rate("a", "a", variants={"grey": "gray"})
