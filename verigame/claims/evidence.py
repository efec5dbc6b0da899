"""What the function of a check is handed: it compares through this object, which keeps count.

A failed comparison raises `Mismatch`. Nothing here rests on `assert`.
"""

from __future__ import annotations

import math
import operator
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from fractions import Fraction
from numbers import Rational, Real
from typing import Any, TypeVar, overload

import numpy as np
from hypothesis import strategies as st
from numpy.typing import ArrayLike

from verigame.checking.betting import evidence
from verigame.claims.sensitivity import Sensitivity, least_rejected
from verigame.errors import VerigameError
from verigame.model.games import Game
from verigame.model.numbers import Exact, Floats

T = TypeVar("T")

FARTHEST = 1000
"""On values with no upper end, a test that passes a mean this many times its bound has no power."""


class Mismatch(VerigameError):
    """A check found its statement broken, or did not do what its kind requires."""


class Evidence:
    """Exact comparisons. Arrays are compared entry by entry, and a scalar with every entry.

    For a transcendental bound, compare with a term such as `sqrt(log(3) / 7)` from
    `verigame.symbolic`: intervals decide it.

    >>> (t := Evidence()).at_most([1, 2], 2)
    >>> t.comparisons
    2
    """

    exact = True
    """Whether floats are refused."""

    def __init__(self) -> None:
        self.comparisons = 0
        self.notes: list[str] = []
        self.witnesses: list[str] = []
        self.inputs: list[str] = []
        self.reached: Counter[str] = Counter()
        self.sensitivity = Sensitivity()

    def true(
        self, condition: bool | np.bool_, what: str, *, kind: str = "yes-or-no conditions"
    ) -> None:
        """Require `condition`; `what` says in words what should hold.

        The report says that comparisons of this `kind` have no smallest violation.
        """
        self._require(condition, what)
        if kind not in self.sensitivity.unmeasured:
            self.sensitivity |= Sensitivity(unmeasured=(kind,))

    def _require(self, condition: bool | np.bool_, what: str) -> None:
        if not isinstance(condition, bool | np.bool_):
            raise Mismatch(f"{what}: the condition is {condition!r}, not a bool")
        if not condition:
            raise Mismatch(f"it is false that {what}")
        self.comparisons += 1

    def equal(self, left: object, right: object, tolerance: float = 0) -> None:
        if tolerance:
            self._compare(left, right, f"= (± {tolerance})", _near(tolerance), tolerance)
        else:
            self._compare(left, right, "=", operator.eq)

    def at_most(self, left: object, right: object, tolerance: float = 0) -> None:
        holds = (lambda a, b: a <= b + tolerance) if tolerance else operator.le
        self._compare(left, right, "≤", holds, tolerance)

    def less(self, left: object, right: object) -> None:
        self._compare(left, right, "<", operator.lt)

    def refute(self, holds: bool | np.bool_, witness: str) -> None:
        """Require that the printed form, evaluated as `holds`, is false; record the witness."""
        self.true(
            ~holds if isinstance(holds, np.bool_) else holds is False, f"this refutes: {witness}"
        )
        self.witnesses.append(witness)

    @overload
    def each(self, instances: Mapping[str, T]) -> Iterator[T]: ...
    @overload
    def each(self, instances: Iterable[T]) -> Iterator[T]: ...
    def each(self, instances: Mapping[str, T] | Iterable[T]) -> Iterator[T]:
        """Go through instances, by name if they have one, so that the report lists them."""
        named = isinstance(instances, Mapping)
        pairs = instances.items() if isinstance(instances, Mapping) else enumerate(instances)
        names = []
        for name, instance in pairs:
            names.append(str(name))
            self.inputs.append(str(name) if named else _brief(instance))
            depth = len(self.inputs) - 1
            yield instance
            del self.inputs[depth:]
        if not names:
            raise Mismatch("the list of instances is empty")
        self.note("on " + (", ".join(names) if named else f"{len(names)} instances"))

    def reach(self, case: str, reached: bool | np.bool_) -> None:
        """Name a hard case ("a tie") on every input. The check fails if no input reaches it."""
        self.reached[case] += bool(reached)

    def note(self, text: str) -> None:
        """Add a line, such as a measured figure, to the report of this check."""
        if text not in self.notes:
            self.notes.append(text)

    def _compare(
        self, left: object, right: object, sign: str, holds: Callable[..., Any], allowed: float = 0
    ) -> None:
        if allowed and self.exact:
            raise Mismatch("an exact check has no tolerance")
        if allowed == math.inf:
            raise Mismatch("the tolerance is infinite, so the comparison cannot fail")
        these, those = np.asarray(left, object), np.asarray(right, object)
        if these.shape != those.shape and these.ndim and those.ndim:
            raise Mismatch(f"the shapes {these.shape} and {those.shape} differ")
        for a, b in zip(*(side.flat for side in np.broadcast_arrays(these, those)), strict=True):
            if self.exact and any(
                isinstance(x, Real) and not isinstance(x, Rational) for x in (a, b)
            ):
                raise Mismatch(f"{a} {sign} {b} compares a float; an exact check takes none")
            if sign in ("≤", "<") and isinstance(a, list | tuple):
                # Python would order such rows by their first difference alone.
                raise Mismatch(f"the rows of {_brief(these)} differ in length; compare each alone")
            if not holds(a, b):
                where = f", in {_brief(these)} {sign} {_brief(those)}" if these.size > 1 else ""
                raise Mismatch(f"it is false that {_brief(a)} {sign} {_brief(b)}{where}")
            self.comparisons += 1
        known = self.sensitivity.violation
        if these.size and those.size and (known is None or known < allowed):
            self.sensitivity |= Sensitivity(float(allowed))


