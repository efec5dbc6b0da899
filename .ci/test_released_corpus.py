"""Every file that a release has written still opens."""

from pathlib import Path

import pytest
from stored import opens

FILES = sorted((Path(__file__).parents[2] / "shared" / "released").iterdir())


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.name)
def test_a_released_file_opens(path, tmp_path):
    opens(path, tmp_path)
