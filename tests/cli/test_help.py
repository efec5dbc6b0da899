"""Help says what to type, in words that need no knowledge of Python."""

import re

import pytest

from verigame.cli import COMMANDS


@pytest.mark.parametrize("command", ["", *COMMANDS])
def test_help_shows_no_python_type(typed, command):
    status, out, _ = typed(f"{command} --help")
    assert status == 0 and "--help" in out
    assert not re.findall(r"<\S*>|<\w+ \w+>|\b(?:bool|int|str|float|None|Literal)\b|\w\[\w", out)


def test_an_option_shows_what_follows_it(typed):
    words = " ".join(typed("check --help")[1].split())
    for shown in "--actions N ", "--payoff-range LOW HIGH ", "--save FILE ", "--json Print":
        assert shown in words
    assert "left|right" in typed("audit --help")[1]
