"""Live conversion: block by block, between sound devices, or between pipes."""
