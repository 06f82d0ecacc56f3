"""The per-frame steps of pitch and timbre conversion."""
