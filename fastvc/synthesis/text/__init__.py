"""From text to sentences of words, syllables and phones."""
