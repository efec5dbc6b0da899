"""`verify`: run each check once, here or in other processes, and report on the claims."""

from __future__ import annotations

import math
import os
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import Executor, Future
from contextlib import ExitStack, contextmanager
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Literal

from verigame.claims.catalogue import THESIS, claims_in, discover, select
from verigame.claims.checks import Check, CheckResult, Kind
from verigame.claims.claim import Claim
from verigame.claims.collector import collect_seldom, never_collecting, seldom_collecting
from verigame.claims.lean import kernel_checked
from verigame.claims.neighbours import in_stretches
from verigame.claims.results import Verification, claim_result
from verigame.errors import InputError, VerigameError, whole
from verigame.play.executors import chosen_executor, cores, processes, submitted
from verigame.play.progress import Progress, reporting

CHECKS_PER_WORKER = 25
"""It takes about this many quick checks to repay the imports of a new process."""

Address = tuple[str, str, int]
"""Where another process finds a check: a module, the id of a claim, and a place in its checks."""


def verify(
    *claims: str | Claim,
    modules: str | Iterable[str] = THESIS,
    seed: int = 0,
    thorough: bool = False,
    workers: int | Literal["auto"] | None = None,
    executor: Executor | None = None,
    progress: Progress = True,
    lean: str | os.PathLike[str] | None = None,
) -> Verification:
    """Run the checks of these `claims`, or of all the claims in `modules`.

    A string chooses among the claims of `modules` by id, chapter, erratum or prefix. `seed` fixes
    every draw, and `thorough` asks for ten times more examples and samples.

    The checks run in this process, or in `workers` local processes ("auto" for as many as the cores
    and the checks repay), or on `executor`. Other processes import `modules`, so a claim that is
    not found in them runs here. The result is the same either way. `progress` is as in `simulate`,
    and counts checks.

    With a folder as `lean`, each theorem is written there in Lean, and Lean's kernel checks it.

    >>> vg.verify("lemma-5.3").passed
    True
    """
    seed = whole(seed, "seed", least=0)
    if not all(isinstance(claim, str | Claim) for claim in claims):
        raise InputError("give each id or claim as an argument of its own: verify(*claims)")
    queries = [claim for claim in claims if isinstance(claim, str)]
    own = [claim for claim in claims if isinstance(claim, Claim)]
    names = [modules] if isinstance(modules, str) else modules
    homes = discover(names) if queries or not own else {}
    if not (chosen := select([*select(homes, queries), *own])):
        raise InputError("there is no claim to verify; give a module or a claim")
    jobs: dict[Check, Address | None] = {}
    for claim in chosen:
        home = homes.get(claim, "__main__")
        for place, check in enumerate(claim.all_checks):
            jobs.setdefault(check, None if home == "__main__" else (home, claim.id, place))
    results: dict[Check, CheckResult] = {}
    if workers == "auto":
        repaid = len(jobs) * (4 if thorough else 1) // CHECKS_PER_WORKER
        workers = None if executor else max(min(cores(), repaid), 1)
    with (
        seldom_collecting(),
        _elsewhere(jobs, seed, thorough, workers, executor) as away,
        reporting(progress, len(jobs), "checking") as advance,
    ):
        for check, address in jobs.items():
            if away is None or address is None:
                results[check] = check.run(seed, thorough)
                advance(1)
        for check, future in away or ():
            if error := future.exception():
                # A check reports its own exceptions, so this says nothing about the claim.
                raise VerigameError(f"a worker failed before {check.name} ended: {error!r}")
            results[check] = future.result()
            advance(1)
    level = math.fsum(check.level for check in jobs)
    found = {claim: claim_result(claim, results) for claim in chosen}
    if lean is not None:
        found |= kernel_checked(found, Path(lean), progress)
    return Verification(tuple(found.values()), seed, thorough, level)


@contextmanager
def _elsewhere(
    jobs: Mapping[Check, Address | None],
    seed: int,
    thorough: bool,
    workers: int | None,
    executor: Executor | None,
) -> Iterator[Iterator[tuple[Check, Future[CheckResult]]] | None]:
    """The checks that have an address, as they end in other processes. None if there are none."""
    # Sorting by module makes neighbours of the checks of one module, and of one package.
    placed = sorted(((c, at) for c, at in jobs.items() if at), key=lambda job: job[1][0])
    movable = {check: partial(_run_at, at, check.name, seed, thorough) for check, at in placed}
    with ExitStack() as stack:
        if executor is not None:
            stack.enter_context(chosen_executor(workers, executor, len(movable)))
            yield stack.enter_context(submitted(executor, movable))
        elif workers is not None and (count := min(whole(workers, "workers"), len(movable))) > 1:
            pools = [stack.enter_context(processes(1)) for _ in range(count)]
            for pool in pools:
                pool.submit(collect_seldom)
            proofs = {
                c: partial(never_collecting, job)
                for c, job in movable.items()
                if c.kind is Kind.PROOF
            }
            yield in_stretches(pools, movable | proofs)
        else:
            yield None


def _run_at(address: Address, name: str, seed: int, thorough: bool) -> CheckResult:
    """Run the check of this `name`. A worker may have another version of its module."""
    module, id, place = address
    claims = (claim for claim in claims_in(import_module(module)) if claim.id == id)
    checks = [check for claim in claims for check in claim.all_checks]
    if place >= len(checks) or checks[place].name != name:
        raise VerigameError(f"the worker's copy of {module} differs; give both the same code")
    return checks[place].run(seed, thorough)
