"""Tracking pitch."""
