import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from num2words import num2words

from fastvc import InputError
from fastvc.io.alignments import read_labels
from fastvc.io.transcripts import read_corpus
from fastvc.synthesis.text.english import dictionary, numbers
from fastvc.synthesis.text.english.letter_to_sound import guess_phones
from fastvc.synthesis.text.english.phones import syllabify
from fastvc.synthesis.text.interface import LANGUAGES
from fastvc.synthesis.text.language import Language, language_named

ENGLISH = language_named("en")


def words(text):
    return [word for sentence in ENGLISH.sentences(text) for word in sentence]


def spoken(text):
    return " ".join(word.text + word.punctuation for word in words(text))


def phones(word):
    return " ".join(phone for syllable in word.syllables for phone in syllable.phones)


READINGS = """
1,234,567 | one million two hundred thirty four thousand five hundred sixty seven.
3.14, .5, -7, 007 | three point one four, point five, minus seven, zero zero seven.
the 21st and 100th | the twenty first and one hundredth.
in 1905, 2000, 2007 or 2024 | in nineteen oh five, two thousand, two thousand seven or twenty twenty four.
1234 people | one thousand two hundred thirty four people.
the 1990s and '80s | the nineteen nineties and eighties.
$1, $0.99, £2.01 | one dollar, ninety nine cents, two pounds and one penny.
$2.5 million, €3k, 20 € | two point five million dollars, three thousand euros, twenty euros.
a $5 bill for $5-10 | a five dollar bill for five to ten dollars.
50% at -5°C | fifty percent at minus five degrees celsius.
1 km, 2 ft, a 10-km run | one kilometer, two feet, a ten kilometer run.
5 µm, 60 km/h | five micrometers, sixty kilometers per hour.
3:05 p.m. Then 7am | three oh five PM. then seven AM.
12:00, 18:00, 9:30 | twelve o'clock, eighteen hundred, nine thirty.
Jan. 5, 2021 | january fifth twenty twenty one.
3 March | the third of march.
2020-03-04, 3/4/2020 | march fourth twenty twenty, march fourth twenty twenty.
31.12.1999 | december thirty first nineteen ninety nine.
2/3, 1½ miles, 24/7 | two thirds, one and a half miles, twenty four seven.
pages 10\u201320, 800-1000 | pages ten to twenty, eight hundred to one thousand.
555-0199 | five five five, zero one nine nine.
code 8675309 | code eight six seven five three zero nine.
5 - 3 = 2, 3 x 4 | five minus three equals two, three by four.
version 1.2.3, figure 1a | version one point two point three, figure one A.
Mr. and Mrs. Lee met Dr. Who | mister and missus lee met doctor who.
St. Louis has a Main St. and an Elm Dr. It rains | saint louis has a main street and an elm drive. it rains.
Pens, etc. Paper, e.g. this | pens, etcetera. paper, for example this.
No. 5 said no. Then left | number five said no. then left.
J. K. Rowling joined the U.S. Army | J K rowling joined the US army.
So am I. Then plan A failed | so am i. then plan A failed.
The US sent us two CDs, NOT the XQZ | the US sent us two CD's, not the XQZ.
IT IS US AND A DOG MR JONES | it is us and a dog mister jones.
Henry VIII, World War II, Mary I was | henry the eighth, world war two, mary i was.
World War I ended--A dog | world war one ended, a dog.
“Don\u2019t,” she said—twice (really); ok? | don't, she said, twice, really, okay?
a naïve café, well-known to-day | a naive cafe, well known today.
the dogs' 'skin' is flappin' | the dogs skin is flappin'.
bob@example.com | bob at example dot com.
C++ & π | c plus plus and pi.
Well... maybe?! Yes | well, maybe? yes.
$5/month, 5 mg/kg, 2 days/week, day/night | five dollars per month, five milligrams per kilogram, two days per week, day night.
US$5, A$1, $-5, 1,50 € | five US dollars, one australian dollar, minus five dollars, one euro and fifty cents.
$5k-10k, $5 mil, $5 milk, 1.5B, 2B | five thousand to ten thousand dollars, five million dollars, five dollars milk, one point five billion, two B.
1 000 000 or 100 200 | one million or one hundred two hundred.
<5, >10%, x < y | less than five, more than ten percent, x is less than y.
1.5e-3, 3x faster | one point five times ten to the power of minus three, three times faster.
5'11, a 5 in. nail, 1 lb., 2h30m | five feet eleven inches, a five inch nail, one pound, two hours thirty minutes.
wait 10s, in her 30s | wait ten seconds, in her thirties.
Mon-Fri, 9 a.m. - 5 p.m., 1st-3rd | monday to friday, nine AM to five PM, first to third.
It is 10 km - 5 ran | it is ten kilometers, five ran.
Jan 5-7, 5-7 May | january fifth to seventh, the fifth to the seventh of may.
Jan. 2020, 5-JAN-2020, jan 5, you may 5 | january twenty twenty, the fifth of january twenty twenty, january fifth, you may five.
Sat. Jan. 5 he sat. May 5 too | saturday january fifth he sat. may fifth too.
due 3/4, on 3/4 of it | due march fourth, on three quarters of it.
2020-03-04T10:30 | march fourth twenty twenty ten thirty.
555.123.4567 | five five five, one two three, four five six seven.
+49 30 123456, dial 911 | plus four nine, three zero, one two three four five six, dial nine one one.
example.co.uk/a?b=1 | example dot co dot UK slash A question mark b equals one.
a²1@c.org | A one at c dot org.
w/o, w/ milk, N/A | without, with milk, NA.
Lee et al. found Henry VIII's GPS | lee et al found henry the eighth's GPS.
re-sign, co-op, co-operate | re sign, co op, cooperate.
C# or F# | c sharp or f sharp.
Good 😀 dog 👍🏽\u2764\ufe0f\u2139\ufe0f! | good dog!
"""  # noqa: E501


