"""The bytes and the text of a user's file, and naming that file in errors."""

import gzip
import io
import os
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import IO, Any, TypeAlias

from verigame.errors import InputError, LimitError

Source: TypeAlias = str | os.PathLike[str] | IO[str] | IO[bytes]
"""A file's path, "-" for standard input, or an open file."""


def is_source(value: object) -> bool:
    return isinstance(value, str | os.PathLike) or callable(getattr(value, "read", None))


def name_of(source: Source) -> str:
    if isinstance(source, str | os.PathLike):
        return "standard input" if os.fspath(source) == "-" else os.fspath(source)
    return name if isinstance(name := getattr(source, "name", None), str) else "the open file"


def read_bytes(source: Source, megabytes: int) -> bytes:
    """What the file holds, unpacked if it is gzip. The limit applies to both sizes."""
    limit = megabytes * 10**6
    try:
        with _opened(source, limit) as file:
            data = _at_most(file, limit)
        return _at_most(gzip.open(io.BytesIO(data)), limit) if data[:2] == b"\x1f\x8b" else data
    except InputError:
        raise
    except (OSError, EOFError, ValueError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"cannot be read ({cause}); check the file and its path") from None


def _opened(source: Source, limit: int) -> Any:
    if not isinstance(source, str | os.PathLike):
        return nullcontext(source)
    if os.fspath(source) == "-":
        return nullcontext(sys.stdin.buffer)
    _require_size(os.stat(source).st_size, limit)
    return open(source, "rb")


def _at_most(file: Any, limit: int) -> bytes:
    data = io.BytesIO()
    while block := file.read(2**20):
        data.write(block.encode() if isinstance(block, str) else block)
        _require_size(data.tell(), limit)
    return data.getvalue()


def _require_size(size: int, limit: int) -> None:
    if size > limit:
        raise LimitError(f"the file is larger than the limit of {limit // 10**6} MB")


def is_parquet(data: bytes) -> bool:
    return data.startswith(b"PAR1\x15")


def decode(data: bytes) -> str:
    """The text in UTF-8, UTF-16 with a byte-order mark, or Windows-1252."""
    from bs4.dammit import UnicodeDammit

    # Given no bytes, the library would log a warning.
    text = UnicodeDammit(data or b" ", user_encodings=["utf-8", "windows-1252"]).unicode_markup
    if text is None or "\0" in text:
        raise InputError("this is not plain text; export a workbook as CSV, and save text as UTF-8")
    if not text or text.isspace():
        raise InputError("the file is empty")
    return text


@contextmanager
def within(place: object) -> Iterator[None]:
    """Put `place`, such as a file's name or a line, before the message of any input error."""
    try:
        yield
    except InputError as error:
        raise type(error)(f"{place}: {error}") from None
