"""Checksums for numba's disk cache, which would otherwise load and run a damaged file."""

import hashlib
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class CacheEntry:
    """The index and the data files in `folder` of the one function whose name holds `tag`."""

    folder: Path
    tag: str

    def discard_if_damaged(self) -> None:
        """Delete the files unless they are as last sealed. `OSError` if they cannot be deleted."""
        if not self._is_sealed():
            for file in self._files():
                file.unlink(missing_ok=True)

    def seal(self) -> None:
        """Record the checksum of what numba has just written, if anything."""
        if not self._is_sealed():
            self._seal.write_bytes(self._checksum())

    def _is_sealed(self) -> bool:
        with suppress(OSError):
            return self._seal.read_bytes() == self._checksum()
        return False

    @property
    def _seal(self) -> Path:
        return self.folder / f"{self.tag}.sha256"

    def _files(self) -> list[Path]:
        return sorted(self.folder.glob(f"*{self.tag}*.nb[ic]"))

    def _checksum(self) -> bytes:
        return b"".join(hashlib.sha256(file.read_bytes()).digest() for file in self._files())