@pytest.mark.parametrize("row", READINGS.strip().split("\n"), ids=lambda row: row[:24])
def test_readings(row):
    written, expected = row.split(" | ")
    assert spoken(written) == expected


def test_a_blank_line_ends_a_sentence_and_a_line_break_does_not():
    assert spoken("\ufeffThe title\r\n\r\nIt was\r\nlate,") == "the title. it was late."
    assert spoken("an exam-\r\nple of two-\nway talk") == "an example of two way talk."
    assert spoken("1. Eggs\n2. Milk\n- Tea") == "one. eggs. two. milk. tea."


@given(st.integers(0, 10**15 - 1) | st.integers(0, 2000))
def test_numbers_agree_with_num2words(number):
    for ours, kind in [(numbers.cardinal, "cardinal"), (numbers.ordinal, "ordinal")]:
        theirs = num2words(number, to=kind).replace(",", "").replace("-", " ")
        assert ours(number) == theirs.replace(" and ", " ")


@pytest.mark.parametrize(
    ("text", "position", "expected"),
    [
        ("the pear", 0, "dh ax"),
        ("the hour", 0, "dh iy"),
        ("the unit", 0, "dh ax"),
        ("a pear", 0, "ax"),
        ("to go", 0, "t ax"),
        ("want to", 1, "t uw"),
        ("I will read it", 2, "r iy d"),
        ("I have never read it", 3, "r eh d"),
        ("they live here", 1, "l ih v"),
        ("a live show", 1, "l ay v"),
        ("the wind", 1, "w ih n d"),
        ("wind the clock", 0, "w ay n d"),
        ("we used to go", 1, "y uw s t"),
        ("to record", 1, "r ih k ao r d"),
        ("his record", 1, "r eh k er d"),
        ("an XQ's", 1, "eh k s k y uw z"),
        ("giraffe's", 0, "jh er ae f s"),
        ("ostriched", 0, "ao s t r ih ch t"),
        ("snowmanless", 0, "s n ow m ae n l ax s"),
        ("colourised", 0, "k ah l er ay z d"),
        ("flappin'", 0, "f l ae p ih n"),
        ("sooooo", 0, "s ow"),
        ("splonk", 0, "s p l aa ng k"),
    ],
)
def test_pronunciations(text, position, expected):
    assert phones(words(text)[position]) == expected


def test_syllables_stress_and_classes():
    the, explanation = words("The explanation")
    assert (the.word_class, explanation.word_class) == ("det", "content")
    assert explanation.syllables == (
        (("eh", "k"), 2),
        (("s", "p", "l", "ax"), 0),
        (("n", "ey"), 1),
        (("sh", "ax", "n"), 0),
    )
    assert [s.phones for s in words("singer")[0].syllables] == [("s", "ih", "ng"), ("er",)]


def test_every_kind_of_dictionary_line_is_found_and_has_syllables():
    for line in dictionary.lines()[::40]:
        word, *symbols = line.decode().partition("#")[0].split()
        assert dictionary.look_up(word) == tuple(symbols)
        assert len(syllabify(symbols)) == max(1, sum(s[-1].isdigit() for s in symbols))
    assert dictionary.look_up("sepultura") and not dictionary.look_up("zzzzzz")


