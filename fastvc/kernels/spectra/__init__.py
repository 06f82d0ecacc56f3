"""Spectral analysis."""
