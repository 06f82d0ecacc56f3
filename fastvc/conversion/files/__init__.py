"""Converting files and tracking their pitch, in batches."""

from fastvc.conversion.files.batch import FileResult, convert_files

__all__ = ["FileResult", "convert_files"]
