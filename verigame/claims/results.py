"""What `verify` returns: the status of each claim, with its theorem, its checks and its errata."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import reduce
from operator import or_
from textwrap import indent

from verigame.claims.checks import Check, CheckResult
from verigame.claims.claim import Claim, Grade, Status
from verigame.claims.sensitivity import Sensitivity
from verigame.printing import Printable, text

FEW = 3
"""A report of at most so many claims prints them all in full."""
IN_DOUBT = Status.FAILED, Status.CONDITIONAL
"""Claims with these statuses are printed in full in a report of any length."""


@dataclass(frozen=True)
class ErratumResult(Printable):
    """An erratum with its witness as recomputed; `confirmed` is None if it has none."""

    id: str
    grade: Grade
    printed: str
    correction: str
    witness: str
    confirmed: bool | None


@dataclass(frozen=True)
class ClaimResult(Printable):
    """`reason` says why a claim is out of reach, or what part of it the checks leave out.

    A proved or conditional claim has a `theorem`, as the prover derived it, which `cites` classical
    results. `legend` explains its signs. It is `kernel_checked` only if Lean accepted all of it in
    this run; if Lean was asked and did not, `kernel_objection` says why, and
    `kernel_rejected` says whether it ran and refused.

    If the claim has tests and did not fail, `sensitivity` is what they would all have caught.
    """

    id: str
    status: Status
    chapter: str
    section: str
    statement: str
    restates: str | None
    reason: str
    checks: tuple[CheckResult, ...]
    errata: tuple[ErratumResult, ...]
    theorem: str | None = None
    cites: tuple[str, ...] = ()
    legend: tuple[str, ...] = ()
    kernel_checked: bool = False
    kernel_objection: str = ""
    kernel_rejected: bool = False
    sensitivity: Sensitivity | None = None

    @property
    def failures(self) -> list[str]:
        """A line for each check, and each witness of an erratum, that failed."""
        checks = (f"{c.kind}: {'; '.join(c.details)}" for c in self.checks if not c.passed)
        errata = (f"erratum {e.id}: {e.witness}" for e in self.errata if e.confirmed is False)
        return [*checks, *errata]

    def __str__(self) -> str:
        assumed = (d for c in self.checks if c.conditional for d in c.details if "assumes" in d)
        lines = [self.statement, self.theorem, *self.legend, *(assumed if self.theorem else ())]
        lines += [self.reason and f"Not checked: {self.reason}", self.kernel_objection]
        lines += [f"Would catch: {self.sensitivity}."] * (self.status is Status.TESTED)
        lines += ["Lean's kernel accepted it." * self.kernel_checked]
        lines += [f"Failed {failure}" for failure in self.failures]
        return text(f"{self.id}: {self.status}\n" + indent("\n".join(filter(None, lines)), "  "))


@dataclass(frozen=True, repr=False)
class Verification(Printable):
    """What `verify` found for each of the `claims`, with its `seed` and its choice of `thorough`.

    `false_alarm_level` bounds the probability that a statistical test fails a true claim.

    >>> vg.verify("lemma-5.3").passed
    True
    """

    claims: tuple[ClaimResult, ...]
    seed: int
    thorough: bool
    false_alarm_level: float

    @property
    def passed(self) -> bool:
        """Whether no claim failed, and Lean, if it was asked, accepted every theorem."""
        return not any(c.status is Status.FAILED or c.kernel_objection for c in self.claims)

    @property
    def counts(self) -> dict[Status, int]:
        found = Counter(claim.status for claim in self.claims)
        return {status: found[status] for status in Status}

    @property
    def counts_by_chapter(self) -> dict[str, dict[Status, int]]:
        """For each chapter, the count of each status that some claim has, and of `failed`."""
        found = Counter((claim.chapter, claim.status) for claim in self.claims)
        statuses = [status for status, n in self.counts.items() if n or status is Status.FAILED]
        return {chapter: {s: found[chapter, s] for s in statuses} for chapter, _ in found}

    def __getitem__(self, id: str) -> ClaimResult:
        return {claim.id: claim for claim in self.claims}[id]

    def __iter__(self) -> Iterator[ClaimResult]:
        return iter(self.claims)

    def __str__(self) -> str:
        """The claims in full, then their counts. A long report shows only those in doubt."""
        few = len(self.claims) <= FEW
        shown = (c for c in self.claims if few or c.status in IN_DOUBT or c.kernel_objection)
        return "\n\n".join((*map(str, shown), repr(self)))

    def __repr__(self) -> str:
        counts = (f"{n} {status}" for status, n in self.counts.items() if n or status == "failed")
        line = f"{len(self.claims)} claim{'s' * (len(self.claims) != 1)}: {', '.join(counts)}"
        unchecked = sum(bool(claim.kernel_objection) for claim in self.claims)
        return f"{line}; {unchecked} not accepted by Lean" if unchecked else line


def claim_result(claim: Claim, results: Mapping[Check, CheckResult]) -> ClaimResult:
    errata = tuple(
        ErratumResult(
            f"E{e.number}",
            e.grade,
            e.printed,
            e.correction,
            " ".join(results[e.witness].details) if e.witness else "",
            results[e.witness].passed if e.witness else None,
        )
        for e in claim.errata
    )
    status = claim.status(results)
    proofs = [results[check] for check in claim.proved_by if status is not Status.FAILED]
    caught = [found for check in claim.evidence if (found := results[check].sensitivity)]
    return ClaimResult(
        claim.id,
        status,
        claim.chapter,
        claim.section,
        claim.statement,
        claim.restates.id if claim.restates else None,
        claim.out_of_reach or claim.unchecked,
        tuple(results[check] for check in claim.evidence),
        errata,
        "\n\n".join(proof.theorem or "" for proof in proofs) or None,
        tuple(dict.fromkeys(title for proof in proofs for title in proof.cites)),
        tuple(dict.fromkeys(line for proof in proofs for line in proof.legend)),
        sensitivity=reduce(or_, caught) if caught and status is not Status.FAILED else None,
    )