class Example(Evidence):
    """One example of a property. Hypothesis chooses each draw, and shrinks those that fail.

    >>> @vg.claims.for_all()
    ... def check(t):
    ...     "Every digit is below 5."
    ...     t.less(t.integer(0, 9), 5)
    >>> check.run().passed
    False
    """

    exact = False
    data: st.DataObject

    def draw(self, strategy: st.SearchStrategy[T]) -> T:
        return self._shown(self.data.draw(strategy))

    def integer(self, low: int, high: int) -> int:
        """A whole number from `low` to `high`, both included."""
        return self.draw(st.integers(low, high))

    def rational(self, low: int = -1, high: int = 1) -> Fraction:
        return Fraction(self.array(low=low, high=high).item())

    def array(self, *shape: int, low: int = -1, high: int = 1) -> Exact:
        """Fractions in [low, high], with a small denominator so that ties and zeros are common."""
        scale = self.data.draw(st.sampled_from((1, 2, 3, 12)))
        values = [Fraction(k, scale) for k in self._integers(shape, low * scale, high * scale)]
        return self._shown(np.array(values, object).reshape(shape))

    def law(self, *shape: int) -> Exact:
        """An array whose last axis holds exact laws, often on a face of the simplex."""
        counts = np.reshape(self._integers(shape, -1, 5), shape).clip(0).astype(object)
        counts[..., 0] += counts.sum(axis=-1) == 0
        laws: Exact = counts * Fraction(1) / counts.sum(axis=-1, keepdims=True)
        return self._shown(laws)

    def game(self, most: int = 4, least: int = 1) -> Game:
        """A scalar game with `least` to `most` rows and columns, and payoffs in [−1, 1]."""
        return Game(self.array(self.integer(least, most), self.integer(least, most)))

    def _integers(self, shape: tuple[int, ...], low: int, high: int) -> list[int]:
        size = math.prod(shape)
        return self.data.draw(st.lists(st.integers(low, high), min_size=size, max_size=size))

    def _shown(self, value: T) -> T:
        self.inputs.append(_brief(value))
        return value


