"""soundfile's file, for reading or writing straight through."""

import soundfile


class SequentialFile(soundfile.SoundFile):
    def seekable(self) -> bool:
        """soundfile would seek after every block, which makes the MP3 decoder lose a frame."""
        return False

    def can_seek(self) -> bool:
        return bool(super().seekable())

    def flush(self) -> None:
        """soundfile would wait for the disk on closing, which takes as long as a conversion."""
