"""Gambit's strategic-form files, in both forms: a list of payoffs, or a list of outcomes."""

import math
import re
import reprlib
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import NoReturn, TypeVar

import numpy as np

from verigame.errors import InputError, LimitError
from verigame.exact.deadline import watcher
from verigame.model.catalog import Problem
from verigame.model.games import Game
from verigame.model.numbers import Rationals, rational
from verigame.printing import Printable

MAX_PLAYERS = 30
MAX_PAYOFFS = 10**7

T = TypeVar("T")

# Commas between payoffs are optional, so they count as space. A lone quote is never valid.
_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"|[{}"]|[^\s{},"]+', re.DOTALL)


@dataclass(frozen=True)
class StrategicForm(Printable):
    """A game of N players. `payoffs[k][i_1, ..., i_N]` is the payoff of player k, from 0."""

    title: str
    players: tuple[str, ...]
    strategies: tuple[tuple[str, ...], ...]
    payoffs: Rationals

    def problem(self) -> Problem:
        """The game of the first player against the second."""
        if len(self.players) != 2:
            raise InputError(
                f"the game has {len(self.players)} player(s); give a game of two, the player and "
                "Nature (in Python, verigame.read returns every player's payoffs)"
            )
        (own, other), (rows, columns) = self.payoffs, self.strategies
        return Problem(Game(own, rows=rows, columns=columns, opponent=other), title=self.title)


def parse_nfg(text: str) -> StrategicForm:
    """The game in the text of an .nfg file, where the first player's strategy varies fastest."""
    tokens = _Tokens(text)
    tokens.take("NFG", "NFG, the start of a strategic-form file")
    tokens.take("1", "the version, 1")
    tokens.take("[RD]", "R or D")
    title = tokens.string()
    players = tokens.braced(tokens.string)
    if len(players) > MAX_PLAYERS:
        raise LimitError(f"the game has {len(players)} players; the limit is {MAX_PLAYERS}")

    def strategies() -> list[str] | range:
        if tokens.next == "{":
            return tokens.braced(tokens.string)
        return range(1, 1 + int(tokens.take(r"\d{1,9}", "a number of strategies")))

    names = tokens.braced(strategies)
    shape = [len(own) for own in names]
    if len(shape) != len(players) or not players or 0 in shape:
        raise InputError(
            f"there are {len(players)} players and their numbers of strategies are "
            f"{reprlib.repr(shape)}; give at least one strategy to each player"
        )
    profiles = math.prod(shape)
    if profiles * len(players) > MAX_PAYOFFS:
        raise LimitError(f"the game has {profiles * len(players)} payoffs; the limit is 10^7")
    if tokens.next.startswith('"'):
        tokens.string()  # The comment.

    if tokens.next == "{":
        flat = _by_outcome(tokens, len(players), profiles)
    else:
        flat = tokens.rest(tokens.number, profiles * len(players), "payoffs")
    payoffs = np.array(flat, dtype=object).reshape((len(players), *shape), order="F")
    labels = tuple(tuple(map(str, own)) for own in names)
    return StrategicForm(title, tuple(players), labels, Rationals(payoffs))


def _by_outcome(tokens: "_Tokens", players: int, profiles: int) -> list[Fraction]:
    def outcome() -> list[Fraction]:
        tokens.take("{", "an outcome in braces")
        tokens.string()
        payoffs = [tokens.number() for _ in range(players)]
        tokens.take("}", f"}} after the outcome's {players} payoffs")
        return payoffs

    outcomes = [[Fraction(0)] * players, *tokens.braced(outcome)]  # Outcome 0 pays nothing.

    def chosen() -> list[Fraction]:
        if not re.fullmatch("[0-9]{1,9}", tokens.next) or int(tokens.next) >= len(outcomes):
            tokens.fail(f"an outcome's number, from 0 to {len(outcomes) - 1}")
        return outcomes[int(tokens.advance())]

    return [payoff for own in tokens.rest(chosen, profiles, "outcome numbers") for payoff in own]


class _Tokens:
    """A cursor on the tokens. `next` is the one to come, and "" at the end."""

    def __init__(self, text: str) -> None:
        self._text, self._matches = text, _TOKEN.finditer(text)
        self.next, self._start = "", 0
        self.advance()

    @property
    def line(self) -> str:
        return f"line {len(self._text[: self._start + 1].splitlines()) or 1}"

    def advance(self) -> str:
        watcher().check()
        token, match = self.next, next(self._matches, None)
        self.next, self._start = (match[0], match.start()) if match else ("", self._start)
        return token

    def fail(self, wanted: str) -> NoReturn:
        found = reprlib.repr(self.next) if self.next else "the end of the file"
        raise InputError(f"{self.line}: expected {wanted}, but found {found}")

    def take(self, pattern: str, wanted: str) -> str:
        if not re.fullmatch(pattern, self.next, re.DOTALL | re.ASCII):
            self.fail(wanted)
        return self.advance()

    def string(self) -> str:
        return re.sub(r'\\(["\\])', r"\1", self.take('".*"', "text between quotation marks")[1:-1])

    def number(self) -> Fraction:
        try:
            value = rational(self.next, "a payoff")
        except InputError as error:
            raise type(error)(f"{self.line}: {error}") from None
        self.advance()
        return value

    def braced(self, item: Callable[[], T]) -> list[T]:
        self.take("{", "{")
        items = []
        while self.next != "}":
            items.append(item())
        self.advance()
        return items

    def rest(self, item: Callable[[], T], count: int, name: str) -> list[T]:
        """The `count` items that end the file."""
        items: list[T] = []
        while self.next and len(items) < count:
            items.append(item())
        if self.next:
            self.fail(f"the end of the file after the {count} {name} that the strategies call for")
        if len(items) < count:
            self.fail(f"{count} {name} for these strategies, not {len(items)}")
        return items
