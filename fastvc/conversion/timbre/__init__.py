"""Timbre conversion methods. Importing this package registers the built-in ones."""

from fastvc.conversion.timbre.content import method as content_method
from fastvc.conversion.timbre.gmm import method as gmm_method

__all__ = ["content_method", "gmm_method"]
