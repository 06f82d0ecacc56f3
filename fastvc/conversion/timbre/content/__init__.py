"""Timbre from what is said: the shipped encoder, and a decoder learned from the target."""
