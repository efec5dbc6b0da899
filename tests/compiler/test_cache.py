"""The compile cache repairs itself, and compiling goes on where it cannot be written."""

import builtins
import errno
from functools import partial
from pathlib import Path

import numba
import pytest

from verigame.compiler import backend

TAG, SIGNATURE = "0123abcd", (numba.int64,)


def triple(n):
    return 3 * n


triple.__qualname__ += f"_{TAG}"


@pytest.fixture
def loaded(tmp_path, monkeypatch):
    """Compiles and runs `triple` as a new process would, and tells whether the cache served."""
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))

    def run():
        dispatcher = backend._compile(partial(numba.njit, [SIGNATURE]), triple, TAG)
        assert dispatcher(14) == 42
        return bool(dispatcher.stats.cache_hits)

    return run


def flipped(data):
    middle = len(data) // 2
    return data[:middle] + bytes(b ^ 255 for b in data[middle : middle + 8]) + data[middle + 8 :]


@pytest.mark.parametrize("damage", [lambda _: b"", lambda data: data[: len(data) // 2], flipped])
@pytest.mark.parametrize("ending", ["nbi", "nbc", "sha256"])
def test_a_damaged_file_is_never_loaded_and_is_rewritten(loaded, tmp_path, ending, damage):
    assert (loaded(), loaded()) == (False, True)
    [file] = tmp_path.rglob(f"*.{ending}")
    file.write_bytes(damage(file.read_bytes()))
    assert (loaded(), loaded()) == (False, True)


def test_a_damaged_file_that_cannot_be_deleted_is_passed_over(loaded, tmp_path, monkeypatch):
    def refuse(*_, **__):
        raise PermissionError

    loaded()
    next(tmp_path.rglob("*.nbc")).write_bytes(b"")
    monkeypatch.setattr(Path, "unlink", refuse)
    assert not loaded()


def test_a_full_disk_only_stops_the_caching(loaded, tmp_path, monkeypatch):
    def full(file, mode="r", *arguments, real=open, **options):
        if "w" in mode and ".nbc" in str(file):
            raise OSError(errno.ENOSPC, "No space left on device")
        return real(file, mode, *arguments, **options)

    with monkeypatch.context() as patch:
        patch.setattr(builtins, "open", full)
        assert (loaded(), loaded()) == (False, False)
    assert (loaded(), loaded()) == (False, True)
