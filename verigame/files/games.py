"""Game files: TOML and JSON with the same keys, a matrix in a table, and Gambit's .nfg."""

from __future__ import annotations

import json
import os
import re
import tomllib
from collections import Counter
from collections.abc import Sequence
from difflib import get_close_matches
from fractions import Fraction
from pathlib import Path
from typing import Any, Literal, TypeAlias, TypedDict, Unpack

from verigame.errors import InputError, LimitError
from verigame.exact.deadline import watcher
from verigame.files.nfg import StrategicForm, parse_nfg
from verigame.files.text import Source, decode, is_parquet, is_source, name_of, read_bytes, within
from verigame.model.catalog import GAMES, Problem, reward_weights
from verigame.model.games import Game
from verigame.model.incomplete import IncompleteGame
from verigame.model.numbers import MAX_DIGITS, rational
from verigame.model.targets import Polyhedron

MAX_MEGABYTES = 32

Contents: TypeAlias = Problem | StrategicForm | IncompleteGame

_OPTIONAL = ("signals", "target", "reward", "rows", "columns", "signal_names", "title")
_OPENINGS = {
    ".nfg": r"\s*NFG\s",
    ".json": r"\s*\{",
    ".toml": rf'(?:\s|#.*)*+"?(?:payoffs|states|prior|{"|".join(_OPTIONAL)})"?\s*=',
}
_SUFFIXES = (*_OPENINGS, ".csv", ".tsv", ".txt", ".parquet")


class Options(TypedDict, total=False):
    """How to read a table that has two plausible readings. `load` describes each option."""

    header: bool | None
    row_names: bool | None
    totals: bool | None
    decimal: Literal[".", ","] | None


def load(source: Source, **options: Unpack[Options]) -> Problem:
    """The game of the player against Nature in a file, or the shipped game of that name.

    `source` is a path, "-" for standard input, or an open file. The options settle a table that
    would otherwise be refused as ambiguous. `header` says whether the first row names the columns,
    `row_names` whether the first column names the rows, and `totals` whether closing rows and
    columns that summarise the others are left out. `decimal` is the decimal mark.

    >>> from io import StringIO
    >>> load(StringIO("Plan,2024,2025\\nA,3,-1\\nB,-1,1"), header=True).game.columns
    ('2024', '2025')
    """
    contents = read(source, **options)
    with within(name_of(source)):
        if isinstance(contents, IncompleteGame):
            raise InputError("the game has states, which only `solve` takes; give one state's game")
        return contents.problem() if isinstance(contents, StrategicForm) else contents


def read(source: Source, **options: Unpack[Options]) -> Contents:
    """As `load`, with the same `source` and `options`, but for every kind of game file.

    A file with `states` gives its `IncompleteGame`, and an .nfg file gives the payoffs of all
    its players, however many.

    >>> read("matching-pennies").title
    'Matching pennies'
    """
    if not is_source(source):
        raise InputError(f"got {type(source).__name__}; give a file's path or a game's name")
    name = name_of(source)
    suffix = Path(name.lower().removesuffix(".gz")).suffix
    if isinstance(source, str | os.PathLike) and os.fspath(source) != "-":
        if name in GAMES:
            _refuse_options(options)
            return GAMES[name]
        if suffix not in _SUFFIXES and not os.path.exists(source):
            raise InputError(f"{name} is neither a file nor one of the games {', '.join(GAMES)}")
        if suffix not in _SUFFIXES and os.path.isfile(source):
            raise InputError(
                f"{name}: give a file whose name ends in one of {', '.join(_SUFFIXES)}"
            )
    with within(name):
        return _contents(read_bytes(source, MAX_MEGABYTES), suffix, options)


def _refuse_options(options: Options) -> None:
    if given := [name for name, value in options.items() if value is not None]:
        raise InputError(f"{given[0]} is an option for tables; leave it out")


