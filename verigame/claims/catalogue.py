"""Finding claims in modules, ordering them, and choosing among them."""

import difflib
import pkgutil
import re
from collections.abc import Iterable, Sequence
from importlib import import_module
from types import ModuleType

from verigame.claims.claim import Claim
from verigame.errors import InputError

THESIS = "verigame.thesis"


def modules_of(name: str) -> list[ModuleType]:
    """A module and, if it is a package, all the modules below it."""
    try:
        module = import_module(name)
    except Exception as error:
        raise InputError(f"cannot import {name}: {type(error).__name__}: {error}") from error
    children = pkgutil.iter_modules(getattr(module, "__path__", []), f"{name}.")
    names = [child.name for child in children if not child.name.endswith(".__main__")]
    return [module, *(below for child in names for below in modules_of(child))]


def claims_in(module: ModuleType) -> list[Claim]:
    """The claims that a module names, alone or in a list or a tuple."""
    groups = (v if isinstance(v, list | tuple) else [v] for v in vars(module).values())
    return list(dict.fromkeys(v for group in groups for v in group if isinstance(v, Claim)))


def discover(modules: Iterable[str] = (THESIS,)) -> dict[Claim, str]:
    """Each claim of these modules or packages, with the name of a module that holds it."""
    found: dict[Claim, str] = {}
    for name in modules:
        here = {claim: m.__name__ for m in modules_of(name) for claim in claims_in(m)}
        if not here:
            raise InputError(f"{name} has no claim; assign one to a name, or list several")
        found |= here
    return found


def select(claims: Iterable[Claim], queries: Sequence[str] = ()) -> list[Claim]:
    """The claims, in the order of the source, that match some query; all if there is none.

    A query is an id, or else a chapter (5, chapter-5, lab) or an erratum (E31), or else a prefix.
    """
    by_id: dict[str, Claim] = {}
    for claim in sorted(claims, key=_place):
        if by_id.setdefault(claim.id, claim) is not claim:
            raise InputError(f"two claims have the id {claim.id}; rename one")
    chosen = {claim for query in queries for claim in _matches(query, by_id)}
    return [claim for claim in by_id.values() if claim in chosen or not queries]


def _matches(query: str, by_id: dict[str, Claim]) -> list[Claim]:
    word = "-".join(query.lower().split())
    tests = (
        lambda claim: claim.id == query,
        lambda claim: claim.id.lower() == word,
        lambda claim: claim.chapter.lower() == word.removeprefix("chapter-"),
        lambda claim: any(f"e{erratum.number}" == word for erratum in claim.errata),
        lambda claim: claim.id.lower().startswith(word),
    )
    for test in tests if word else ():
        if found := list(filter(test, by_id.values())):
            return found
    near = [id for id in by_id if word and word in id] or difflib.get_close_matches(word, by_id)
    hint = f"did you mean {', '.join(near[:5])}?" if near else "give an id, a prefix or a chapter"
    raise InputError(f"no claim matches {query!r}; {hint}")


def _place(claim: Claim) -> tuple[list[str], ...]:
    """By section, then numbered results by their number, then the others by name."""
    number = re.sub(r"^[a-z]+-(?=\d)", "", claim.id)
    return tuple(
        [part.zfill(9) if part.isdigit() else part for part in re.findall(r"\d+|\D+", text)]
        for text in (claim.chapter, claim.section, number, claim.id)
    )
