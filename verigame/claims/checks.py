"""The kinds of check. A decorator turns a function into a `Check`, described by its docstring."""

from __future__ import annotations

import inspect
import traceback
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from pathlib import Path
from typing import Any

from hypothesis import strategies as st
from hypothesis.errors import HypothesisException

from verigame.checking.properties import search
from verigame.claims.collector import seldom_collecting
from verigame.claims.evidence import Evidence, Example, Mismatch, Sample
from verigame.claims.sensitivity import Sensitivity
from verigame.errors import InputError, whole
from verigame.printing import Printable
from verigame.symbolic import prose
from verigame.symbolic.lemmas import Lemma
from verigame.symbolic.proof import Proof
from verigame.symbolic.syntax import Unproved
from verigame.symbolic.theorems import Derivation, Theorem, all_steps

THOROUGH = 10
"""How many times more examples and samples a thorough run takes."""
ROUNDS = 25
"""How many budgets a property may spend in search of a hard case that it has not yet reached."""


class Kind(StrEnum):
    PROOF = "proof"
    TIE = "tie"
    CERTIFICATE = "certificate"
    WITNESS = "witness"
    PROPERTY = "property"
    STATISTICAL = "statistical"


@dataclass(frozen=True)
class CheckResult(Printable):
    """What a check did, or why it failed. `level` is its probability of a false alarm.

    A proof that passed has a `theorem`, which is `conditional` if it assumes something. It rests on
    the classical results that it `cites`, and `legend` explains its less common signs. A test that
    passed has a `sensitivity`: the smallest violation that it would have caught.
    """

    kind: Kind
    description: str
    passed: bool
    details: tuple[str, ...]
    level: float = 0
    theorem: str | None = None
    conditional: bool = False
    cites: tuple[str, ...] = ()
    legend: tuple[str, ...] = ()
    sensitivity: Sensitivity | None = None


@dataclass(frozen=True, eq=False)
class Check:
    kind: Kind
    function: Callable[[Any], None]
    examples: int = 0
    level: float = 0

    def __post_init__(self) -> None:
        # Python's -OO strips every docstring, that of this module included.
        if __doc__ and not self.description and self.kind is not Kind.WITNESS:
            raise InputError(f"{self.name} has no docstring; say in one what it checks")

    @property
    def name(self) -> str:
        return f"{self.function.__module__}.{self.function.__qualname__}"

    @property
    def description(self) -> str:
        return " ".join((inspect.getdoc(self.function) or "").split())

    @cached_property
    def theorem(self) -> Theorem:
        """What this proof shows, for other proofs to `use`."""
        if self.kind is not Kind.PROOF:
            raise Unproved(f"{self.name} is a {self.kind}; only a proof has a theorem")
        return Lemma(self.function).theorem

    @seldom_collecting()
    def run(self, seed: int = 0, thorough: bool = False) -> CheckResult:
        """Run the check. Its draws depend on the seed and on its own name only."""
        seed = zlib.crc32(f"{seed} {self.function.__qualname__}".encode())
        try:
            if self.kind in (Kind.PROOF, Kind.TIE):
                return self._proved(Lemma(self.function).derive())
            return self._compared(seed, THOROUGH if thorough else 1)
        except MemoryError:  # This depends on the machine, so it says nothing about the claim.
            raise
        except (Exception, SystemExit) as error:
            details = (self._explained(error),)
            return CheckResult(self.kind, self.description, False, details, self.level)

    def _proved(self, theorem: Theorem) -> CheckResult:
        steps = sum(isinstance(step, Derivation) for step in all_steps(theorem.steps))
        details = _counted(steps, "step"), *prose.findings(theorem)
        if self.kind is Kind.TIE:  # Its theorem is about a few fixed sizes.
            return CheckResult(self.kind, self.description, True, details)
        return CheckResult(
            self.kind,
            self.description,
            True,
            details,
            theorem=str(theorem),
            conditional=bool(theorem.assumptions),
            cites=tuple(prose.cited(theorem)),
            legend=tuple(prose.legend([theorem])),
        )

    def _compared(self, seed: int, effort: int) -> CheckResult:
        t: Evidence
        if self.kind is Kind.PROPERTY:
            t = Example()
            self._search(t, seed, effort)
        else:
            t = Sample(seed, effort, self.level) if self.kind is Kind.STATISTICAL else Evidence()
            if (fault := self._fault(t)) is not None:
                raise Mismatch(fault)
        _require(t.comparisons, "the check compared nothing")
        for case, count in t.reached.items():
            _require(count, f"no input reached the hard case: {case}")
            t.note(f"{count} with {case}")
        if self.kind is Kind.WITNESS:
            _require(len(t.witnesses), "the check refuted nothing; call refute")
            return CheckResult(self.kind, self.description, True, tuple(t.witnesses))
        if isinstance(t, Sample):
            _require(t.tests, "the test used none of its level; take thresholds from alpha()")
            t.note(f"false-alarm level {self.level:g}")
        details = _counted(t.comparisons, "comparison"), *t.notes, *t.witnesses
        caught = None if t.exact else t.sensitivity
        return CheckResult(
            self.kind, self.description, True, details, self.level, sensitivity=caught
        )

    def _search(self, t: Example, seed: int, effort: int) -> None:
        tried = 0

        def fault(data: st.DataObject) -> str | None:
            nonlocal tried
            t.data, t.inputs = data, []
            before = t.comparisons
            found = self._fault(t)
            tried += t.comparisons > before
            return found

        for round in range(ROUNDS):
            found = search(st.data(), fault, examples=self.examples * effort, seed=seed + round)
            if found is not None:
                raise Mismatch(found)
            if all(t.reached.values()):
                break
        t.notes.insert(0, f"on {_counted(tried, 'example')}")

    def _fault(self, t: Evidence) -> str | None:
        try:
            self._call(t)
        except (HypothesisException, MemoryError):
            raise
        except Exception as error:
            return self._explained(error) + ("; inputs: " + "; ".join(t.inputs) if t.inputs else "")
        return None

    def _call(self, tool: Evidence) -> None:
        function: Callable[[Any], object] = self.function
        _require(function(tool) is None, "a check returns nothing; compare through its argument")

    def _explained(self, error: BaseException) -> str:
        """The error, and the last line of the check's own module that led to it."""
        frames = traceback.walk_tb(error.__traceback__)
        lines = [
            (f, n) for f, n in frames if f.f_globals.get("__name__") == self.function.__module__
        ]
        where = "".join(f" ({Path(f.f_code.co_filename).name}:{n})" for f, n in lines[-1:])
        kind = "" if isinstance(error, Mismatch | Unproved) else f"{type(error).__name__}: "
        return f"{kind}{error}{where}"


