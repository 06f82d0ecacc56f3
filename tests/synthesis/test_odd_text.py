from fastvc.synthesis.text.english.normalization import spoken_tokens


def test_a_superscript_in_an_address_is_not_a_digit():
    assert " ".join(spoken_tokens("a²1@c.org")) == "A one at c dot org"
