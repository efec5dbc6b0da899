"""Hypothesis as a library: a seeded search that writes no file and ignores ambient settings.

Hypothesis's own generator borrows constants from whatever modules have been imported, so a seed
would not fix its inputs. Here it builds each input from seeded bytes, as it does for a fuzzer, and
then shrinks the one that fails.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from random import Random
from typing import Any, TypeVar

from hypothesis import HealthCheck, Phase, Verbosity, given, settings
from hypothesis.database import InMemoryExampleDatabase
from hypothesis.errors import Flaky, Unsatisfiable
from hypothesis.strategies import SearchStrategy

from verigame.errors import InputError

Input = TypeVar("Input")
Witness = TypeVar("Witness")

BYTES = 2**15
"""The random bytes offered for one input: more than Hypothesis will use."""
ATTEMPTS = 20
"""A search gives up after this many draws for each valid input that it wants."""


class _Found(Exception):
    """Tells Hypothesis to shrink this input."""


class _Enough(BaseException):
    """Stops the shrinking; Hypothesis would catch an Exception."""


def search(
    inputs: SearchStrategy[Input],
    fault: Callable[[Input], Witness | None],
    *,
    examples: int,
    seed: int,
    shrinks: int = 500,
) -> Witness | None:
    """What `fault` returns on the simplest input found where it is not None, or else None.

    Tries `examples` inputs, then at most `shrinks` more to simplify a witness. `fault` may call
    `hypothesis.assume`. What it raises is raised here.
    """
    found: list[Witness] = []

    @settings(
        settings.get_profile("default"),
        database=InMemoryExampleDatabase(),
        deadline=None,
        phases=(Phase.reuse, Phase.shrink),
        report_multiple_bugs=False,
        suppress_health_check=list(HealthCheck),
        verbosity=Verbosity.quiet,
    )
    def attempt(value: Input) -> None:
        nonlocal shrinks
        shrinks -= bool(found)
        if shrinks < 0:
            raise _Enough
        if (witness := fault(value)) is not None:
            found.append(witness)
            raise _Found

    # `given` refuses to be called in a thread that is running a user's own @given test.
    with ThreadPoolExecutor(1) as other:
        test: Any = other.submit(lambda: given(inputs)(attempt)).result()
    rng, valid = Random(seed), 0
    try:
        for count in range(ATTEMPTS * examples):
            data = rng.randbytes(BYTES) if count else bytes(BYTES)  # The simplest input is first.
            valid += test.hypothesis.fuzz_one_input(data) is not None
            if valid == examples:
                break
    except _Found:
        # A witness that was seen once stands, even if it does not come back.
        with suppress(_Found, _Enough, Flaky, Unsatisfiable):
            test()
        return found[-1]
    if not valid:
        raise InputError("no valid input could be drawn; loosen the filters")
    return None