class Sample(Evidence):
    """A statistical test. Draw from `rng` or `seed`, and multiply sample sizes by `effort`.

    Its comparisons share the false-alarm `level`.

    >>> (t := Sample(seed=0, effort=1, level=1e-8)).mean_equal(t.rng.random(99), 0.5, (0, 1))
    >>> t.tests
    1
    """

    exact = False

    def __init__(self, seed: int, effort: int, level: float) -> None:
        super().__init__()
        self.seed, self.effort, self.rng = seed, effort, np.random.default_rng(seed)
        self.tests, self._level = 0, level

    def alpha(self) -> float:
        """The false-alarm level for one more comparison. The shares sum to at most the level."""
        self.tests += 1
        return self._level / (self.tests * (self.tests + 1))

    def mean_at_most(self, values: ArrayLike, bound: float, within: tuple[float, float]) -> None:
        """Test E X ≤ bound on independent values that surely lie `within` (low, high).

        The test is Chernoff's: P(mean ≥ q) ≤ exp(−n KL(q, p)) on the range [0, 1]. Booleans
        within (0, 1) test a probability. If high is infinite, it is the betting test of `check`.
        """
        self._test_mean(values, bound, within, "≤")

    def mean_at_least(self, values: ArrayLike, bound: float, within: tuple[float, float]) -> None:
        self._test_mean(values, bound, within, "≥")

    def mean_equal(self, values: ArrayLike, mean: float, within: tuple[float, float]) -> None:
        self._test_mean(values, mean, within, "=")

    def _test_mean(
        self, values: ArrayLike, bound: float, within: tuple[float, float], sign: str
    ) -> None:
        x, bound, (low, high) = np.asarray(values, float), float(bound), map(float, within)
        self._require(x.ndim == 1 and x.size > 0, "the values are a non-empty list")
        self._require(low <= x.min() and x.max() <= high, f"the values lie in [{low}, {high}]")
        self._require(
            math.isfinite(low) and (sign == "≤" or math.isfinite(high)),
            "the range is finite; only mean_at_most takes one with no upper end",
        )
        breakable = {"≤": bound < high, "≥": bound > low, "=": not math.isnan(bound)}[sign]
        self._require(breakable, f"the bound {bound} can be broken")
        allowed = math.log((2 if sign == "=" else 1) / self.alpha())
        text = f"the mean {x.mean():.4g} of {x.size} values fits E X {sign} {bound:.4g}"
        # A mean that is too low is one that is too high, once the signs are changed.
        above, below = (x, bound, low, high), (-x, -bound, -high, -low)
        sides = {"≤": [above], "≥": [below], "=": [above, below]}[sign]
        self._require(all(_surprise(*side) <= allowed for side in sides), text)
        found = (_least_excess(*side, allowed) for side in sides)
        if (excess := max((e for e in found if e is not None), default=None)) is None:
            self.sensitivity |= Sensitivity(unmeasured=("a sample too small to refute its bound",))
            self.note(f"{text}, as any mean would")
        else:
            self.sensitivity |= (
                Sensitivity(None, excess / abs(bound)) if bound else Sensitivity(excess)
            )
            self.note(f"{text}; a mean {excess:.2g} beyond that bound would have failed")


def _surprise(x: Floats, bound: float, low: float, high: float) -> float:
    """The log of the evidence that independent values in [low, high] have a mean above `bound`."""
    from scipy.special import rel_entr

    if high == math.inf:
        return float(evidence(x, bound, low))
    q, p = ((mean - low) / (high - low) for mean in (min(x.mean(), high), bound))
    return float(x.size * (rel_entr(q, p) + rel_entr(1 - q, 1 - p))) if q > p else 0


def _least_excess(x: Floats, bound: float, low: float, high: float, allowed: float) -> float | None:
    """How far above `bound` the mean is, once all values are raised until the test rejects."""
    top = high if high < math.inf else low + FARTHEST * (bound - low)
    most = max(top - x.mean(), 0)
    shift = least_rejected(lambda s: _surprise(x + s, bound, low, high) > allowed, most)
    return None if shift is None else max(float(x.mean() + shift - bound), 0)


def _near(tolerance: float) -> Callable[[Any, Any], bool]:
    return lambda a, b: bool(abs(a - b) <= tolerance)


def _brief(value: object) -> str:
    if isinstance(value, np.ndarray):
        value = value.tolist()
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_brief, value))}]"
    if isinstance(value, Fraction) and max(abs(value.numerator), value.denominator) > 10**100:
        return f"about {float(value)}"  # Python refuses to print very long integers.
    return str(value)
