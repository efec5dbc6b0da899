"""A claim, its errata, and the one rule that derives its status from what its checks did."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from enum import StrEnum

from verigame.claims.checks import Check, CheckResult, Kind, witness
from verigame.claims.evidence import Evidence
from verigame.errors import InputError

LIMIT = "the almost-sure limit"
"""What checks most often leave `unchecked`."""


class Status(StrEnum):
    """What the checks of a claim show. `Claim` gives the rule.

    >>> print(Status.OUT_OF_REACH)
    out-of-reach
    """

    PROVED = "proved"
    CONDITIONAL = "conditional"
    CERTIFIED = "certified"
    TESTED = "tested"
    REFUTED = "refuted"
    OUT_OF_REACH = "out-of-reach"
    FAILED = "failed"


class Grade(StrEnum):
    """How grave an erratum is.

    >>> print(Grade.GAP)
    gap in a proof
    """

    SLIP = "slip of print"
    GAP = "gap in a proof"
    FALSE = "false as printed"


def _line(text: str) -> str:
    return " ".join(text.split())


@dataclass(frozen=True, eq=False)
class Erratum:
    """A printed form, its correction, and a witness against the printed form.

    Only a slip or a gap with nothing to compute goes without a witness. An erratum in several
    parts is several of these with one number.
    """

    number: int
    grade: Grade
    printed: str
    correction: str
    witness: Check | None = None

    def __post_init__(self) -> None:
        needs_witness = self.witness or self.grade is Grade.FALSE
        if needs_witness and not (self.witness and self.witness.kind is Kind.WITNESS):
            raise InputError(f"erratum E{self.number} needs a witness; write it with @erratum")
        vars(self).update(printed=_line(self.printed), correction=_line(self.correction))


def erratum(
    number: int, grade: Grade, *, printed: str, correction: str
) -> Callable[[Callable[[Evidence], None]], Erratum]:
    """The erratum of this `number` and `grade`, whose witness is the decorated function.

    `printed` is what the source says, and `correction` what it should. The function must call
    `refute`.

    >>> @erratum(1, Grade.FALSE, printed="x² ≤ x", correction="It holds on [0, 1].")
    ... def square(t):
    ...     t.refute(2**2 <= 2, "at x = 2")
    >>> square.witness.run().passed
    True
    """
    return lambda function: Erratum(number, grade, printed, correction, witness(function))


@dataclass(frozen=True, eq=False)
class Claim:
    """A statement with its constants, corrected if misprinted, and the evidence for it.

    `section` is the place in the source, such as "5.1" or "lab". `checks` bear on the statement or
    on a step of its proof. The status is the first of these that applies:

    - failed: a check, or the witness of an erratum, did not pass;
    - out-of-reach: `out_of_reach` says why no finite check bears on it; `checks` may be instances;
    - refuted: `refuted_by` is a witness against it;
    - conditional: a proof in `proved_by` assumes something;
    - proved: the proofs in `proved_by` end in theorems, which are shown beside the statement;
    - tested: `checks` has a property or a statistical test;
    - certified: `checks` has a certificate.

    `unchecked` names a part of the statement, such as a limit, that the checks leave out. A claim
    that `restates` another shares its evidence, but not its errata. If it says more, and names that
    part as `unchecked`, the other's proofs are only steps for it.

    `id` is one word, by which `verify` finds the claim, and `errata` are the source's faults in it.

    >>> @vg.claims.proof
    ... def square(p):
    ...     "It is a square."
    ...     p.at_most(0, p.real("x") ** 2)
    >>> vg.verify(Claim("square", "1.1", "x² ≥ 0 for every x.", proved_by=[square]))
    1 claim: 1 proved, 0 failed
    """

    id: str
    section: str
    statement: str
    checks: Sequence[Check] = ()
    _: KW_ONLY
    proved_by: Sequence[Check] = ()
    refuted_by: Sequence[Check] = ()
    out_of_reach: str = ""
    unchecked: str = ""
    errata: Sequence[Erratum] = ()
    restates: Claim | None = None

    def __post_init__(self) -> None:
        fields = vars(self)
        for name in ("checks", "proved_by", "refuted_by", "errata"):
            kind = Erratum if name == "errata" else Check
            self._require(
                isinstance(fields[name], Sequence) and all(type(x) is kind for x in fields[name]),
                f"{name} must be a list of decorated functions, each a {kind.__name__}",
            )
            shared = getattr(self.restates, name) if self.restates and kind is Check else ()
            fields[name] = tuple(dict.fromkeys((*shared, *fields[name])))
        if self.restates and self.unchecked and self.proved_by == self.restates.proved_by:
            fields.update(checks=(*self.proved_by, *self.checks), proved_by=())
        for name in ("out_of_reach", "unchecked"):
            shared = "" if self.proved_by else getattr(self.restates, name, "")
            fields[name] = _line(fields[name] or shared)
        fields["statement"] = _line(self.statement)
        self._require(bool(re.fullmatch(r"\S+", self.id)), "the id must be one word")
        self._require(bool(self.statement), "the statement is empty")
        for name, wanted in (("proved_by", Kind.PROOF), ("refuted_by", Kind.WITNESS)):
            self._require(
                all(check.kind is wanted for check in fields[name]),
                f"{name} takes only checks made with @{wanted}",
            )
        self._require(
            sum(map(bool, (self.proved_by, self.refuted_by, self.out_of_reach))) <= 1,
            "give at most one of proved_by, refuted_by and out_of_reach",
        )
        self._require(not (self.proved_by and self.unchecked), "a proof leaves nothing unchecked")
        self._at_best()

    @property
    def chapter(self) -> str:
        return self.section.partition(".")[0]

    @property
    def evidence(self) -> tuple[Check, ...]:
        """The checks of the statement itself."""
        return tuple(dict.fromkeys((*self.proved_by, *self.refuted_by, *self.checks)))

    @property
    def all_checks(self) -> tuple[Check, ...]:
        """Its evidence, then the witnesses of its errata."""
        return (*self.evidence, *(e.witness for e in self.errata if e.witness))

    def status(self, results: Mapping[Check, CheckResult]) -> Status:
        """The status that these results support. A check that did not run counts as failed."""
        passed = all(check in results and results[check].passed for check in self.all_checks)
        if not passed:
            return Status.FAILED
        assumes = any(results[check].conditional for check in self.proved_by)
        return Status.CONDITIONAL if assumes else self._at_best()

    def _at_best(self) -> Status:
        kinds = {check.kind for check in self.checks}
        grounds = {
            Status.OUT_OF_REACH: self.out_of_reach,
            Status.REFUTED: self.refuted_by,
            Status.PROVED: self.proved_by,
            Status.TESTED: kinds & {Kind.PROPERTY, Kind.STATISTICAL},
            Status.CERTIFIED: kinds & {Kind.CERTIFICATE},
        }
        self._require(
            any(grounds.values()),
            "nothing bears on the whole statement; give proved_by, a test, a certificate, "
            "or the reason why it is out_of_reach",
        )
        return next(status for status in grounds if grounds[status])

    def _require(self, condition: bool, complaint: str) -> None:
        if not condition:
            raise InputError(f"claim {self.id}: {complaint}")
