"""Matching the actions or the classes in a log with the columns that stand for them."""

import re
import reprlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import product, takewhile

from verigame.auditing.columns import key
from verigame.errors import InputError
from verigame.model.numbers import rational

UNKNOWN = frozenset({"", "na", "n/a", "#n/a", "<na>", "nan", "null"})
"""What stands for no label, unless a column has that name. "none" and "-" may well be actions."""

_TOKENS = re.compile(r"\d+(?:[.,]\d+)?|[^\W\d]+|.")


def match(
    labels: Sequence[str], columns: Sequence[str], place: Callable[[int], str], positions: bool
) -> list[int]:
    """The position of each label's column, or −1 for a missing label. `place(k)` names label k.

    A label is the whole name of its column, or what is left of it without a beginning or an end
    that all the columns share: "rock" for payoff_rock beside payoff_paper. One rule must serve
    every label. With `positions`, labels count the columns if 0 is among them and no name holds a
    digit.
    """
    worst = 0
    for same, names in _namings(columns, positions and 0 in map(identity, labels)):
        own = {same(name): k for k, name in enumerate(names)}
        found = [own.get(same(label), -1) for label in labels]
        strays = [k for k, label in enumerate(labels) if found[k] < 0 and key(label) not in UNKNOWN]
        if len(own) == len(columns):
            if not strays:
                return found
            worst = max(worst, strays[0])
    raise InputError(
        f"{place(worst)} is {reprlib.repr(labels[worst])}, which is not exactly one of the columns "
        f"{reprlib.repr(list(columns))}; give it a column, correct it, or delete the row"
    )


def _namings(
    columns: Sequence[str], counted: bool
) -> Iterator[tuple[Callable[[str], object], Sequence[str]]]:
    """Ways to compare texts, and the names to compare with, from the strictest."""
    yield str, columns
    words = [_TOKENS.findall(key(re.sub("(?<=[a-z])(?=[A-Z])", " ", name))) for name in columns]
    yield identity, columns
    head, tail = _shared(words), _shared([own[::-1] for own in words])
    for first, last in product(range(head + 1), range(tail + 1)):
        names = ["".join(own[first : len(own) - last]) for own in words]
        if all(map(str.strip, names)):
            yield identity, names
    if counted and not re.search(r"\d", "".join(columns)):
        yield identity, list(map(str, range(len(columns))))


def _shared(words: Sequence[Sequence[str]]) -> int:
    """The length of the beginning that these lists have in common."""
    return len(list(takewhile(lambda own: len(set(own)) == 1, zip(*words, strict=False))))


def identity(text: str) -> object:
    """A number by its value, so that 4 is 4.0, and a name without its case and its spacing."""
    with suppress(InputError):
        return rational(text.replace(",", "."))
    return {"true": 1, "false": 0}.get(key(text), key(text))
