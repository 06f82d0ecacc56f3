"""Statistical models, searches and alignments."""