def proof(function: Callable[[Proof], None]) -> Check:
    """Make `function` a symbolic proof for every size. It ends in a theorem, which others can use.

    Under a claim's `checks` it is one step of the argument.

    >>> @proof
    ... def check(p):
    ...     "A square is not negative."
    ...     p.at_most(0, p.real("x") ** 2)
    >>> check.run().passed
    True
    """
    return Check(Kind.PROOF, function)


def tie(function: Callable[[Proof], None]) -> Check:
    """Tie code to a proof: `function` runs it on symbols, to show that it is the formula proved.

    >>> @tie
    ... def check(p):
    ...     "total adds the entries."
    ...     p.equal(vg.numerics.total(u := p.array("u", 2)), u[0] + u[1])
    >>> check.run().passed
    True
    """
    return Check(Kind.TIE, function)


def certificate(function: Callable[[Evidence], None]) -> Check:
    """Make `function` exact comparisons on the instances that it names, or lists with `each`.

    >>> @certificate
    ... def check(t):
    ...     "Matching pennies is fair."
    ...     t.equal(vg.value([[1, -1], [-1, 1]]).value, 0)
    >>> check.run().passed
    True
    """
    return Check(Kind.CERTIFICATE, function)


def witness(function: Callable[[Evidence], None]) -> Check:
    """Make `function` an exact counterexample. It must call `refute`.

    >>> witness(lambda t: t.refute(2**2 <= 2, "x² ≤ x fails at 2")).run().details
    ('x² ≤ x fails at 2',)
    """
    return Check(Kind.WITNESS, function)


def for_all(examples: int = 40) -> Callable[[Callable[[Example], None]], Check]:
    """Make a function a property, tried on so many Hypothesis `examples` in a quick run.

    >>> @for_all(5)
    ... def check(t):
    ...     "A law sums to 1."
    ...     t.equal(t.law(3).sum(), 1)
    >>> check.run().passed
    True
    """
    if callable(examples):
        raise InputError("write @for_all() with its parentheses")
    return lambda function: Check(Kind.PROPERTY, function, whole(examples, "examples"))


def statistical(level: float = 1e-8) -> Callable[[Callable[[Sample], None]], Check]:
    """A test that rejects a true statement with probability at most `level`.

    >>> @statistical()
    ... def check(t):
    ...     "A uniform number has a mean of at most 0.1."
    ...     t.mean_at_most(t.rng.random(100), 0.1, within=(0, 1))
    >>> check.run().passed
    False
    """
    if callable(level) or not 0 < level < 1:
        raise InputError(f"the level is {level}; write @statistical() or give a number in (0, 1)")
    return lambda function: Check(Kind.STATISTICAL, function, level=level)


def _require(condition: int, complaint: str) -> None:
    if not condition:
        raise Mismatch(complaint)


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"
