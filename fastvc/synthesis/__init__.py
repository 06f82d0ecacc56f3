"""Text-to-speech with hidden semi-Markov models."""
