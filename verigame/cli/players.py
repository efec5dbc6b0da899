"""Strategies, guarantees and natures as they are typed on the command line."""

import ast
import inspect
import re
from contextlib import suppress
from difflib import get_close_matches
from typing import Any

from verigame import strategies
from verigame.cli.loading import load_module, load_object
from verigame.errors import InputError
from verigame.guarantees.regret import ExternalRegret
from verigame.guarantees.sameness import SameAs
from verigame.learners import natures
from verigame.learners.natures import Fixed, Iid, Nature
from verigame.learners.strategy import Strategy
from verigame.model.catalog import Problem
from verigame.model.laws import Law
from verigame.model.numbers import rational

_DEFAULT = "no guarantee was given, so: total external regret ≤ 2Δ√(actions x horizon)"
_NATURES = "uniform, iid:0.3,0.7, fixed:0,1,1"


def strategy(text: str, problem: Problem | None) -> Any:
    """The strategy that `text` names: a shipped NAME or MODULE:NAME, then any :key=value,…"""
    return _player(text, problem, (Strategy,))


def resolve(
    learner: str,
    guarantee: str | None,
    same_as: str | None,
    feedback: str | None,
    problem: Problem | None,
) -> tuple[Any, Any, list[str]]:
    """The learner, the guarantee that it is held to, and a note if that is the default."""
    make = strategy(learner, problem)
    if same_as is not None:
        return make, SameAs(strategy(same_as, problem), feedback=feedback), []
    held_to = getattr(make, "guarantee", None)
    if guarantee is not None:
        held_to = strategy(guarantee, problem)
    elif held_to is None:
        held_to = beside(learner, "guarantee")
    if isinstance(held_to, property):
        raise InputError(f"{learner}.guarantee needs an instance; name one, or pass --guarantee")
    if held_to is not None:
        return make, getattr(held_to, "guarantee", held_to), []
    generous = ExternalRegret(lambda n, s: 2 * s.span * (s.actions * (s.horizon or n)) ** 0.5 / n)
    return make, generous, [_DEFAULT]


def beside(learner: str, name: str) -> Any:
    """What the module of a user's `learner` defines under this `name`, or None."""
    module = _split(learner)[0].rpartition(":")[0]
    return getattr(load_module(module), name, None) if module else None


def spelt(chosen: Strategy[Any]) -> str:
    """What to type for a strategy from `strategy_for`, whose one parameter may be `inner`."""
    inner = getattr(chosen, "inner", None)
    return type(chosen).__name__ + (f":inner={spelt(inner)}" if inner else "")


def nature(text: str, problem: Problem) -> Any:
    """The nature that `text` names: uniform, a law, fixed:COLUMNS, a nature or a strategy."""
    game = problem.game
    head, _, tail = text.partition(":")
    if re.match(r"\s*[-+.\d[(]", head) and not tail:
        head, tail = "iid", head
    entries = re.split(r"\s*,\s*", tail.strip("[]() "))
    if _plain(text) == "uniform":
        return Iid(Law.uniform(game.outcomes))
    if _plain(head) in ("iid", "fixed") and not tail.strip():
        raise InputError(f"{head} needs its entries, as in {_NATURES}")
    if _plain(head) == "iid":
        return Iid(entries)
    if _plain(head) == "fixed":
        return Fixed([_column(entry, game.columns) for entry in entries])
    own = Problem(game.column_game) if game.scalar else problem  # As the columns see it.
    return _player(text, own, (Nature, Strategy))


def _column(entry: str, names: tuple[str, ...]) -> int:
    index = int(entry) if re.fullmatch(r"[0-9]{1,9}", entry) else len(names)
    if index < len(names) and entry in names and names[index] != entry:
        raise InputError(
            f"{entry} is the name of column {names.index(entry)} and the index of another; "
            "give the columns names that are not numbers, or none"
        )
    if entry in names or index < len(names):
        return names.index(entry) if entry in names else index
    raise InputError(f"{entry!r} is not a column; give its name, or 0 to {len(names) - 1}")


def _split(text: str) -> tuple[str, str]:
    """The NAME or MODULE:NAME in `text`, and the key=value,… that may follow it."""
    name, *listed = re.split(r":(?=\s*[\w-]+\s*=)", text, maxsplit=1)
    return name, "".join(listed)


def _player(text: str, problem: Problem | None, kinds: tuple[type, ...]) -> Any:
    name, listed = _split(text)
    if re.search(r":\s*[-+.\d][^:]*$", name):
        raise InputError(f"{text} has a parameter without its name; write NAME:key=value")
    found = load_object(name) if ":" in name else _exported(name, kinds)
    options = {}
    for option in re.split(r",(?=\s*[\w-]+\s*=)", listed) if listed else ():
        key, _, value = option.partition("=")
        if (key := key.strip().replace("-", "_")) in options:
            raise InputError(f"{text} gives {key} twice; give it once")
        options[key] = _value(value.strip(), problem)
    if isinstance(found, type) and issubclass(found, Strategy | Nature):
        return _built(found, options, problem)
    if options:
        raise InputError(f"{name} is not a class of strategies, so it takes no parameters")
    return found


def _plain(name: str) -> str:
    return re.sub(r"[-_\s]", "", name).lower().replace("+", "plus")


def _exported(name: str, kinds: tuple[type, ...]) -> type:
    homes = dict.fromkeys(dir(strategies), strategies) | {"Adversary": natures}

    def fits(export: str) -> bool:
        found = getattr(homes[export], export)
        return isinstance(found, type) and issubclass(found, kinds)

    for export, home in homes.items():
        if _plain(export) == _plain(name) and fits(export):
            return getattr(home, export)  # type: ignore[no-any-return]
    known = {_plain(export): export for export in homes if fits(export)}
    remedy = f"give {_NATURES}, " if Nature in kinds else "give "
    remedy += f"MODULE:NAME or one of {', '.join(known.values())}"
    if close := get_close_matches(_plain(name), known, 1, 0.8):
        remedy = f"did you mean {known[close[0]]}?"
    raise InputError(f"there is no {kinds[0].__name__.lower()} {name!r}; {remedy}")


def _value(text: str, problem: Problem | None) -> object:
    """A Python literal, true or false, a fraction, a strategy, or else the text itself."""
    with suppress(ValueError, SyntaxError, TypeError):
        return ast.literal_eval(text.title() if text.lower() in ("true", "false", "none") else text)
    with suppress(InputError):
        return rational(text)
    with suppress(InputError):
        return _built(_exported(text, (Strategy,)), {}, problem)
    return text


def _built(kind: type, options: dict[str, object], problem: Problem | None) -> Any:
    """An instance with these options. The file supplies a required `game`, `target` or `reward`."""
    name, parameters = kind.__name__, inspect.signature(kind).parameters
    for key in options.keys() - parameters.keys():
        raise InputError(
            f"{name} has no parameter {key!r}; it has {', '.join(parameters) or 'none'}"
        )
    supplied = {key: getattr(problem, key, None) for key in ("game", "target", "reward")}
    for key, parameter in parameters.items():
        given = options.get(key, parameter.default)
        if isinstance(parameter.default, bool) and given not in (True, False):
            raise InputError(f"{key} is {given!r}; give true or false")
        if given is parameter.empty:
            if supplied.get(key) is None:
                remedy = (
                    "add one to the game's file"
                    if key in ("target", "reward")
                    else f"give {name}:{key}=…"
                )
                raise InputError(f"{name} needs a {key}; {remedy}")
            options[key] = supplied[key]
    return kind(**options)
