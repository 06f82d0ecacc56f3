"""Making and changing waveforms."""
