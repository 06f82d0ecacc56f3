"""Live conversion, one frame at a time."""