def test_letter_to_sound_agrees_with_the_dictionary():
    sample = [line.split()[0].decode() for line in dictionary.lines()[::400]]
    sample = [word for word in sample if word.isalpha()]
    assert (
        sum(guess_phones(word) == dictionary.look_up(word) for word in sample) > len(sample) * 0.6
    )


def test_phone_classes_tell_all_phones_apart():
    classes = list(ENGLISH.phone_classes.values())
    assert len(ENGLISH.phones) == 40 and len(set(classes)) == len(classes)
    assert all(len(members) > 1 and members <= set(ENGLISH.phones) for members in classes)
    answers = {tuple(phone in members for members in classes) for phone in ENGLISH.phones}
    assert len(answers) == 40


def test_a_run_without_punctuation_breaks_before_clauses():
    clauses = ["the old fox ran down the long hill", "because the dogs were close behind him"] * 9
    assert spoken(" but ".join(clauses[::2][:2])) == f"{clauses[0]}, but {clauses[0]}."
    sentences = list(ENGLISH.sentences(" ".join(clauses)))
    assert " ".join(word.text for s in sentences for word in s) == " ".join(clauses)
    assert len(sentences) > 3
    assert {word.text for s in sentences for word in s if word.punctuation} <= {"hill", "him"}


PIECES = [
    *"aAIxX019 .,:;'\"-/$%°?!()@#&\né½😀",
    "St",
    "Dr.",
    "May ",
    " km",
    "the ",
    "'s",
    "pm",
    "www.",
    *("Mon", "on ", "000", "e", "h", "<", "+", "€", "US"),
]


@settings(max_examples=400)
@given(st.lists(st.sampled_from(PIECES), max_size=60).map("".join) | st.text())
def test_any_text_gives_well_formed_sentences_or_a_message(text):
    try:
        sentences = ENGLISH.sentences(text)
    except InputError as error:
        assert "\n" not in str(error)
        assert not (text.isascii() and any(map(str.isalnum, text)))
        return
    for sentence in sentences:
        assert 0 < len(sentence) <= 40 and sentence[-1].punctuation
        assert " " * 15 not in "".join(word.punctuation or " " for word in sentence)
        for word in sentence:
            assert word.word_class in ENGLISH.word_classes and word.syllables
            for syllable in word.syllables:
                assert set(syllable.phones) <= set(ENGLISH.phones)
                assert sum(phone in ENGLISH.vowels for phone in syllable.phones) == 1


@pytest.mark.parametrize("piece", ["9", "ab", "A.", "1,", "a'", "-1", "Z", "1 000 ", "ab.", "+1 "])
def test_endless_tokens_come_in_short_sentences(piece):
    sentences = list(ENGLISH.sentences(piece * 5000))
    assert len(sentences) > 3 and max(map(len, sentences)) <= 40


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (" \n", "the text is empty"),
        ("😀 🎉", "no words or numbers"),
        ("?!...", "no words or numbers"),
        ("Fine. " * 50 + "Say Привет or 你好", "unlike 'Привет', '你好'"),
        ("λόγος", "unlike 'λόγος'"),
        (b"bytes", "must be a string"),
    ],
)
def test_bad_text_is_refused_before_the_first_sentence(text, message):
    with pytest.raises(InputError, match=message):
        ENGLISH.sentences(text)


def test_languages_register_by_name():
    with pytest.raises(InputError, match=r"must be one of .*en.*; got 'xx'"):
        language_named("xx")

    class Other(Language):
        name = "xx"

        def sentences(self, text):
            return iter(())

    try:
        assert language_named("xx", {"a": "b"}).lexicon == {"a": "b"}
    finally:
        del LANGUAGES["xx"]


def test_known_words_need_no_numpy():
    code = (
        "import sys; from fastvc.synthesis.text.language import language_named;"
        "list(language_named('en').sentences('It is 5 pm.')); sys.exit('numpy' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_phones_agree_with_festival(corpora):
    from jiwer import wer

    folder = corpora / "arctic-tts" / "cmu_us_slt_arctic"
    texts = {u.recording.stem: u.text for u in read_corpus(folder, "corpus").utterances}
    files = sorted((folder / "lab").glob("*.lab"))
    theirs = [" ".join(i.label for i in read_labels(file) if i.label != "pau") for file in files]
    assert wer(theirs, [" ".join(map(phones, words(texts[file.stem]))) for file in files]) < 0.03
