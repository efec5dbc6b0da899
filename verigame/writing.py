"""Writing a file whole or not at all."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

from verigame.errors import InputError


def write_whole(path: str | os.PathLike[str], content: str | bytes) -> None:
    """Write beside `path`, then rename, so that a failure leaves an older file as it was.

    A file that is replaced keeps its mode.
    """
    goal = Path(os.path.realpath(path))
    draft = goal.parent / f".{os.urandom(8).hex()}.tmp"
    try:
        if Path(path).exists() and not goal.is_file():  # Never replace a device or a pipe.
            raise InputError(f"{path} is not a regular file; give a file's name")
        with draft.open("xb") as file:
            if goal.exists():
                shutil.copymode(goal, draft)
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(goal)
    except OSError as error:
        raise InputError(f"{path} cannot be written ({error.strerror}); check the path") from None
    finally:
        with suppress(OSError):
            draft.unlink()