def _contents(data: bytes, suffix: str, options: Options) -> Contents:
    if not is_parquet(data):
        text = decode(data)
        if suffix not in _SUFFIXES:  # A stream has no name, but each format has its own opening.
            suffix = next((own for own, form in _OPENINGS.items() if re.match(form, text)), ".csv")
        if suffix in _OPENINGS:
            _refuse_options(options)
            return parse_nfg(text) if suffix == ".nfg" else _document(text, suffix[1:].upper())
    from verigame.files import matrix  # It imports polars, which only tables need.

    if is_parquet(data):
        return matrix.parquet_matrix(data, matrix.Layout(**options))
    return matrix.parse_matrix(text, matrix.Layout(**options))


def _document(text: str, language: str) -> Contents:
    """The game in a text whose `language` is "TOML" or "JSON"."""
    text = text.replace("\xa0", " ")  # Web pages put in no-break spaces, which nobody can see.
    try:
        if language == "TOML":
            fields = tomllib.loads(text, parse_float=_decimal)
        else:
            fields = json.loads(text, parse_float=_decimal, object_pairs_hook=_distinct)
    except (tomllib.TOMLDecodeError, json.JSONDecodeError) as error:
        raise InputError(
            f'not valid {language}: {error}; names and fractions go between quotes, as in "1/3"'
        ) from None
    except InputError:
        raise
    except ValueError:  # From Python's own limit on the digits of an integer.
        raise LimitError(f"an integer is longer than the limit of {MAX_DIGITS} digits") from None
    except RecursionError:
        raise LimitError("lists are nested too deep; a game needs four levels at most") from None
    if isinstance(fields, dict) and "payoffs" not in fields and {"states", "prior"} & set(fields):
        own = _keys(fields, "the file", ["states", "prior"], ["signals", "title"])
        return IncompleteGame(own["states"], own["prior"], own.get("signals"))
    return _problem(_keys(fields, "the file", ["payoffs"], _OPTIONAL))


def _problem(fields: dict[str, Any]) -> Problem:
    title, bounds = fields.pop("title", ""), fields.pop("target", None)
    if not isinstance(title, str):
        raise InputError("title is not text; put it between quotes")
    reward, target = fields.pop("reward", None), None
    game = Game(**fields)
    if bounds is not None:
        target = Polyhedron(**_keys(bounds, "target", ["normals", "offsets"]))
    if target is not None and target.dimension != game.dimension:
        raise InputError(
            f"the target has dimension {target.dimension} but the payoffs have dimension "
            f"{game.dimension}; give normals of length {game.dimension}"
        )
    return Problem(game, target, title, None if reward is None else reward_weights(reward, target))


def _keys(
    fields: object, name: str, required: Sequence[str], optional: Sequence[str] = ()
) -> dict[str, Any]:
    """`fields` without its nulls, if it has every required key and no unknown one."""
    known = [*required, *optional]
    if not isinstance(fields, dict):
        raise InputError(f"{name} is not a table of keys; give it {' and '.join(required)}")
    for key in fields:
        if key not in known:
            remedy = f"the keys are {', '.join(known)}"
            if close := get_close_matches(key.lower(), known, 1):
                remedy = f"did you mean {close[0]!r}?"
            if name == "target" and key in _OPTIONAL:
                remedy = "move it out of the target (in TOML, above the line [target])"
            raise InputError(f"{name} has the unknown key {key[:80]!r}; {remedy}")
    for key in required:
        if fields.get(key) is None:
            raise InputError(f"{name} has no {key!r}; add that key")
    return {key: value for key, value in fields.items() if value is not None}


def _decimal(text: str) -> Fraction | str:
    """A decimal's exact value. A bad one stays text, so that a later error can name its entry."""
    watcher().check()
    try:
        return rational(text.replace("_", ""))
    except InputError:
        return text


def _distinct(pairs: list[tuple[str, object]]) -> dict[str, object]:
    for key, count in Counter(key for key, _ in pairs).items():
        if count > 1:
            raise InputError(f"the key {key[:80]!r} appears {count} times; keep one")
    return dict(pairs)
